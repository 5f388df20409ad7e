"""The Python back end: the grader's side of `grader.backends.python.worker`."""
