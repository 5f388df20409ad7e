"""The sandbox's program for a Python submission. This module loads quickly, ahead of the rest."""

from collections.abc import Iterable

from grader.sandbox.process import Program

SERVICE = "grader.backends.python.worker.serving"
SLOW_LIBRARIES = {
    ("import scipy", "from scipy"): ("scipy.linalg", "scipy.special", "scipy.sparse.linalg"),
    ("scipy.optimize", "scipy import optimize"): ("scipy.optimize",),
    ("import matplotlib", "from matplotlib", "pylab", "seaborn"): ("matplotlib.pyplot",),
    ("sklearn",): ("sklearn.linear_model", "sklearn.preprocessing", "sklearn.metrics"),
    ("import pandas", "from pandas"): ("pandas",),
}
"""By the words that suggest them."""


def python_program(
    texts: Iterable[str] = (), libraries: Iterable[str] = (), *, has_variables: bool = False
) -> Program:
    """With the slow libraries that these files seem to import, so that a server loads them once.

    This is a guess, which decides only the speed: a worker imports whatever else the code needs.
    A lab's `main.py`, which imports the grader, is never run, and a script without functions only
    where the lab `has_variables`. `libraries` are those that the lab itself needs.
    """
    code = "".join(t for t in texts if (has_variables or "def " in t) and "from grader" not in t)
    modules = [
        module
        for words, modules in SLOW_LIBRARIES.items()
        if any(word in code for word in words)
        for module in modules
    ]
    return Program(SERVICE, tuple(dict.fromkeys([*modules, *sorted(libraries)])))
