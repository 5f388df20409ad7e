"""The code that runs beside a student's. It needs only Python 3.9 and numpy, and holds no answer."""
