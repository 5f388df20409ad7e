"""The sandbox's program for a Python submission. This module loads quickly, ahead of the rest."""

from collections.abc import Iterable

from grader.sandbox.process import Program

SERVICE = "grader.backends.python.worker.serving"
SLOW_LIBRARIES = {
    "scipy": ("scipy.linalg", "scipy.special", "scipy.sparse.linalg"),
    "scipy.optimize": ("scipy.optimize",),
    "scipy import optimize": ("scipy.optimize",),
    "matplotlib": ("matplotlib.pyplot",),
    "pylab": ("matplotlib.pyplot",),
    "sklearn": ("sklearn.linear_model", "sklearn.preprocessing", "sklearn.metrics"),
    "pandas": ("pandas",),
}


def python_program(texts: Iterable[str] = ()) -> Program:
    """With the slow libraries that these files seem to import, so that a server loads them once.

    This is a guess, which decides only the speed: a worker imports whatever else the code needs.
    Scripts without functions and a lab's `main.py`, which imports the grader, are never run.
    """
    code = "".join(text for text in texts if "def " in text and "from grader" not in text)
    modules = [
        module
        for name, modules in SLOW_LIBRARIES.items()
        if f"import {name}" in code or f"from {name}" in code
        for module in modules
    ]
    return Program(SERVICE, tuple(dict.fromkeys(modules)))
