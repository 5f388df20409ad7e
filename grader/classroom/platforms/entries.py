"""One student's or team's part of a download, whichever platform it came from."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from difflib import get_close_matches
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from grader.classroom.platforms.sheets import folded
from grader.errors import GraderError
from grader.submission.members import Member
from grader.submission.upload import Upload, gather

UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
MAX_ID_BYTES = 200


class Item(NamedTuple):
    """A file or folder at the top of a download. A link has no `members`."""

    name: str
    is_folder: bool
    members: Callable[[], Iterable[Member]] | None
    path: str = ""
    """Of a folder on disk."""

    def renamed(self, name: str) -> Item:
        """A file, under the name that its author gave it."""
        members = self.members
        if members is None or self.is_folder:
            return self
        return Item(name, False, lambda: (each._replace(path=name) for each in members()))


class Timing(Struct, frozen=True):
    """What the platform says about the handing in. A time with no zone is in the deadline's."""

    submitted: datetime | None = None
    due: datetime | None = None
    is_marked_late: bool = False
    is_extended: bool = False


class Flag(StrEnum):
    """Something about an entry that staff should look at."""

    DRAFT = "Moodle has it as a draft, not handed in"
    EXCUSED = "Canvas has the student as excused, so the cell stays"
    UNMATCHED = "it matches nobody in the gradebook, so its grade is not filled in"
    LATE_BUT_EXTENDED = "it is late but has an extension there: set extension or late_days"
    MARKED_LATE = "it is marked late, and no penalty was applied: set late_days or an extension"
    NO_TIME = "its time of handing in is not known, and no penalty was applied: set late_days"


class Identity(NamedTuple):
    """What finds a person in a roster, or in another lab. Any of it may be empty."""

    name: str
    email: str = ""
    student_number: str = ""


class Entry(Struct, kw_only=True):
    id: str
    name: str
    items: list[Item]
    platform: str = ""
    number: str = ""
    """The platform's own id for the student or team."""
    has_better_name: bool = False
    """Whether `name` is better than a gradebook's, as when it lists a whole team."""
    aliases: tuple[str, ...] = ()
    """What else the adjustments file may call them."""
    submitters: tuple[Identity, ...] = ()
    """Where the download itself says who they are."""
    timing: Timing = Timing()
    flags: tuple[Flag, ...] = ()
    attachment: str = ""
    """Canvas's number for one of the files."""
    why_empty: str = ""
    """For an entry without items, if the reason is not that nothing was handed in."""

    def members(self) -> Iterator[Member]:
        for item in self.items:
            if item.members is None:
                raise OSError(f"{item.name} is a link, which could lead to the answers: copy it")
            yield from item.members()

    def upload(self) -> Upload:
        if self.why_empty:
            return Upload(self.id, {}, (self.why_empty,))
        return gather(self.id, self.members())

    def stamp(self) -> bytes:
        """Stays the same while the files do, and is known without reading them. May be empty."""
        try:
            stamps = [(each.path, each.size, each.stamp) for each in self.members()]
        except OSError:
            return b""
        return hashlib.sha256(repr(stamps).encode()).digest()


class Names:
    """Finds entries by what staff call them: an id, or else a name, an address or a number."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries, self._ids = entries, {entry.id for entry in entries}

    @cached_property
    def _by_alias(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self._entries:
            for alias in {folded(each) for each in (entry.id, entry.name, *entry.aliases) if each}:
                found.setdefault(alias, []).append(entry.id)
        return found

    def matching(self, name: str) -> list[str]:
        return [name] if name in self._ids else self._by_alias.get(folded(name), [])

    def id_of(self, name: str, error: Callable[[str], GraderError]) -> str:
        """The name must fit exactly one entry, or a decision would be lost."""
        ids = self.matching(name)
        if not ids:
            close = get_close_matches(name[:200], self._ids, n=1)
            advice = "use an id from grades.csv, or remove it"
            advice = f"did you mean {close[0]}?" if close else advice
            raise error(f"{name[:60]} matches nobody: {advice}")
        if len(ids) > 1:
            raise error(f"{name} could be {' or '.join(ids[:4])}: write the id")
        return ids[0]


def plain_entry(item: Item) -> Entry:
    stem = item.name if item.is_folder else item.name.rpartition(".")[0].removesuffix(".tar")
    return Entry(id=item.name, name=item.name, items=[item], aliases=(stem,))


def give_safe_ids(entries: Sequence[Entry], taken: Iterable[str] = ()) -> None:
    """Makes each id a file name on every system, and unique even where case is ignored."""
    taken = {id.casefold() for id in taken}
    # A name that is safe as it stands goes first, so that it keeps its id.
    for entry in sorted(entries, key=lambda entry: (_safe(entry.id) != entry.id, entry.id)):
        safe = unique = _safe(entry.id)
        copies = 1
        while unique.casefold() in taken:
            copies += 1
            unique = f"{safe}~{copies}"
        taken.add(unique.casefold())
        entry.id = unique


def _safe(name: str) -> str:
    data = name.encode()
    if len(data) > MAX_ID_BYTES:
        start = data[: MAX_ID_BYTES - 9].decode(errors="ignore")
        name = f"{start}~{hashlib.sha256(data).hexdigest()[:8]}"
    name = UNSAFE.sub("_", name)
    return f"_{name}" if not name or DEVICE.match(name) else name
