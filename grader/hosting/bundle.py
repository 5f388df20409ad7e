"""`grader export gradescope`: the zip that Gradescope builds an autograder from."""

import sys
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from jinja2 import StrictUndefined, Template
from packaging.requirements import Requirement

from grader.authoring.packaging import NAME, EngineWheel
from grader.authoring.staleness import require_current
from grader.errors import GraderError
from grader.files import write_atomically
from grader.hosting.report import ungraded_json
from grader.intake.packing import zipped
from grader.lab.course import LabFolders
from grader.lab.loaded import LoadedLab

SCRIPTS = Path(__file__).parent / "scripts"
IMAGE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "extra": ""}
UNFINISHED = "the grader itself did not finish; the work is not at fault"


def write_bundle(folders: LabFolders, out: Path, libraries: Sequence[str] = ()) -> None:
    """`libraries` are for students to import, beyond those that the grader itself needs."""
    if out.suffix != ".zip" or out.is_dir():
        raise GraderError(f"{out} cannot be the bundle: give --out a file name that ends in .zip")
    require_current(folders)
    lab, wheel = LoadedLab(folders, hidden=True), EngineWheel()
    facts = {
        "python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "wheel": wheel.name,
        "octave": "matlab" in lab.interfaces,
    }
    scripts = {
        name: Template(
            (SCRIPTS / name).read_text("utf-8"),
            trim_blocks=True,
            keep_trailing_newline=True,
            undefined=StrictUndefined,
        ).render(facts)
        for name in ("setup.sh", "run_autograder")
    }
    files: dict[str, bytes | str] = {
        **scripts,
        "requirements.txt": "".join(f"{pin}\n" for pin in pinned(libraries)),
        "fallback.json": ungraded_json("grader_error", UNFINISHED),
        wheel.name: wheel.content,
    }
    for path in _course_files(lab):
        files[f"course/{path.relative_to(folders.course).as_posix()}"] = path.read_bytes()
    write_atomically(out, zipped(files, mode=lambda name: 0o755 if name in scripts else 0o600))


def _course_files(lab: LoadedLab) -> Iterator[Path]:
    """What grading reads. The cases' code and the mistakes stay at home."""
    for pattern in ("lab.py", "*.pkl", "right/stand_in.py"):
        yield from sorted(lab.folders.fixtures.glob(pattern))
    for language in lab.interfaces:
        yield from sorted(filter(Path.is_file, lab.folders.reference(language).glob("[!.]*")))


def pinned(libraries: Sequence[str]) -> list[str]:
    """The versions that are installed here, so that a grade is the same here and there."""
    for name in libraries:
        if not name or not any(metadata.distributions(name=name)):
            raise GraderError(f"--library {name} is not installed here: run `pip install {name}`")
    pins: dict[str, str] = {}
    wanted = [NAME, *libraries]
    while wanted:
        # On another system, a library for Linux alone is absent. The wheel's range then holds.
        found = next(iter(metadata.distributions(name=wanted.pop())), None)
        if found and found.name not in pins:
            pins[found.name] = found.version.partition("+")[0]
            needs = map(Requirement, found.requires or ())
            wanted += [
                each.name for each in needs if not each.marker or each.marker.evaluate(IMAGE)
            ]
    return sorted(f"{name}=={version}" for name, version in pins.items() if name != NAME)
