"""What runs beside a student's code. It needs only Python 3.9 and numpy, and holds no answer."""
