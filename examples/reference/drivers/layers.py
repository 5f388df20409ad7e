"""Functions whose work is not all in a returned array."""

import matplotlib.pyplot as plt
import numpy as np


def forward(x, w):
    """Returns x @ w, and a cache of your own design for `backward`."""
    return x @ w, (x, w)


def backward(upstream, cache):
    """The gradients of x and of w."""
    x, w = cache
    return upstream @ w.T, x.T @ upstream


def step(w, gradient):
    """Subtracts the gradient from w in place, and leaves the gradient as it is."""
    w -= gradient


def decay(rate):
    """The function t ↦ exp(−rate·t). A negative rate raises ValueError."""
    if rate < 0:
        raise ValueError("the rate must not be negative")
    return lambda t: np.exp(-rate * t)


def plot_losses(losses):
    """Draws the losses against 0, 1, … on a logarithmic scale, and labels both axes."""
    plt.semilogy(losses)
    plt.xlabel("step")
    plt.ylabel("loss")
