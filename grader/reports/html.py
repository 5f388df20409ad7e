"""Self-contained pages. Everything is escaped, and no page loads anything."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.reports import axes, wording
from grader.reports.feedback import feedback_for
from grader.results import Result

TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment() -> Environment:
    pages = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(points=wording.points, sentence=wording.sentence)
    pages.globals.update(STATUS_WORDS=wording.STATUS_WORDS, plot_positions=axes.positions)
    return pages


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


def render_in_pieces(template: str, **values: object) -> Iterator[str]:
    """For a page that grows with the class."""
    return environment().get_template(template).generate(values)


def report_page(result: Result) -> str:
    return render("report.html", feedback=feedback_for(result))
