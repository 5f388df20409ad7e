"""`grader new`: a lab that is built and sound from its first minute."""

import re
import shutil
import tempfile
from pathlib import Path

from grader.authoring.building import build
from grader.authoring.languages import LANGUAGES
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.course import Course, LabFolders

STARTER = Path(__file__).parent / "starter"
NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
# A copy is built afresh, from a seed that nobody else has.
NOT_COPIED = shutil.ignore_patterns("seed.txt", "public.pkl", "hidden.pkl", "__pycache__", ".*")


def start_lab(course: Path, name: str, original: str | None = None) -> LabFolders:
    """The starter lab, or a copy of the bundled lab `original`."""
    if not NAME.fullmatch(name) or name in LANGUAGES:
        raise GraderError(
            f"{name!r} cannot name a lab: use small letters, digits and _, as in numerical_methods"
        )
    lab = LabFolders(course.resolve(), name)
    if taken := [path for path in _folders(lab) if path.exists() or path.is_symlink()]:
        raise GraderError(f"{taken[0]} exists already: choose another name, or move it away")
    source = None if original is None else _bundled(original)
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
    return lab


def _folders(lab: LabFolders) -> list[Path]:
    return [*map(lab.reference, LANGUAGES), *map(lab.template, LANGUAGES), lab.fixtures]


def _bundled(name: str) -> LabFolders:
    names = Course.bundled().lab_names()
    if name not in names:
        raise GraderError(f"no bundled lab is named {name!r}: --from takes {', '.join(names)}")
    return Course.bundled().lab(name)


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
