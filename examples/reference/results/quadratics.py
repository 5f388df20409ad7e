"""Results that are more than real arrays."""

import numpy as np


def roots(b, c):
    """Both roots of x² + bx + c, as complex numbers, in any order."""
    root = np.sqrt(complex(b * b - 4 * c))
    return [(-b + root) / 2, (-b - root) / 2]


def real_roots(b, c):
    """An array of the different real roots, in any order. It may be empty."""
    return np.array(sorted({x.real for x in roots(b, c) if x.imag == 0}))


def describe(b, c, digits=2):
    """A dict with the keys "kind" ("real" or "complex"), "is_double" and "vertex", rounded."""
    return {
        "kind": "real" if b * b >= 4 * c else "complex",
        "is_double": b * b == 4 * c,
        "vertex": (round(-b / 2, digits), round(c - b * b / 4, digits)),
    }
