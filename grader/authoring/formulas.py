"""Formulas that fit a phone. Browsers never break a line inside MathML, so it is cut in pieces."""

import html
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

BREAK_BEFORE = set("=+−≤≥<>≈←→⇒⟹⇔")
WIDE_SPACES = ("1em", "2em")
LONG_BRACKET_LETTERS = 25
OPENERS, CLOSERS = set("([{⟨"), set(")]}⟩")


def mathml(latex: str, *, is_displayed: bool) -> str:
    """A displayed formula becomes a row of short ones, between which a line may break."""
    math = convert_to_element(latex, display="block" if is_displayed else "inline")
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
    if not is_displayed:
        return _text(math)
    parts = ("<wbr>".join(map(_text, _pieces(part))) for part in _parts(math[0]))
    return f'<span class="formula"><span>{"</span><span>".join(parts)}</span></span>'


def _text(math: Element) -> str:
    return tostring(math, "unicode", method="html")


def _parts(row: Element) -> list[list[Element]]:
    """The formulas that wide spaces set apart. A line breaks between these first."""
    parts: list[list[Element]] = [[]]
    for element in row:
        parts[-1].append(element)
        if element.get("width") in WIDE_SPACES:
            parts.append([])
    return parts


def _pieces(part: list[Element]) -> list[Element]:
    """Cut before a long bracket, and before a relation or a sign that stands outside brackets."""
    pieces, depth = [Element("math", displaystyle="true")], 0
    for before, element in zip([None, *part], part, strict=False):
        depth += (element.text in OPENERS) - (element.text in CLOSERS)
        if before is not None and depth == 0:
            is_operator = element.text in BREAK_BEFORE and (
                before.tag != "mo" or before.text in CLOSERS
            )
            if is_operator:
                element.set("form", "infix")  # or at the start of a piece it gets no space
            if is_operator or _is_long_bracket(element):
                pieces.append(Element("math", displaystyle="true"))
        pieces[-1].append(element)
    return pieces


def _is_long_bracket(element: Element) -> bool:
    text = "".join(element.itertext())
    return element.tag == "mrow" and text[:1] in OPENERS and len(text) > LONG_BRACKET_LETTERS
