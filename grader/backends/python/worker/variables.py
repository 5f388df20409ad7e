"""Taking the values of the tasks that are variables, while their file runs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from grader import driving
from grader.backends.python.worker.protocol import Error, File

NOT_SET = Error("NotImplementedError", "it has no value")


class Variables:
    """A variable counts as it is at the end of its solution cell, or else of its file."""

    def __init__(self, file: File, lines: Mapping[str, int]) -> None:
        """`lines` has the line of each variable's last statement."""
        self.lines, self._file = lines, file
        self._cell: float = 0
        cells = {name: file.cell_at(line) for name, line in lines.items()}
        self._due = {
            name: cell if cell in file.marked else math.inf for name, cell in cells.items()
        }
        self.values: dict[str, Any] = {}
        self.errors: dict[str, Error] = {}

    def reach(self, line: float, namespace: dict[str, Any], failed: Mapping[str, Error]) -> None:
        """Call this before each statement runs, and with infinity at the end."""
        cell = line if line == math.inf else self._file.cell_at(int(line))
        if not self.lines or cell == self._cell:
            return
        self._cell = cell
        driving.end_cell()
        for name in [name for name, due in self._due.items() if due < cell or cell == math.inf]:
            del self._due[name]
            if name in failed or namespace.get(name, ...) is Ellipsis:
                self.errors[name] = failed.get(name, NOT_SET)
            else:
                self.values[name] = driving.snapshot(namespace[name])
