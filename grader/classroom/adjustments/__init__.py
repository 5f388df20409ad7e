"""What staff decide about grades: the file that they write, and its effect on a result."""
