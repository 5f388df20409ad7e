"""Commands for students."""

import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from grader.cli import common
from grader.reports.wording import inert


@click.command()
@click.argument("path", type=common.PATH, default=".")
@click.option("--watch", is_flag=True, help="Check again whenever a file is saved.")
@common.lab
@common.course
@common.python
@common.unconfined
@common.json_file
@common.html_file
def check(
    path: Path, watch: bool, json_file: Path | None, html_file: Path | None, **options: Any
) -> int:
    """Check your own solution on the public cases."""
    from grader import api

    if watch:
        _watch(path, json_file, html_file, options)
        return 0
    result = api.check(path, **options)
    common.show(result, json_file, html_file)
    return common.GRADER_FAILED if result.outcome == "grader_error" else int(not result.full_marks)


def _watch(
    path: Path, json_file: Path | None, html_file: Path | None, options: dict[str, Any]
) -> None:

    from grader.student.watching import results_on_save

    with suppress(KeyboardInterrupt), closing(results_on_save(path, **options)) as stream:
        for result in stream:
            click.clear()
            if isinstance(result, Exception):
                click.secho(inert(str(result)), fg="yellow")
            else:
                common.show(result, json_file, html_file)
            now = time.strftime("%H:%M:%S")
            click.secho(f"\nChecked at {now}. Save to check again; Ctrl+C stops.\n", dim=True)


@click.command()
@click.argument("path", type=common.PATH, default=".")
@common.lab
@common.course
@common.python
def pack(path: Path, **options: Any) -> int:
    """Check your solution, then write the zip to hand in."""
    from grader.student import packing

    packed = packing.pack(path, **options)
    common.show(packed.result)
    click.echo(f"\nPacked {inert(packing.listing(packed.files))}")
    if packed.left_out:
        click.secho(inert(f"Left out {packing.listing(packed.left_out)}"), fg="yellow")
    click.secho(inert(f"Wrote {packed.path}"), bold=True)
    for warning in packed.warnings:
        click.secho(inert(f"Warning: {warning}"), fg="red", bold=True)
    return common.GRADER_FAILED if packed.result.outcome == "grader_error" else 0


@click.command()
@click.argument("task")
@click.argument("path", type=common.PATH, default=".")
@common.lab
@common.course
@common.python
@common.unconfined
def debug(task: str, path: Path, **options: Any) -> None:
    """Step through a task's function on the public case that it fails."""
    from grader.student import rerunning

    rerunning.debug(task, path, **options)


COMMANDS = [check, debug, pack]
