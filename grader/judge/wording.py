"""Words for feedback that are the same in every language."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.values.kinds import Keywords


def number(value: Any, digits: int = 6) -> str:
    return f"{complex(value) if np.iscomplexobj(value) else float(value):.{digits}g}"


def distinct_digits(value: float, other: float) -> int:
    """At least four digits, and enough to tell two numbers apart."""
    return next((n for n in range(4, 17) if number(value, n - 1) != number(other, n - 1)), 17)


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def joined(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def split_keywords(arguments: Sequence[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
    """A case's arguments by position, and those by name."""
    has_keywords = bool(arguments) and isinstance(arguments[-1], Keywords)
    return (arguments[:-1], dict(arguments[-1])) if has_keywords else (arguments, {})


def named_arguments(parameters: Sequence[str], arguments: Sequence[Any]) -> dict[str, Any]:
    positional, keywords = split_keywords(arguments)
    return dict(zip(parameters, positional, strict=False)) | keywords
