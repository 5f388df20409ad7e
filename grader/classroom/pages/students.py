"""The staff's pages of students' code: one student's, and similar submissions side by side."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from grader.classroom.rows import Row
from grader.classroom.similarity.matching import Match, find_matches
from grader.classroom.similarity.sketching import Hashes, runs
from grader.lab.loaded import LoadedLab
from grader.reports.feedback import feedback_for
from grader.reports.html import render
from grader.results import Result
from grader.submission.sources import LANGUAGE_OF_SUFFIX, Source, Submission, read_submission
from grader.submission.upload import Upload

SIDE_BY_SIDE = 25
"""Further matches are only listed."""
MAX_MARKED_LINES = 300
MAX_LINE_LETTERS = 400
CONTEXT_LINES = 2


class Passage(NamedTuple):
    place: str
    first_number: int
    lines: list[tuple[str, bool]]
    """Each line, and whether the other student has it too."""


def similarity_page(
    lab: LoadedLab, rows: Sequence[Row], code_of: Callable[[str], Submission]
) -> str:
    matches = find_matches(rows, runs(_handed_out(lab)).hashes)
    shown = [
        (match, [(row, _passages(code_of(row.id), match.shared)) for row in _pair(match)])
        for match in matches[:SIDE_BY_SIDE]
    ]
    return render("similar.html", title=lab.declared.title, matches=matches, shown=shown)


def _pair(match: Match) -> tuple[Row, Row]:
    return match.first[0], match.second[0] if match.second else match.first[1]


def _handed_out(lab: LoadedLab) -> list[Source]:
    sources = []
    for language, interface in lab.interfaces.items():
        sources += [Source(name, text) for name, texts in interface.given.items() for text in texts]
        stubs = (lab.folders.template(language) / name for name in set(interface.files.values()))
        files = {stub.name: stub.read_bytes() for stub in stubs if stub.exists()}
        sources += read_submission(Upload("", files)).sources.values()
    return [source for source in sources if source.path.rpartition(".")[2] in LANGUAGE_OF_SUFFIX]


def _passages(submission: Submission, shared: Hashes) -> list[Passage]:
    """The lines that hold the shared hashes, marked, with a few lines around them."""
    sources = list(submission.sources.values())
    hashes, first_lines, last_lines = runs(sources)
    is_shared = np.isin(hashes, shared)
    spans = zip(first_lines[is_shared].tolist(), last_lines[is_shared].tolist(), strict=True)
    # Only each run's ends, since what lies between them may be a comment or a docstring.
    marked = sorted({line for span in spans for line in span})[:MAX_MARKED_LINES]
    passages, offset = [], 0
    for part in parts_of(sources):
        lines = part.text.split("\n")
        here = {line - offset for line in marked if 0 <= line - offset < len(lines)}
        for stretch in _stretches_around(here, len(lines)):
            shown = [(lines[n][:MAX_LINE_LETTERS], n in here) for n in stretch]
            passages.append(Passage(part.path, stretch.start + 1, shown))
        offset += len(lines)
    return passages


def parts_of(sources: Sequence[Source]) -> list[Source]:
    """Files, and for a notebook its cells: lines are numbered within these, as in reports."""
    parts = []
    for source in sources:
        lines = source.text.split("\n") if source.cells else []
        stops = [start - 1 for start, _ in source.cells[1:]] + [len(lines)]
        parts += [
            Source(f"{source.path}, cell {number}", "\n".join(lines[start - 1 : stop]))
            for (start, number), stop in zip(source.cells, stops, strict=False)
        ] or [source]
    return parts


def _stretches_around(lines: set[int], end: int) -> list[range]:
    stretches: list[range] = []
    for line in sorted(lines):
        start = max(line - CONTEXT_LINES, 0)
        if stretches and start <= stretches[-1].stop:
            start = stretches.pop().start
        stretches.append(range(start, min(line + CONTEXT_LINES + 1, end)))
    return stretches


MAX_NUMBERED_LINES = 5000
"""Of one file. A browser takes long to number more, so the rest is plain text."""


def code_page(
    id: str,
    name: str,
    result: Result,
    submission: Submission,
    template: str = "code.html",
    **more: object,
) -> str:
    """The review page's template extends the static one."""
    return render(
        template,
        **more,
        id=id,
        name=name,
        feedback=feedback_for(result),
        parts=parts_of(list(submission.sources.values())),
        numbered=MAX_NUMBERED_LINES,
        unreadable=submission.unreadable,
    )
