"""Words and numbers that every report shares."""

from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

STATUS_WORDS = {
    "passed": "passed",
    "wrong": "wrong",
    "error": "error",
    "timeout": "too slow",
    "missing": "missing",
    "blocked": "blocked",
}
OUTCOME_WORDS = {"needs_review": "Not graded yet", "grader_error": "Not graded"}


@lru_cache(maxsize=1024)  # a class has few different scores
def points(value: float) -> str:
    """The one place where points are rounded."""
    rounded = Decimal(repr(value)).quantize(Decimal("0.01"), ROUND_HALF_UP, Context(MAX_PREC))
    return f"{rounded:f}".rstrip("0").rstrip(".")


def sentence(text: str) -> str:
    """A clause as a sentence. Names from code keep their case."""
    opens_with_word = text.startswith(("it ", "its ", "the ", "no ", "none ", "a "))
    text = text[0].upper() + text[1:] if opens_with_word else text
    return text if text.endswith((".", "?", "!")) else f"{text}."


def inert(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def exact(value: float) -> Fraction:
    """The fraction that a record's points stand for: a third stays a third."""
    return Fraction(value).limit_denominator(10**7)
