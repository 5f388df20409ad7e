"""The command that writes what a platform gets."""

from pathlib import Path

import click

from grader.cli import common


@click.command()
@click.argument("platform", type=click.Choice(["gradescope"]))
@click.option("--out", type=common.PATH, required=True, metavar="FILE.zip", help="The bundle.")
@click.option(
    "--library", multiple=True, metavar="NAME", help="Also install this, for students to import."
)
@common.lab
@common.course
def export(
    platform: str, out: Path, library: tuple[str, ...], lab: str | None, course: Path | None
) -> None:
    """Write a lab's autograder for a platform."""
    from grader.hosting.bundle import write_bundle
    from grader.lab.course import Course

    found = Course.find(course)
    found.require_named(is_named=course is not None)
    memory = write_bundle(found.lab(lab), out, library)
    click.echo(f"Upload {out} as the autograder in {platform.title()}. It holds the answers.")
    click.echo(
        f"In its settings, give the container at least {memory} MB. In a smaller one, code that "
        "needs more memory than there is gets no grade until you decide."
    )


COMMANDS = [export]
