"""The installed libraries that grading a lab needs."""

import ast
from collections.abc import Iterator
from importlib.metadata import packages_distributions
from pathlib import Path

from grader.lab.loaded import LoadedLab
from grader.lab.reference import reference_code


def needed_libraries(lab: LoadedLab) -> set[str]:
    """By pip's names: those of the reference, template, stand-ins, `lab.py` and cases."""
    folders = lab.folders
    own = [
        path
        for folder in (folders.reference(), folders.template())
        for pattern in ("*.py", "*.ipynb")
        for path in folder.glob(f"[!.]{pattern}")
    ]
    files = [*own, folders.fixtures / "lab.py", *folders.fixtures.glob("right/stand_in.py")]
    modules = {name for path in files for name in _imports(path)}
    for task in lab.tasks:
        for cases in filter(None, (task.public, task.hidden)):
            modules.update(cases.frozen.libraries)
    tops = {name.partition(".")[0] for name in modules} - {"grader", *(path.stem for path in own)}
    installed = packages_distributions()
    return {library for name in tops for library in installed.get(name, ())}


def _imports(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(reference_code(path).text)
    except SyntaxError:  # an exercise with gaps, whose imports the reference has too
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
