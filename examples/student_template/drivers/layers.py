"""Functions whose work is not all in a returned array."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np

# ---- End of that block.


def forward(x, w):
    """Returns x @ w, and a cache of your own design for `backward`."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def backward(upstream, cache):
    """The gradients of x and of w."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def step(w, gradient):
    """Subtracts the gradient from w in place, and leaves the gradient as it is."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def decay(rate):
    """The function t ↦ exp(−rate·t). A negative rate raises ValueError."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def plot_losses(losses):
    """Draws the losses against 0, 1, … on a logarithmic scale, and labels both axes."""
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
