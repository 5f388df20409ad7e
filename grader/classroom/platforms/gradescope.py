"""Gradescope: "Export Submissions"."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import yaml

from grader.classroom.platforms.entries import Entry, Identity, Item, Timing
from grader.errors import GraderError

NAME = "Gradescope"
METADATA = "submission_metadata.yml"
FIELD = re.compile(r"  [:\w]")


def read_entries(items: Sequence[Item]) -> tuple[list[Entry], list[Item]]:
    """The entries that the export's metadata lists, and the items that it does not."""
    others = {item.name: item for item in items}
    if METADATA not in others:
        return [], list(items)
    try:
        entries = [
            _entry(name, record, others.pop(name, None))
            for name, record in _records(others.pop(METADATA)).items()
        ]
    except yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError, RecursionError:
        raise GraderError(
            f"the export's {METADATA} is damaged: export the submissions again"
        ) from None
    return entries, list(others.values())


def _records(item: Item) -> Any:
    [member] = item.members() if item.members else ()
    if member.open is None:
        raise ValueError(member.path)
    with io.TextIOWrapper(member.open(), "utf-8-sig", errors="replace") as lines:
        text = "".join(_without_results(lines))
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def _without_results(lines: Iterable[str]) -> Iterator[str]:
    """Every attempt's whole output is in the file, and would take minutes to parse."""
    is_wanted = True
    for line in lines:
        if FIELD.match(line) or not line[0].isspace():
            is_wanted = not line.startswith(("  :results:", "  :history:"))
        if is_wanted:
            yield line


def _entry(folder: str, record: Any, item: Item | None) -> Entry:
    people = record.get(":submitters") or []
    submitters = tuple(
        Identity(person[":name"], person.get(":email", "").strip(), person.get(":sid", "").strip())
        for person in people
    )
    aliases = [alias for each in submitters for alias in (each.email, each.student_number)]
    # The folder's number changes with each attempt, so the people name the entry.
    id = "+".join(sorted(person.get(":email") or person[":name"] for person in people))
    return Entry(
        id=id or folder,
        name=", ".join(each.name for each in submitters) or folder,
        items=[item] if item else [],
        platform=NAME,
        has_better_name=True,
        aliases=(folder, *aliases),
        submitters=submitters,
        timing=Timing(_time(record.get(":created_at", ""))),
    )


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(re.sub(r" (?=Z$|[+-])", "", text))
    except ValueError:
        return None
