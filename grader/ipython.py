"""IPython's additions to Python, as notebooks and their exports have them.

Magics and shell lines are translated only where Python's parser has refused a line.
"""

from __future__ import annotations

import ast
import re

PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "writefile", "file", "python", "python3"}
SHELL_WORDS = r"(pip3?|conda|ls|cd|mkdir|cat|matplotlib|run|load_ext)\s+[^=\s]"
MAGIC_LINE = re.compile(rf"%%?[a-zA-Z]|!|\?|[\w.]+\?{{1,2}}$|{SHELL_WORDS}")
MAGIC_VALUE = re.compile(r"([\w, ]+=\s*)(?:%time\s+(.*)|!|%[a-zA-Z])")
RUN_MAGIC = re.compile(r"""%?run\s+(?:-\w\s+)*["']?(?:[^"']*?[/\\])?([\w -]*\w)""")
RUN_FILE = "__run_file__"
COLAB_COMMENT = re.compile(r"(?<=Python compatibility\.\n)# %%(?:time|capture).*\n(?:#.*\n?)*")


def is_python_cell(lines: list[str]) -> bool:
    magic = re.match(r"\s*%%(\w+)", "\n".join(lines))
    return not magic or magic[1] in PYTHON_CELL_MAGICS


def unindented(lines: list[str]) -> list[str]:
    """IPython takes the first statement's indentation off the whole cell."""
    first = next((line for line in lines if line.strip()[:1] not in ("", "#", "%")), "")
    indent = first[: len(first) - len(first.lstrip())]
    return [line.removeprefix(indent) for line in lines]


def translated(line: str) -> str | None:
    """The Python that a magic or a shell line stands for, or None if the line is neither."""
    code = line.strip()
    indent = line[: len(line) - len(line.lstrip())]
    if timed := re.match(r"%(?:time|prun)\s+(.*)", code):
        return indent + timed[1]
    if run := RUN_MAGIC.match(code):
        return f"{indent}{RUN_FILE}({run[1]!r})"
    if code.startswith("%pylab"):
        return indent + "from pylab import *; import numpy"
    if MAGIC_LINE.match(code):
        return indent + "pass"
    assignment = MAGIC_VALUE.match(code)
    return indent + assignment[1] + (assignment[2] or "None") if assignment else None


def as_python(cell: str) -> str:
    """A cell with its magics and shell lines translated. Each line keeps its place."""
    lines = cell.split("\n")
    if not is_python_cell(lines):
        return "\n" * (len(lines) - 1) or " "
    for _ in lines:
        try:
            ast.parse("\n".join(lines))
            break
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            lines[index] = translated(lines[index]) or lines[index]
    return "\n".join(lines)


def exported_magic(node: ast.stmt) -> str | None:
    """The text of the magic that Jupyter's export wrote as a call of `get_ipython()`."""
    call = node.value if isinstance(node, ast.Expr) else None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
        return None
    if getattr(getattr(call.func.value, "func", None), "id", None) != "get_ipython":
        return None
    words = [str(each.value) for each in call.args if isinstance(each, ast.Constant)]
    if call.func.attr == "run_cell_magic" and words:
        return f"%%{words[0]}\n{words[-1]}"
    return "%" + " ".join(words) if call.func.attr.endswith("magic") else "pass"


def restored_cells(text: str) -> str:
    """Colab's export turns every line of a cell that starts with `%%time` into a comment."""
    return COLAB_COMMENT.sub(lambda cell: re.sub(r"(?m)^# ?", "", cell[0]), text)


def file_run_by(node: ast.stmt) -> str | None:
    """The name, without its suffix, of the file that a translated `%run` runs."""
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(call, ast.Call) and getattr(call.func, "id", None) == RUN_FILE and call.args:
        return str(getattr(call.args[0], "value", ""))
    return None
