"""Given: checks your functions, then draws the lecture's figures with them.

Run it with `python main.py`.
"""

import importlib
import sys
from pathlib import Path

import numpy as np
from operators import blur

HERE = Path(__file__).resolve().parent
TIME = np.arange(5000)
GAMMA = 0.9
LAM = 0.001
WAVES = 1.3 * np.sin(TIME / 310) + 0.7 * np.sin(TIME / 97)
STEPS = np.repeat([0, 1.2, -0.8, 0.5, -1.3, 1], [600, 900, 700, 1100, 800, 900])


def noise(deviation, shape):
    """The same on every computer."""
    return np.random.RandomState(0).normal(0, deviation, shape)


def house():
    """A picture of 128×128 pixels, from 0 for black to 1 for white."""
    y, x = np.mgrid[:128, :128]
    image = 0.55 + y / 400
    image[np.hypot(y - 22, x - 103) < 12] = 1
    image[y > 104] = 0.3
    image[(y > 56) & (y < 110) & (abs(x - 44) < 29)] = 0.95
    image[(y <= 56) & (y - 24 > 0.9 * abs(x - 44))] = 0.15
    image[(y > 80) & (y < 110) & (abs(x - 58) < 7)] = 0.1
    image[(abs(y - 77) < 10) & (abs(x - 33) < 10) & (y != 77) & (x != 33)] = 0.25
    image[(y > 88) & (y < 110) & (x > 78) & (x % 6 < 3)] = 0.05
    return image


def signals(figure, restore, clean, large_gamma):
    noisy = clean + noise(0.3, clean.shape)
    figure.set_size_inches(9, 7)
    top, *others = figure.subplots(3, sharex=True, sharey=True)
    top.plot(TIME, noisy, color="grey", linewidth=0.5)
    top.set_title("noisy")
    for axes, gamma in zip(others, (GAMMA, large_gamma)):
        axes.plot(TIME, np.ravel(restore(noisy.copy(), gamma)), color="red", linewidth=0.8)
        axes.plot(TIME, clean, "--", color="green", linewidth=1, label="without noise")
        axes.set_title(f"restored, γ = {gamma:g}")
    others[0].legend(loc="lower left")


def images(figure, deblur, clean):
    profile = np.exp(-(np.arange(-4, 5) ** 2) / 8)
    kernel = np.outer(profile, profile) / profile.sum() ** 2
    blurred = blur(clean, kernel) + noise(0.005, clean.shape)
    restored = deblur(blurred.copy(), kernel, LAM)
    pictures = {"original": clean, "blurred": blurred, f"restored, λ = {LAM:g}": restored}
    figure.set_size_inches(10, 4)
    for axes, (title, picture) in zip(figure.subplots(1, 3), pictures.items()):
        axes.imshow(picture, cmap="gray", vmin=0, vmax=1)
        axes.set(title=title, xticks=[], yticks=[])


FIGURES = [
    ("Quadratic smoothing of waves", "smooth_quadratic", signals, WAVES, 300.0),
    ("Quadratic smoothing of steps", "smooth_quadratic", signals, STEPS, 300.0),
    ("Total variation denoising of steps", "denoise_tv", signals, STEPS, 5.0),
    ("Deblurring", "deblur", images, house()),
]


def described(title, task, draw, *data):
    def drawing(figure):
        draw(figure, getattr(importlib.import_module("reconstruction"), task), *data)

    return title, [task], drawing


def main():
    try:
        from grader.student.figures import check_and_draw
    except ModuleNotFoundError as error:
        sys.exit(f"{error}: activate your environment, or run `pip install -r requirements.txt`")
    check_and_draw(HERE, [described(*each) for each in FIGURES])


if __name__ == "__main__":
    main()
