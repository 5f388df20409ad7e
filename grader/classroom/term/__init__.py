"""`grader term`: totals over several labs, from the `grades.csv` of their output folders."""
