"""Canvas: submissions.zip and the gradebook's export."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from grader.classroom.platforms.entries import Entry, Flag, Item, Timing
from grader.classroom.platforms.gradebooks import Gradebook, Person
from grader.classroom.platforms.sheets import Sheet, folded
from grader.errors import GraderError
from grader.submission.sources import read_submission
from grader.submission.upload import gather

NAME = "Canvas"
TAIL = r"_(?:(?P<attachment>[0-9]+)_(?P<file>.+)|(?:text|link)\.html)"
# Canvas keeps letters, digits and underscores of a name, and the marks that combine with letters.
LABEL = r"[\w\x80-\U0010ffff]*?"
USER = r"(?P<late>_LATE|_late)?_(?P<user>[0-9]+)" + TAIL
ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<user>[0-9A-Za-z]+)" + TAIL)
PERSON = re.compile(rf"(?P<name>{LABEL}){USER}")
NUMBERED_TEAM = re.compile(rf"(?P<name>{LABEL}_[0-9]+){USER}")
TEAM_WORD = re.compile(r"(team|group|grup[ay]|zesp[oó][lł]|pair|para|project|projekt|lab)$")
YEAR = re.compile(r"20[0-9]{2}")
COPY_SUFFIX = re.compile(r"(?<=.)-(\d+|[0-9a-f-]{36})(?=\.\w+$)")
ASSIGNMENT = re.compile(r"(.*) \(([0-9]+)\)")
MIN_DIGITS = 3
MAX_NAMESAKES = 3
IDENTITY = ("sis user id", "sis login id", "integration id")


class _File(NamedTuple):
    item: Item
    match: re.Match[str]


def read_entries(items: Sequence[Item]) -> tuple[list[Entry], list[Item]]:
    """The entries that Canvas named, and the items that it did not."""
    users: dict[str, list[_File]] = {}
    others = []
    first_readings = filter(None, (PERSON.fullmatch(item.name) for item in items))
    namesakes = Counter(
        name for name, _ in {(each["name"], each["user"]) for each in first_readings}
    )
    for item in items:
        if not item.is_folder and (match := _reading(item.name, namesakes)):
            users.setdefault(match["user"], []).append(_File(item, match))
        else:
            others.append(item)
    if not _is_canvas(list(users.values()), len(others)):
        return [], list(items)
    return [_entry(user, files) for user, files in users.items()], others


def _reading(name: str, namesakes: Counter[str]) -> re.Match[str] | None:
    """Both `team_101_5501_880011_a.py` and `ala_5501_880011_123456_a.py` are of user 5501."""
    person, team = (
        ANONYMOUS.fullmatch(name) or PERSON.fullmatch(name),
        NUMBERED_TEAM.fullmatch(name),
    )
    if not person or not team or person.re is ANONYMOUS:
        return person
    is_team = (
        len(person["user"]) < MIN_DIGITS
        or TEAM_WORD.search(person["name"])
        or namesakes[person["name"]] > MAX_NAMESAKES
    )
    return team if is_team else person


def _is_canvas(users: Sequence[Sequence[_File]], others: int) -> bool:
    """Names such as `lab_2026_17_ala.zip` fit the pattern too, and must not be merged."""
    files = [file.match for user in users for file in user]
    attachments = [match["attachment"] for match in files if match["attachment"]]
    names = {match["name"] for match in files}
    if len(files) > 1 and len(names) == 1 and names != {"anon"}:
        # One name throughout is a lab's, unless it all looks like one person's upload.
        bundles = [match for match in files if match.string.lower().endswith((".zip", ".ipynb"))]
        if len(bundles) > len(users) or any(len(each) < MIN_DIGITS for each in attachments):
            return False
        if any(YEAR.fullmatch(match["user"]) for match in files) or any(map(_repeat_code, users)):
            return False
    return (
        len(files) > others
        and len(set(attachments)) == len(attachments)
        and all(len({file.match["name"] for file in user}) == 1 for user in users)
    )


def _repeat_code(files: Sequence[_File]) -> bool:
    """Whether most of these files start a function alike, as different students' files do."""
    uploads = [gather("", file.item.members()) for file in files[:20] if file.item.members]
    sources = [each for upload in uploads for each in read_submission(upload).sources.values()]
    starts = ({line.partition("(")[0] for line in each.text.split("\n")} for each in sources)
    uses = Counter(s for found in starts for s in found if s.startswith(("def ", "function ")))
    return max(uses.values(), default=0) > max(len(sources) / 2, 1)


def feedback_name(entry: Entry) -> str | None:
    """Canvas takes the first two numbers for the user's and an attachment's."""
    label = entry.id.removesuffix(f"_{entry.number}").replace("_", "-")
    is_known = entry.attachment and entry.number.isdecimal()
    return f"report-{label}_{entry.number}_{entry.attachment}_feedback.html" if is_known else None


def _restored(match: re.Match[str]) -> str:
    return COPY_SUFFIX.sub("", match["file"] or "text.html")


def _entry(user: str, files: Sequence[_File]) -> Entry:
    uses = Counter(_restored(match) for _, match in files)
    name = f"{files[0].match['name']}_{user}"
    return Entry(
        id=name,
        name=name,
        items=[
            item.renamed(_restored(match) if uses[_restored(match)] == 1 else match["file"] or "")
            for item, match in files
        ],
        platform=NAME,
        number=user,
        aliases=(user,),
        attachment=max(match["attachment"] or "" for _, match in files),
        timing=Timing(is_marked_late=any(match["late"] for _, match in files)),
    )


def is_header(cells: Sequence[str]) -> bool:
    return "id" in cells and ("student" in cells or "lastname" in cells)


def read_gradebook(sheet: Sheet, wanted: str | None, titles: Sequence[str]) -> Gradebook:
    """The assignment is the one `wanted`, else the only one, else the one with the lab's title."""
    id, student = sheet.column("id"), sheet.column("student", "lastname")
    if id is None or student is None:
        raise GraderError(f"{sheet.path} lacks the Student or ID column: export it again")
    column = _assignment(sheet, wanted, titles)
    possible = [
        line for line, row in sheet.rows.items() if folded(row[student]) == "points possible"
    ]
    if not possible:
        raise GraderError(f"{sheet.path} has no Points Possible row to scale to: export it again")
    maximum = sheet.maximum(possible[0], column)
    names = [each for each in (student, sheet.column("firstname")) if each is not None]
    identity = [sheet.column(title) for title in IDENTITY]
    people = []
    for line, row in sheet.rows.items():
        number = row[id].strip()
        if line in possible or not (number or row[student].strip()):
            continue  # the posting policy's row has no student either
        if not re.fullmatch("[0-9]+", number):
            raise sheet.error(line, f"{number[:40]!r} is not a Canvas ID: export it again")
        is_excused = folded(row[column]) in ("ex", "excused")
        sis_id, login, other = ("" if each is None else row[each].strip() for each in identity)
        person = Person(
            line=line,
            number=number,
            name=", ".join(row[each].strip() for each in names),
            maximum=maximum,
            aliases=(sis_id, login, other),
            email=login if "@" in login else "",
            student_number=sis_id,
            is_excused=is_excused,
            flags=(Flag.EXCUSED,) if is_excused else (),
        )
        people.append(person)
    return Gradebook(NAME, sheet, column, people, ",;")


def _assignment(sheet: Sheet, wanted: str | None, titles: Sequence[str]) -> int:
    headers = dict(enumerate(map(folded, sheet.header)))
    parts = {i: match.groups() for i, h in headers.items() if (match := ASSIGNMENT.fullmatch(h))}
    if wanted:
        found = [i for i, h in headers.items() if folded(wanted) in (h, *parts.get(i, ()))]
    elif len(parts) == 1:
        found = list(parts)
    else:
        found = [i for i in parts if any(folded(title) in headers[i] for title in titles)]
    if len(found) != 1:
        choices = ", ".join(repr(sheet.header[index]) for index in parts) or "it has none"
        raise GraderError(
            f"cannot tell which assignment of {sheet.path} to fill: give --column ({choices})"
        )
    return found[0]
