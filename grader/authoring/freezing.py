"""Drawing one task's cases, and freezing them with what the reference and the mistakes return."""

import ast
import inspect
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from msgspec.structs import replace

from grader.authoring.lab_source import LabSource, Solutions
from grader.authoring.matlab import output_names
from grader.errors import GraderError
from grader.judge.catalogue import reproduces
from grader.judge.shapes import as_numbers, comparable
from grader.judge.verdicts import judge, objective_at, whole
from grader.lab.author_code import reported_at
from grader.lab.cases import Case, Function, Mistake, Tolerance
from grader.lab.declaration import Task
from grader.lab.drivers import driver_source
from grader.lab.fixtures import UNSTABLE, FrozenCase, FrozenMistake, FrozenTask
from grader.lab.loaded import CaseSet, LoadedCase, LoadedTask
from grader.syntax import needed_by, statements_in, unannotated
from grader.values.freezing import freeze, libraries_for, nodes
from grader.values.kinds import Keywords, SourceFunction, Sparse, Table, call
from grader.values.thawing import thaw

# The optimum must be far more certain than the gap that students are allowed.
CERTAINTY = 0.01
NUDGE = 1e-14
SINGLE_PRECISION = ("float16", "float32", "complex64")


class TaskFreezer:
    def __init__(self, source: LabSource, task: Task) -> None:
        self.source, self.task = source, task
        self.path = source.folders.fixtures / "cases.py"
        self._declaration = source.folders.fixtures / "lab.py"

    def freeze(self, seed: int, reseeded: Solutions | None) -> tuple[FrozenTask, FrozenTask]:
        """The public and the hidden cases. `reseeded` tells whether a result is random."""
        public = self._cases([0], self.source.public)
        if reseeded and not (self.task.check or self.task.objective):
            self._refuse_chance(public, reseeded)
        # A fixed case, such as a lecture's data, is public only, unless it is all that there is.
        hidden = [
            case
            for case in self._cases([1, seed], self.source.hidden)
            if not case.arguments or case not in public
        ]
        for cases, lack in (
            (public, "no case"),
            (hidden, "no case that differs from the public ones"),
        ):
            for group in self.task.groups.keys() - {case.group for case in cases}:
                self._refuse(f"the group {group!r} has {lack}: yield one that is drawn from `rng`")
        if all(_is_all_nan(case) for case in public):
            path = self.source.public.path_of(self.task.name)
            self._refuse("it gives nothing but NaN: mend it or the cases", path)
        frozen = FrozenTask(self._part_names([*public, *hidden]), public)
        driver = driver_source(self.source.folders, self.task)
        arguments = [case.arguments for case in (*public, *hidden)]
        libraries = sorted({*libraries_for(arguments), *_imported_by(driver)})
        public = [self._without_giveaway(case, replace(frozen, cases=hidden)) for case in public]
        return (
            self._with_mistakes(
                replace(frozen, cases=public, driver=driver, libraries=libraries),
                self.source.public,
            ),
            self._with_mistakes(replace(frozen, cases=hidden), self.source.hidden),
        )

    def _refuse(self, problem: str, path: Path | None = None) -> NoReturn:
        raise GraderError(f"{path or self.path} (task {self.task.name}): {problem}")

    def _cases(self, seed: Sequence[int], solutions: Solutions) -> list[FrozenCase]:
        return [self._case(case, self._arguments(case), solutions) for case in self._draw(seed)]

    def _draw(self, seed: Sequence[int]) -> list[Case]:
        name = self.task.name
        if not callable(generator := self.source.generator(name)):
            if self._fault_in_arguments(()):
                head = f"def {name.replace('.', '_')}(rng):"
                self._refuse(f"add `{head}`, which yields the task's cases")
            return [Case()]
        # A generator of its own, so that changing one task leaves the others' cases alone.
        rng = np.random.default_rng([*seed, zlib.crc32(name.encode())])
        with reported_at(self.path, name), self.source.public.working():
            cases = list(generator(rng))
        if not all(isinstance(case, Case) for case in cases):
            self._refuse("yield each case as Case(argument, ...)")
        return cases

    def _fault_in_arguments(self, arguments: Sequence[object]) -> str | None:
        source, task = self.source, self.task
        interface = source.interfaces[source.language]
        if task.run or (source.language == "python" and task.name not in interface.kinds):
            signature = inspect.signature(task.run or getattr(source.public.reference, task.name))
            parameters = list(signature.parameters.values())[bool(task.run) :]
        else:
            kind = inspect.Parameter.POSITIONAL_ONLY
            # MATLAB's names may be Python's keywords.
            parameters = [inspect.Parameter(f"{n}_", kind) for n in interface.parameters[task.name]]
        try:
            call(inspect.Signature(parameters).bind, arguments)
        except TypeError as error:
            names = ", ".join(each.name.removesuffix("_" * (each.kind == 0)) for each in parameters)
            return f"a case does not fit the parameters ({error}): give ({names})"
        return None

    def _arguments(self, case: Case) -> list[Any]:
        if fault := self._fault_in_arguments(case.arguments):
            self._refuse(fault)
        arguments = [freeze(self._as_data(argument)) for argument in case.arguments]
        for node in nodes(arguments):
            if "opaque" in node:
                self._refuse(
                    f"an argument is {node['opaque']}: use numbers, text, lists, arrays or tables, "
                    "Function(f) for a function, or a driver that makes the object"
                )
        return arguments

    def _as_data(self, argument: object) -> object:
        if isinstance(argument, Keywords):
            return Keywords({name: self._as_data(value) for name, value in argument.items()})
        if not isinstance(argument, Function):
            return argument
        if argument.function is None:
            if "python" in self.source.interfaces:
                self._refuse("give Function a Python function too, since the lab takes Python")
            return SourceFunction("", "handle", list(argument.bound), argument.matlab)
        name = argument.function.__name__
        statements = ast.parse(self.path.read_bytes()).body
        if getattr(self.source.cases, name, None) is not argument.function:
            self._refuse("give Function a function that cases.py defines at its top level")
        needed = needed_by([name], [unannotated(statement) for statement in statements])
        source = "\n".join(map(ast.unparse, needed))
        return SourceFunction(source, name, list(argument.bound), argument.matlab)

    def _case(self, case: Case, arguments: list[Any], solutions: Solutions) -> FrozenCase:
        group = case.group or next(iter(self.task.groups))
        if group not in self.task.groups:
            self._refuse(
                f"the group {group!r} is not in lab.py: use one of {list(self.task.groups)}"
            )
        result = solutions.right_result(self.task, arguments)
        expected = self._parts(result, solutions)
        tolerances = case.tolerance or _default_tolerance(arguments, result)
        if isinstance(tolerances, Tolerance):
            tolerances = [tolerances] * len(expected)
        if len(tolerances) != len(expected):
            self._refuse(f"give one tolerance, or one for each of the {len(expected)} results")
        frozen = FrozenCase(
            group,
            arguments,
            freeze(expected),
            relative=[float(tolerance.relative) for tolerance in tolerances],
            absolute=[float(tolerance.absolute) for tolerance in tolerances],
            overall=[float(tolerance.overall) for tolerance in tolerances],
        )
        return replace(frozen, optimum=self._certified_optimum(case, LoadedCase(frozen)))

    def _parts(self, result: Any, solutions: Solutions) -> list[Any]:
        path = self._declaration if self.task.run else solutions.path_of(self.task.name)
        for node in nodes(result):
            if unfit := node.get("opaque") or ({"function", "generator"} & node.keys() and "code"):
                self._refuse(
                    f"for one of the cases it gives {unfit}, which is not plain data: "
                    "let a driver (`run=`) turn that into numbers, text, lists, dicts or tables",
                    path,
                )
        value = thaw(result)
        if value is None and not self.task.returns:
            self._refuse(
                "it gives None: add a return, or a driver (`run=`) for what it changes or draws. "
                "If None is the answer, name it in `returns`",
                path,
            )
        names = len(self.task.returns)
        is_split = (type(value) is tuple and len(value) > 1 and names != 1) or (
            type(value) is list and names > 1
        )
        return list(map(comparable, value if is_split else [value]))

    def _certified_optimum(self, case: Case, loaded: LoadedCase) -> float | None:
        objective = self.task.objective
        if objective is None:
            return None
        if case.lower_bound is None or not loaded.is_numeric:
            self._refuse("it has an objective, so give each case a `lower_bound` and a real result")
        point = whole(loaded.expected)
        with reported_at(self._declaration, self.task.name):
            reached = objective_at(objective, self.source.public.reference, point, loaded.arguments)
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
                "the reference must always return as many values as `returns` names; one name "
                "stands for a whole tuple of any length",
                self._declaration,
            )
        kinds = self.source.interfaces[self.source.language].kinds
        is_variable = kinds.get(self.task.name) == "variable" and not self.task.run
        name = self.task.name if is_variable else "result"
        unnamed = [name] if count == 1 else [f"{name}[{index}]" for index in range(count)]
        if self.source.language == "matlab" and count > 1:
            unnamed = output_names(self.source.public.path_of(self.task.name))
        return list(self.task.returns or unnamed)

    def _passes(self, frozen: FrozenTask, results: list[Any]) -> bool:
        """Whether these frozen results pass the cases, by the tolerances alone."""
        task = LoadedTask(Task(self.task.name), CaseSet(frozen))
        return not any(each.mismatch for each in judge(task, task.public, thaw(results), None))

    def _refuse_chance(self, cases: list[FrozenCase], reseeded: Solutions) -> None:
        results = [reseeded.right_result(self.task, case.arguments) for case in cases]
        if not self._passes(FrozenTask(self._part_names(cases), cases), results):
            self._refuse(
                "its result is random, so right code that draws in another order would fail: "
                "pass it a seeded generator, or give it a `check` like same_distribution",
                self._declaration,
            )

    def _without_giveaway(self, case: FrozenCase, hidden: FrozenTask) -> FrozenCase:
        """Kits get only the form of an answer that would pass the hidden case if typed in."""
        if case.arguments or self.task.show_answer:
            return case
        twins = [each for each in hidden.cases if not each.arguments]
        answer = {"tuple": case.expected} if len(case.expected) > 1 else case.expected[0]
        if not self._passes(replace(hidden, cases=twins), [answer] * len(twins)):
            return case
        if self.task.figure or self._mistakes(self.source.public):
            self._refuse(
                "a figure or a known mistake would give its answer away: supply hidden data that "
                "changes the answer, or set `show_answer=True`",
                self._declaration,
            )
        return replace(case, expected=freeze(_blank(thaw(case.expected))), is_form_only=True)

    def _mistakes(self, solutions: Solutions) -> list[Mistake]:
        return [each for each in solutions.mistakes.values() if each.task == self.task.name]

    def _with_mistakes(self, frozen: FrozenTask, solutions: Solutions) -> FrozenTask:
        task, mistakes = LoadedTask(self.task, CaseSet(frozen)), []
        for mistake in self._mistakes(solutions):
            results = []
            for case in task.public.cases:
                arguments = case.frozen.arguments
                result = solutions.wrong_result(self.task, arguments, mistake)
                nudged = solutions.wrong_result(self.task, list(map(_nudged, arguments)), mistake)
                is_stable = reproduces(task, case, thaw(nudged), thaw(result))
                results.append(result if is_stable else UNSTABLE)
            mistakes.append(FrozenMistake(mistake.name, mistake.hint, results))
        return replace(frozen, mistakes=mistakes)


def _is_all_nan(case: FrozenCase) -> bool:
    parts = thaw(case.expected)
    return all(isinstance(p, np.ndarray) and p.size and np.isnan(p).all() for p in parts)


def _imported_by(driver: str) -> Iterator[str]:
    for node in statements_in(ast.parse(driver).body):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "plotted":
            yield "matplotlib.pyplot"


def _default_tolerance(arguments: list[Any], result: Any) -> Tolerance:
    """Room for any order of operations. A result near 0 takes its scale from the inputs."""
    given = [each for each in thaw(arguments) if isinstance(each, np.ndarray | float | list)]
    arrays = [as_numbers(each, may_be_complex=True) for each in given]
    size = max(
        (np.abs(a[np.isfinite(a)]).max(initial=0) for a in arrays if a is not None), default=1
    )
    if any(node.get("dtype") in SINGLE_PRECISION for node in nodes([arguments, result])):
        return Tolerance(relative=1e-4, overall=1e-5, absolute=1e-7 * size)
    return Tolerance(relative=1e-8, overall=1e-10, absolute=1e-12 * size)


def _blank(value: Any) -> Any:
    """A value of the same types, shapes, keys and column names, with nothing in it."""
    if isinstance(value, Table):
        return Table(
            list(range(len(value.index))), _blank(value.columns), is_series=value.is_series
        )
    if isinstance(value, Sparse):
        return Sparse(value.shape, value.positions[:0], value.values[:0])
    if isinstance(value, dict):
        return {key: _blank(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_blank, value))
    return np.zeros_like(value) if isinstance(value, np.ndarray) else type(value)()


def _nudged(frozen: Any) -> Any:
    """Changed as another machine's rounding might change it. Round numbers stay exact."""
    if not isinstance(frozen, dict) or frozen.get("array") != "<f8":
        return frozen
    array = thaw(frozen)
    wobble = np.cos(np.arange(array.size)).reshape(array.shape)
    is_round = array == array.astype(np.float32)
    return frozen | freeze(np.where(is_round, array, array * (1 + NUDGE * wobble)))
