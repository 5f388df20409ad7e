"""What markers write: marks, reusable comments and decisions, in one file for each marker."""
