"""What a report shows of one fault: the student's lines, and the failing call."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from grader.reports.wording import sentence
from grader.results import Comparison, Failure, Location, LocationKind, TaskResult

MAX_BRIEF_LINES = 4
MAX_BRIEF_CODE_LINES = 8
MAX_BRIEF_LETTERS = 500
STATEMENTS: dict[LocationKind, str] = {
    "repair": "a small change on this line makes every public case pass",
    "crash": "the error comes from this line",
    "loop": "this loop was still running at the time limit",
    "rule": "this line breaks a rule of the task",
    "no_result": "the function ends on this line without a result",
}
TWO_CHANGES = "small changes on this line and in {} make every public case pass"
LineKind = Literal["prose", "code", "marked", "values"]


class Line(NamedTuple):
    """Of a report that is plain text."""

    text: str
    kind: LineKind = "prose"


class Excerpt(NamedTuple):
    """The student's own code around a fault."""

    statement: str
    advice: str
    code: list[tuple[int, str, bool]]
    """Each line with its number, and whether it is marked."""

    def lines(self, *, is_brief: bool = False) -> Iterator[Line]:
        yield Line(f"{self.statement} {self.advice}".strip())
        width = max((len(str(number)) for number, _, _ in self.code), default=0)
        marked = [number for number, _, is_marked in self.code if is_marked]
        for number, code, is_marked in self.code:
            if not is_brief or is_marked or (number + 1 in marked and code.strip()):
                text = f"{'>' if is_marked else ' '} {number:{width}} | {code}".rstrip()
                yield Line(text, "marked" if is_marked else "code")


class Evidence(NamedTuple):
    """A failing call."""

    call: str
    arguments: list[str]
    """The statements that come before it."""
    lab_code: str
    frames: list[tuple[str, str]]
    """The place and the code of each of the student's lines in the traceback."""
    problem: str
    output: str
    comparison: Comparison | None
    is_shortened: bool

    @property
    def has_long_arguments(self) -> bool:
        return sum(map(len, map(_on_one_line, self.arguments))) > MAX_BRIEF_LETTERS

    def lines(self, *, is_brief: bool = False) -> Iterator[Line]:
        if self.call and not is_brief:
            yield Line("A failing call:")
        if is_brief and self.lab_code.count("\n") >= MAX_BRIEF_CODE_LINES:
            yield Line("The call uses the lab's own code, which the HTML report shows.")
        else:
            yield from _lines(self.lab_code, "values")
        if not (is_brief and self.has_long_arguments):
            for argument in self.arguments:
                yield from _lines(_on_one_line(argument) if is_brief else argument, "values")
        yield from _lines(self.call, "values")
        if self.output:
            yield Line("It printed:")
            yield from _lines(self.output, "code", is_brief=is_brief)
        for place, code in self.frames[-2 if is_brief else 0 :]:
            yield Line(f"{place}: {code}")
        yield Line(self.problem)
        if self.comparison:
            yield from _lines(
                _after("yours:    ", self.comparison.yours), "values", is_brief=is_brief
            )
            yield from _lines(
                _after("expected: ", self.comparison.expected), "values", is_brief=is_brief
            )


def _after(start: str, code: str) -> str:
    """Keeps the rows of a matrix under each other."""
    return start + code.replace("\n", "\n" + " " * len(start))


def _on_one_line(code: str) -> str:
    return " ".join(map(str.strip, code.splitlines()))


def _lines(text: str, kind: LineKind, *, is_brief: bool = False) -> Iterator[Line]:
    lines = text.splitlines()
    if is_brief and len(lines) > MAX_BRIEF_LINES + 1:
        lines = [*lines[:MAX_BRIEF_LINES], f"[{len(lines) - MAX_BRIEF_LINES} more lines]"]
    return (Line(line, kind) for line in lines)


def excerpt_of(location: Location) -> Excerpt:
    statement = STATEMENTS[location.kind]
    if location.kind == "repair" and location.other_place:
        statement = TWO_CHANGES.format(location.other_place)
    place = location.place or f"{location.file}, line {location.line}"
    written = [number for number, code in location.code if code.strip()]
    code = [each for each in location.code if written and written[0] <= each[0] <= written[-1]]
    return Excerpt(
        f"{place}: {statement}.",
        sentence(location.advice) if location.advice else "",
        [(number, text.expandtabs(4), number in location.marked) for number, text in code],
    )


def evidence_of(failure: Failure, location: Location | None = None) -> Evidence:
    """A traceback is left out where the `location` says as much, or more."""
    frames = failure.traceback
    if location and location.code:
        is_repeated = [frame.place for frame in frames] == [location.place]
        frames = () if is_repeated or location.kind == "loop" else frames
    return Evidence(
        failure.call,
        # A function that goes by its own name needs no statement.
        [_after(f"{name} = ", code) for name, code in failure.arguments.items() if code != name],
        failure.lab_code,
        [
            (f"{frame.place}, in {frame.function}" if frame.function else frame.place, frame.code)
            for frame in frames
        ],
        sentence(failure.problem),
        failure.output,
        failure.comparison,
        failure.is_shortened,
    )


def how_to_rerun(task: TaskResult, evidence: Evidence, language: str) -> str | None:
    if task.failure is None or task.failure.case is None or not task.failure.call:
        return None
    if language == "matlab":
        return f"`grader debug {task.name}` prints this call whole, to paste into MATLAB."
    is_cut = evidence.is_shortened or evidence.has_long_arguments
    arguments = f' `grader.case("{task.name}")` gives its arguments.' * is_cut
    return f"`grader debug {task.name}` steps through this call.{arguments}"
