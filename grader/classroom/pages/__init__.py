"""The staff's pages: the class, each student's code, and similar submissions."""
