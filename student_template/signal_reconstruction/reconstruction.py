"""Signal reconstruction: smoothing, total variation and deblurring."""

# ---- Your imports, constants and helper functions go below this line.
import numpy as np
from operators import blur, blur_adjoint, inverse_wavelet, wavelet

# ---- End of that block.


def difference_matrix(n):
    """The matrix D with (Dx)[i] = x[i+1] − x[i]

    n: the length of x, at least 2
    Returns an (n−1)×n matrix, dense or sparse.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def quadratic_penalty(x):
    """‖Dx‖₂²

    x: a vector of shape (n,)
    Returns a number.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def total_variation(x):
    """‖Dx‖₁

    x: a vector of shape (n,)
    Returns a number.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def smooth_quadratic(noisy, gamma):
    """The x that minimises ‖x − noisy‖₂² + γ‖Dx‖₂²

    noisy: a vector of shape (n,)
    gamma: γ ≥ 0
    Returns a vector of shape (n,).
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def soft_threshold(v, threshold):
    """sign(v)·max(|v| − threshold, 0), entry by entry

    v: an array of any shape
    threshold: a number ≥ 0
    Returns an array of the shape of v.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def denoise_tv(noisy, gamma):
    """The x that minimises ‖x − noisy‖₂² + γ‖Dx‖₁

    noisy: a vector of shape (n,)
    gamma: γ > 0
    Returns a vector of shape (n,).
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def deblur_objective(image, blurred, kernel, lam):
    """½‖Ax − b‖₂² + λ‖Wx‖₁, where both norms run over all entries

    image, blurred: x and b, 2-D arrays of one shape
    kernel: the kernel of the blur A
    lam: λ ≥ 0
    Returns a number.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.


def deblur(blurred, kernel, lam):
    """The image x that minimises ½‖Ax − b‖₂² + λ‖Wx‖₁

    blurred: b, a 2-D array whose sides are multiples of 8
    kernel: the kernel of the blur A; it is non-negative and sums to 1
    lam: λ > 0
    Returns an array of the shape of blurred.
    """
    # ---- Your code goes below this line.
    raise NotImplementedError
    # ---- End of your code.
