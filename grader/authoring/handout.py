"""A lab's handout.md as one page that needs no script, font or network: its formulas are MathML."""

import ast
import base64
import mimetypes
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.authoring.formulas import mathml
from grader.backends.rules import LOOPS, is_matlab_name, is_python_name
from grader.errors import GraderError
from grader.files import decode
from grader.lab.declaration import Question
from grader.lab.loaded import LoadedLab
from grader.lab.reference import ReferenceFile
from grader.notebooks import tidied
from grader.reports.wording import points
from grader.syntax import task_definitions

TASKS_MARK = "<!-- tasks -->"
QUESTIONS_MARK = "<!-- questions -->"
COMMAND = re.compile(r"\\[a-zA-Z]+")


def tasks_table(lab: LoadedLab, language: str) -> str:
    """Each task's signature, points and rules, as Markdown."""
    applies = is_python_name if language == "python" else is_matlab_name
    rows = [["Task", "Points", "Of which"], ["---"] * 3]
    rules = []
    for task in lab.tasks:
        signature = _signature(lab, language, task.name).replace("|", "\\|")
        shares = [f"{points(float(share))} for {group}" for group, share in task.points.items()]
        groups = ", ".join(shares).replace("|", "\\|") if len(shares) > 1 else ""
        rows.append([f"`{signature}`", points(float(task.declared.points)), groups])
        for verb, names in (
            ("must not use", task.declared.forbid),
            ("must use", task.declared.require),
        ):
            if own := [name for name in names if applies(name, lab)]:
                words = [name if name == LOOPS else f"`{name}`" for name in own]
                rules.append(f"- `{task.name}` {verb} {', '.join(words)}.")
    rows.append(["In all", points(lab.max_score), ""])
    width = 3 if any(row[2] for row in rows[2:]) else 2
    table = "\n".join(f"| {' | '.join(row[:width])} |" for row in rows)
    return "\n".join(
        [table, *(["\nA task that breaks one of its rules earns nothing:\n", *rules] * bool(rules))]
    )


def _signature(lab: LoadedLab, language: str, task: str) -> str:
    interface = lab.interfaces[language]
    if interface.kinds.get(task) not in (None, "method"):
        return task
    if language != "python":
        return f"{task}({', '.join(interface.parameters[task])})"
    statements = ReferenceFile(lab.folders.reference() / interface.files[task]).statements
    *_, last = (n for n in task_definitions(task, statements) if isinstance(n, ast.FunctionDef))
    return f"{task}({ast.unparse(last.args)})"


def questions_list(questions: Sequence[Question]) -> str:
    return "\n\n".join(f"**Question {each.name}.** {each.text}" for each in questions)


def handout_text(path: Path, tasks: str = "", questions: str = "") -> str:
    """The Markdown, with the tasks and the questions in place of their marks, or at the end."""
    text = tidied(decode(path.read_bytes())) if path.is_file() else ""
    for mark, heading, content in (
        (TASKS_MARK, "Tasks and points", tasks),
        (QUESTIONS_MARK, "Written questions", questions),
    ):
        if content and mark not in text:
            text += f"\n\n## {heading}\n\n{mark}\n"
        text = text.replace(mark, content)
    return text


def handout_body(
    path: Path, renamed: Mapping[str, str] | None = None, tasks: str = "", questions: str = ""
) -> str:
    """CommonMark with tables and $…$. `$$ … $$ (1)` numbers a formula.

    `renamed` maps names that the handout writes as code to those that it should show.
    """

    def formula(latex: str, options: dict[str, Any]) -> str:
        try:
            typeset = mathml(latex, is_displayed=options["display_mode"])
        except Exception as error:  # the library's errors have no common base
            raise GraderError(f"{path}: correct the formula ${latex}$ ({error!r})") from None
        if unknown := COMMAND.search(typeset):
            raise GraderError(f"{path}: {unknown[0]} cannot be typeset: rewrite ${latex}$")
        return typeset

    markdown = handout_parser(renderer=formula, label_renderer=_label)
    tokens = markdown.parse(handout_text(path, tasks, questions))
    for image in images_in(tokens):
        image.attrs["src"] = embedded(str(image.attrs["src"]), path)
    _rename(tokens, renamed or {})
    return str(markdown.renderer.render(tokens, markdown.options, {}))


def handout_parser(**renderers: Any) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    return markdown.use(dollarmath_plugin, double_inline=True, **renderers)


def _rename(tokens: Sequence[Token], names: Mapping[str, str]) -> None:
    for code in (t for token in tokens for t in token.children or () if t.type == "code_inline"):
        code.content = re.sub(r"\w+(\.py)?", lambda name: names.get(name[0], name[0]), code.content)


def _label(label: str) -> str:
    return f'<span class="label">({label})</span>'


def images_in(tokens: Sequence[Token]) -> list[Token]:
    return [each for token in tokens for each in token.children or () if each.type == "image"]


def embedded(address: str, handout: Path) -> str:
    """An address that holds the image itself."""
    name = unquote(address)
    file, kind = handout.parent / name, mimetypes.guess_type(name)[0] or ""
    if not kind.startswith("image/") or not file.is_file():
        raise GraderError(f"{handout}: {name} must be an image file beside the handout")
    return f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
