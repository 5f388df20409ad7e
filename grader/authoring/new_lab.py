"""`grader new`: a lab that is built and sound from its first minute."""

import re
import shutil
import tempfile
from pathlib import Path

from grader.authoring.building import build
from grader.authoring.languages import LANGUAGES
from grader.authoring.wheel import EngineWheel
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.course import Course, LabFolders

STARTER = Path(__file__).parent / "starter"
WORKFLOW = Path(".github/workflows/validate.yml")
NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
# A copy is built afresh, from a seed that nobody else has.
NOT_COPIED = shutil.ignore_patterns("seed.txt", "public.pkl", "hidden.pkl", "__pycache__", ".*")


def start_lab(course: Path, name: str, original: str | None = None) -> LabFolders:
    """The starter lab, or a copy of `original`: one of this course's labs, or a bundled one."""
    if not NAME.fullmatch(name) or name in LANGUAGES:
        raise GraderError(
            f"{name!r} cannot name a lab: use small letters, digits and _, as in numerical_methods"
        )
    lab = LabFolders(course.resolve(), name)
    if taken := [path for path in _folders(lab) if path.exists() or path.is_symlink()]:
        raise GraderError(f"{taken[0]} exists already: choose another name, or move it away")
    source = None if original is None else _original(original, lab.course)
    # Built aside and then moved in, so that a failure leaves no half of a lab.
    lab.course.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".new-", dir=lab.course) as aside:
        draft = LabFolders(Path(aside), name)
        if source:
            _copy(source, draft)
        else:
            _write_starter(draft)
        build(draft)
        for made, place in zip(_folders(draft), _folders(lab), strict=True):
            if made.is_dir():
                place.parent.mkdir(parents=True, exist_ok=True)
                made.rename(place)
    _write_workflow(lab.course)
    return lab


def _folders(lab: LabFolders) -> list[Path]:
    return [*map(lab.reference, LANGUAGES), *map(lab.template, LANGUAGES), lab.fixtures]


def _original(name: str, course: Path) -> LabFolders:
    """`name` may also be the path of a lab's folder in `fixtures/` of another course."""
    if (Path(name) / "lab.py").is_file():
        return LabFolders(Path(name).resolve().parent.parent, Path(name).resolve().name)
    labs = {lab.name: lab for each in (Course.bundled(), Course(course)) for lab in each.labs()}
    if name not in labs:
        raise GraderError(f"no lab is named {name!r}: --from takes {', '.join(labs)}")
    return labs[name]


def _write_workflow(course: Path) -> None:
    """For GitHub Actions, with the engine that it installs: no index need have this version."""
    if not (course / WORKFLOW).exists():
        wheel = EngineWheel()
        write_atomically(course / WORKFLOW.parent.parent / wheel.name, wheel.content)
        write_atomically(course / WORKFLOW, Path(__file__).with_name("validate.yml").read_bytes())


def _copy(source: LabFolders, draft: LabFolders) -> None:
    for old, new in zip(_folders(source), _folders(draft), strict=True):
        if old.is_dir():
            # Without the modes, which may be read-only in an install.
            shutil.copytree(old, new, ignore=NOT_COPIED, copy_function=shutil.copyfile)


def _write_starter(draft: LabFolders) -> None:
    """The files end in .in, so that no tool takes them for modules of the engine."""
    for path in STARTER.rglob("*.in"):
        kind, *rest = path.relative_to(STARTER).with_suffix("").parts
        write_atomically(draft.course.joinpath(kind, draft.name, *rest), path.read_bytes())
