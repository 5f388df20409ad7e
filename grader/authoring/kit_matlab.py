"""A MATLAB kit's checker, which needs no Python: the package `+labgrader`, with the lab's cases.

What is allowed is worked out here, so the package only has to compare.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from grader.backends.octave.literals import PortableLiterals
from grader.backends.octave.rules import UNCHECKED
from grader.backends.rules import is_matlab_name
from grader.judge.shapes import in_shape
from grader.lab.loaded import LoadedCase, LoadedLab, LoadedTask
from grader.submission.members import MATLAB_CHECKER
from grader.values.kinds import CellArray
from grader.values.thawing import thaw

CASES = """\
function lab = cases()
% The lab's tasks and their public cases. `grader kit` wrote this file.

    lab = {lab};
end

function handle = bound(unbound, values)
    handle = @(varargin) unbound(varargin{{:}}, values{{:}});
end
"""


def matlab_checker(lab: LoadedLab) -> dict[str, str]:
    """Its files, by their paths in the kit."""
    given = lab.interfaces["matlab"].given
    facts = {
        "title": lab.declared.title,
        "points": lab.max_score,
        "has_zero_rule": lab.declared.zero_rule,
        "given": CellArray({"name": name, "versions": texts} for name, texts in given.items()),
        "tasks": CellArray(_task(task, lab) for task in lab.tasks),
    }
    sources = sorted(Path(__file__).with_name("matlab_checker").glob("*.m"))
    files = {path.name: path.read_text("ascii") for path in sources}
    files["cases.m"] = CASES.format(lab=PortableLiterals().of(facts))
    return {f"{MATLAB_CHECKER}/{name}": text for name, text in files.items()}


def _task(task: LoadedTask, lab: LoadedLab) -> dict[str, Any]:
    interface, declared, groups = lab.interfaces["matlab"], task.declared, list(task.points)
    versions = [interface.parameters[task.name], *interface.other_parameters.get(task.name, ())]
    forbidden = [*declared.forbid, *UNCHECKED] if declared.forbid else []
    expectations = _Expectations(task)
    cases = CellArray(
        {
            "group": groups.index(case.group) + 1,
            "inputs": CellArray(map(thaw, case.frozen.arguments)),
            "expected": expectations.of(case),
        }
        for case in task.public.cases
    )
    return {
        "name": task.name,
        "names": interface.names_of(task.name),
        "parameters": CellArray(
            [version[index] for version in versions if index < len(version)]
            for index in range(len(versions[0]))
        ),
        "points": float(declared.points),
        "shares": [float(points) for points in task.points.values()],
        "needs": CellArray(task.needs),
        "forbid": CellArray(name for name in forbidden if is_matlab_name(name, lab)),
        "require": CellArray(name for name in declared.require if is_matlab_name(name, lab)),
        "is_judged": expectations.are_whole,
        "cases": cases,
    }


class _Expectations:
    """A task's expected results, as the trees that `mismatch.m` walks."""

    def __init__(self, task: LoadedTask) -> None:
        self._task = task
        self._has_own_judge = bool(task.declared.check or task.declared.objective)
        self.are_whole = not self._has_own_judge
        """False once something was left out that only Python can judge."""

    def of(self, case: LoadedCase) -> CellArray:
        parts = enumerate(zip(self._task.parts, case.expected, strict=True))
        return CellArray(self._tree(value, name, case, part) for part, (name, value) in parts)

    def _tree(self, value: Any, name: str, case: LoadedCase, part: int) -> dict[str, Any]:
        is_compared = not (self._has_own_judge or case.frozen.is_form_only)
        if self._task.declared.any_length:
            return {"kind": "anything"}
        if isinstance(value, np.ndarray | bool):
            allowed = case.allowed(part, value) if isinstance(value, np.ndarray) else 0
            return {
                "kind": "numbers",
                "name": name,
                "value": value,
                "allowed": allowed if is_compared else math.inf,
                "is_real": not np.iscomplexobj(value),
                "sizes": self._sizes(np.shape(value)),
            }
        if isinstance(value, str):
            return {"kind": "text" if is_compared else "anything", "name": name, "value": value}
        if isinstance(value, list | tuple):
            named = [(f"{name}{{{number}}}", each) for number, each in enumerate(value, 1)]
            members = CellArray(self._tree(each, place, case, part) for place, each in named)
            return {"kind": "cells", "name": name, "members": members}
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            members = CellArray(self._tree(value[k], f"{name}.{k}", case, part) for k in value)
            return {"kind": "struct", "name": name, "fields": CellArray(value), "members": members}
        self.are_whole = False
        return {"kind": "anything"}

    def _sizes(self, shape: tuple[int, ...]) -> CellArray:
        """The sizes of MATLAB's that the judge takes for this shape."""
        count, is_lenient = math.prod(shape), self._task.declared.any_orientation
        return CellArray(
            list(size)
            for size in dict.fromkeys([shape, (count, 1), (1, count), (0, 0)])
            if len(size) > 1
            and in_shape(np.empty(size), shape, any_orientation=is_lenient) is not None
        )
