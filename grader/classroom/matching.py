"""Where staff say whose an upload is: another row's in the gradebook, a partner's, or nobody's."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from grader.classroom.adjustments.reading import Adjustments, StudentSection
from grader.classroom.adjustments.yaml_tree import Node
from grader.classroom.platforms.entries import Entry, Flag, Names
from grader.classroom.platforms.gradebooks import Gradebook, Person, copy_details


class Rematch(Struct, frozen=True):
    recipients: list[tuple[Entry, str]]
    """Each person who was matched by hand, as their platform knows them, and their upload's id."""
    set_aside: set[str]
    """The ids of uploads that do not count."""


def rematch(
    gradebook: Gradebook | None,
    entries: Sequence[Entry],
    sections: Mapping[str, StudentSection],
    adjustments: Adjustments,
) -> Rematch:
    """An upload that loses its row to another one is set aside."""
    set_aside = {id for id, section in sections.items() if section.set_aside}
    names = Names(entries)
    claims = [
        (entry, node, name, is_partner)
        for node, section in adjustments.students
        for name, is_partner in _claimed(section)
        for entry in entries
        if [entry.id] == names.matching(node.key) and entry.id not in set_aside
    ]
    if not claims:
        return Rematch([], set_aside)
    if gradebook is None:
        raise claims[0][1].error("a row or a partner needs a gradebook: give --gradebook")
    people = gradebook.people
    before = {person.number: person.entry for person in people}
    for person in people:
        if person.entry and person.entry.id in sections and sections[person.entry.id].gradebook_row:
            person.entry = None
    taken: dict[str, str] = {}
    recipients = []
    for entry, node, name, is_partner in claims:
        person = _person(gradebook, name, node)
        if taken.setdefault(person.number, entry.id) != entry.id:
            raise node.error(f"the row of {person.name} is given to {taken[person.number]} too")
        own = before[person.number]
        if own is None or own.platform != gradebook.platform:
            platform, number = gradebook.platform, person.number
            own = Entry(id="", name=person.name, items=[], platform=platform, number=number)
        recipients.append((own, entry.id))
        person.entry = entry
        if not is_partner:
            entry.flags = tuple(flag for flag in entry.flags if flag is not Flag.UNMATCHED)
            copy_details(entry, person, is_team=False)
    matched = {person.entry.id for person in people if person.entry}
    set_aside |= {entry.id for entry in before.values() if entry and entry.id not in matched}
    return Rematch(recipients, set_aside)


def _claimed(section: StudentSection) -> list[tuple[str, bool]]:
    """Each person's name, and whether they are a partner."""
    own = [(section.gradebook_row, False)] if section.gradebook_row else []
    return own + [(name, True) for name, yes in section.partners.items() if yes]


def _person(gradebook: Gradebook, name: str, node: Node) -> Person:
    people = {person.number: person for person in gradebook.people}
    rows = [Entry(id=p.number, name=p.name, items=[], aliases=p.aliases) for p in people.values()]
    if len(found := Names(rows).matching(name)) != 1:
        raise node.error(
            f"{name[:60]} fits {len(found)} rows of {gradebook.sheet.path.name}: write the "
            "platform's number or an e-mail address"
        )
    return people[found[0]]
