"""Given: the blur A and the wavelet transform W. Leave this file as it is."""

from functools import lru_cache

import numpy as np

LEVELS = 3


def blur(image, kernel):
    """Ax: periodic convolution. The kernel's sides are odd, and its middle entry is its origin."""
    shape = np.shape(image)
    return np.fft.irfft2(np.fft.rfft2(image) * _response(kernel, shape), shape)


def blur_adjoint(image, kernel):
    """Aᵀy, which is a blur by the kernel turned half a circle. It does not undo the blur."""
    return blur(image, np.asarray(kernel)[::-1, ::-1])


def wavelet(image):
    """Wx: the orthonormal Haar transform in three levels. Both sides must be multiples of 8.

    The result has the image's shape, with the coarsest coefficients in its top left corner.
    """
    result = np.array(image, dtype=float)
    for corner in _corners(result):
        for target, values in zip(_quarters(corner), _mixed(*_interleaved(corner))):
            target[...] = values
    return result


def inverse_wavelet(coefficients):
    """Wᵀc, which is also W⁻¹c."""
    result = np.array(coefficients, dtype=float)
    for corner in reversed(_corners(result)):
        for target, values in zip(_interleaved(corner), _mixed(*_quarters(corner))):
            target[...] = values
    return result


def _response(kernel, shape):
    kernel = np.asarray(kernel, dtype=float)
    if kernel.ndim != 2 or kernel.size % 2 == 0 or len(shape) != 2:
        raise ValueError(
            "give a 2-D image, then a 2-D kernel with odd sides, "
            f"not arrays of the shapes {shape} and {kernel.shape}"
        )
    return _spectrum(kernel.tobytes(), kernel.shape, shape)


@lru_cache(maxsize=4)  # a solver asks for the same two at every step
def _spectrum(kernel_bytes, kernel_shape, shape):
    places = [(np.arange(side) - side // 2) % period for side, period in zip(kernel_shape, shape)]
    spread = np.zeros(shape)
    np.add.at(spread, np.ix_(*places), np.frombuffer(kernel_bytes).reshape(kernel_shape))
    return np.fft.rfft2(spread)


def _corners(array):
    """The part of the array that each level works on."""
    if array.ndim != 2 or any(side % 2**LEVELS for side in array.shape):
        raise ValueError(f"give a 2-D array whose sides are multiples of 8, not {array.shape}")
    rows, columns = array.shape
    return [array[: rows >> level, : columns >> level] for level in range(LEVELS)]


def _interleaved(array):
    return array[::2, ::2], array[::2, 1::2], array[1::2, ::2], array[1::2, 1::2]


def _quarters(array):
    i, j = array.shape[0] // 2, array.shape[1] // 2
    return array[:i, :j], array[:i, j:], array[i:, :j], array[i:, j:]


def _mixed(a, b, c, d):
    """The Haar transform of 2×2 pixels, which is its own inverse."""
    p, q, r, s = (a + b) / 2, (a - b) / 2, (c + d) / 2, (c - d) / 2
    return p + r, q + s, p - r, q - s
