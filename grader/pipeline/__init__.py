"""Grading one submission, from its files to its record. Every front end calls this."""
