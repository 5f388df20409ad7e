"""Opening an output folder of format 1, which did not list its files, course or Python."""

import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from msgspec import msgpack
from msgspec.structs import replace

from grader.classroom import folder
from grader.classroom.folder import OutputFolder
from grader.classroom.options import Options
from grader.classroom.store import FORMAT, LastRun, Store
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.course import BUNDLED, Course
from grader.lab.loaded import LoadedLab
from grader.results import read_result

COPIES = "before-upgrade"


def migrate(store: Store, out: OutputFolder, given: Options, graded: Path) -> None:
    """Keeps its options and its last scores. Its code is graded again, as after any upgrade."""
    old: dict[str, Any] = next(
        (msgpack.decode(data) for (data,) in list(store.read("SELECT data FROM runs"))), {}
    )
    ids = [id for (id,) in store.read("SELECT id FROM records")]
    if not given.course and old.get("lab"):
        _require_same_course(store, old["lab"], Course.find(graded=graded))
    if not given.python:
        _require_same_python(out, ids)
    gradebook = old.get("gradebook") and Path(old["gradebook"])
    names = [
        *folder.CLASS_FILES,
        folder.feedback_zip("Moodle"),
        *([gradebook.name] if gradebook else []),
    ]
    for id in ids:
        out.path(f"{folder.STUDENTS}/{id}/code.json").unlink(missing_ok=True)
        names += folder.files_about(id)
    # Nothing tells which of these a person has edited, so all are copied before any is replaced.
    for name in (name for name in names if out.path(name).is_file()):
        if not out.has([f"{COPIES}/{name}"]):
            write_atomically(out.path(f"{COPIES}/{name}"), out.path(name).read_bytes())
        out.mark_as_ours(out.path(name))
    options = Options(lab=old.get("lab"), gradebook=gradebook, column=old.get("column"))
    if old.get("adjustments"):
        options = replace(options, adjustments=(Path(old["adjustments"]),))
    store.runs.update({"last": LastRun(options, old.get("is_finished", True))})
    store.write("REPLACE INTO scores SELECT * FROM marks")
    store.write("DELETE FROM marks")
    store.write("DELETE FROM records")
    store.write(f"PRAGMA user_version = {FORMAT}")
    store.commit()


def _require_same_course(store: Store, lab: str, course: Course) -> None:
    used = {msgpack.decode(data)["key"][1] for (data,) in store.read("SELECT data FROM marks")}
    has_lab = lab in course.lab_names()
    if not has_lab or used - {LoadedLab(course.lab(lab), hidden=False).digest}:
        raise GraderError(
            f"{store.path.parent} is from a release that did not remember its course: give "
            f"--course once, with the folder or with {BUNDLED}"
        )


def _require_same_python(out: OutputFolder, ids: list[str]) -> None:
    own = {"python": sys.version.split()[0], "numpy": metadata.version("numpy")}
    for path in filter(Path.is_file, (out.path(folder.result_file(id)) for id in ids)):
        versions = read_result(path).environment.versions
        if "numpy" in versions and not own.items() <= versions.items():
            raise GraderError(
                f"{out.root} was graded with Python {versions['python']} and numpy "
                f"{versions['numpy']}, by a release that did not remember --python: give it once "
                f"(this grader's own is {sys.executable})"
            )
        if "numpy" in versions:
            return
