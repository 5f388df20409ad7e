"""Finding written answers: each is what stands under its question's heading."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote

from msgspec import DecodeError

from grader.files import decode
from grader.lab.course import LabFolders
from grader.lab.declaration import Question
from grader.notebooks import Cell, read_cells, tidied
from grader.submission.members import suffix_of
from grader.submission.upload import MAX_DOCUMENT_BYTES

TEXTS = (".md", ".markdown", ".txt", ".qmd", ".rmd")
NAMED_FOR_ANSWERS = re.compile(r"answer|odpowied", re.IGNORECASE)
WORD = r"(?:question|answer|q|pytanie|odpowied[zź]|ad)\.?[ \t]*+(?:no\.?|nr\.?|#)?[ \t]*+"
MAX_HEADINGS = 1000
MAX_SECTIONS = 10_000
"""Of text cells and headings together. A notebook with more is only shown as a whole."""
SECTION = re.compile(r"\s*#{1,2} ")
"""A notebook's cell that starts so is no part of the answer above it."""
PASTED = re.compile(r"""attachment:([^)"'>\n]{1,255})""")
UNDERLINE = re.compile(r"\A\s*(=+|-+)[ \t]*$", re.MULTILINE)


def answers_in_file(path: str, data: bytes, questions: Sequence[Question]) -> dict[str, str]:
    """As `answers_in_text`, for a notebook or a text file. Other files give none."""
    if suffix_of(path) == ".ipynb":
        with suppress(DecodeError, RecursionError):  # the result says that it is damaged
            return answers_in_cells(list(read_cells(decode(data))), questions)
    elif suffix_of(path) in TEXTS and len(data) <= MAX_DOCUMENT_BYTES:
        is_named = bool(NAMED_FOR_ANSWERS.search(path.rpartition("/")[2]))
        return answers_in_text(decode(data), questions, by_number=is_named)
    return {}


def answers_in_text(
    text: str, questions: Sequence[Question], *, by_number: bool = False
) -> dict[str, str]:
    """The answer to each question that has a heading. It is empty if nothing was written.

    With `by_number`, `## 3` or `3.` will do in a text that has no fuller headings.
    """
    text = tidied(text).replace("\xa0", " ")
    sections = list(_sections(text, questions, WORD))
    if by_number and len(sections) == 1:
        sections = list(_sections(text, questions, ""))
    return _joined(sections)


def model_answers(folders: LabFolders, questions: Sequence[Question]) -> dict[str, str]:
    file = folders.fixtures / "answers.md"
    text = decode(file.read_bytes()) if questions and file.is_file() else ""
    return answers_in_text(text, questions, by_number=True)


def answers_in_cells(cells: Sequence[Cell], questions: Sequence[Question]) -> dict[str, str]:
    """As `answers_in_text`. An answer may go on in the text cells that follow its own."""
    sections: list[tuple[Question | None, str]] = []
    current = None
    for cell in (cell for cell in cells if cell.kind != "code"):
        (_, start), *rest = _sections(with_pictures(cell), questions, WORD)
        sections += [(None if SECTION.match(start) else current, start), *rest]
        current = sections[-1][0]
        if len(sections) > MAX_SECTIONS:
            return {}
    return _joined(sections)


def with_pictures(cell: Cell) -> str:
    """A text cell, with the pictures that were pasted into it as data addresses."""
    unused = dict(cell.attachments) if isinstance(cell.attachments, dict) else {}

    def address(link: re.Match[str]) -> str:
        kinds = unused.pop(unquote(link[1]), None)
        for kind, data in kinds.items() if isinstance(kinds, dict) else ():
            if isinstance(data, str):
                return f"data:{kind};base64,{''.join(data.split())}"
        return link[0]

    return PASTED.sub(address, cell.text.replace("\xa0", " "))


def _sections(
    text: str, questions: Sequence[Question], word: str
) -> Iterator[tuple[Question | None, str]]:
    """What stands before the first heading, and then under each."""
    by_name = {question.name.casefold(): question for question in questions}
    current, start = None, 0
    for found in islice(_heading(by_name, word).finditer(text), MAX_HEADINGS) if by_name else ():
        if question := by_name.get(found["name"].casefold()):
            yield current, _without_open_emphasis(text[start : found.start()])
            current, start = question, found.end()
    yield current, _without_open_emphasis(text[start:])


def _without_open_emphasis(text: str) -> str:
    """Emphasis that opened before a heading may close after a title of the student's."""
    return text.replace("**", "", text.partition("\n")[0].count("**") % 2)


def _heading(names: dict[str, Question], word: str) -> re.Pattern[str]:
    """`## Question 3`, `**Q3.**` or `Pytanie 3:`, but not `Question 3 shows that`."""
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(
        rf"^[ \t]{{0,8}}(?P<marked>#{{1,6}}[ \t]*+[*_]{{0,2}}|\*\*|__)?{word}(?P<name>{name})"
        r"(?![^\W_]|\.\d)(?(marked)|(?=[.:)]|[ \t]*+$))"
        r"(?:[.:)*_#]|[ \t]+(?:[#:–—-]+(?!\S))?){0,20}",
        re.IGNORECASE | re.MULTILINE,
    )


def _joined(sections: Sequence[tuple[Question | None, str]]) -> dict[str, str]:
    parts: dict[str, list[str]] = {}
    for question, text in sections:
        if question:
            answer = _without_question(UNDERLINE.sub("", text, 1), question)
            is_written = answer.strip("-_*>= \t\n")
            parts.setdefault(question.name, []).extend([answer] if is_written else [])
    return {name: "\n\n".join(texts) for name, texts in parts.items()}


def _without_question(text: str, question: Question) -> str:
    """A quotation that differs from the question stays, since it may be the student's answer."""
    *words, ending = re.findall(r"[^\W_]+|[\W_]*\Z", question.text.strip() + " ")[:-1]
    quoted = r"[\W_]*+" + r"[\W_]*+".join(map(re.escape, words))
    closing = "".join(rf"(?:\s*{re.escape(sign)})?" for sign in "".join(ending.split()))
    found = re.match(rf"{quoted}(?![^\W_]){closing}[*_]*", text, re.IGNORECASE) if words else None
    # An answer may open with the very words of its question.
    if found and (text.lstrip().startswith(">") or re.match(r"[ \t]*(\n|$)", text[found.end() :])):
        text = text[found.end() :]
    return text.strip()
