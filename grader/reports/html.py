"""Self-contained pages. Everything is escaped, and no page loads anything."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from grader import __version__
from grader.reports import wording
from grader.results import Result

TEMPLATES = Path(__file__).with_name("templates")


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling takes as long as rendering a hundred reports, so the outcome is kept.

    It is code, so it lies beside Python's own: whoever can change it can change the grader anyway.
    """

    def __init__(self) -> None:
        folder = Path(__file__).with_name("__pycache__")
        super().__init__(str(folder), f"%s.{__version__}.jinja-{jinja2.__version__}")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # pickle documents no limit to what a damaged file makes it raise
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # an installation may be read-only
            super().dump_bytecode(bucket)


@cache
def environment() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(TEMPLATES),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(
        points=wording.points,
        sentence=wording.sentence,
        advice=wording.advice,
    )
    pages.globals.update(STATUS_WORDS=wording.STATUS_WORDS, OUTCOME_WORDS=wording.OUTCOME_WORDS)
    return pages


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


def report_page(result: Result) -> str:
    return render(
        "report.html",
        result=result,
        to_fix=wording.to_fix(result),
        environment=wording.environment_line(result),
    )
