"""Which function of which file answers each task."""

from collections.abc import Mapping

from msgspec import Struct

from grader.intake.submission import Submission, plain_stem
from grader.lab.fixtures import Interface


class Definition(Struct, frozen=True):
    line: int
    text: str
    """Equal for two copies of one function."""
    parameters: list[str] | None = None
    """None where they cannot be read, as after a syntax error."""
    optional: int = 0
    is_stub: bool = False


class Outline(Struct, frozen=True):
    """What a language's back end reads from a file without running it."""

    functions: dict[str, Definition]
    strays: list[int] = []
    """The lines of top-level statements that the zero-point rule forbids."""
    changed_line: int | None = None
    """For a given file: where it first differs from what was given."""


class Home(Struct, frozen=True):
    path: str
    function: str
    definition: Definition
    is_named: bool
    """Whether the file has the name that the template gave it."""


class Layout(Struct, frozen=True):
    homes: dict[str, Home]
    notes: list[str]
    doubt: str | None = None
    """Why a person has to look before there can be a grade."""


def worth_surveying(submission: Submission, interface: Interface) -> dict[str, list[str]]:
    """The files that the layout or the rule depends on, each with its given versions, if any."""
    given = {plain_stem(name): versions for name, versions in interface.given.items()}
    stems = {*given, *map(plain_stem, interface.files.values())}
    return {
        path: [] if source.cells else given.get(plain_stem(path), [])
        for path, source in submission.sources.items()
        if source.text not in given.get(plain_stem(path), [])
        and (plain_stem(path) in stems or any(task in source.text for task in interface.files))
    }


def find_layout(
    submission: Submission, outlines: Mapping[str, Outline], interface: Interface
) -> Layout:
    homes, notes, doubts = {}, [], []
    stems = {path: plain_stem(path) for path in outlines}
    for task, file in interface.files.items():
        candidates = _candidates(task, outlines, stems, interface)
        if len(candidates) > 1:
            paths = " and ".join(home.path for home in candidates[:4])
            doubts.append(f"{task} is written differently in {paths}: keep one")
        elif candidates:
            home = homes[task] = candidates[0]
            if home.is_named and home.path.rpartition("/")[2] != file:
                notes.append(f"{home.path} was graded as {file}.")
    written = {task for task, home in homes.items() if not home.definition.is_stub}
    if len(written) < len(interface.files):
        doubts += submission.unreadable
    if not homes and not doubts:
        doubts.append("none of the lab's functions was found in its files")
    notes += [f"Left out: {problem}." for problem in submission.unreadable]
    return Layout(homes, list(dict.fromkeys(notes)), "; ".join(doubts[:3]) or None)


def _candidates(
    task: str, outlines: Mapping[str, Outline], stems: Mapping[str, str], interface: Interface
) -> list[Home]:
    own_stem = plain_stem(interface.files[task])
    found = [
        Home(path, task, outline.functions[task], stems[path] == own_stem)
        for path, outline in outlines.items()
        if task in outline.functions
    ] or [
        home
        for path, outline in outlines.items()
        if stems[path] == own_stem and (home := _renamed(task, path, outline, interface))
    ]
    found = [home for home in found if not home.definition.is_stub] or found
    # A copy pasted into another task's file is that task's helper.
    other_stems = set(map(plain_stem, interface.files.values())) - {own_stem}
    found = [home for home in found if stems[home.path] not in other_stems] or found
    found.sort(key=lambda home: (not home.is_named, len(home.path), home.path))
    distinct: dict[str, Home] = {}
    for home in found:
        distinct.setdefault("" if home.definition.is_stub else home.definition.text, home)
    return list(distinct.values())


def _renamed(task: str, path: str, outline: Outline, interface: Interface) -> Home | None:
    """The function that stands where the task should, under another name."""
    is_alone = list(interface.files.values()).count(interface.files[task]) == 1
    wanted = interface.parameters[task]
    others = {
        name: definition
        for name, definition in outline.functions.items()
        if name not in interface.files and definition.parameters is not None
    }
    by_spelling = [
        name for name in others if name.casefold().replace("_", "") == task.replace("_", "")
    ]
    by_names = [name for name, each in others.items() if each.parameters == wanted]
    by_count = [name for name, each in others.items() if len(each.parameters or ()) == len(wanted)]
    likely = by_spelling or ((by_names or by_count) if is_alone else [])
    return Home(path, likely[-1], others[likely[-1]], is_named=True) if likely else None
