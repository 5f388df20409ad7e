"""From what a worker returned to verdicts, diagnoses and points. No student code runs here."""
