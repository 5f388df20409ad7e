"""The zero-point rule: names stay as given, and code stays in the marked places."""

from collections.abc import Iterator, Mapping

from grader.lab.fixtures import Interface
from grader.results import Violation
from grader.submission.layout import Layout, TaskDefinition
from grader.submission.outline import Outline
from grader.submission.sources import Submission

MAX_VIOLATIONS = 20


def find_violations(
    submission: Submission, outlines: Mapping[str, Outline], layout: Layout, interface: Interface
) -> tuple[Violation, ...]:
    found = [
        (chosen.path, chosen.definition.line, message)
        for task, chosen in layout.definitions.items()
        for message in _renamings(task, chosen, interface)
    ]
    # A single module or a notebook is held to its parameters' names alone.
    definitions = layout.definitions.values()
    loose = {chosen.path for chosen in definitions if not chosen.is_in_template_file}
    named = [
        chosen.path
        for chosen in definitions
        if chosen.is_in_template_file and not submission.sources[chosen.path].cells
    ]
    template_files = [path for path in dict.fromkeys(named) if path not in loose]
    for path in template_files:
        stray = "this statement stands outside the functions: remove it, or move it into one"
        found += [(path, line, stray) for line in outlines[path].strays]
    folders = {path.rpartition("/")[0] for path in template_files}
    for path, outline in outlines.items():
        if outline.changed_line and path.rpartition("/")[0] in folders:
            found.append((path, outline.changed_line, "a given file was changed: restore it"))
    return tuple(
        Violation(path, line, f"{source.place(line)}: {message}", source.code(line))
        for path, line, message in found[:MAX_VIOLATIONS]
        for source in [submission.sources[path]]
    )


def _renamings(task: str, chosen: TaskDefinition, interface: Interface) -> Iterator[str]:
    if chosen.function not in interface.names_of(task):
        yield f"the function {task} was renamed to {chosen.function}"
    found, wanted = chosen.definition.parameters, interface.parameters[task]
    if found is None:
        return
    # An added parameter with a default changes no name and breaks no call.
    if not interface.accepts(task, found) or len(found) - chosen.definition.optional > len(wanted):
        yield f"the parameters of {task} must be ({', '.join(wanted)}), not ({', '.join(found)})"
