"""Errors that are the user's to mend. Front ends show them as one line, with no traceback."""


class GraderError(Exception):
    """Wrong usage or unusable input. The message names the cause and the way out."""
