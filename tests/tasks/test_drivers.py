"""Classes, caches, changes in place, exceptions and plots, judged through drivers."""

import pytest
from helpers import statuses, task

from grader.authoring.mutation_testing import mutate
from grader.authoring.validating import validate

DISTANCES, PREDICT = "NearestNeighbours.distances", "NearestNeighbours.predict"


@pytest.fixture(scope="module")
def layers(example):
    return example("drivers")


@pytest.fixture(scope="module")
def neighbours(example):
    return example("classes")


def test_a_cache_and_a_figure_of_the_students_own_design_pass(layers):
    files = layers.edited(
        ("x @ w, (x, w)", "x @ w, lambda: [w, x]"),
        ("x, w = cache", "w, x = cache()"),
        ("w -= gradient", "w[:] = w - gradient"),
        ("plt.semilogy(losses)", "plt.subplots()[1].plot(losses, 'r--'); plt.yscale('log')"),
        ('plt.ylabel("loss")', 'plt.ylabel("error"); plt.show(); plt.close()'),
    )
    assert layers.grade(files).score == 5


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("backward", "x.T @ upstream", "2 * x.T @ upstream", "dw[1, 0] is"),
        ("step", "w -= gradient", "w -= gradient; gradient *= 0", "gradient[0] is"),
        ("decay", "rate < 0", "False", "result['refuses'] is False, but should be True"),
        ("decay", "ValueError(", "KeyError(", "KeyError"),
        ("decay", "-rate * t", "rate * t", "result['values'][4] is"),
        ("plot_losses", "semilogy(", "plot(", "result['scale'] is 'linear', but should be 'log'"),
        ("plot_losses", "semilogy(losses)", "semilogy(2 * losses)", "result['series']"),
        ("plot_losses", 'plt.xlabel("step")', "pass", "result['is labelled'] is False"),
    ],
)
def test_one_slip_costs_its_own_task(layers, name, old, new, words):
    result = layers.grade_with(old, new)
    assert (list(statuses(result)), result.score) == ([name], 4)
    assert words in task(result, name).failure.problem


def test_a_known_mistake_is_named(layers, neighbours):
    step = task(layers.grade_with("w -= gradient", "w = w - gradient"), "step")
    assert (step.status, step.mistake) == ("wrong", "new_array")
    distances = task(neighbours.grade_with("np.sqrt(", "("), DISTANCES)
    assert (distances.status, distances.mistake) == ("wrong", "root_missing")


def test_a_crash_in_the_forward_pass_does_not_cost_the_backward_one(layers):
    result = layers.grade_with("return x @ w,", "return w @ x,")
    assert statuses(result) == {"forward": "error"}
    assert task(result, "backward").regraded_with == ("forward",)


def test_a_right_backward_pass_is_held_if_it_misreads_the_stand_ins_cache(layers):
    files = layers.edited(
        ("x @ w, (x, w)", "w @ x, (x, 2 * w)"), ("upstream @ w.T,", "upstream @ w.T / 2,")
    )
    assert layers.grade(files).hold == "stand_in"


def test_a_backward_pass_that_is_as_wrong_with_any_cache_is_not_held(layers):
    files = layers.edited(("x @ w, (", "2 * x @ w, ("), ("x.T @ upstream", "2 * x.T @ upstream"))
    assert layers.grade(files).score == 3


def test_a_wrong_method_gets_a_stand_in(neighbours):
    result = neighbours.grade_with("np.sqrt(", "-np.sqrt(")
    assert (statuses(result), result.score) == ({DISTANCES: "wrong"}, 1)
    assert task(result, PREDICT).regraded_with == (DISTANCES,)


def test_a_stand_in_does_not_mend_its_caller(neighbours):
    files = neighbours.edited(("np.sqrt(", "-np.sqrt("), ("> k)", "< k)"))
    assert neighbours.grade(files).score == 0


def test_the_template_gives_the_methods_that_are_no_tasks(neighbours):
    stub = (neighbours.folders.template() / "neighbours.py").read_text("utf-8")
    assert "self.X, self.y = X, y" in stub
    assert "sqrt" not in stub
    result = neighbours.grade({"neighbours.py": stub})
    assert statuses(result) == {DISTANCES: "missing", PREDICT: "missing"}


@pytest.fixture(scope="module")
def counter(make_lab):
    reference = '''
        class Mean:
            def __init__(self):
                self.seen = []

            def add(self, x):
                """Returns the mean so far."""
                self.seen.append(x)
                return self._total() / len(self.seen)

            def _total(self):
                return sum(self.seen)
    '''
    driver = """
        def means(code, values):
            mean = code.Mean()
            return [mean.add(x) for x in values]
    """
    mistakes = '''
        from grader.lab import mistake

        @mistake("Mean")
        class forgets:
            """Keep the earlier values."""

            def add(self, x):
                return x
    '''
    cases = "def Mean(rng):\n    yield Case(rng.normal(size=4))"
    fixtures = {"mistakes.py": mistakes}
    return make_lab(reference, 'Task("Mean", run=means)', cases, head=driver, fixtures=fixtures)


def test_a_whole_class_as_a_task(counter):
    stub = (counter.folders.template() / "work.py").read_text("utf-8")
    assert "def add(self, x):" in stub
    assert "Returns the mean so far." in stub
    assert "seen" not in stub
    assert "_total" not in stub
    assert counter.grade().score == 1
    assert task(counter.grade_with("self.seen.append(x)", "self.seen = [x]"), "Mean").mistake == (
        "forgets"
    )


def test_validate_and_mutate_reach_a_class(counter):
    found = validate(counter.folders)
    assert (found.faults, found.mistakes) == ([], 1)
    assert {trial.fate for trial in mutate(counter.folders)} == {"failed"}
