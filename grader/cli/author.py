"""Commands for authors and CI."""

from pathlib import Path

import click

from grader.cli import common
from grader.lab.course import Course


@click.command()
@common.course
def labs(course: Path | None) -> None:
    """List the course's labs."""
    from grader.lab.reading import read_declaration

    found = Course.find(course).labs()
    width = max(len(folders.name) for folders in found)
    for folders in found:
        lab = read_declaration(folders)
        click.echo(f"{folders.name:{width}}  {len(lab.tasks):2} tasks  {lab.title}")


@click.command()
@click.argument("name", metavar="LAB")
@click.option(
    "--from", "original", metavar="LAB", help="Copy this lab, by name or path, with a new seed."
)
@click.option("--course", type=common.PATH, default=".", help="The course. By default this folder.")
def new(name: str, original: str | None, course: Path) -> None:
    """Start a lab that works at once."""
    from grader.authoring.new_lab import start_lab

    folders = start_lab(course, name, original)
    click.echo(f"The solution is in {folders.reference()}, and the rest in {folders.fixtures}.")
    click.echo(f"After a change, run `grader build` and `grader validate` in {folders.course}.")


@click.command()
@click.option("--seed", type=click.IntRange(0), help="Draw new hidden cases from this seed.")
@common.only_lab
@click.option("--course", type=common.PATH, help="The course. By default this folder.")
def build(seed: int | None, lab: str | None, course: Path | None) -> None:
    """Freeze the cases into fixtures, and write the template."""
    from grader.authoring import building

    # Never the bundled course by default: from the wrong folder, that would change the install.
    for folders in Course.find(course or Path.cwd()).labs(lab):
        public, hidden, notes = building.build(folders, seed)
        click.echo(
            f"{folders.name}: {public} public and {hidden} hidden cases in {folders.fixtures}"
        )
        for note in notes:
            click.echo(f"  {note}")


@click.command()
@click.option("--mutate", is_flag=True, help="List the changes to the reference that still pass.")
@common.only_lab
@common.course
def validate(mutate: bool, lab: str | None, course: Path | None) -> int:
    """Prove that right solutions pass and known mistakes fail."""
    from grader.authoring import building, mutation_testing, validating

    is_sound = True
    for folders in Course.find(course).labs(lab):
        with building.lab_faults_as_errors():
            found = validating.validate(folders)
        is_sound &= not found.faults
        counts = f"right solutions: {found.right_solutions}, known mistakes: {found.mistakes}"
        click.echo(f"{found.lab}: " + ("NOT SOUND" if found.faults else f"sound ({counts})"))
        for line in (*found.faults, *found.skipped):
            click.echo(f"  {line}")
        for label, margin in (
            ("worst right", found.worst_right),
            ("nearest wrong", found.nearest_wrong),
        ):
            if margin:
                click.echo(f"  {label}: {margin.ratio:.3g} times the allowed error ({margin.name})")
        if found.worst_right and found.worst_right.ratio > 0 and found.nearest_wrong:
            click.echo(f"  margin: {found.nearest_wrong.ratio / found.worst_right.ratio:.3g} times")
        if mutate and not folders.reference().is_dir():
            click.echo("  no mutants: they are made of a Python reference")
        elif mutate and not found.faults:
            trials = mutation_testing.mutate(folders)
            is_sound &= all(trial.fate != "broke the judge" for trial in trials)
            for line in mutation_testing.summary(trials):
                click.echo(f"  {line}")
    return int(not is_sound)


COMMANDS = [labs, new, build, validate]
