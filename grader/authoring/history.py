"""What `build` keeps from earlier builds, so that kits which students already have stay valid."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.languages import LANGUAGES
from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.fixtures import Fixture, Interface, data_digests, read_fixture


def earlier_build(folders: LabFolders) -> Fixture | None:
    """Both fixtures hold the history, so that it outlives the loss of one."""
    damaged = []
    for path in (folders.fixtures / "public.pkl", folders.fixtures / "hidden.pkl"):
        try:
            if path.exists() and (fixture := read_fixture(path)).interfaces:
                return fixture
        except GraderError:
            damaged.append(path)
    if damaged:
        raise GraderError(
            f"{damaged[0]} cannot be read, and it lists the names and given files of earlier kits: "
            "restore it, or upgrade labgrader if a newer one built it. If no student has an "
            "earlier kit, delete it"
        )
    return None


def with_history(
    folders: LabFolders, interfaces: Mapping[str, Interface], earlier: Fixture | None
) -> tuple[dict[str, Interface], list[str]]:
    """The interfaces with every name and given file that a kit has had, and any notes."""
    merged = {
        language: _merged(
            interface,
            (earlier and earlier.interfaces.get(language))
            or _as_in_template(folders.template(language), interface),
        )
        for language, interface in interfaces.items()
    }
    was_built = earlier is None and (folders.fixtures / "seed.txt").exists()
    lost = (
        "The earlier fixtures are gone, so only the current names and the template's given files "
        "are accepted. If students have an older kit, restore public.pkl and build again."
    )
    return merged, [lost] * was_built


def _as_in_template(folder: Path, interface: Interface) -> Interface:
    paths = [folder / name for name in interface.given if (folder / name).is_file()]
    return replace(interface, given={path.name: [_text(path)] for path in paths})


def _merged(new: Interface, old: Interface) -> Interface:
    # A task that stands where a vanished one stood is that task under a new name.
    renamed = {
        task: before
        for task, before in zip(new.files, old.files, strict=False)
        if task not in old.files and before not in new.files
    }
    parameters, names = {}, {}
    for task in new.files:
        before = renamed.get(task, task)
        if before in old.files:
            versions = [*old.other_parameters.get(before, ()), old.parameters[before]]
            parameters[task] = [each for each in versions if each != new.parameters[task]]
            names[task] = [name for name in old.names_of(before) if name not in new.files]
    return replace(
        new,
        given={
            name: [*(version for version in old.given.get(name, []) if version != text), text]
            for name, (text,) in new.given.items()
        },
        other_parameters={task: each for task, each in parameters.items() if each},
        earlier_names={task: each for task, each in names.items() if each},
    )


def template_digests(
    folders: LabFolders,
    template: Mapping[Path, str],
    interfaces: Mapping[str, Interface],
    earlier: Fixture | None,
) -> dict[str, str]:
    """Of the template's new files. Raises if one would replace a file that a person wrote."""
    written = earlier.templates if earlier else {}
    digests = {}
    for path, text in template.items():
        name = path.relative_to(folders.course).as_posix()
        digests[name] = _digest(text)
        if not path.exists() or _digest(_text(path)) in (digests[name], written.get(name)):
            continue
        language = "matlab" if path.parent == folders.template("matlab") else "python"
        interface = (earlier.interfaces if earlier else {}).get(language, interfaces[language])
        if name in written or not _looks_generated(path, language, interface):
            raise GraderError(
                f"{path} was edited, and building would replace it: carry the edit over to the "
                "reference, and delete this file"
            )
    return digests


def _looks_generated(path: Path, language: str, interface: Interface) -> bool:
    """For a file of which no digest was kept: a given file, or nothing but stubs."""
    text = _text(path)
    try:
        return (
            text in interface.given.get(path.name, ())
            or LANGUAGES[language].stub(path, interface, ()) == text
        )
    except SyntaxError, ValueError, StopIteration, GraderError:
        return False


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def data_copies(
    folders: LabFolders, data: Mapping[str, Path], languages: Iterable[str], earlier: Fixture | None
) -> dict[Path, Path]:
    """The data file for each place in the templates. Raises if a person has changed one there."""
    copies = {}
    for language, (name, path) in product(languages, data.items()):
        copy = folders.template(language) / name
        ours = [data_digests({name: path})[name], earlier and earlier.data.get(name)]
        if copy.exists() and data_digests({name: copy}).get(name) not in ours:
            raise GraderError(
                f"{copy} was edited, and building would replace it: carry the edit over to the "
                "reference, and delete this file"
            )
        copies[copy] = path
    return copies
