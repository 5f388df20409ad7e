"""Code that draws random numbers gets a fair grade, and always the same one."""

import numpy as np
import pytest
from helpers import statuses, task

from grader import GraderError
from grader.lab import same_distribution

ESTIMATE = "4 * np.mean(x**2 + y**2 < 1)"


@pytest.fixture(scope="module")
def lab(example):
    return example("randomness")


def test_drawing_in_another_order_passes(lab):
    own = (lab.folders.fixtures / "right" / "one_by_one.py").read_text("utf-8")
    assert lab.grade(own).score == 2


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("estimate_pi", ESTIMATE, "np.pi", "are all 3.14159, but they should vary"),
        ("estimate_pi", ESTIMATE, "np.pi + 1e-4 * x[0]", "another distribution"),
        ("estimate_pi", "x**2 + y**2", "x + y", "another distribution"),
        ("walk", "cumsum(rng.", "cumsum(np.random.", "should be"),
    ],
)
def test_wrong_draws_fail(lab, name, old, new, words):
    result = lab.grade_with(old, new)
    assert statuses(result) == {name: "wrong"}
    assert words in task(result, name).failure.problem


@pytest.mark.parametrize(
    "draw",
    [
        "np.random.rand()",
        "np.random.default_rng().random()",
        "np.random.RandomState().rand()",
        "random.random()",
        "random.Random().random()",
        "random.seed() or random.random()",
        "AT_IMPORT.random()",
    ],
)
def test_the_same_code_gets_the_same_record(lab, draw):
    files = lab.edited(
        ("as np\n", "as np\nimport random\nAT_IMPORT = np.random.default_rng()\n"),
        ("np.cumsum(rng.normal(size=steps))", f"[{draw} for _ in range(steps)]"),
    )
    first, second = (task(lab.grade(files, staff=True), "walk") for _ in range(2))
    assert "off by" in first.failure.problem
    assert first == second


def test_right_draws_pass_the_ready_check_and_shifted_ones_fail():
    rng = np.random.default_rng(0)
    for _ in range(200):
        found, expected = rng.normal(size=(2, 400, 2))
        assert same_distribution(found, expected) is None
        assert "entry 2" in same_distribution(found + np.array([0, 1.5]), expected)


@pytest.mark.parametrize("draw", ["np.random.rand()", "np.random.default_rng().random()"])
def test_a_random_reference_needs_a_check(make_lab, draw):
    reference = f"import numpy as np\ndef noisy(x):\n    return x + {draw}"
    with pytest.raises(GraderError, match=r"lab\.py \(task noisy\).*random.*same_distribution"):
        make_lab(reference, 'Task("noisy")', "def noisy(rng):\n    yield Case(rng.normal())")
