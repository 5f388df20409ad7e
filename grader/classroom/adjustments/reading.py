"""The one file in which staff decide things. The grader reads it, and never changes it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from grader.classroom.adjustments.lateness import Policy, read_extension, read_policy
from grader.classroom.adjustments.yaml_tree import Node, read_tree
from grader.classroom.platforms.entries import Entry, Names
from grader.classroom.platforms.sheets import number
from grader.reports.wording import exact, points

FORMAT = 1
UPHOLDABLE = ("zero_rule", "timeout", "draft", "unmatched", "platform")
"""The topics of decisions that staff can settle by leaving things as they are."""
STARTER = """\
# Your decisions about this class. `grader batch` reads this file on every run and never changes it.
# `grader review` takes most of these decisions in the browser, and keeps them in marks/.
# To use a line, remove its "# " and keep the indentation. Students see each adjustment.
#
# format: 1
# waive: yes                     # lift the zero-point rule for everyone
# attempts: best                 # a retake then never lowers a grade
# comment: A note for everyone.
# review_max: 4                  # adds written questions: a grade then waits for its `review`
# review_default: 0              # or takes this instead of waiting
#
# late:
#   deadline: 2026-10-05 23:59
#   time_zone: Europe/Warsaw
#   grace: 15 minutes
#   penalty: 10%                 # of the maximum for each day begun; or "0.5 points"
#
# students:
#   an id from grades.csv:       # or a full name, an e-mail address or the platform's number
#     review: 3.5                # points for the written questions
#     code: 4                    # points for the code, in place of what it earned
#     score: 7.5                 # the final grade, whatever else applies
#     waive: yes                 # lift the zero-point rule
#     decision: accept           # for a result held for review: accept or zero
#     extension: 2 days          # or a new deadline, as 2026-10-12 23:59
#     late_days: 1               # where the platform gives only a late mark
#     comment: "Anything you want to tell the student."
"""


class StudentSection(Struct, frozen=True):
    score: Fraction | None = None
    code: Fraction | None = None
    review: Fraction | None = None
    comment: str | None = None
    waive: bool | None = None
    decision: str | None = None
    extension: datetime | timedelta | None = None
    late_days: int | None = None
    tasks: dict[str, Fraction] = {}
    uphold: dict[str, bool] = {}
    version: int | None = None
    gradebook_row: str | None = None
    partners: dict[str, bool] = {}
    set_aside: bool | None = None

    def sets_points(self) -> bool:
        return self.score is not None or self.code is not None


class Attempts(StrEnum):
    """Which counts, when a student hands in again."""

    LATEST = "latest"
    BEST = "best"


class Adjustments(Struct, frozen=True):
    attempts: Attempts = Attempts.LATEST
    waive: bool = False
    comment: str | None = None
    review_max: Fraction | None = None
    review_default: Fraction | None = None
    late: Policy | None = None
    drop: tuple[str, ...] = ()
    students: tuple[tuple[Node, StudentSection], ...] = ()

    def assigned(self, entries: Sequence[Entry]) -> dict[str, StudentSection]:
        """By id. Each must name exactly one entry, or a decision would be lost."""
        if not self.students:
            return {}
        names = Names(entries)
        found: dict[str, tuple[Node, StudentSection]] = {}
        for node, section in self.students:
            id = names.id_of(node.key, node.error)
            if id in found:
                first, earlier = found[id]
                if first.path == node.path:
                    raise node.error(f"{id} is already on line {first.line}: merge the two")
                node = first.merged(node)
                section = _merged(earlier, section)
            found[id] = node, section
        return {id: section for id, (_, section) in found.items()}


def _merged(earlier: StudentSection, later: StudentSection) -> StudentSection:
    settings = asdict(earlier)
    for key, value in asdict(later).items():
        if value is not None:
            settings[key] = settings[key] | value if isinstance(value, dict) else value
    return StudentSection(**settings)


def read_adjustments(
    paths: Sequence[Path],
    tasks: Mapping[str, float],
    decided: Sequence[Node] = (),
    renamed: Mapping[str, str] = {},
) -> Adjustments:
    """All the files count, and what markers `decided`. Setting a thing in two ways is an error.

    `tasks` has each task's points, and `renamed` the task that each earlier name stands for.
    """
    files = [*map(read_tree, paths), *decided]
    for file in files:
        file.get("format", _format)
        _refuse_strays(list(file.section().values()))
    if not files:
        return Adjustments()
    top = reduce(Node.merged, (_with_current_names(file, tasks, renamed) for file in files))
    parts = top.section(("format", *Adjustments.__struct_fields__))
    review_max = top.get("review_max", _points(None)) or None
    late = read_policy(parts["late"]) if "late" in parts else None
    students = parts["students"].section().values() if "students" in parts else ()
    drop = tuple(name for name, yes in _named(top, "drop", tasks, _yes_or_no).items() if yes)
    if drop and not any(most for name, most in tasks.items() if name not in drop):
        raise parts["drop"].error("that would leave no task with points")
    return Adjustments(
        attempts=top.get("attempts", _attempts) or Attempts.LATEST,
        waive=bool(top.get("waive", _yes_or_no)),
        comment=top.get("comment", str),
        review_max=review_max,
        review_default=top.get("review_default", _review(review_max)),
        late=late,
        drop=drop,
        students=tuple(
            (node, _student_section(node, tasks, drop, review_max, late)) for node in students
        ),
    )


def _with_current_names(node: Node, tasks: Collection[str], renamed: Mapping[str, str]) -> Node:
    """Decisions about a task outlast its renaming."""
    if isinstance(node.value, str):
        return node
    nodes: dict[str, Node] = {}
    for key, inner in node.value.items():
        if node.key in ("tasks", "drop") and isinstance(inner.value, str):
            key = renamed.get(key, key)
            if key not in tasks:
                raise inner.error(
                    f"the lab has no task {key[:60]!r}: use one of {', '.join(tasks)}, or remove "
                    "this line"
                )
        inner = _with_current_names(replace(inner, key=key), tasks, renamed)
        nodes[key] = nodes[key].merged(inner) if key in nodes else inner
    return replace(node, value=nodes)


def _named[Value](
    node: Node, key: str, names: Collection[str] | None, read: Callable[[str], Value]
) -> dict[str, Value]:
    """The `name: value` lines under a key."""
    if (inner := node.section().get(key)) is None:
        return {}
    values = {name: inner.get(name, read) for name in inner.section(names)}
    return {name: value for name, value in values.items() if value is not None}


def _refuse_strays(parts: Sequence[Node]) -> None:
    """With its indentation forgotten, one student's waiver or comment would go to everyone."""
    for before, node in pairwise(parts):
        if before.key == "students" and node.key in StudentSection.__struct_fields__:
            raise node.error(
                f"indent {node.key} under a student, or move it above `students` for everyone"
            )


def _student_section(
    node: Node,
    tasks: Mapping[str, float],
    drop: Collection[str],
    review_max: Fraction | None,
    late: Policy | None,
) -> StudentSection:
    if node.key in StudentSection.__struct_fields__ and isinstance(node.value, str):
        raise node.error(f"{node.key} belongs to a student: indent it further than the name")
    node.section(StudentSection.__struct_fields__)
    code_max = sum((exact(most) for name, most in tasks.items() if name not in drop), Fraction())
    section = StudentSection(
        score=node.get("score", _points(code_max + (review_max or 0))),
        code=node.get("code", _points(code_max)),
        review=node.get("review", _review(review_max)),
        comment=node.get("comment", str),
        waive=node.get("waive", _yes_or_no),
        decision=node.get("decision", _decision),
        extension=node.get("extension", read_extension),
        late_days=node.get("late_days", _days),
        tasks=_named(node, "tasks", tasks, _points(None)),
        uphold=_named(node, "uphold", UPHOLDABLE, _yes_or_no),
        version=node.get("version", _version),
        gradebook_row=node.get("gradebook_row", str),
        partners=_named(node, "partners", None, _yes_or_no),
        set_aside=node.get("set_aside", _yes_or_no),
    )
    for name in section.tasks:
        node.section()["tasks"].get(name, _points(exact(tasks[name])))
    if section.late_days and not late:
        raise node.error("late_days needs a penalty: add the `late` section")
    if section.decision and section.code is not None:
        raise node.error("both decision and code set the code's points: keep one")
    return section


def _format(text: str) -> int:
    if text != str(FORMAT):
        raise ValueError(f"{FORMAT}, or upgrade labgrader if a newer one made this file")
    return FORMAT


def _points(maximum: Fraction | None) -> Callable[[str], Fraction]:
    def read(text: str) -> Fraction:
        value = number(text)
        if value is None or (maximum is not None and value > maximum):
            limit = "" if maximum is None else f" from 0 to {points(float(maximum))}"
            raise ValueError(f"a number{limit}")
        return value

    return read


def _review(maximum: Fraction | None) -> Callable[[str], Fraction]:
    def refuse(text: str) -> Fraction:
        raise ValueError("`review_max: 4`, or whatever they are worth, at the top first")

    return _points(maximum) if maximum else refuse


def _attempts(text: str) -> Attempts:
    if text.lower() not in tuple(Attempts):
        raise ValueError("best or latest")
    return Attempts(text.lower())


def _yes_or_no(text: str) -> bool:
    if text.lower() not in ("yes", "true", "on", "no", "false", "off"):
        raise ValueError("yes or no")
    return text.lower() in ("yes", "true", "on")


def _decision(text: str) -> str:
    if text.lower() not in ("accept", "zero"):
        raise ValueError("accept or zero")
    return text.lower()


def _version(text: str) -> int:
    if text not in ("1", "2", "3", "4"):
        raise ValueError("the version's number, from 1 to 4")
    return int(text)


def _days(text: str) -> int:
    days = number(text)
    if days is None or days.denominator != 1:
        raise ValueError("a whole number of days")
    return int(days)
