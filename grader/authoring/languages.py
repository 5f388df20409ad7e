"""What building a lab needs of each language: the reference's names, and its stubs."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from grader.authoring.matlab import matlab_interface, matlab_stub
from grader.authoring.python import python_interface, python_stub
from grader.lab.course import LabFolders
from grader.lab.declaration import Lab
from grader.lab.fixtures import Interface


class Language(NamedTuple):
    read_interface: Callable[[Path, Lab], Interface]
    """Given the reference's folder."""
    stub: Callable[[str, Interface], str]
    """Given the text of one of the reference's files."""


LANGUAGES = {
    "python": Language(python_interface, python_stub),
    "matlab": Language(matlab_interface, matlab_stub),
}


def read_interfaces(folders: LabFolders, lab: Lab) -> dict[str, Interface]:
    return {
        name: language.read_interface(folders.reference(name), lab)
        for name, language in LANGUAGES.items()
        if folders.reference(name).is_dir()
    }


def template_files(folders: LabFolders, interfaces: Mapping[str, Interface]) -> dict[Path, str]:
    files: dict[Path, str] = {}
    for language, interface in interfaces.items():
        texts = {name: versions[-1] for name, versions in interface.given.items()}
        for name in dict.fromkeys(interface.files.values()):
            solution = (folders.reference(language) / name).read_text("utf-8-sig")
            texts[name] = LANGUAGES[language].stub(solution, interface)
        files |= {folders.template(language) / name: text for name, text in texts.items()}
    return files
