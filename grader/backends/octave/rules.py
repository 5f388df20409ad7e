"""Forbidden and required calls and loops, read from the code that a task can reach."""

from collections.abc import Collection, Iterator

from grader.backends.octave.parsing import WORD, MatlabFunction
from grader.backends.octave.program import MatlabProgram
from grader.backends.octave.statements import is_name
from grader.backends.rules import LOOPS, breach, is_matlab_name
from grader.backends.session import frame_at
from grader.judge.runs import Raised
from grader.lab.declaration import Task
from grader.lab.loaded import LabOutline
from grader.results import Frame

LOOP_WORDS = {"for", "parfor", "while", "do"}
OPERATORS = {"\\": "mldivide"}
UNCHECKED = ("eval", "evalc", "evalin")
"""The code that these run cannot be read, so a task that forbids anything forbids them too."""
CALL_BY_NAME = {"feval", "str2func", "builtin", "cellfun", "arrayfun", *UNCHECKED}
"""In a statement with one of these, the words in strings are calls too."""


def first_breach(
    task: Task, program: MatlabProgram, replaced: Collection[str], lab: LabOutline
) -> Raised | None:
    """`replaced` are the tasks whose own code does not run."""
    if not (task.forbid or task.require) or task.name in replaced:
        return None
    uses: dict[str, Frame] = {}
    waiting, seen = [task.name], {task.name, *replaced}
    while waiting:
        unit = program.units[waiting.pop(0)]
        local = {function.name for function in unit.functions}
        for function in unit.functions:
            for name, line in _uses(function):
                if name not in local:
                    uses.setdefault(name, frame_at(unit.source, line, function.name))
                if name in program.units and name not in seen:
                    seen.add(name)
                    waiting.append(name)
    for name in (*task.forbid, *UNCHECKED) if task.forbid else ():
        # A helper file of that name is the student's own function.
        if name in uses and name not in program.helpers and is_matlab_name(name, lab):
            return breach(task, name, (uses[name],))
    for name in task.require:
        if name not in uses and is_matlab_name(name, lab):
            unit = program.units[task.name]
            return breach(task, name, (frame_at(unit.source, unit.lines[0]),))
    return None


def _uses(function: MatlabFunction) -> Iterator[tuple[str, int]]:
    for statement in function.statements[1:]:
        tokens = statement.tokens
        if tokens[0] in LOOP_WORDS:
            yield LOOPS, statement.line
        for before, token in zip(["", *tokens], tokens, strict=False):
            if token[0] in "'\"":
                words = WORD.findall(token) if CALL_BY_NAME.intersection(tokens) else []
                yield from ((word, statement.line) for word in words)
            elif token in OPERATORS:
                yield OPERATORS[token], statement.line
            elif is_name(token) and before != "." and token not in (*function.variables, LOOPS):
                yield token, statement.line
