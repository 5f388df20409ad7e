"""Damaged MATLAB code is graded like any other."""

from fuzzing import damaged, saved
from helpers import needs

from grader.backends.octave.loops import with_watched_loops
from grader.backends.octave.parsing import outline

WORDS = ["end", "while ", "function ", "%{\n", "%}\n", "'", "@", "=", "~", "if ", "x(end)"]


def test_any_file_is_outlined_and_its_loops_are_watched(files):
    whole = files["model_selection.m"] + "function y = f(x)\nwhile x', y = 'a'; end\nend\n"
    for text in damaged(whole, 300, WORDS):
        found = outline(text, [whole])
        lines = [each.line for same in found.functions.values() for each in same]
        assert all(1 <= line <= text.count("\n") + 1 for line in lines)
        if watched := with_watched_loops({"student/a.m": text}, 1):
            assert watched["student/a.m"].count("\n") == text.count("\n")


@needs("octave-cli")
def test_a_damaged_file_costs_only_its_own_task(grade, files):
    name = "regularized_model_selection.m"
    scores = {grade(files | {name: saved(t)}).earned for t in damaged(files[name], 6, WORDS[2:])}
    assert scores == {5, 6}
