"""Which of a submission's files each import name stands for."""

import sys
from typing import Any

from grader.intake.layout import Layout
from grader.intake.submission import Submission, plain_stem
from grader.lab.loaded import LoadedLab


def import_plan(submission: Submission, layout: Layout, lab: LoadedLab) -> dict[str, Any]:
    """The part of `grader.worker.loading.Program.plan` that follows from the files."""
    interface = lab.interfaces["python"]
    given = {f"<given>/{name}": versions[-1] for name, versions in interface.given.items()}
    modules: dict[str, str | None] = dict(_own_modules(submission, layout))
    for alias, name in lab.declared.aliases.items():
        modules.setdefault(alias.removesuffix(".py"), f"<given>/{name}")
    home_paths = {home.path for home in layout.homes.values()}
    for name in interface.given:
        if name.endswith(".py") and modules.get(name[:-3]) not in home_paths:
            modules[name[:-3]] = f"<given>/{name}"

    homes, exports = {}, dict[str, list[str]]()
    for task, file in interface.files.items():
        module = file.removesuffix(".py")
        home = layout.homes.get(task)
        modules[module] = home.path if home and home.is_named else modules.get(module)
        exports.setdefault(module, []).append(task)
    for index, (task, home) in enumerate(layout.homes.items()):
        names = [name for name, path in modules.items() if path == home.path]
        module = min(names, key=lambda name: name not in exports, default=f"submission{index}")
        modules[module] = home.path
        homes[task] = (module, home.function)
    # In a single module, a function that was left out is still a name that the others may call.
    absent = [task for task in interface.files if task not in homes]
    for task, (module, _) in homes.items():
        if not layout.homes[task].is_named:
            exports.setdefault(module, absent)

    packages = {name[:end] for name in modules for end, dot in enumerate(name) if dot == "."}
    return {
        "tasks": list(interface.files),
        "homes": homes,
        "modules": dict.fromkeys(packages) | modules,
        "packages": packages,
        "exports": exports,
        "given": given,
    }


def _own_modules(submission: Submission, layout: Layout) -> dict[str, str]:
    """Names as Python would find them from the solution's folder, then as the student meant."""
    root = min((home.path for home in layout.homes.values()), key=len).rpartition("/")[0]
    paths = sorted(submission.sources, key=lambda path: (path.count("/"), path))
    paths = [path for path in paths if path.lower().endswith(".py")]
    modules: dict[str, str] = {}
    while True:
        prefix = f"{root}/" if root else ""
        for path in (path for path in paths if path.startswith(prefix)):
            parts = path[len(prefix) : -3].removesuffix("/__init__").split("/")
            if all(part.isidentifier() for part in parts):
                modules.setdefault(".".join(parts), path)
        if not root:
            break
        root = root.rpartition("/")[0]
    for path in paths:
        modules.setdefault(plain_stem(path), path)
    # Such a file is an accident, and would break the libraries.
    reserved = {"numpy", "scipy", "matplotlib", *sys.stdlib_module_names}
    return {name: path for name, path in modules.items() if name.split(".")[0] not in reserved}
