"""Small edits to Python code: they make mutants of a reference, and repairs of a student's slip.

Workers import this package, so it needs only Python 3.9.
"""
