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

from grader.errors import GraderError
from grader.files import decode

COMMAND = re.compile(r"\\[a-zA-Z]+")


def handout_body(path: Path, renamed: Mapping[str, str] | None = None) -> str:
    """CommonMark with tables and $…$. `$$ … $$ (1)` numbers a formula.

    `renamed` maps names that the handout writes as code to those that it should show.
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
    tokens = markdown.parse(decode(path.read_bytes()).removeprefix("\ufeff"))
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
