"""Reading .m files, which needs no Octave."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.backends.octave.parsing import outline, parse

TRICKY = [
    "y = x(end)' * x{end}.';",
    "y = [x' 'end' x'];",
    "y = x '; z = 'it''s % the end';",
    'y = "a \\" end";',
    "disp end",
    "disp 'a; end', hold on",
    "s.end = 1; s.if = 2;",
    "y = 1 + ... if this goes on\n 2;",
    "y = [1, 2 % end\n 3, 4];",
    "%{\nend\n%{\nend\n%}\nfunction g()\n%}",
    "if x, y = 1; else y = 2; end",
    "if (x) y = 1.; end",
    "switch x\ncase 'end'\ny = 1;\notherwise\ny = 2;\nend",
    "try, y = 1; catch problem, y = 2; end_try_catch",
    "do\nx--;\nuntil x < 0",
    "arguments\nx (1, :) double\nend",
    "function inner()\nend",
]


@pytest.mark.parametrize("body", TRICKY)
def test_a_function_ends_at_its_own_end(body):
    text = f"function [y, z] = f(x, ...\n  n)\n{body}\nend\nstray = 1;\nfunction h\nend\n"
    found = outline(text, [])
    assert {name: each.parameters for name, (each,) in found.functions.items()} == {
        "f": ["x", "n"],
        "h": [],
    }
    assert (found.strays, parse(text).is_sound) == ([5 + body.count("\n")], True)


def test_functions_need_no_end():
    text = "function f(x)\nif x\nend\ny = 1;\nfunction g\ny = 2;"
    found = outline(text, [])
    assert (set(found.functions), found.strays, parse(text).is_sound) == ({"f", "g"}, [], True)


@pytest.mark.parametrize("body", ["y = (1;", "y = 1);", "y = 'a;", "if x\nif y", "end"])
def test_broken_structure_is_no_stray_and_hides_no_function(body):
    text = f"function f(x)\n{body}\ny = 1;\nend\nfunction g\nend\n"
    found = outline(text, [])
    assert (set(found.functions), found.strays, parse(text).is_sound) == ({"f", "g"}, [], False)


def test_a_given_file_may_change_in_looks_only():
    original = "function y = f(x)\n% Given.\ny = x';\nfor k = 1:2\n  y = y + k;\nend\nend\n"
    looks = "function out=f(x) % mine\nout=x'\nfor i=1:2, out=out+i; endfor\n"
    assert outline(looks, [original]).changed_line is None
    assert outline(original.replace("+", "-"), [original]).changed_line == 5
    assert outline(original, [original, original.replace("+", "-")]).changed_line is None


PIECES = [
    *"()[]{}'\"%#=,;. \n\\~ż",
    "function ",
    "end",
    "if ",
    "f",
    "x",
    "1",
    "...",
    "%{\n",
    "%}\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_has_an_outline(text):
    found = outline(f"function {text}", ["function f\nend"])
    lines = [*found.strays, *(each.line for (each,) in found.functions.values())]
    assert all(1 <= line <= text.count("\n") + 1 for line in lines)


@pytest.mark.parametrize("piece", ["(", "'", '"\\', " ", "a ", "%{\n", "function f\n", "[a", "1."])
def test_reading_takes_linear_time(piece):
    started = time.process_time()
    outline("function " + piece * (100_000 // len(piece)), [])
    assert time.process_time() - started < 2
