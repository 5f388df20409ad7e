"""Students' Markdown, notebooks and HTML as markup that can only be read.

Whatever a library makes of a student's text is cleaned afterwards, as a whole.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.notebooks import SET_UP_CELL, Cell, tidied
from grader.submission.answers import with_pictures

MAX_LETTERS = 50_000
"""Of one text. The rest is shown as it was typed."""
MAX_FORMULA_LETTERS = 3000
PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[\w+/=]+", re.ASCII)
PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
BRACKETED = re.compile(r"\\\((.{1,500}?)\\\)|\\\[(.{1,2000}?)\\\]", re.DOTALL)
DEFINITION = re.compile(r"\\((re)?new(command|environment)|def)")
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
SET_UP_PIECES = re.split(r"\{\{.*?\}\}", SET_UP_CELL.read_text("utf-8").strip())
SET_UP_CODE = re.compile(r'[^"\\\n]{0,500}'.join(map(re.escape, SET_UP_PIECES)))
"""With any text in the strings that a kit fills in."""
TEXT_TAGS = """
    a b blockquote br caption code del div em h1 h2 h3 h4 h5 h6 hr i img li ol p pre s span strong
    sub sup table tbody td tfoot th thead tr u ul
"""
FORMULA_TAGS = """
    math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow
    mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover
"""
FORMULA_ATTRIBUTES = """
    accent columnalign display displaystyle fence form largeop linethickness mathvariant
    movablelimits stretchy
"""
ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt"},
    "ol": {"start"},
    "mspace": {"width"},
    **{tag: {"colspan", "rowspan"} for tag in ("td", "th")},
    "*": set(FORMULA_ATTRIBUTES.split()),
}

Pictures = Mapping[str, str]
"""The address of each picture that was handed in, by its file's name in lower case."""


def cleaned(html: str, pictures: Pictures | None = None) -> Markup:
    """Without scripts, styles, forms and frames, and with no picture from elsewhere."""

    def attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src" and not PICTURE.fullmatch(value):
            return (pictures or {}).get(re.split(r"[/\\]", unquote(value))[-1].casefold())
        return None if name == "href" and not value.startswith(("https://", "http://")) else value

    return Markup(
        nh3.clean(
            html,
            tags={*TEXT_TAGS.split(), *FORMULA_TAGS.split()},
            clean_content_tags={"script", "style", "title"},
            attributes=ATTRIBUTES,
            attribute_filter=attribute,
            url_schemes={"http", "https", "data"},
        )
    )


def from_markdown(text: str, pictures: Pictures | None = None) -> Markup:
    """With formulas typeset. One that cannot be is shown as it was typed."""
    addresses = dict(pictures or {})

    def put_aside(picture: re.Match[str]) -> str:  # the parser takes long over so many letters
        name = f"pasted-picture-{len(addresses)}"
        addresses[name] = picture[0]
        return name

    text = PICTURE.sub(put_aside, text)
    start = BRACKETED.sub(lambda m: f"${m[1]}$" if m[1] else f"$${m[2]}$$", text[:MAX_LETTERS])
    rest = Markup("<pre>%s</pre>") % text[MAX_LETTERS:] if text[MAX_LETTERS:] else ""
    return cleaned(_markdown().render(start), addresses) + rest


@cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark").enable("table")
    markdown.use(dollarmath_plugin, renderer=_formula, double_inline=True)
    markdown.use(amsmath_plugin, renderer=lambda latex: _formula(latex, {"display_mode": True}))
    for rule in ("html_inline", "html_block"):
        markdown.add_render_rule(rule, lambda _, tokens, at, *rest: _as_typed(tokens[at].content))
    return markdown


KNOWN_TAG = re.compile(r"(</?(?:br|img|sub|sup|em|strong|[biu])(?:\s+(?:\w+=[^<>]*)?)?/?>)", re.I)


def _as_typed(html: str) -> str:
    """A few tags work, as in Jupyter. Others stay visible, since `a<b and c>d` looks like one."""
    parts = KNOWN_TAG.split(html)
    return "".join(part if index % 2 else str(escape(part)) for index, part in enumerate(parts))


def _formula(latex: str, options: dict[str, Any]) -> str:
    as_typed = f"<code>{escape(latex)}</code>"
    # The library would typeset only a part of a formula whose braces are not closed.
    is_whole = len(re.findall(r"(?<!\\)\{", latex)) == len(re.findall(r"(?<!\\)\}", latex))
    if len(latex) > MAX_FORMULA_LETTERS or DEFINITION.search(latex) or not is_whole:
        return as_typed
    try:
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # the library's errors have no common base
        return as_typed


class Part(NamedTuple):
    """A piece of a notebook."""

    kind: str
    content: Markup | str


def is_set_up_cell(code: str) -> bool:
    """Only as a kit has it, or else a student could hide code from markers in it."""
    return bool(SET_UP_CODE.fullmatch(code.strip()))


def notebook_parts(text: str, pictures: Pictures) -> list[Part]:
    """Its cells and their saved outputs. Raises `msgspec.DecodeError` for no notebook."""
    parts = []
    for stored in msgspec.json.decode(text, type=_Notebook).cells:
        source = tidied(_text(stored.source))
        if stored.cell_type == "markdown":
            cell = Cell(0, "markdown", source, {}, stored.attachments, is_solution=False)
            parts.append(Part("text", from_markdown(with_pictures(cell), pictures)))
        elif source and not is_set_up_cell(source):
            parts.append(Part("code", source[:MAX_LETTERS]))
        parts += [part for output in stored.outputs for part in _output(output)]
    return parts


class _Output(msgspec.Struct):
    data: dict[str, Any] = {}
    text: Any = ""
    ename: Any = ""
    evalue: Any = ""


class _Cell(msgspec.Struct):
    cell_type: str
    source: Any = ""
    attachments: Any = None
    outputs: list[_Output] = []


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def _text(value: object) -> str:
    return "".join(map(str, value)) if isinstance(value, list) else str(value or "")


def _output(output: _Output) -> Iterator[Part]:
    for kind, show in SHOWN.items():
        if content := _text(output.data.get(kind)):
            yield Part("text", show(kind, content))
            return
    error = f"{output.ename}: {output.evalue}" if output.ename else ""
    if printed := _text(output.text) or _text(output.data.get("text/plain")) or error:
        yield Part("output", COLOUR_CODE.sub("", printed[:MAX_LETTERS]))


def _picture(kind: str, data: str) -> Markup:
    return cleaned(f'<img src="data:{kind};base64,{escape("".join(data.split()))}">')


SHOWN: dict[str, Callable[[str, str], Markup]] = {
    **dict.fromkeys(PICTURE_TYPES, _picture),
    "image/svg+xml": lambda kind, svg: _picture(kind, b64encode(svg.encode()).decode()),
    "text/html": lambda _, html: cleaned(html),
    "text/latex": lambda _, latex: from_markdown(latex),
    "text/markdown": lambda _, text: from_markdown(text),
}
"""How to show each kind of output, the best first. In a picture, an SVG's scripts do not run."""
