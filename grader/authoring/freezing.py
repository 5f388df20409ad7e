"""Drawing one task's cases, and freezing them with what the reference and the mistakes return."""

import ast
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from msgspec.structs import replace

from grader.authoring.lab_source import LabSource, try_wrong
from grader.errors import GraderError
from grader.judge.catalogue import reproduces
from grader.judge.comparing import as_numbers
from grader.judge.verdicts import objective_at, whole
from grader.lab.author_code import reported_at
from grader.lab.cases import Case, Function, Mistake, Tolerance
from grader.lab.declaration import Task
from grader.lab.fixtures import UNSTABLE, FrozenCase, FrozenMistake, FrozenTask
from grader.lab.loaded import Array, LoadedTask
from grader.syntax import needed_by, unannotated
from grader.values import Opaque, SourceFunction, freeze, thaw

# The optimum must be far more certain than the gap that students are allowed.
CERTAINTY = 0.01
NUDGE = 1e-14


class TaskFreezer:
    def __init__(self, source: LabSource, task: Task) -> None:
        self.source, self.task = source, task
        self.path = source.folders.fixtures / "cases.py"

    def freeze(self, seed: Sequence[int], known: Sequence[FrozenCase] = ()) -> FrozenTask:
        """Cases that are already `known`, such as a lecture's fixed data, are left out."""
        taken = [case.arguments for case in known]
        drawn = [(case, self._arguments(case)) for case in self._draw(seed)]
        cases = [self._case(case, arguments) for case, arguments in drawn if arguments not in taken]
        for group in self.task.groups:
            if group not in {case.group for case in cases}:
                lack = "no case that differs from the public ones" if known else "no case"
                self._refuse(f"the group {group!r} has {lack}: yield one that is drawn from `rng`")
        frozen = FrozenTask(self._part_names(cases), cases)
        loaded = LoadedTask(self.task, (), frozen, None)
        mistakes = [each for each in self.source.mistakes if each.task == self.task.name]
        return replace(frozen, mistakes=[_mistake(mistake, loaded) for mistake in mistakes])

    def _refuse(self, problem: str, path: Path | None = None) -> NoReturn:
        raise GraderError(f"{path or self.path} (task {self.task.name}): {problem}")

    def _draw(self, seed: Sequence[int]) -> list[Case]:
        name = self.task.name
        if not callable(generator := getattr(self.source.cases, name, None)):
            self._refuse(f"add `def {name}(rng):`, which yields the task's cases")
        # A generator of its own, so that changing one task leaves the others' cases alone.
        rng = np.random.default_rng([*seed, zlib.crc32(name.encode())])
        with reported_at(self.path, name):
            cases = list(generator(rng))
        if not all(isinstance(case, Case) for case in cases):
            self._refuse("yield each case as Case(argument, ...)")
        return cases

    def _arguments(self, case: Case) -> list[Any]:
        parameters = self.source.interfaces["python"].parameters[self.task.name]
        if len(case.arguments) > len(parameters):
            self._refuse(f"a case has too many arguments: give ({', '.join(parameters)})")
        arguments = [freeze(self._as_data(argument)) for argument in case.arguments]
        for argument in thaw(arguments):
            if isinstance(argument, Opaque):
                self._refuse(
                    f"an argument is {argument.description}: use numbers, text, lists, arrays, "
                    "or Function(f) for a function"
                )
        return arguments

    def _as_data(self, argument: object) -> object:
        if not isinstance(argument, Function):
            return argument
        name = argument.function.__name__
        statements = ast.parse(self.path.read_bytes()).body
        if getattr(self.source.cases, name, None) is not argument.function:
            self._refuse("give Function a function that cases.py defines at its top level")
        needed = needed_by([name], [unannotated(statement) for statement in statements])
        return SourceFunction("\n".join(map(ast.unparse, needed)), name, list(argument.bound))

    def _case(self, case: Case, arguments: list[Any]) -> FrozenCase:
        group = case.group or next(iter(self.task.groups))
        if group not in self.task.groups:
            self._refuse(
                f"the group {group!r} is not in lab.py: use one of {list(self.task.groups)}"
            )
        expected = reference_parts(self.source, self.task.name, arguments)
        tolerances = case.tolerance or _default_tolerance(thaw(arguments))
        if isinstance(tolerances, Tolerance):
            tolerances = [tolerances] * len(expected)
        if len(tolerances) != len(expected):
            self._refuse(f"give one tolerance, or one for each of the {len(expected)} results")
        return FrozenCase(
            group,
            arguments,
            freeze(expected),
            [float(tolerance.relative) for tolerance in tolerances],
            [
                float(tolerance.absolute + tolerance.overall * np.abs(part).max(initial=0))
                for tolerance, part in zip(tolerances, expected, strict=True)
            ],
            self._certified_optimum(case, whole(expected), thaw(arguments)),
        )

    def _certified_optimum(self, case: Case, point: Any, arguments: list[Any]) -> float | None:
        objective = self.task.objective
        if objective is None:
            return None
        if case.lower_bound is None:
            self._refuse("it has an objective, so give each case a `lower_bound`")
        with reported_at(self.source.folders.fixtures / "lab.py", self.task.name):
            reached = objective_at(objective, self.source.reference, point, arguments)
        with reported_at(self.path, self.task.name):
            bound = case.lower_bound(point)
        if reached == 0:
            self._refuse("a case's optimum is 0, so no gap is relative to it: change the case")
        if not -1e-9 <= (reached - bound) / abs(reached) <= CERTAINTY * objective.gap:
            self._refuse(
                f"the reference reaches {reached:.9g} and the lower bound is {bound:.9g}, which "
                "does not certify the optimum: make the reference or the bound more exact"
            )
        return reached

    def _part_names(self, cases: list[FrozenCase]) -> list[str]:
        counts = {len(case.expected) for case in cases}
        count = counts.pop()
        if counts or len(self.task.returns) not in (0, count):
            self._refuse(
                "the reference must always return as many values as `returns` names",
                self.source.folders.fixtures / "lab.py",
            )
        unnamed = ["result"] if count == 1 else [f"result[{index}]" for index in range(count)]
        return list(self.task.returns or unnamed)


def reference_parts(source: LabSource, task: str, arguments: list[Any]) -> list[Array]:
    """What the reference returns for frozen arguments, as finite arrays."""
    path = source.folders.reference() / source.interfaces["python"].files[task]
    with reported_at(path, task):
        value = thaw(freeze(getattr(source.reference, task)(*thaw(arguments))))
    parts = [as_numbers(part) for part in (value if isinstance(value, tuple) else [value])]
    finite = [part for part in parts if part is not None and np.isfinite(part).all()]
    if len(finite) < len(parts):
        raise GraderError(
            f"{path} (task {task}): for one of the cases it does not return finite real numbers, "
            "arrays, or a tuple of those: mend it or the case"
        )
    return finite


def _default_tolerance(arguments: list[Any]) -> Tolerance:
    """Room for any order of operations. A result near 0 takes its scale from the inputs."""
    arrays = [as_numbers(each) for each in arguments if isinstance(each, np.ndarray | float | list)]
    sizes = [np.abs(a[np.isfinite(a)]).max(initial=0) for a in arrays if a is not None]
    return Tolerance(relative=1e-8, overall=1e-10, absolute=1e-12 * max(sizes, default=1))


def _mistake(mistake: Mistake, task: LoadedTask) -> FrozenMistake:
    results = []
    for case in task.public.cases:
        result = try_wrong(mistake.function, case.frozen.arguments)
        nudged = try_wrong(mistake.function, [freeze(_nudged(each)) for each in case.arguments])
        is_stable = reproduces(task, case, thaw(nudged), thaw(result))
        results.append(result if is_stable else UNSTABLE)
    return FrozenMistake(mistake.name, mistake.hint, results)


def _nudged(argument: Any) -> Any:
    """Changed as another machine's rounding might change it. Round numbers stay exact."""
    if not isinstance(argument, np.ndarray) or argument.dtype.kind != "f":
        return argument
    wobble = np.cos(np.arange(argument.size)).reshape(argument.shape)
    is_round = argument == argument.astype(np.float32)
    return np.where(is_round, argument, argument * (1 + NUDGE * wobble))
