"""Options and output that several commands share."""

import re
from pathlib import Path

import click

from grader.errors import GraderError
from grader.files import write_atomically
from grader.reports.terminal import summary
from grader.results import Result, to_json

GRADER_FAILED = 3
PATH = click.Path(path_type=Path)
RESULT_START = re.compile(rb'\{\s*"format": ?\d+,\s*"lab"')
REPORT_START = re.compile(rb"<!doctype html>.*<footer>labgrader ", re.DOTALL)

lab = click.option("--lab", metavar="NAME", help="The lab, where the files do not tell.")
one_lab = click.option("--lab", metavar="NAME", help="The lab, if the course has several.")
only_lab = click.option("--lab", metavar="NAME", help="Only this lab. By default, all of them.")
course = click.option(
    "--course",
    type=PATH,
    help="The course's folder, or `bundled`. By default this folder, or else the bundled course.",
)
python = click.option("--python", type=PATH, help="Run the code under this interpreter.")
unconfined = click.option(
    "--unconfined", is_flag=True, help="Run student code with all your own rights."
)
staff = click.option("--staff", is_flag=True, help="Show hidden cases too. Not for students.")
json_file = click.option("--json", "json_file", type=PATH, help="Write the result record here.")
html_file = click.option("--html", "html_file", type=PATH, help="Write the report page here.")


def show(result: Result, json_file: Path | None = None, html_file: Path | None = None) -> None:
    """Shows all that the record holds, so it must be redacted before."""

    for path, start in ((json_file, RESULT_START), (html_file, REPORT_START)):
        if path and path.is_file() and path.stat().st_size and not start.match(path.read_bytes()):
            raise GraderError(f"{path} exists, and is no earlier report: give another name")
    click.echo(summary(result))
    if json_file:
        write_atomically(json_file, to_json(result))
    if html_file:
        from grader.reports.html import report_page

        write_atomically(html_file, report_page(result))
