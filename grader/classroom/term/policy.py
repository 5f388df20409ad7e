"""The instructor's file for a term: weights, the grade scale, retakes and exceptions."""

from collections.abc import Callable, Collection, Sequence
from fractions import Fraction
from pathlib import Path

from msgspec import Struct

from grader.classroom.adjustments.yaml_tree import Node, read_tree
from grader.classroom.grades_file import LIST_MARK
from grader.classroom.platforms.sheets import number

NOBODY = "nobody"


class StudentPolicy(Struct, frozen=True):
    node: Node
    """Its key names the student."""
    also: list[str] | None
    """What the student is called in other folders."""
    excused: list[str]


class TermPolicy(Struct, frozen=True):
    weights: dict[str, Fraction] = {}
    """By lab. Without them, each lab weighs its maximum."""
    retakes: dict[str, str] = {}
    """The lab that each of these folders is another attempt at."""
    scale: list[tuple[Fraction, str]] = []
    """Each grade after the percentage that it needs, the highest first."""
    is_missing_zero: bool = False
    students: list[StudentPolicy] = []

    def grade(self, percent: Fraction) -> str:
        return next((grade for lowest, grade in self.scale if percent >= lowest), "")


def read_policy(path: Path, folders: Sequence[str]) -> TermPolicy:
    top = read_tree(path)
    parts = top.section(("weights", "scale", "missing", "retakes", "students"))
    retakes = _retakes(parts["retakes"], folders) if "retakes" in parts else {}
    labs = [name for name in folders if name not in retakes]
    students = parts["students"].section().values() if "students" in parts else ()
    return TermPolicy(
        weights=_weights(parts["weights"], labs) if "weights" in parts else {},
        retakes=retakes,
        scale=_scale(parts["scale"]) if "scale" in parts else [],
        is_missing_zero=top.get("missing", _one_of(("wait", "zero"), str.lower)) == "zero",
        students=[_student(node, labs) for node in students],
    )


def _retakes(node: Node, folders: Sequence[str]) -> dict[str, str]:
    retakes = _folder_section(node, folders)
    lab = _one_of([name for name in folders if name not in retakes])
    return {name: found for name in retakes if (found := node.get(name, lab))}


def _weights(node: Node, labs: Sequence[str]) -> dict[str, Fraction]:
    _folder_section(node, labs)
    weights = {}
    for lab in labs:
        if (weight := node.get(lab, _amount)) is None:
            raise node.error(f"{lab} has no weight: give it one, or 0 to leave it out")
        weights[lab] = weight
    if not any(weights.values()):
        raise node.error("all the weights are 0: raise one")
    if len({"%" in str(each.value) for each in node.section().values() if weights[each.key]}) > 1:
        raise node.error("only some weights have a % sign: write them all alike")
    return weights


def _folder_section(node: Node, names: Sequence[str]) -> dict[str, Node]:
    """A folder that was left out of the command would otherwise drop out of every total."""
    for name, each in node.section().items():
        if name not in names:
            raise each.error(
                f"{name[:60]} is not one of {', '.join(names)}: add its folder to the command, "
                "or remove this line"
            )
    return node.section()


def _scale(node: Node) -> list[tuple[Fraction, str]]:
    grades: dict[Fraction, str] = {}
    for grade, each in node.section().items():
        if (lowest := node.get(grade, _percentage)) is None:
            raise each.error(f"{grade[:60]} has no percentage: write the lowest that earns it")
        if grades.setdefault(lowest, grade) != grade:
            raise each.error(f"{grades[lowest]} starts at the same percentage: change one")
    if 0 not in grades:
        raise node.error("no grade starts at 0%: add the failing grade, as `2.0: 0%`")
    if list(grades) not in (sorted(grades), sorted(grades, reverse=True)):
        raise node.error("the percentages are out of order: list the grades from worst to best")
    return sorted(grades.items(), reverse=True)


def _student(node: Node, labs: Sequence[str]) -> StudentPolicy:
    node.section(("also", "excused"))
    also = node.get("also", lambda text: [] if text.lower() == NOBODY else _items(text))
    excused = node.get("excused", lambda text: list(map(_one_of(labs), _items(text))))
    return StudentPolicy(node, also, excused or [])


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(LIST_MARK) if item.strip()]


def _one_of(choices: Collection[str], tidy: Callable[[str], str] = str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if tidy(text) not in choices:
            raise ValueError(" or ".join(choices))
        return tidy(text)

    return read


def _amount(text: str) -> Fraction:
    if (amount := number(text.removesuffix("%").strip())) is None:
        raise ValueError("a number, as 2 or 25%")
    return amount


def _percentage(text: str) -> Fraction:
    """The sign is required, since 0.5 could be a half and 30 could be points."""
    amount = number(text.removesuffix("%").strip())
    if amount is None or amount > 100 or (amount and not text.endswith("%")):
        raise ValueError("a percentage from 0% to 100%, with its sign")
    return amount
