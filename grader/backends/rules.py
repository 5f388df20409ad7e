"""What the back ends share about forbidden and required calls."""

import builtins
from importlib.util import find_spec

from grader.judge.runs import Raised
from grader.lab.declaration import Task
from grader.lab.loaded import LabOutline
from grader.results import Frame

LOOPS = "loops"


def is_python_name(name: str, lab: LabOutline) -> bool:
    """A rule's name without a dot may be meant for MATLAB alone."""
    if "python" not in lab.interfaces:
        return False
    is_known = "." in name or name == LOOPS or name in lab.interfaces["python"].files
    return is_known or hasattr(builtins, name) or find_spec(name) is not None


def is_matlab_name(name: str, lab: LabOutline) -> bool:
    if "matlab" not in lab.interfaces or not name.isidentifier():
        return False
    is_module = (
        "python" in lab.interfaces
        and name not in lab.interfaces["matlab"].files
        and find_spec(name)
    )
    return not is_module


def breach(task: Task, name: str, frames: tuple[Frame, ...]) -> Raised:
    """What every call of a task gets when its code breaks one of its rules."""
    what = "a loop" if name == LOOPS else name
    if name in task.require:
        advice = f"This task must use {what}, whatever it returns. The handout lists its rules."
        return Raised("wrong", f"it never uses {what}", frames, "required_call_missing", advice)
    if name not in task.forbid:
        what = f"{name}, whose code cannot be checked against the rules"
    advice = f"This task must be solved without {what}. The handout lists its rules."
    mistake = "forbidden_loop" if name == LOOPS else "forbidden_call"
    return Raised("wrong", f"it uses {what}", frames, mistake, advice)
