"""Which of a submission's files each import name stands for."""

import re
import sys

from grader.backends.python.worker.loading import GIVEN
from grader.backends.python.worker.protocol import File, Location, Prepare, TaskPlan
from grader.backends.rules import is_python_name
from grader.lab.loaded import LoadedLab, LoadedTask
from grader.lab.reference import module_name
from grader.submission.layout import Layout
from grader.submission.sources import Submission, plain_stem

# No numerical library imports these, so a file of such a name is the one that the student means.
RARELY_MEANT = {"code", "test", "wave", "this", "statistics"}
WRITTEN_MODULE = re.compile(r"^%%(?:writefile|file) +(?:-a +)?(\w+)\.py", re.MULTILINE)


def import_plan(submission: Submission, layout: Layout, lab: LoadedLab) -> Prepare:
    interface = lab.interfaces["python"]
    given = {GIVEN + name: File(versions[-1]) for name, versions in interface.given.items()}
    modules: dict[str, str | None] = dict(_own_modules(submission, layout))
    for alias, name in lab.declared.aliases.items():
        modules.setdefault(alias.removesuffix(".py"), GIVEN + name)
    task_paths = {chosen.path for chosen in layout.definitions.values()}
    for name in interface.given:
        if name.endswith(".py") and modules.get(name[:-3]) not in task_paths:
            modules[name[:-3]] = GIVEN + name

    variables = interface.tasks_of_kind("variable")
    locations, exports = {}, dict[str, list[str]]()
    for task, file in interface.files.items():
        module = module_name(file)
        chosen = layout.definitions.get(task)
        modules[module] = (
            chosen.path if chosen and chosen.is_in_template_file else modules.get(module)
        )
        exports.setdefault(module, []).extend([task] * (task not in variables))
    for index, (task, chosen) in enumerate(layout.definitions.items()):
        names = [name for name, path in modules.items() if path == chosen.path]
        module = min(names, key=lambda name: name not in exports, default=f"submission{index}")
        modules[module] = chosen.path
        locations[task] = Location(module, chosen.function, chosen.definition.line)
    # In a single module, a function that was left out is still a name that the others may call.
    absent = [task for task in interface.files if task not in (*locations, *variables)]
    for task, (module, _, _) in locations.items():
        if not layout.definitions[task].is_in_template_file:
            exports.setdefault(module, absent)

    packages = {name[:end] for name in modules for end, dot in enumerate(name) if dot == "."}
    tasks = {task.name: _task_plan(task, lab) for task in lab.tasks}
    libraries = sorted({name for task in lab.tasks for name in task.public.frozen.libraries})
    return Prepare(given, tasks, locations, dict.fromkeys(packages) | modules, exports, libraries)


def _task_plan(task: LoadedTask, lab: LoadedLab) -> TaskPlan:
    declared = task.declared
    return TaskPlan(
        lab.interfaces["python"].kinds.get(task.name, "function"),
        (declared.run.__name__, task.public.frozen.driver) if declared.run else None,
        list(declared.forbid),
        [name for name in declared.require if is_python_name(name, lab)],
    )


def _own_modules(submission: Submission, layout: Layout) -> dict[str, str]:
    """Names as Python would find them from the solution's folder, then as the student meant."""
    root = min((chosen.path for chosen in layout.definitions.values()), key=len).rpartition("/")[0]
    sources = submission.sources
    paths = sorted(sources, key=lambda path: (bool(sources[path].cells), path.count("/"), path))
    modules: dict[str, str] = {}
    while True:
        prefix = f"{root}/" if root else ""
        for path in (path for path in paths if path.startswith(prefix)):
            parts = path[len(prefix) :].rpartition(".")[0].removesuffix("/__init__").split("/")
            if all(part.isidentifier() for part in parts):
                modules.setdefault(".".join(parts), path)
        if not root:
            break
        root = root.rpartition("/")[0]
    for path in paths:
        # As `%run` names it, and as the libraries that import notebooks do.
        stem = path.rpartition("/")[2].rpartition(".")[0]
        prefixes = ("", "ipynb.fs.full.", "ipynb.fs.defs.") if sources[path].cells else ("",)
        for name in (plain_stem(path), *(prefix + stem for prefix in prefixes)):
            modules.setdefault(name, path)
        for name in WRITTEN_MODULE.findall(sources[path].text):
            modules.setdefault(name, path)
    # Such a file is an accident, and would break the libraries.
    reserved = {"numpy", "scipy", "matplotlib", *sys.stdlib_module_names} - RARELY_MEANT
    return {name: path for name, path in modules.items() if name.split(".")[0] not in reserved}
