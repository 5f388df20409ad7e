"""A lab's MATLAB reference: its names, the template that is cut from it, and its results."""

from collections.abc import Collection, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from grader.backends.octave.parsing import NOT_WRITTEN, MatlabFunction, parse
from grader.backends.octave.session import OctaveSession
from grader.backends.session import CannotGradeError
from grader.errors import GraderError
from grader.judge.runs import Raised
from grader.lab.declaration import Lab, Task
from grader.lab.fixtures import Interface
from grader.lab.loaded import Calls, LabOutline
from grader.sandbox.launcher import TRUSTED_SECONDS, Sandbox
from grader.submission.layout import files_to_outline, find_layouts
from grader.submission.sources import submission_at

RANDOM = {"rand", "randn", "randi", "randperm"}
BODY = f"""
    % ---- Your code goes below this line.
    error('{NOT_WRITTEN}', 'Not written yet: replace this line with your code.');
    % ---- End of your code.
end

% ---- Your helper functions go below this line. Close each one with `end`.

% ---- End of that block.
"""


def matlab_interface(folder: Path, lab: Lab) -> Interface:
    tasks = [task.name for task in lab.tasks]
    if driven := [task.name for task in lab.tasks if task.run or "." in task.name]:
        raise GraderError(
            f"{folder} (task {driven[0]}): drivers and classes are for Python alone: remove this "
            "folder, or make the task a plain function"
        )
    given = {}
    for path in sorted(folder.glob("[!.]*.m")):
        if path.stem in {Path(name).stem for name in lab.given if name not in lab.data_files()}:
            given[path.name] = [_text(path)]
        elif path.stem not in tasks:
            raise GraderError(
                f"{path} is neither a task nor given: make it a local function of the task that "
                "uses it, or remove it"
            )
    functions = {
        task: _task_function(folder / f"{task}.m", tasks[index + 1 :])
        for index, task in enumerate(tasks)
    }
    return Interface(
        {task: f"{task}.m" for task in tasks},
        {task: function.parameters or [] for task, function in functions.items()},
        given,
    )


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise GraderError(f"{path} is not in UTF-8: save it in that encoding") from None


def _task_function(path: Path, later: list[str]) -> MatlabFunction:
    """The file stands in for a student's broken one, so it must not give away a later task."""
    if not path.is_file():
        raise GraderError(f"{path} is missing: each task has a MATLAB file of its own name")
    parsed = parse(_text(path))
    if not parsed.is_sound:
        raise GraderError(f"{path} has a bracket, a quote or a block that does not close: mend it")
    if parsed.strays or list(parsed.functions)[:1] != [path.stem]:
        raise GraderError(
            f"{path} must hold the function {path.stem}, then its helpers, and no more"
        )
    names = called_in(path) | parsed.functions.keys()
    if early := [task for task in later if task in names]:
        raise GraderError(
            f"{path} holds or calls {early[0]}, a later task, whose solution would then reach "
            "students' code: reorder the tasks"
        )
    return parsed.functions[path.stem]


def matlab_stub(path: Path, interface: Interface, driven: Collection[str] = ()) -> str:
    """The function's first line, and the comment lines that follow it without a gap."""
    solution = _text(path)
    header = next(iter(parse(solution).functions.values())).statements[0]
    following = solution[header.end :].split("\n")[1:]
    help_lines = takewhile(lambda line: line.lstrip().startswith("%"), following)
    return "\n".join([solution[header.start : header.end], *help_lines, BODY])


def called_in(path: Path) -> set[str]:
    """The names that the file's functions may call, apart from its own."""
    functions = parse(_text(path)).functions
    return {name for each in functions.values() for name in each.calls} - functions.keys()


def output_names(path: Path) -> list[str]:
    return parse(_text(path)).functions[path.stem].outputs


class MatlabReference:
    """Runs the reference in Octave, for a lab that has no Python one."""

    def __init__(self, lab: LabOutline, data: Mapping[str, Path]) -> None:
        self._folder, self._data = lab.folders.reference("matlab"), data
        submission, interface = submission_at(self._folder), lab.interfaces["matlab"]
        self._sandbox = Sandbox("full", may_be_unconfined=True)
        self._session = OctaveSession(submission, lab, self._sandbox)
        outlines = self._session.outline_files(files_to_outline(submission, interface))
        self._session.use(find_layouts(outlines, interface).likeliest)

    def result(self, task: Task, arguments: list[Any]) -> Any:
        path = self._folder / f"{task.name}.m"
        function = parse(_text(path)).functions[task.name]
        if not task.check and not function.calls.isdisjoint(RANDOM):
            raise GraderError(
                f"{path} (task {task.name}): its result is random: pass it the random numbers, or "
                "give it a `check` such as same_distribution"
            )
        calls = Calls([arguments], len(task.returns or function.outputs) or 1, self._data)
        try:
            (value,) = self._session.run(task.name, calls, TRUSTED_SECONDS).results
        except CannotGradeError as error:
            raise GraderError(f"{path} (task {task.name}): {error}") from None
        if isinstance(value, Raised):
            place = f"{self._folder / value.frames[-1].place}" if value.frames else path
            raise GraderError(f"{place} (task {task.name}): {value.message}; mend it or the case")
        return value

    def close(self) -> None:
        self._session.close()
        self._sandbox.close()
