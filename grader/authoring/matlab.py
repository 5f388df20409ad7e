"""A lab's MATLAB reference: its names, and the template that is cut from it."""

from itertools import takewhile
from pathlib import Path

from grader.backends.octave.parsing import NOT_WRITTEN, MatlabFunction, parse
from grader.errors import GraderError
from grader.lab.declaration import Lab
from grader.lab.fixtures import Interface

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
    given = {}
    for path in sorted(folder.glob("[!.]*.m")):
        if path.stem in {Path(name).stem for name in lab.given}:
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
    names = set(parsed.functions).union(*(each.calls for each in parsed.functions.values()))
    if early := [task for task in later if task in names]:
        raise GraderError(
            f"{path} holds or calls {early[0]}, a later task, whose solution would then reach "
            "students' code: reorder the tasks"
        )
    return parsed.functions[path.stem]


def matlab_stub(solution: str, interface: Interface) -> str:
    """The function's first line, and the comment lines that follow it without a gap."""
    header = next(iter(parse(solution).functions.values())).statements[0]
    following = solution[header.end :].split("\n")[1:]
    help_lines = takewhile(lambda line: line.lstrip().startswith("%"), following)
    return "\n".join([solution[header.start : header.end], *help_lines, BODY])
