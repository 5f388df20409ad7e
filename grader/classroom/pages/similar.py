"""The page of similar submissions: shared passages side by side, each beside its counterpart."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from grader.classroom.folder import SIMILAR_PAGE
from grader.classroom.pages.students import parts_of
from grader.classroom.rows import Row
from grader.classroom.similarity.matching import Author, Match, find_matches
from grader.classroom.similarity.outsiders import Outsider, course_solutions
from grader.classroom.similarity.sketching import Hashes, runs
from grader.classroom.summary import Summary
from grader.lab.loaded import LoadedLab
from grader.notebooks import SET_UP_CELL
from grader.reports.html import render
from grader.submission.sources import LANGUAGE_OF_SUFFIX, Source, Submission, read_submission
from grader.submission.upload import Upload

SIDE_BY_SIDE = 25
"""Further matches are only listed."""
MAX_MARKED_LINES = 300
MAX_LINE_LETTERS = 400
CONTEXT_LINES = 2
FUNCTION_STARTS = ("def ", "function ")


class Passage(NamedTuple):
    place: str
    first_number: int
    lines: list[tuple[str, bool]]
    """Each line, and whether the other student has it too."""


class Function(NamedTuple):
    """What is shown of one function, or of the code before a file's first."""

    passages: list[Passage]
    hashes: set[int]


def write_similar_page(
    summary: Summary, lab: LoadedLab, rows: Sequence[Row], code_of: Callable[[str], Submission]
) -> None:
    outsiders = [*course_solutions(lab), *summary.earlier_classes]
    matches = find_matches(rows, runs(handed_out(lab)).hashes, outsiders)
    summary.out.write(SIMILAR_PAGE, similarity_page(lab, matches, code_of))
    summary.notes = [*summary.notes, *_notes(matches)]


def _notes(matches: Sequence[Match]) -> Iterator[str]:
    copies = [each.first for each in matches if not each.second]
    count = sum(
        isinstance(author, Row)
        for group in copies
        if isinstance(group[-1], Outsider)
        for author in group
    )
    if count:
        yield (
            f"Submissions with the same code as a solution of the course or an earlier class: "
            f"{count}. See {SIMILAR_PAGE}."
        )


def similarity_page(
    lab: LoadedLab, matches: Sequence[Match], code_of: Callable[[str], Submission]
) -> str:
    given = {line.strip() for source in handed_out(lab) for line in source.text.split("\n")}

    def functions(author: Author, match: Match) -> list[Function]:
        code = author.read() if isinstance(author, Outsider) else code_of(author.id)
        return _functions(code, match.shared, given)

    shown = [
        (match, match.pair(), _aligned(*(functions(each, match) for each in match.pair())))
        for match in matches[:SIDE_BY_SIDE]
    ]
    return render("similar.html", title=lab.declared.title, matches=matches, shown=shown)


def handed_out(lab: LoadedLab) -> list[Source]:
    sources = [Source("set_up.py", SET_UP_CELL.read_text("utf-8"))]
    for language, interface in lab.interfaces.items():
        sources += [Source(name, text) for name, texts in interface.given.items() for text in texts]
        stubs = (lab.folders.template(language) / name for name in set(interface.files.values()))
        files = {stub.name: stub.read_bytes() for stub in stubs if stub.exists()}
        sources += read_submission(Upload("", files)).sources.values()
    return [source for source in sources if source.path.rpartition(".")[2] in LANGUAGE_OF_SUFFIX]


def _functions(submission: Submission, shared: Hashes, given: Collection[str]) -> list[Function]:
    """The lines that hold the shared hashes, with a few around them. `given` ones are unmarked."""
    sources = list(submission.sources.values())
    parts = [(part.path, part.text.split("\n")) for part in parts_of(sources)]
    marked = _marked_lines(sources, shared, [line for _, lines in parts for line in lines], given)
    functions, offset = [], 0
    for place, lines in parts:
        starts = [n for n, line in enumerate(lines) if line.lstrip().startswith(FUNCTION_STARTS)]
        for span in map(range, [0, *starts], [*starts, len(lines)], strict=True):
            if here := {n for n in span if offset + n in marked}:
                passages = [
                    Passage(
                        place,
                        each.start + 1,
                        [(lines[n][:MAX_LINE_LETTERS], n in here) for n in each],
                    )
                    for each in _stretches_around(here, span)
                ]
                functions.append(Function(passages, {h for n in here for h in marked[offset + n]}))
        offset += len(lines)
    return functions


def _marked_lines(
    sources: Sequence[Source], shared: Hashes, lines: Sequence[str], given: Collection[str]
) -> dict[int, set[int]]:
    """The shared hashes of each line that has some."""
    found = runs(sources)
    is_shared = np.isin(found.hashes, shared)
    marked: dict[int, set[int]] = {}
    # Only each run's ends, since what lies between them may be a comment or a docstring.
    for hash, *ends in zip(*(each[is_shared].tolist() for each in found), strict=True):
        for line in ends:
            if line < len(lines) and lines[line].strip() not in given:
                marked.setdefault(line, set()).add(hash)
        if len(marked) >= MAX_MARKED_LINES:
            break
    return marked


def _stretches_around(lines: set[int], span: range) -> list[range]:
    stretches: list[range] = []
    for line in sorted(lines):
        start = max(line - CONTEXT_LINES, span.start)
        if stretches and start <= stretches[-1].stop:
            start = stretches.pop().start
        stretches.append(range(start, min(line + CONTEXT_LINES + 1, span.stop)))
    return stretches


def _aligned(
    left: Sequence[Function], right: Sequence[Function]
) -> list[tuple[list[Passage], list[Passage]]]:
    """In the left one's order, each function beside the one that is most like it."""
    likeness = {
        (a, b): len(one.hashes & other.hashes) / len(one.hashes | other.hashes)
        for (a, one), (b, other) in product(enumerate(left), enumerate(right))
        if not one.hashes.isdisjoint(other.hashes)
    }
    partners: dict[int, list[Passage]] = {}
    unpaired = {b: function.passages for b, function in enumerate(right)}
    for a, b in sorted(likeness, key=lambda pair: -likeness[pair]):
        if a not in partners and b in unpaired:
            partners[a] = unpaired.pop(b)
    pairs = [(function.passages, partners.get(a, [])) for a, function in enumerate(left)]
    return pairs + [([], passages) for passages in unpaired.values()]
