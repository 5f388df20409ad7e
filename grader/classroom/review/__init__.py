"""`grader review`: the page on which staff mark written answers and settle a class."""
