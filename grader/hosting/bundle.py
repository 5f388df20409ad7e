"""`grader export gradescope`: the zip that Gradescope builds an autograder from."""

import sys
import zipfile
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from jinja2 import StrictUndefined, Template
from packaging.requirements import Requirement

from grader import __version__
from grader.authoring.building import require_current
from grader.authoring.libraries import grading_libraries
from grader.authoring.wheel import NAME, EngineWheel
from grader.errors import GraderError
from grader.files import write_atomically, zipped
from grader.hosting.container import OVERHEAD_MB
from grader.lab.course import LabFolders
from grader.lab.loaded import LoadedLab
from grader.reports.gradescope import results_json
from grader.results import Environment, Result

SCRIPTS = Path(__file__).parent / "scripts"
IMAGE = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "extra": ""}
LARGEST_CONTAINER_MB = 6144
UNFINISHED = "the grader itself did not finish; the work is not at fault"


def write_bundle(folders: LabFolders, out: Path, libraries: Sequence[str] = ()) -> int:
    """Returns the megabytes that the container needs. `libraries` add to the lab's own."""
    if out.suffix != ".zip" or out.is_dir():
        raise GraderError(f"{out} cannot be the bundle: give --out a file name that ends in .zip")
    _require_installed(libraries)
    if out.exists() and not _is_bundle(out):
        raise GraderError(f"{out} exists and is not a bundle: move it away, or change --out")
    require_current(folders)
    lab, wheel = LoadedLab(folders, hidden=True), EngineWheel()
    if lab.memory_mb + OVERHEAD_MB > LARGEST_CONTAINER_MB:
        raise GraderError(
            f"the lab allows {lab.memory_mb} MB, more than Gradescope can give: set memory_mb to "
            f"{LARGEST_CONTAINER_MB - OVERHEAD_MB} or less in lab.py, and in the handout"
        )
    libraries = [*libraries, *grading_libraries(lab)]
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
    unfinished = Result(
        lab=lab.name,
        submission="",
        score=None,
        max_score=lab.max_score,
        outcome="grader_error",
        reason=UNFINISHED,
        environment=Environment(__version__),
    )
    files: dict[str, bytes | str] = {
        **scripts,
        "requirements.txt": "".join(f"{pin}\n" for pin in pinned(libraries)),
        "fallback.json": results_json(unfinished),
        wheel.name: wheel.content,
    }
    for path in _course_files(lab):
        files[f"course/{path.relative_to(folders.course).as_posix()}"] = path.read_bytes()
    write_atomically(out, zipped(files, mode=lambda name: 0o755 if name in scripts else 0o600))
    return lab.memory_mb + OVERHEAD_MB


def _is_bundle(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "fallback.json").exists()


def _course_files(lab: LoadedLab) -> Iterator[Path]:
    """What grading reads. The cases' code and the mistakes stay at home."""
    for pattern in ("lab.py", "*.pkl", "right/stand_in.py"):
        yield from sorted(lab.folders.fixtures.glob(pattern))
    yield from sorted(
        {*lab.data.values(), *filter(Path.is_file, lab.folders.hidden_data.rglob("*"))}
    )
    for language in lab.interfaces:
        yield from sorted(filter(Path.is_file, lab.folders.reference(language).glob("[!.]*")))


def _require_installed(libraries: Sequence[str]) -> None:
    for name in libraries:
        if not name or not any(metadata.distributions(name=name)):
            raise GraderError(f"--library {name} is not installed here: run `pip install {name}`")


def pinned(libraries: Sequence[str]) -> list[str]:
    """The versions that are installed here, so that a grade is the same here and there."""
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
