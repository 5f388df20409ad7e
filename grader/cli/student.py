"""Commands for students."""

import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from grader.cli import common
from grader.errors import GraderError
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

    if not path.exists() and path.name.isidentifier() and len(path.parts) == 1:
        raise GraderError(f"{path} does not exist: `grader check` takes a folder, not a task")
    if watch:
        _watch(path, json_file, html_file, options)
        return 0
    result = api.check(path, **options)
    common.show(result, json_file, html_file)
    return common.GRADER_FAILED if result.outcome == "grader_error" else int(not result.full_marks)


def _watch(
    path: Path, json_file: Path | None, html_file: Path | None, options: dict[str, Any]
) -> None:
    from grader.student.watching import verdicts_on_save

    with suppress(KeyboardInterrupt), closing(verdicts_on_save(path, **options)) as stream:
        for verdict in stream:
            click.clear()
            if isinstance(verdict, Exception):
                click.secho(inert(str(verdict)), fg="yellow")
            elif verdict.is_whole:
                common.show(verdict.result, json_file, html_file)
            else:
                common.show(verdict.result)
                click.secho("\nChecking the other tasks...\n", dim=True)
                continue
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
    click.echo(packed.summary())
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
