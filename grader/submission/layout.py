"""Which definition in which file answers each task."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from grader.lab.fixtures import Interface
from grader.submission.outline import Definition, Outline
from grader.submission.sources import Submission, plain_stem

MAX_VERSIONS = 4
OLDER_COPY = re.compile(
    r"(?<![a-z])(old(er)?|bak|backups?|drafts?|copy|kopia|star[aey]|scratch|tests?|tmp|temp|untitled"
    r"|wip|archive|brudnopis)(?![a-z])"
)


class TaskDefinition(Struct, frozen=True):
    """Where a task was written."""

    path: str
    function: str
    definition: Definition
    is_in_template_file: bool
    """Whether the file has the name that the template gave it."""


class Layout(Struct, frozen=True):
    """One way to read a submission."""

    definitions: dict[str, TaskDefinition]
    notes: list[str]


class Layouts(Struct, frozen=True):
    likeliest: Layout
    others: list[Layout]
    """With other versions of the functions, where the submission has some."""
    differences: str
    """Names the versions."""
    is_clear: bool
    """Whether the names of the files and parameters show that the likeliest one is meant."""

    def places(self, submission: Submission) -> list[str]:
        """For the likeliest layout and then each other: where its own definitions start."""
        layouts = [self.likeliest, *self.others]
        found = []
        for layout in layouts:
            starts: dict[str, int] = {}
            for task, own in layout.definitions.items():
                if any(other.definitions[task] != own for other in layouts):
                    starts.setdefault(own.path, own.definition.line)
            found.append(" and ".join(submission.sources[p].place(n) for p, n in starts.items()))
        return found


def files_to_outline(submission: Submission, interface: Interface) -> dict[str, list[str]]:
    """The files that the layout or the rule depends on, each with its given versions, if any."""
    given = {name.casefold(): versions for name, versions in interface.given.items()}
    untouched = {text for versions in given.values() for text in versions}
    stems = set(map(plain_stem, interface.files.values()))
    names = [n.rpartition(".")[2] for task in interface.files for n in interface.names_of(task)]
    return {
        path: versions
        for path, source in submission.sources.items()
        for versions in [given.get(path.rpartition("/")[2].casefold(), [])]
        if source.text not in untouched
        and (versions or plain_stem(path) in stems or any(name in source.text for name in names))
    }


def find_layouts(outlines: Mapping[str, Outline], interface: Interface) -> Layouts:
    versions = {task: _candidates(task, outlines, interface) for task in interface.files}
    versions = {task: definitions for task, definitions in versions.items() if definitions}
    count = min(max(map(len, versions.values()), default=1), MAX_VERSIONS)
    likeliest, *others = (
        _layout(
            {
                task: definitions[min(n, len(definitions) - 1)]
                for task, definitions in versions.items()
            },
            interface,
        )
        for n in range(count)
    )
    contested = [
        task
        for task, (first, *rest) in versions.items()
        for candidate in rest
        if candidate.definition.text != first.definition.text
        and _unlikeliness(task, candidate, interface) == _unlikeliness(task, first, interface)
    ]
    several = contested or [
        task
        for task, found in versions.items()
        if len({each.definition.text for each in found}) > 1
    ]
    differences = [_difference(task, versions[task]) for task in dict.fromkeys(several)]
    return Layouts(likeliest, others, "; ".join(differences[:3]), is_clear=not contested)


def _layout(definitions: dict[str, TaskDefinition], interface: Interface) -> Layout:
    notes = [
        f"{candidate.path} was graded as {interface.files[task]}."
        for task, candidate in definitions.items()
        if candidate.is_in_template_file
        and candidate.path.rpartition("/")[2] != interface.files[task]
    ]
    return Layout(definitions, list(dict.fromkeys(notes)))


def _difference(task: str, definitions: Sequence[TaskDefinition]) -> str:
    paths = list(dict.fromkeys(candidate.path for candidate in definitions[:MAX_VERSIONS]))
    if len(paths) == 1:
        return f"{task} is defined more than once in {paths[0]}: keep one"
    return f"{task} is written differently in {' and '.join(paths)}: keep one"


def _candidates(
    task: str, outlines: Mapping[str, Outline], interface: Interface
) -> list[TaskDefinition]:
    """The likeliest first."""
    own_stem = plain_stem(interface.files[task])
    found = [
        TaskDefinition(path, name, definition, plain_stem(path) == own_stem)
        for path, outline in outlines.items()
        for name in interface.names_of(task)
        for definition in _meant(task, outline.functions.get(name, []), interface)
    ]
    # In the template's layout, a file imports the tasks that it calls.
    other_stems = set(map(plain_stem, interface.files.values())) - {own_stem}
    imports = [candidate for candidate in found if _imports_a_file(candidate, outlines, interface)]
    found = [candidate for candidate in found if candidate not in imports] or [
        candidate
        for path, outline in outlines.items()
        if plain_stem(path) == own_stem and (candidate := _renamed(task, path, outline, interface))
    ]
    if interface.kinds.get(task) == "variable":  # other scripts often use the same short names
        found = [candidate for candidate in found if candidate.is_in_template_file] or found
    fullest = sorted(found, key=lambda candidate: -len(candidate.definition.text))[:1]
    stubs = fullest if task in interface.kinds else found[:1]
    found = [candidate for candidate in found if not candidate.definition.is_stub] or stubs
    found = [candidate for candidate in found if not candidate.definition.is_assigned] or found
    # A copy pasted into another task's file is that task's helper.
    found = [
        candidate for candidate in found if plain_stem(candidate.path) not in other_stems
    ] or found
    found.sort(
        key=lambda c: (_unlikeliness(task, c, interface), not c.is_in_template_file, len(c.path))
    )
    return found


def _meant(task: str, definitions: list[Definition], interface: Interface) -> list[Definition]:
    """A solution cell's definition counts, or else the last, unless it is of something else."""
    written = [each for each in definitions if not each.is_stub] or definitions
    written = [each for each in written if not each.is_assigned] or written
    wanted = len(interface.parameters[task])
    callable_so = [
        each
        for each in written
        if each.parameters is None
        or len(each.parameters) - each.optional <= wanted <= len(each.parameters)
    ] or written
    named_so = [each for each in callable_so if interface.accepts(task, each.parameters)]
    marked = [each for each in named_so or callable_so if each.is_marked]
    # The answer to a later question may reuse a variable's name.
    own = [each for each in marked if each.solution_cell == interface.solution_cells.get(task)]
    marked = (own or marked)[-1:]
    # A later one with other parameter names may be a rewrite or another function.
    found = [*marked, *named_so[-1:], *callable_so[-1:]]
    found = [each for index, each in enumerate(found) if each not in found[:index]]
    return found[:1] if interface.kinds.get(task) == "variable" else found


def _imports_a_file(
    candidate: TaskDefinition, outlines: Mapping[str, Outline], interface: Interface
) -> bool:
    words = candidate.definition.text.split() if candidate.definition.is_assigned else []
    stems = {plain_stem(path) for path in (*outlines, *interface.files.values())}
    return words[:1] == ["from"] and words[1].rpartition(".")[2].casefold() in stems


def _unlikeliness(task: str, candidate: TaskDefinition, interface: Interface) -> tuple[bool, ...]:
    """Of two versions, the one with less of this is the one that the student meant."""
    is_older = bool(OLDER_COPY.search(candidate.path.casefold()))
    definition = candidate.definition
    return is_older, not definition.is_marked, not interface.accepts(task, definition.parameters)


def _renamed(task: str, path: str, outline: Outline, interface: Interface) -> TaskDefinition | None:
    """The function that stands where the task should, under another name."""
    if task in interface.kinds:
        return None
    is_alone = list(interface.files.values()).count(interface.files[task]) == 1
    wanted = interface.parameters[task]
    others = {
        name: definitions[-1]
        for name, definitions in outline.functions.items()
        if name not in interface.files and definitions[-1].parameters is not None
    }
    by_spelling = [name for name in others if _letters(name) == _letters(task)]
    by_names = [name for name, each in others.items() if each.parameters == wanted]
    by_count = [name for name, each in others.items() if len(each.parameters or ()) == len(wanted)]
    likely = by_spelling or ((by_names or by_count) if is_alone else [])
    return (
        TaskDefinition(path, likely[-1], others[likely[-1]], is_in_template_file=True)
        if likely
        else None
    )


def _letters(name: str) -> str:
    return name.casefold().replace("_", "")


def overlooked(
    tasks: Iterable[str], submission: Submission, outlines: Mapping[str, Outline]
) -> str | None:
    """Why one of these tasks, which count as missing, may have been handed in after all."""
    for task in tasks:
        if submission.unreadable:
            return submission.unreadable[0]
        is_found = any(task in outline.functions for outline in outlines.values())
        for path, outline in outlines.items():
            # A method is always out of an import's reach, but its class may have been renamed.
            name = task if is_found else task.rpartition(".")[2]
            if line := outline.unreachable.get(name):
                place = submission.sources[path].place(line)
                return f"{place} defines {task} where an import does not find it"
        header = re.compile(
            rf"\b(def|class|function(?:[^\n=]{{0,80}}=)?)\s+{re.escape(task)}\s*[(:]"
        )
        for path, text in submission.documents.items():
            if task in text and header.search(text):
                return f"{path} appears to define {task}, but not as code that can be run"
    return None
