"""Whether a lab's fixtures and template are what `grader build` would make of it now."""

from collections.abc import Iterator, Mapping

from grader.authoring.building import read_seed
from grader.authoring.stubs import template_files
from grader.authoring.workshop import Workshop, open_workshop
from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.fixtures import Interface, read_fixture, solution_digests

REBUILD = "run `grader build`"


def require_current(folders: LabFolders) -> None:
    with open_workshop(folders) as workshop:
        if fault := next(staleness(workshop), None):
            raise GraderError(fault)


def staleness(workshop: Workshop) -> Iterator[str]:
    folders = workshop.folders
    public, hidden = (read_fixture(folders.fixtures / f"{n}.pkl") for n in ("public", "hidden"))
    if {public.recipe, hidden.recipe} != {workshop.recipe()} or hidden.seed != read_seed(folders):
        yield f"cases.py or the seed changed since the fixtures were built: {REBUILD}"
    if public.solutions != solution_digests(folders, workshop.interfaces):
        yield f"the reference or its stand-in changed since the fixtures were built: {REBUILD}"
    frozen = {(t, m.name, m.hint) for t, task in public.tasks.items() for m in task.mistakes}
    if frozen != {(mistake.task, mistake.name, mistake.hint) for mistake in workshop.mistakes}:
        yield f"the known mistakes changed since the fixtures were built: {REBUILD}"
    if _newest(public.interfaces) != _newest(workshop.interfaces):
        yield f"the reference's names or given files differ from the fixtures': {REBUILD}"
    template = template_files(folders, workshop.interfaces)
    for path, text in template.items():
        if not path.is_file() or path.read_text("utf-8-sig", errors="replace") != text:
            yield f"{path} does not match the reference: {REBUILD}"
    for path in {each for file in template for each in file.parent.glob(f"*{file.suffix}")}:
        if path not in template:
            yield f"{path} has no counterpart in the reference: remove it"


def _newest(interfaces: Mapping[str, Interface]) -> dict[str, Interface]:
    """Without earlier names and versions."""
    return {
        language: Interface(
            each.files, each.parameters, {name: texts[-1:] for name, texts in each.given.items()}
        )
        for language, each in interfaces.items()
    }
