"""What building a lab needs of each language: the reference's names, and its stubs."""

import ast
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from grader.authoring.matlab import matlab_interface, matlab_stub
from grader.authoring.python import python_interface
from grader.authoring.stubs import python_stub
from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.declaration import Lab
from grader.lab.drivers import driver_source
from grader.lab.fixtures import Interface, data_files
from grader.lab.reading import read_declaration
from grader.syntax import attribute_names

MAX_DATA_BYTES = 256 << 20


class Language(NamedTuple):
    read_interface: Callable[[Path, Lab], Interface]
    """Given the reference's folder."""
    stub: Callable[[Path, Interface, Collection[str]], str]
    """Given one of the reference's files, and the names that drivers use."""


LANGUAGES = {
    "python": Language(python_interface, python_stub),
    "matlab": Language(matlab_interface, matlab_stub),
}


def read_interfaces(folders: LabFolders, lab: Lab) -> dict[str, Interface]:
    _check_data(folders, lab)
    interfaces = {
        name: language.read_interface(folders.reference(name), lab)
        for name, language in LANGUAGES.items()
        if folders.reference(name).is_dir()
    }
    for task in interfaces["python"].kinds if len(interfaces) > 1 else ():
        raise GraderError(
            f"{folders.reference('matlab')} (task {task}): only functions can be tasks in MATLAB: "
            "remove this folder, or make the task a function"
        )
    return interfaces


def _check_data(folders: LabFolders, lab: Lab) -> None:
    names = lab.data_files()
    for path in data_files(folders, names, hidden=False).values():
        if not path.is_file():
            raise GraderError(f"{path} is missing: add it, or drop it from `given`")
    for path in filter(Path.is_file, folders.hidden_data.rglob("[!.]*")):
        if path.relative_to(folders.hidden_data).as_posix() not in names:
            raise GraderError(f"{path} replaces no given file: give it the name of one in `given`")
    for hidden in (False, True):
        if (
            sum(p.stat().st_size for p in data_files(folders, names, hidden=hidden).values())
            > MAX_DATA_BYTES
        ):
            raise GraderError(
                f"the data files of {folders.name} exceed {MAX_DATA_BYTES >> 20} MB: give a sample"
            )


def template_files(folders: LabFolders, interfaces: Mapping[str, Interface]) -> dict[Path, str]:
    files: dict[Path, str] = {}
    drivers = [driver_source(folders, task) for task in read_declaration(folders).tasks]
    driven = attribute_names(ast.parse("\n".join(drivers)))
    for language, interface in interfaces.items():
        texts = {name: versions[-1] for name, versions in interface.given.items()}
        for name in dict.fromkeys(interface.files.values()):
            path = folders.reference(language) / name
            texts[name] = LANGUAGES[language].stub(path, interface, driven)
        files |= {folders.template(language) / name: text for name, text in texts.items()}
    return files
