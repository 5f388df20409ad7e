"""The command that writes what students get."""

from pathlib import Path

import click

from grader.cli import common


@click.command()
@click.option("--out", type=common.PATH, required=True, help="A new folder, or a FILE.zip.")
@click.option("--lab", metavar="NAME", help="The lab, if the course has several.")
@common.course
@click.option("--language", default="python", show_default=True, help="python or matlab.")
@click.option("--python", type=common.PATH, help="Pin the versions of this grading interpreter.")
def kit(
    out: Path, lab: str | None, course: Path | None, language: str, python: Path | None
) -> None:
    """Write the folder or zip that students get."""
    from grader.errors import GraderError
    from grader.lab.course import Course

    folders = Course.find(course).lab(lab)
    if folders.is_kit:
        raise GraderError(f"{folders.course} has no reference: a kit is made from a course")

    from grader.authoring.kit import write_kit

    files = write_kit(folders, out, language=language.lower(), python=python)
    click.echo(f"Wrote the kit of {folders.name} to {out}")
    if "handout.html" not in files:
        click.echo(f"It has no handout, since there is no {folders.fixtures / 'handout.md'}")


COMMANDS = [kit]
