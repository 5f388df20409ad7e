"""Commands for instructors."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from grader.cli import common
from grader.errors import GraderError
from grader.lab.course import Course
from grader.reports.wording import inert
from grader.results import read_result, redacted


@click.command()
@click.argument("path", type=common.PATH)
@common.lab
@common.course
@common.python
@common.unconfined
@common.staff
@common.json_file
@common.html_file
def grade(path: Path, json_file: Path | None, html_file: Path | None, **options: Any) -> int:
    """Grade one submission on all cases, confined."""
    from grader import api

    result = api.grade(path, **options)
    common.show(result, json_file, html_file)
    return common.GRADER_FAILED if result.outcome == "grader_error" else 0


@click.command("pytest", context_settings={"ignore_unknown_options": True})
@click.argument("path", type=common.PATH)
@click.argument("pytest_options", nargs=-1, type=click.UNPROCESSED)
@common.lab
@common.course
@common.unconfined
def grade_with_pytest(
    path: Path,
    pytest_options: tuple[str, ...],
    lab: str | None,
    course: Path | None,
    unconfined: bool,
) -> int:
    """Grade one submission as pytest's tests. Other options go to pytest."""
    import pytest

    # Left to find its own settings, pytest could take the submission's, which can run code.
    options = ["-c", os.devnull, "--rootdir=.", "-p", "no:cacheprovider", f"--submission={path}"]
    named = {"--submission-lab": lab, "--submission-course": course}
    options += [f"{option}={value}" for option, value in named.items() if value]
    options += ["--submission-unconfined"] * unconfined
    return int(pytest.main([*options, *pytest_options]))


@click.command()
@click.argument("path", metavar="CLASS", type=common.PATH)
@click.option("--out", type=common.PATH, required=True, help="The folder for grades and reports.")
@click.option(
    "--gradebook", type=common.PATH, help="A Moodle worksheet or Canvas gradebook to fill in."
)
@click.option("--column", metavar="TITLE", help="The assignment to fill, where Canvas has several.")
@click.option(
    "--adjustments",
    type=common.PATH,
    multiple=True,
    help="A file of decisions, beside OUT/adjustments.yaml. May be repeated.",
)
@click.option(
    "--compare-with",
    type=common.PATH,
    multiple=True,
    help="An earlier class, for the similarity page only. May be repeated.",
)
@click.option("--fresh", is_flag=True, help="Grade everyone again, even if it is another class.")
@click.option("--replace-grades", is_flag=True, help="Also fill cells that someone set by hand.")
@click.option("--jobs", type=click.IntRange(1), help="How many cores to use. By default, all.")
@common.lab
@common.course
@common.python
@common.unconfined
def batch(path: Path, out: Path, **options: Any) -> int:
    """Grade a folder of submissions, or a platform's download."""
    from grader import api

    with _progress_bar() as progress:
        summary = api.batch(path, out, progress=progress, **options).summary
    click.echo("\n".join(map(inert, summary.lines())))
    return common.GRADER_FAILED if summary.has_grader_errors() else 0


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=common.PATH)
@click.option("--out", type=common.PATH, required=True, metavar="FILE.csv", help="The table.")
@click.option("--policy", type=common.PATH, metavar="FILE", help="Weights and the grade scale.")
def term(folders: tuple[Path, ...], out: Path, policy: Path | None) -> None:
    """Total the grades of several labs' output folders."""
    from grader import api

    lines = [*api.term(folders, out, policy=policy).lines(), f"Totals: {out}"]
    click.echo("\n".join(map(inert, lines)))


@click.command()
@click.argument("out", metavar="DIR", type=common.PATH)
@click.option("--marker", metavar="NAME", default="", help="Your name. Otherwise the page asks.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default, a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option(
    "--marks-only", is_flag=True, help="Write nothing but your marks, as in a synchronised copy."
)
def review(out: Path, no_browser: bool, **options: Any) -> None:
    """Mark written answers and settle a graded class, in the browser."""
    from grader.classroom.review.server import serve

    def started(link: str, link_for_one_use: str) -> None:
        click.echo(f"Open {link}\nKeep the link to yourself. Ctrl-C stops the server.")
        if not no_browser:
            click.launch(link_for_one_use)

    if problem := serve(out, started=started, **options):
        raise GraderError(f"the marks are saved, but the grades are not up to date: {problem}")


@click.command()
@click.argument("file", type=common.PATH)
@common.staff
@common.html_file
def report(file: Path, html_file: Path | None, staff: bool) -> None:
    """Show a stored result, or the one in a pytest JSON report."""

    result = read_result(file)
    common.show(result if staff else redacted(result), html_file=html_file)


@click.command()
@click.option("--out", type=common.PATH, default="grader-demo", help="By default, grader-demo.")
@click.option("--lab", metavar="NAME", help="The lab to make the sample class of.")
@common.course
@click.pass_context
def demo(context: click.Context, out: Path, lab: str | None, course: Path | None) -> int:
    """Grade a sample class and say where the reports are."""
    from grader.authoring.samples import sample_answers, sample_class
    from grader.classroom.folder import OutputFolder
    from grader.lab.reading import read_declaration
    from grader.sandbox.confinement import CannotConfineError

    found = Course.find(course)
    folders = max(found.labs(lab), key=lambda each: read_declaration(each).zero_rule)
    students = OutputFolder(out / "class" / folders.name)
    sample = sample_class(folders, mistakes=8)
    if questions := read_declaration(folders).questions:
        for number, own in enumerate(sample.values()):
            own["answers.md"] = sample_answers(folders, questions, number)
    files = {f"{name}/{file}": text for name in sample for file, text in sample[name].items()}
    students.require_ours(name for name in files if not _holds(students.path(name), files[name]))
    for name, text in files.items():
        students.write(name, text)
    options = {
        "path": students.root,
        "out": out / folders.name,
        "lab": folders.name,
        "course": found.root,
    }
    try:
        status = int(context.invoke(batch, **options))
    except CannotConfineError:  # the sample class is the course's own code
        status = int(context.invoke(batch, **options, unconfined=True))
    click.echo("\nTo mark the written answers and settle the decisions in your browser:")
    click.echo(f"  grader review {shlex.quote(str(out / folders.name))}")
    return status


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, since the batch forks
    with tqdm(unit=" submissions", leave=False) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield progress


@click.command()
@click.option("--out", type=common.PATH, required=True, help="A new folder, or a FILE.zip.")
@common.one_lab
@common.course
@click.option("--language", help="python or matlab. By default python, if the lab takes it.")
@click.option("--python", type=common.PATH, help="Pin the versions of this grading interpreter.")
@click.option("--notebook", is_flag=True, help="Give a Python lab as one Jupyter notebook.")
def kit(
    out: Path, lab: str | None, course: Path | None, language: str | None, **options: Any
) -> None:
    """Write the folder or zip that students get."""
    from grader.authoring.kit import write_kit

    folders = Course.find(course).lab(lab)
    if folders.is_kit:
        raise GraderError(f"{folders.course} has no reference: a kit is made from a course")

    write_kit(folders, out, language=language and language.lower(), **options)
    click.echo(f"Wrote the kit of {folders.name} to {out}")
    if not (handout := folders.fixtures / "handout.md").is_file():
        click.echo(f"Its handout only lists the tasks, since there is no {handout}")


@click.command()
@click.argument("platform", type=click.Choice(["gradescope"]))
@click.option("--out", type=common.PATH, required=True, metavar="FILE.zip", help="The bundle.")
@click.option(
    "--library", multiple=True, metavar="NAME", help="Also install this, for students to import."
)
@common.one_lab
@common.course
def export(
    platform: str, out: Path, library: tuple[str, ...], lab: str | None, course: Path | None
) -> None:
    """Write a lab's autograder for a platform."""
    from grader.hosting.bundle import write_bundle

    found = Course.find(course)
    found.require_named(is_course_named=course is not None)
    memory = write_bundle(found.lab(lab), out, library)
    click.echo(f"Upload {out} as the autograder in {platform.title()}. It holds the answers.")
    click.echo(
        f"In its settings, give the container at least {memory} MB. In a smaller one, code that "
        "needs more memory than there is gets no grade until you decide."
    )


COMMANDS = [kit, grade, grade_with_pytest, batch, review, term, report, export, demo]
