"""What a student wrote beside the code: answers, and the files that staff may want to see."""

import hashlib
import re
from collections.abc import Iterable

from msgspec import Struct

from grader.classroom import folder
from grader.classroom.folder import OutputFolder
from grader.files import write_atomically
from grader.lab.declaration import Lab
from grader.submission.answers import answers_in_file
from grader.submission.members import MB, suffix_of
from grader.submission.upload import Upload

MAX_LETTERS = 8 * MB
"""Of a student's answers, with pasted pictures. A file with more is only shown as a whole."""
LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")


class Attachment(Struct, frozen=True):
    path: str
    digest: str
    """Names the copy in the output folder. Empty if the file is too large, or unreadable."""
    has_headings: bool = False
    """Whether it has the questions' headings, so that its answers were read."""


class Answer(Struct, frozen=True):
    path: str
    text: str


class Written(Struct, frozen=True):
    answers: dict[str, list[Answer]] = {}
    """By question. There are several where files differ, and none where nothing was written."""
    attachments: tuple[Attachment, ...] = ()
    has_unknown_files: bool = False
    """Whether something else was handed in, which could not be read or is of no known kind."""

    def unread(self) -> list[Attachment]:
        """The files in which only a person can find an answer."""
        return [each for each in self.attachments if not each.has_headings]

    def is_surely_blank(self, question: str) -> bool:
        return not (self.answers.get(question) or self.unread() or self.has_unknown_files)

    def digest(self, question: str) -> str:
        """Changes with the answer, and with any file that may be a part of it."""
        texts = [answer.text.split() for answer in self.answers.get(question, ())]
        files = [
            each.digest
            for each in self.unread()
            if not (texts and suffix_of(each.path) == ".ipynb")
        ]
        return short_digest(sorted(texts), sorted(files))


NOTHING_WRITTEN = Written()


def short_digest(*values: object) -> str:
    """In consonants, which no spreadsheet takes for a number or a date."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:10].translate(LETTERS)


def read_written(upload: Upload, lab: Lab, out: OutputFolder) -> Written:
    """Also copies the files into the output folder, so that marking needs no download."""
    answers: dict[str, list[Answer]] = {}
    attachments, room = [], MAX_LETTERS
    notebooks = {p: data for p, data in upload.files.items() if suffix_of(p) == ".ipynb"}
    for path, data in (*notebooks.items(), *upload.read_attachments()):
        if path.rpartition("/")[2] in lab.given:
            continue
        found = answers_in_file(path, data, lab.questions) if data and lab.questions else {}
        if (letters := sum(map(len, found.values()))) > room:
            found, letters = {}, 0
        room -= letters
        attachments.append(Attachment(path, _copy(data, out), has_headings=bool(found)))
        for question, text in found.items():
            if text and all(text != each.text for each in answers.get(question, ())):
                answers.setdefault(question, []).append(Answer(path, text))
    unknown = {*upload.others} - {each.path for each in attachments}
    is_unknown = any(path.rpartition("/")[2] not in lab.given for path in unknown)
    return Written(answers, tuple(attachments), is_unknown or bool(upload.unreadable))


def _copy(data: bytes | None, out: OutputFolder) -> str:
    if data is None:
        return ""
    digest = hashlib.sha256(data).hexdigest()
    if not out.has([folder.attachment_file(digest)]):
        write_atomically(out.path(folder.attachment_file(digest)), data)
    return digest


def remove_other_copies(out: OutputFolder, digests: Iterable[str]) -> None:
    kept = set(digests)
    for path in out.path(folder.ATTACHMENTS).glob("*"):
        if re.fullmatch("[0-9a-f]{64}", path.name) and path.name not in kept:
            path.unlink()
