"""Formulas that fit a phone. Browsers never break a line inside MathML, so it is cut in pieces."""

import html
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

BREAK_BEFORE = set("=+−≤≥<>≈←→⇒⟹⇔")
LONG_BRACKET_LETTERS = 25
OPENERS, CLOSERS = set("([{⟨"), set(")]}⟩")


def mathml(latex: str, *, is_displayed: bool) -> str:
    """A displayed formula becomes a row of short ones, between which a line may break."""
    math = convert_to_element(latex, display="block" if is_displayed else "inline")
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
    pieces = _pieces(math[0]) if is_displayed else [math]
    row = "<wbr>".join(tostring(piece, "unicode", method="html") for piece in pieces)
    return f'<span class="formula">{row}</span>' if is_displayed else row


def _pieces(row: Element) -> list[Element]:
    """Cut after a wide space, and before a long bracket, a relation or a sign outside brackets."""
    pieces, depth = [Element("math", displaystyle="true")], 0
    for before, element in zip([None, *row], row, strict=False):
        depth += (element.text in OPENERS) - (element.text in CLOSERS)
        if before is not None and depth == 0:
            follows_operand = before.tag != "mo" or before.text in CLOSERS
            is_operator = element.text in BREAK_BEFORE and follows_operand
            if is_operator:
                element.set("form", "infix")  # or at the start of a piece it gets no space
            is_bracket = len(element) > 0 and element[0].text in OPENERS and element.tag == "mrow"
            is_long = is_bracket and len("".join(element.itertext())) > LONG_BRACKET_LETTERS
            if is_operator or is_long or before.get("width") in ("1em", "2em"):
                pieces.append(Element("math", displaystyle="true"))
        pieces[-1].append(element)
    return pieces
