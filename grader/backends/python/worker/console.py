"""A worker has no terminal: printing is kept up to a limit, and nothing waits for a person."""

from __future__ import annotations

import builtins
import io
import os
import sys
import warnings
from typing import Any, NoReturn

from grader.values.kinds import MAX_OUTPUT, printable, shortened

PRINT = print


class Console(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""
        self.buffer = open(os.devnull, "wb")  # noqa: PTH123, SIM115

    def write(self, text: str) -> int:
        if len(self.text) <= MAX_OUTPUT:
            self.text += text[: MAX_OUTPUT + 1]
        elif "numba" not in sys.modules:  # it compiles calls of the real `print` only
            vars(builtins).update(print=self._print_elsewhere)
        return len(text)

    def _print_elsewhere(self, *values: object, **options: Any) -> None:
        """Formatting arrays is slow: once nothing more is kept, it must cost no time."""
        if (options.get("file") or sys.stdout) is not self:
            PRINT(*values, **options)

    def fileno(self) -> int:
        return self.buffer.fileno()

    def close(self) -> None:
        """Stays open for the next function."""

    def reconfigure(self, **settings: object) -> None:
        """Students on Windows call this to print Polish letters."""

    def take(self) -> str:
        text, self.text = self.text, ""
        vars(builtins).update(print=PRINT)
        return printable(shortened(text))


def install() -> Console:
    console = Console()

    def no_input(prompt: object = "") -> NoReturn:
        raise EOFError("input() was called, but nobody is there to type")

    def no_exit(status: object = 0) -> NoReturn:
        raise SystemExit(status)

    sys.stdout = sys.stderr = console
    sys.breakpointhook = do_nothing
    vars(builtins).update(input=no_input, display=do_nothing)
    vars(os).update(_exit=no_exit)
    warnings.simplefilter("ignore")
    return console


def do_nothing(*arguments: object, **keywords: object) -> None:
    pass
