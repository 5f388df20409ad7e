"""The libraries that a lab needs, by pip's names: in a student's kit, and in grading."""

import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from importlib.metadata import packages_distributions

from grader.backends.python.worker.names import imported_modules
from grader.backends.python.worker.parsing import parse
from grader.backends.python.worker.protocol import File
from grader.lab.loaded import LoadedLab
from grader.lab.reference import reference_code
from grader.notebooks import read_cells

ENGINE_LIBRARIES = (
    *("chardet", "click", "colorama", "jinja2", "landlockpy", "msgspec", "psutil", "pyseccomp"),
    "watchfiles",
)
"""What the students' commands need in any lab, besides numpy."""
NEEDED_FOR_WORD = {"check_and_draw": "matplotlib", "figure_data": "matplotlib", "Image": "pillow"}
"""By the names that a template or a `lab.py` may use."""


def kit_libraries(
    lab: LoadedLab, language: str, template: Mapping[str, str], handout: str
) -> set[str]:
    """What the template, the cases, `lab.py` and the handout need. The reference's are a hint."""
    texts = {
        **template,
        "fixtures/lab.py": (lab.folders.fixtures / "lab.py").read_text("utf-8-sig"),
    }
    code = [text for name, text in texts.items() if name.endswith(".py")] + [
        cell.text
        for name, text in texts.items()
        if name.endswith(".ipynb")
        for cell in read_cells(text)
        if cell.kind == "code"
    ]
    found = _libraries(lab, code, own_modules=())
    words = {word for text in texts.values() for word in re.findall(r"\w+", text)}
    found |= {library for word, library in NEEDED_FOR_WORD.items() if word in words}
    if language == "python" and "scipy" in handout.lower():
        found.add("scipy")
    return {"numpy", *found}


def grading_libraries(lab: LoadedLab) -> set[str]:
    """Those of the reference, the template, the stand-ins, `lab.py` and the cases."""
    folders = lab.folders
    own = [
        path
        for folder in (folders.reference(), folders.template())
        for pattern in ("*.py", "*.ipynb")
        for path in folder.glob(f"[!.]{pattern}")
    ]
    files = [*own, folders.fixtures / "lab.py", *folders.fixtures.glob("right/stand_in.py")]
    texts = [reference_code(path).text for path in files]
    return _libraries(lab, texts, own_modules=[path.stem for path in own])


def _libraries(lab: LoadedLab, texts: Iterable[str], own_modules: Collection[str]) -> set[str]:
    """The installed ones that these texts import, or that the lab's cases and rules need."""
    # This parser reads past magics, and past the gaps of an exercise.
    with warnings.catch_warnings(action="ignore"):
        parsed = [parse("lab", File(text, cells=(1,))) for text in texts]
    modules = {name for each in parsed for name in imported_modules(each.statements)}
    for task in lab.tasks:
        modules.update(task.public.frozen.libraries, task.declared.require)
    tops = {name.partition(".")[0] for name in modules} - {"grader", *own_modules}
    installed = packages_distributions()
    return {library for name in tops for library in installed.get(name, ())}
