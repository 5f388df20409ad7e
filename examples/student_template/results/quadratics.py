"""Results that are more than real arrays."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np

# ---- End of that block.


def roots(b, c):
    """Both roots of x² + bx + c, as complex numbers, in any order."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def real_roots(b, c):
    """An array of the different real roots, in any order. It may be empty."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def describe(b, c, digits=2):
    """A dict with the keys "kind" ("real" or "complex"), "is_double" and "vertex", rounded."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
