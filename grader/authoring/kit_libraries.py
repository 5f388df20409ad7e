"""The libraries that a kit installs: those that its students use, and no others."""

import re
from collections.abc import Iterable
from importlib.metadata import packages_distributions

from grader.lab.loaded import LoadedLab

ENGINE_LIBRARIES = (
    *("chardet", "click", "colorama", "jinja2", "landlockpy", "msgspec", "psutil", "pyseccomp"),
    "watchfiles",
)
"""What the students' commands need in any lab, besides numpy."""
IMPORTED = re.compile(r'^[ "]*(?:import|from(?= [\w.]+ import)) (\w+)', re.MULTILINE)
"""In a module, or in a notebook's JSON."""
NEEDED_FOR_WORD = {"check_and_draw": "matplotlib", "figure_data": "matplotlib", "Image": "pillow"}
"""By the names that a template or a `lab.py` may use."""


def lab_libraries(lab: LoadedLab, language: str, template: Iterable[str], handout: str) -> set[str]:
    """What the template, the cases, `lab.py` and the handout need. The reference's are a hint."""
    texts = [*template, (lab.folders.fixtures / "lab.py").read_text("utf-8-sig")]
    modules = {name for text in texts for name in IMPORTED.findall(text)}
    for task in lab.tasks:
        names = [*task.public.frozen.libraries, *task.declared.require]
        modules |= {name.partition(".")[0] for name in names}
    packages = packages_distributions()
    found = {package for name in modules - {"grader"} for package in packages.get(name, ())}
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    found |= {library for word, library in NEEDED_FOR_WORD.items() if word in words}
    if language == "python" and "scipy" in handout.lower():
        found.add("scipy")
    return {"numpy", *found}
