"""The `grader` command. A command imports what loads numpy only when it runs, to start quickly."""

import gc
import os
import sys
from typing import NoReturn

import click

from grader import __version__
from grader.cli import author, instructor, student
from grader.cli.common import GRADER_FAILED
from grader.errors import GraderError
from grader.files import PACKAGE
from grader.lab.course import KIT_DECLARATION
from grader.reports.wording import inert
from grader.student.console import prepare_console

INTERRUPTED = 130
IS_KIT_ENGINE = (PACKAGE / KIT_DECLARATION).is_file()
"""Then it has only the libraries that the students' commands need."""


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="labgrader")
def grader() -> None:
    """Check, grade and write numerical lab assignments."""


for module in (student,) if IS_KIT_ENGINE else (student, instructor, author):
    for command in module.COMMANDS:
        grader.add_command(command)


def main() -> NoReturn:
    # The judge's arrays are small, and a thread pool for them only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    prepare_console()
    status = _run()
    gc.freeze()  # a last collection would add about 7% to a check
    sys.exit(status)


def _run() -> int:
    try:
        return int(grader.main(prog_name="grader", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        return INTERRUPTED
    except GraderError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except Exception as error:
        if os.environ.get("GRADER_DEBUG"):
            raise
        return _fail(f"the grader failed: {error!r}. GRADER_DEBUG=1 shows where", GRADER_FAILED)


def _fail(message: str, status: int) -> int:

    click.echo(f"grader: {inert(message)}", err=True)
    return status
