"""Errors that are the user's to mend. Front ends show them as one line, with no traceback."""


class GraderError(Exception):
    """Wrong usage or unusable input. The message names the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return [f"grader: {self}"]
