"""Code that draws random numbers."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np

# ---- End of that block.


def walk(steps, rng):
    """The running sum of `rng.normal(size=steps)`."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def estimate_pi(n):
    """Four times the share of n random points of the unit square that lie in the unit circle."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
