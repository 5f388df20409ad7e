"""What a marker saw, so that a mark or a decision is not carried over to other work unnoticed."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from grader.classroom.marks.reading import Mark, Marks
from grader.classroom.platforms.entries import Entry
from grader.classroom.store import Store
from grader.classroom.written import short_digest
from grader.submission.upload import CODE_DIGEST_LETTERS


def digest_of_work(
    store: Store, entries: Mapping[str, Entry], changed: Collection[str], id: str
) -> str:
    """Of a student's code. The store knows it, unless the id is among the `changed`."""
    stored = store.provenances.get(id) if entries[id].items and id not in changed else None
    digest = stored.key.submission if stored else entries[id].upload().digest()
    return short_digest(digest[:CODE_DIGEST_LETTERS])


def with_seen(marks: Marks, store: Store) -> dict[str, dict[str, list[Mark]]]:
    """A mark from a spreadsheet is for the answer that was stored when the mark was first read.

    It is read before new work is graded, so that is the answer that its marker could have seen.
    """
    found = dict(marks.by_student)
    for id, own in marks.by_student.items():
        keys = {
            _key(question, mark): question
            for question, given in own.items()
            for mark in given
            if not mark.seen
        }
        if not keys:
            continue
        known = store.first_seen.get(id) or {}
        if keys.keys() - known.keys() and (raw := store.raw_results.get(id)):
            known = {key: known.get(key) or raw.written.digest(keys[key]) for key in keys}
            store.first_seen.update({id: known})
        found[id] = {
            question: [replace(m, seen=m.seen or known.get(_key(question, m), "")) for m in given]
            for question, given in own.items()
        }
    return found


def _key(question: str, mark: Mark) -> str:
    """A mark that is edited is a new one."""
    return short_digest(question, mark.marker, str(mark.typed), mark.comment)
