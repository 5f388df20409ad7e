"""Commands for students."""

from pathlib import Path
from typing import Any

import click

from grader.cli import common


@click.command()
@click.argument("path", type=common.PATH, default=".")
@common.lab
@common.course
@common.python
@common.json_file
@common.html_file
def check(path: Path, json_file: Path | None, html_file: Path | None, **options: Any) -> int:
    """Check your own solution on the public cases."""
    from grader import api

    result = api.check(path, **options)
    common.show(result, json_file, html_file)
    return 3 if result.outcome == "grader_error" else int(not result.full_marks)


COMMANDS = [check]
