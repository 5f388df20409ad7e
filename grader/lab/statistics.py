"""A check for code that draws random numbers in an order of its own."""

import math
from typing import Any

import numpy as np

CHANCE_OF_FAILING = 1e-9
"""For right code, on one case."""
FEWEST_DRAWS = 200
ROUNDING = 1e-9


def same_distribution(result: Any, expected: Any, *arguments: Any, **keywords: Any) -> str | None:
    """Whether independent draws, along the first axis, are distributed like the reference's.

    It is the two-sample Kolmogorov-Smirnov test for each entry of a draw. For n draws on each side,
    the distance exceeds d with a probability of at most e·exp(−n·d²) (Wei and Dudley, 2012).
    """
    if not isinstance(expected, np.ndarray) or expected.ndim == 0 or len(expected) < FEWEST_DRAWS:
        return f"same_distribution needs an array of at least {FEWEST_DRAWS} draws"
    count = len(expected)
    yours, right = (np.sort(each.reshape(count, -1), axis=0).T for each in (result, expected))
    limit = math.sqrt((1 + math.log(len(right) / CHANCE_OF_FAILING)) / count)
    for entry, (found, wanted) in enumerate(zip(yours, right, strict=True), 1):
        if max(_excess(found, wanted), _excess(wanted, found)) <= limit:
            continue
        draws = f"the {count} draws" + (f" of entry {entry}" if len(right) > 1 else "")
        if found[0] == found[-1]:
            return f"{draws} are all {found[0]:.6g}, but they should vary"
        return (
            f"{draws} have another distribution than is due: their mean is {found.mean():.4g} and "
            f"their spread {found.std():.3g}, against about {wanted.mean():.4g} and "
            f"{wanted.std():.3g}"
        )
    return None


def _excess(first: Any, second: Any) -> float:
    """How far the distribution function of one sorted sample rises above the other's."""
    reach = first + ROUNDING * abs(first)  # so that values which differ by rounding are ties
    below = np.searchsorted(second, reach, "right")
    return float((np.arange(1, len(first) + 1) - below).max() / len(first))
