"""Grading on Gradescope: the bundle, and what runs inside its container."""
