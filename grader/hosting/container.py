"""What the bundle's scripts run in Gradescope's container. `home` is its /autograder folder."""

import contextlib
import sys
from pathlib import Path

import click
import psutil
from msgspec.structs import replace

from grader.backends.python.program import python_program
from grader.errors import GraderError
from grader.files import write_atomically
from grader.lab.course import Course
from grader.pipeline.pipeline import Pipeline, Settings
from grader.reports.feedback import feedback_for
from grader.reports.gradescope import results_json
from grader.reports.terminal import summary
from grader.results import Result
from grader.sandbox.confinement import CannotConfineError
from grader.submission.sources import submission_at

OVERHEAD_MB = 384
"""What the grader, its fork servers and the platform need beside a worker."""
MEMORY_LIMITS = ("sys/fs/cgroup/memory.max", "sys/fs/cgroup/memory/memory.limit_in_bytes")


def grade(home: Path) -> None:
    with _confined_pipeline(home) as pipeline:
        result = _grade_at(pipeline, home / "submission", home)
    write_atomically(home / "results" / "results.json", results_json(result))
    _log(result)


def verify(home: Path) -> None:
    """Raises unless the reference earns full marks in each of the lab's languages."""
    with _confined_pipeline(home) as pipeline:
        lab = pipeline.lab_for()
        for language in lab.interfaces:
            result = _grade_at(pipeline, lab.folders.reference(language), home)
            _log(result)
            if not result.full_marks:
                raise GraderError(
                    f"the {language} reference does not earn full marks in this image"
                )


def _grade_at(pipeline: Pipeline, path: Path, home: Path) -> Result:
    lab = pipeline.lab_for()
    # Past the container's memory the platform kills the whole run. Below the lab's, work is held.
    available = max(_container_memory_mb(home.parent) - OVERHEAD_MB, 128)
    lab.memory_mb = min(lab.declared.memory_mb, available)
    return pipeline.grade(submission_at(path))


def _container_memory_mb(root: Path) -> int:
    sizes = [psutil.virtual_memory().total]
    for path in MEMORY_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # "max" means no limit
            sizes.append(int((root / path).read_bytes()))
    return min(sizes) >> 20


def _confined_pipeline(home: Path) -> Pipeline:
    """At the strongest level that a probe confirms. Student code never runs unconfined."""
    home.chmod(0o700)  # it holds the course, the results and the metadata
    settings = Settings(course=Course(home / "source" / "course"), secret=(home,))
    causes = []
    for level in ("full", "user"):
        pipeline = Pipeline(replace(settings, level=level))
        try:
            pipeline.sandbox.prove(python_program())
        except CannotConfineError as error:
            pipeline.close()
            causes.append(f"{level}: {error.cause}")
        else:
            return pipeline
    raise GraderError(f"student code cannot be confined here ({'; '.join(causes)})")


def _log(result: Result) -> None:
    """Gradescope shows this to staff alone."""
    click.echo(f"{summary(result)}\n{feedback_for(result).environment}")


if __name__ == "__main__":
    action, home = sys.argv[1:]
    try:
        {"grade": grade, "verify": verify}[action](Path(home).resolve())
    except GraderError as error:
        sys.exit(f"grader: {error}")
