"""The failing case of a report once more: as values, or in a debugger."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from grader.api import Location, check_settings, code_at
from grader.backends.languages import open_session
from grader.backends.python.debugging import DebugSession
from grader.backends.session import CannotGradeError
from grader.errors import GraderError
from grader.judge.failures import call_of, plain_arguments
from grader.judge.matlab_notation import MATLAB
from grader.judge.notation import PYTHON, Detail
from grader.judge.runs import Raised
from grader.judge.verdicts import whole
from grader.judge.wording import split_keywords
from grader.lab.loaded import LoadedLab, LoadedTask
from grader.pipeline.pipeline import Pipeline
from grader.pipeline.probes import AFTER_OTHER_CALLS
from grader.reports.wording import inert, sentence
from grader.results import Result, TaskResult
from grader.student.checker import task_named
from grader.student.kernel import running_kernel
from grader.submission.layout import files_to_outline, find_layouts
from grader.submission.sources import Submission
from grader.values.thawing import thaw

SLOWDOWN = 30
"""Code runs slower under a debugger, so its time limit is this many times as long."""
COMMANDS = "n runs a line, s steps into a call, p NAME prints, l lists, c continues, q quits."


class PublicCase(NamedTuple):
    """Call a function on it as `function(*case.arguments, **case.keywords)`."""

    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    expected: Any
    """None where only the type and shape of the answer are public."""


class Checked(NamedTuple):
    lab: LoadedLab
    task: LoadedTask
    result: Result
    of_task: TaskResult

    @property
    def position(self) -> int:
        """Of the case that the report shows. If it shows none, of the first."""
        return (self.of_task.failure and self.of_task.failure.case) or 0


def case(task: str | Callable[..., object], path: Location = ".", **options: Any) -> PublicCase:
    """The public case that a task fails on, or its first one. Takes the options of `check`.

    In a notebook, that goes by the code that the kernel has now.
    """
    task = task.__name__ if callable(task) else task
    if path == "." and (kernel := running_kernel()):
        result = kernel.check(**options)
        checked = _checked(kernel.checker(**options).pipeline.labs[result.lab], task, result)
    else:
        with Pipeline(check_settings(path, **options)) as pipeline:
            checked = _check(pipeline, code_at(Path(path), pipeline), task)
    frozen = checked.task.public.cases[checked.position].frozen
    arguments, keywords = split_keywords(thaw(frozen.arguments, as_given=True))
    expected = None if frozen.is_form_only else _with_numbers(whole(thaw(frozen.expected)))
    return PublicCase(tuple(arguments), keywords, expected)


def debug(task: str, path: Path, **options: Any) -> None:
    with Pipeline(check_settings(path, **options)) as pipeline:
        submission = code_at(path, pipeline)
        checked = _check(pipeline, submission, task)
        if checked.task.is_variable:
            raise GraderError(f"{task} is a variable, so it has no call: run the code that sets it")
        if checked.of_task.status == "missing":
            raise GraderError(f"{task} is not written yet")
        _say(_introduction(checked))
        if checked.result.environment.language == "matlab":
            _say(_matlab_call(checked))
            return
        _, submission, plain = open_session(submission, checked.lab, pipeline.sandbox)
        plain.close()
        with contextlib.closing(DebugSession(submission, checked.lab, pipeline.sandbox)) as session:
            try:
                _step_through(session, submission, checked)
            except CannotGradeError as error:
                raise GraderError(str(error)) from None


def _check(pipeline: Pipeline, submission: Submission, name: str) -> Checked:
    lab = pipeline.lab_for([submission])
    task_named(name, lab)  # before the wait for a check
    return _checked(lab, name, pipeline.grade(submission))


def _checked(lab: LoadedLab, name: str, result: Result) -> Checked:
    task = task_named(name, lab)
    if not result.tasks:
        raise GraderError(result.reason or "the code could not be checked")
    return Checked(lab, task, result, next(each for each in result.tasks if each.name == name))


def _with_numbers(value: Any) -> Any:
    """A fixture keeps a single number as an array."""
    if isinstance(value, dict):
        return {key: _with_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_with_numbers, value))
    return value.item() if isinstance(value, np.ndarray) and not value.ndim else value


def _introduction(checked: Checked) -> str:
    found = checked.of_task
    if found.failure and found.failure.case is not None:
        return f"{found.name} fails this public case. {sentence(found.failure.problem)}"
    why = found.note or (sentence(found.failure.problem) if found.failure else "It passes.")
    return f"This is the first public case of {found.name}. {why}"


def _matlab_call(checked: Checked) -> str:
    task = checked.task
    case = task.public.cases[checked.position]
    parameters = task.parameters(checked.lab.interfaces["matlab"])
    return "\n".join(
        [
            "To debug it, paste this into MATLAB or Octave, in the folder of your files:\n",
            *(
                f"{name} = {MATLAB.write(value, Detail())};"
                for name, value in plain_arguments(parameters, case).items()
            ),
            f"dbstop in {task.name}",
            call_of(task, parameters, case, MATLAB),
        ]
    )


def _step_through(session: DebugSession, submission: Submission, checked: Checked) -> None:
    lab, task = checked.lab, checked.task
    interface = lab.interfaces["python"]
    outlines = session.outline_files(files_to_outline(submission, interface))
    session.use(find_layouts(outlines, interface).likeliest)
    if checked.of_task.mistake == AFTER_OTHER_CALLS:
        _say("It fails only after other calls, so those run first.")
        for earlier in lab.tasks[: lab.tasks.index(task)]:
            session.run(earlier.name, earlier.public.calls, earlier.declared.seconds)
        if checked.position:
            before = task.public.calls.only(range(checked.position))
            session.run(task.name, before, task.declared.seconds)
    _say(COMMANDS)
    with contextlib.suppress(ImportError):  # Windows edits lines without it
        import readline  # noqa: F401
    call, seconds = task.public.calls.only([checked.position]), SLOWDOWN * task.declared.seconds
    with contextlib.suppress(EOFError):
        value = session.debug(
            task.name, call, seconds, lambda text: _say(text, end=""), lambda: input("(Pdb) ")
        )
        if isinstance(value, Raised):
            place = f"{value.frames[-1].place}: " if value.frames else ""
            _say(f"{place}{sentence(value.message)}")
        else:
            _say(f"It returned {PYTHON.literal(value, 6)}")


def _say(text: str, end: str = "\n") -> None:
    click.echo("\n".join(map(inert, text.expandtabs().split("\n"))) + end, nl=False)
