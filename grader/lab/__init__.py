"""What a lab is. Authors import the names below; the engine reads labs through `loaded`."""

from grader.lab.cases import Case, Function, Tolerance, mistake
from grader.lab.declaration import Figure, Image, Lab, Line, Objective, Points, Task

__all__ = [
    "Case",
    "Figure",
    "Function",
    "Image",
    "Lab",
    "Line",
    "Objective",
    "Points",
    "Task",
    "Tolerance",
    "mistake",
]
