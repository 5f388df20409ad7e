"""A lab's handout.md as one page that needs no script, font or network: its formulas are MathML."""

import base64
import mimetypes
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.backends.rules import LOOPS, is_matlab_name, is_python_name
from grader.errors import GraderError
from grader.files import decode
from grader.lab.loaded import LoadedLab
from grader.reports.wording import points

TASKS_MARK = "<!-- tasks -->"
COMMAND = re.compile(r"\\[a-zA-Z]+")


def tasks_table(lab: LoadedLab, language: str) -> str:
    """Each task's signature, points and rules, as Markdown."""
    interface = lab.interfaces[language]
    applies = is_python_name if language == "python" else is_matlab_name
    rows = [["Task", "Points", "Of which"], ["---"] * 3]
    rules = []
    for task in lab.tasks:
        has_call = interface.kinds.get(task.name) in (None, "method")
        signature = task.name + f"({', '.join(interface.parameters[task.name])})" * has_call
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


def handout_body(path: Path, renamed: Mapping[str, str] | None = None, tasks: str = "") -> str:
    """CommonMark with tables and $…$. `$$ … $$ (1)` numbers a formula.

    `renamed` maps names that the handout writes as code to those that it should show. The
    table of `tasks` goes in place of the line `<!-- tasks -->`, or else at the end.
    """

    def formula(latex: str, options: dict[str, Any]) -> str:
        try:
            mathml = convert(latex, display="block" if options["display_mode"] else "inline")
        except Exception as error:  # the library's errors have no common base
            raise GraderError(f"{path}: correct the formula ${latex}$ ({error!r})") from None
        if unknown := COMMAND.search(mathml):
            raise GraderError(f"{path}: {unknown[0]} cannot be typeset: rewrite ${latex}$")
        return mathml

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.use(dollarmath_plugin, renderer=formula, label_renderer=_label, double_inline=True)
    text = decode(path.read_bytes()).removeprefix("\ufeff") if path.is_file() else ""
    if tasks and TASKS_MARK not in text:
        text += f"\n\n## Tasks and points\n\n{TASKS_MARK}\n"
    tokens = markdown.parse(text.replace(TASKS_MARK, tasks))
    _embed_images(tokens, path)
    _rename(tokens, renamed or {})
    return str(markdown.renderer.render(tokens, markdown.options, {}))


def _rename(tokens: Sequence[Token], names: Mapping[str, str]) -> None:
    for code in (t for token in tokens for t in token.children or () if t.type == "code_inline"):
        code.content = re.sub(r"\w+(\.py)?", lambda name: names.get(name[0], name[0]), code.content)


def _label(label: str) -> str:
    return f'<span class="label">({label})</span>'


def _embed_images(tokens: Sequence[Token], handout: Path) -> None:
    for image in (t for token in tokens for t in token.children or () if t.type == "image"):
        name = unquote(str(image.attrs["src"]))
        file, kind = handout.parent / name, mimetypes.guess_type(name)[0] or ""
        if not kind.startswith("image/") or not file.is_file():
            raise GraderError(f"{handout}: {name} must be an image file beside the handout")
        image.attrs["src"] = f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
