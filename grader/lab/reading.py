"""Reading a lab's `lab.py`, and saying what is wrong with it."""

import math

from msgspec.structs import replace

from grader.errors import GraderError
from grader.lab.course import LabFolders
from grader.lab.declaration import Lab, Objective, Task
from grader.lab.figures import Figure
from grader.lab.guarding import guarded
from grader.lab.modules import run_file


def read_declaration(folders: LabFolders) -> Lab:
    path = folders.fixtures / "lab.py"
    lab = getattr(run_file(path), "lab", None)
    if not isinstance(lab, Lab) or not isinstance(lab.tasks, list | tuple) or not lab.tasks:
        raise GraderError(f"{path} must set `lab = Lab(title, [Task(...), ...])`")
    if fault := _lab_fault(lab):
        raise GraderError(f"{path}: {fault}")
    earlier: list[str] = []
    for task in lab.tasks:
        if fault := _fault(task, earlier):
            is_named = isinstance(task, Task) and isinstance(task.name, str)
            name = task.name if is_named else f"number {len(earlier) + 1}"
            raise GraderError(f"{path} (task {name}): {fault}")
        earlier.append(task.name)
    return replace(lab, tasks=[guarded(task, path) for task in lab.tasks])


def _lab_fault(lab: Lab) -> str | None:
    if not isinstance(lab.title, str):
        return "the title comes first, and is text"
    if not _are_names(lab.given):
        return "`given` is a list of file names: put the name in brackets"
    if not isinstance(lab.aliases, dict) or not all(n in lab.given for n in lab.aliases.values()):
        return "`aliases` maps each other name to a file that `given` lists"
    if not isinstance(lab.memory_mb, int) or lab.memory_mb <= 0:
        return "`memory_mb` must be a positive whole number"
    return None


def _are_names(names: object) -> bool:
    return isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)


def _is_positive(amount: object) -> bool:
    return isinstance(amount, int | float) and amount is not True and 0 < amount < math.inf


def _judging_fault(task: Task) -> str | None:
    objective, figure = task.objective, task.figure
    if task.check is not None and not callable(task.check):
        return "`check` is a function: give its name, without quotes or a call"
    if objective is not None:
        if not (isinstance(objective, Objective) and callable(objective.value)):
            return "write `objective=Objective(function)`"
        if not (_is_positive(objective.gap) and _are_names(objective.uses)):
            return "an Objective's `gap` is a positive number, and `uses` a list of names"
    if figure is not None and not (isinstance(figure, Figure) and callable(figure.draw)):
        return 'write `figure=Figure("title", function)`'
    return None


def _fault(task: object, earlier: list[str]) -> str | None:
    if not isinstance(task, Task) or not isinstance(task.name, str):
        return 'write each task as Task("function_name")'
    if task.name in earlier:
        return "it is declared twice: remove one"
    if not (_are_names(task.needs or ()) and _are_names(task.returns)):
        return "`needs` and `returns` are lists of names: put the name in brackets"
    if not isinstance(task.groups, dict) or not task.groups or not _are_names([*task.groups]):
        return "`groups` maps each group's name to its share of the points"
    amounts = (task.points, task.seconds, *task.groups.values())
    if not all(map(_is_positive, amounts)):
        return "points, seconds and the groups' shares must be positive numbers"
    if fault := _judging_fault(task):
        return fault
    uses = task.objective.uses if task.objective else ()
    if later := [name for name in (*(task.needs or ()), *uses) if name not in earlier]:
        return (
            f"it depends on {later[0]}, which is not an earlier task: correct the name or the order"
        )
    return None
