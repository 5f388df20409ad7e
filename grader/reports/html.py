"""Self-contained pages. Everything is escaped, and no page loads anything."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.reports import wording
from grader.results import Result


@cache
def environment() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(points=wording.points, sentence=wording.sentence, advice=wording.advice)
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
