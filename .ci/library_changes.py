"""Rewrites the list of names and keywords that only some releases of Python and its libraries have.

A crash on one of them is held for review, while a misspelled name costs points. Run this after a
new release, with `uv` on PATH: `python .ci/library_changes.py`.
"""

import contextlib
import functools
import importlib
import inspect
import json
import subprocess
import sys
import warnings
from pathlib import Path

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")
RELEASES = {
    "3.8": ("==1.19.*", "==1.5.*", "==0.23.*", "==1.1.*"),
    "3.9": ("==1.23.*", "==1.9.*", "==1.1.*", "==1.5.*"),
    "3.11": ("==1.26.*", "==1.11.*", "==1.3.*", "==2.1.*"),
    "3.12": ("==2.0.*", "==1.14.*", "==1.5.*", "==2.2.*"),
    "3.13": ("==2.3.*", "==1.16.*", "==1.7.*", "==2.3.*"),
    "3.14": ("", "", "", ""),
    "3.15": ("", "", "", ""),
}
MODULES = """
    numpy numpy.linalg numpy.random numpy.fft numpy.polynomial.polynomial scipy scipy.linalg
    scipy.sparse scipy.sparse.linalg scipy.optimize scipy.special scipy.signal scipy.ndimage
    scipy.integrate scipy.interpolate scipy.stats scipy.fft sklearn.linear_model sklearn.metrics
    sklearn.preprocessing pandas collections copy functools itertools math operator statistics time
    typing builtins
""".split()  # noqa: SIM905
CLASSES = """
    numpy.ndarray numpy.matrix scipy.sparse.csr_matrix scipy.sparse.csr_array pandas.DataFrame
    pandas.Series
""".split()  # noqa: SIM905
OUT = Path(__file__).parent.parent / "grader/backends/python/library_changes.json"


def describe():
    """For each module and class: its public names, each with its keywords where those are known."""
    warnings.simplefilter("ignore")
    owners = {name: importlib.import_module(name) for name in MODULES}
    for name in CLASSES:
        module, _, kind = name.rpartition(".")
        if hasattr(owners[module], kind):
            owners[name] = getattr(owners[module], kind)
    extra = {"numpy": ["bool", "int", "float", "complex", "object", "str"]}  # dir() hides these
    return {
        label: {
            name: keywords(owner, name)
            for name in [*dir(owner), *extra.get(label, ())]
            if not name.startswith("_") and hasattr(owner, name)
        }
        for label, owner in owners.items()
    }


def keywords(owner, name):
    with contextlib.suppress(Exception):
        found = inspect.signature(getattr(owner, name)).parameters.values()
        return [p.name for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return None


def varying(sets):
    return functools.reduce(set.union, sets) - functools.reduce(set.intersection, sets)


def main():
    releases = []
    for python, versions in RELEASES.items():
        wanted = [f"--with={name}{version}" for name, version in zip(LIBRARIES, versions)]  # noqa: B905
        command = ["uv", "run", "-q", "--isolated", "--no-project", "-p", python, *wanted]
        releases.append(json.loads(subprocess.check_output([*command, __file__, "describe"])))
    names, parameters = {}, {}
    for label in (*MODULES, *CLASSES):
        versions = [release[label] for release in releases if label in release]
        names[label] = varying([set(version) for version in versions])
        for name in set().union(*versions):
            known = [set(each[name]) for each in versions if each.get(name) is not None]
            if known and not label.startswith(("typing", "builtins", "scipy.stats")):
                parameters.setdefault(name, set()).update(varying(known) - {"self"})
    tables = {
        title: {key: " ".join(sorted(words)) for key, words in sorted(table.items()) if words}
        for title, table in (("names", names), ("keywords", parameters))
    }
    OUT.write_text(json.dumps(tables, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    print(json.dumps(describe())) if sys.argv[1:] else main()
