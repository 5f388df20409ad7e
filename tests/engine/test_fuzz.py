"""What we parse ourselves ends in a result or a clear error, whatever the bytes."""

import functools
import hashlib
import io
import json
import operator
import pickle
import struct
import zipfile

import numpy as np
import pandas
import pytest
from fuzzing import damaged
from helpers import LAB, RIGHT, ROOT, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from solutions import LAST, TASKS, notebook, starting_with, to_every_descriptor

from grader import Grader, GraderError, render_html
from grader.judge.notation import PYTHON
from grader.lab.fixtures import read_fixture
from grader.reports.terminal import summary
from grader.sandbox.worker import GARBLED
from grader.submission.members import Member
from grader.submission.sources import read_submission
from grader.submission.upload import Upload, gather
from grader.values.freezing import freeze
from grader.values.thawing import thaw

through_workers = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
KEYS = ["array", "shape", "data", "tuple", "dict", "function", "source", "bound", "opaque", "cells"]
leaves = (
    st.none() | st.integers(-2, 99) | st.integers() | st.floats() | st.sampled_from(["<f8", "O"])
)
trees = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner),
)
PUBLIC = (ROOT / "fixtures" / LAB / "public.pkl").read_bytes()
CASES = len(read_fixture(ROOT / "fixtures" / LAB / "public.pkl").tasks[LAST].cases)


def spliced(original):
    """The text or bytes with a slice cut out and something put in."""
    junk = (
        st.binary(max_size=4)
        if isinstance(original, bytes)
        else st.text("([{'\"\\\n :#%!\0", max_size=4)
    )
    return st.builds(
        lambda at, cut, put: original[:at] + put + original[at + cut :],
        st.integers(0, len(original)),
        st.integers(0, 20),
        junk,
    )


@given(arrays.arrays(st.sampled_from([float, int, bool, complex]), arrays.array_shapes(min_side=0)))
def test_arrays_cross_without_loss(array):
    (back,) = thaw(freeze((array.T,)))
    assert (back.dtype, back.shape) == (array.dtype, array.T.shape)
    np.testing.assert_array_equal(back, array.T)


@pytest.fixture(scope="module")
def forge(tmp_path_factory):
    """Checks a right solution whose last task writes its own reply to the grader."""

    def check_with(reply):
        head = json.dumps(reply).encode()
        message = struct.pack("<II", len(head), 64) + head + bytes(64)
        code = starting_with(LAST, to_every_descriptor(repr(message)))
        return checker.grade(write(tmp_path_factory.mktemp("student"), {"content.py": code}))

    with Grader(lab=LAB, course=ROOT, hidden=False) as checker:
        yield check_with


@through_workers
@given(value=trees)
def test_forged_values_are_judged_like_returned_ones(forge, value):
    claims = {"status": "passed", "score": 1, "mismatch": None}
    result = forge({"values": [value] * CASES, **claims})
    assert (result.outcome, result.score, result.tasks[-1].score) == ("graded", 5, 0)


@through_workers
@given(line=st.integers(), text=st.text(max_size=20))
def test_a_forged_error_is_shown_as_text(forge, line, text):
    text = f"forged\x1b[2J<script>{text}"
    error = {"kind": "Error", "message": text, "frames": [["content.py", line, text]]}
    result = forge({"values": [None] * CASES, "errors": {"0": error}})
    assert result.score == 5
    assert "forged [2J<script>" in summary(result)
    assert "[2J&lt;script&gt;" in render_html(result)
    assert "<script>" not in render_html(result)


@through_workers
@given(value=trees)
def test_any_returned_value_is_judged(grade, value):
    code = f"from math import inf, nan\nv = {value!r}\nreturn v if M == 7 else (v, v, v, v)"
    result = grade(starting_with(LAST, code))
    assert (result.outcome, result.score) == ("graded", 5)


@through_workers
@given(source=spliced(RIGHT))
def test_a_damaged_module_is_graded(grade, source):
    result = grade(source)
    assert result.outcome == "graded"
    assert [task.name for task in result.tasks] == TASKS


@given(text=spliced(notebook("%time a = 1\n!ls", RIGHT)) | trees.map(json.dumps))
def test_notebooks(text):
    submission = read_submission(Upload("s", {"a.ipynb": text.encode()}))
    assert len(submission.sources) + len(submission.unreadable) == 1


def test_the_undamaged_notebook_and_archive_are_read():
    submission = read_submission(Upload("s", {"a.ipynb": notebook("!ls", RIGHT).encode()}))
    assert "def design_matrix" in submission.sources["a.ipynb"].text
    data = zip_of(["../ż/a", "b"])
    found = gather("s", [Member("a.zip", len(data), lambda: io.BytesIO(data))])
    assert set(found.files) == {"ż/a.py", "b.py"}


def zip_of(names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name + ".py"), "x = 1")
    return data.getvalue()


@given(
    st.lists(st.text("./\\:aż\n\x1b ", max_size=12), unique=True, max_size=4).map(zip_of)
    | spliced(zip_of(["ż/a", "b"]))
)
def test_archives_and_their_names(data):
    upload = gather("s", [Member("a.zip", len(data), lambda: io.BytesIO(data))])
    for path in read_submission(upload).sources:
        assert path.isprintable()
        assert not {"", ".."} & set(path.split("/"))


@through_workers
@given(data=spliced(PUBLIC).filter(lambda data: data != PUBLIC))
def test_a_damaged_fixture_is_never_used(tmp_path, data):
    with pytest.raises(GraderError, match="is damaged"):
        read_fixture(write(tmp_path, {"public.pkl": data}) / "public.pkl")


def sealed(data):
    return data + hashlib.sha256(data).digest()


FIELDS = [
    ["format"],
    ["recipe"],
    ["solutions"],
    ["tasks", LAST, "parts"],
    ["tasks", LAST, "cases", 0, "group"],
    ["tasks", LAST, "cases", 0, "relative"],
    ["interfaces", "python", "files"],
]


@pytest.mark.parametrize("field", FIELDS, ids=str)
@pytest.mark.parametrize("wrong", [None, 1.5, [[None]], {1: None}], ids=repr)
def test_a_fixture_with_a_field_of_the_wrong_type_is_refused(tmp_path, field, wrong):
    def stored(content):
        return write(tmp_path, {"public.pkl": sealed(pickle.dumps(content))}) / "public.pkl"

    content = pickle.loads(PUBLIC)
    assert list(read_fixture(stored(content)).tasks) == TASKS
    functools.reduce(operator.getitem, field[:-1], content)[field[-1]] = wrong
    with pytest.raises(GraderError, match=r"is damaged|a newer labgrader"):
        read_fixture(stored(content))


def test_a_fixture_cannot_run_code(tmp_path):
    trap = f"cos\nmkdir\n(V{(tmp_path / 'ran').as_posix()}\ntR.".encode()
    with pytest.raises(GraderError, match=r"refers to os\.mkdir"):
        read_fixture(write(tmp_path, {"public.pkl": sealed(trap)}) / "public.pkl")
    assert not (tmp_path / "ran").exists()


def test_a_damaged_value_is_thawed_and_written_or_refused():
    table = pandas.DataFrame({"a": [1.5, 2], "b": ["x", "y"]})
    value = {"k": (table, table["a"], sparse.eye(2).tocsr(), {1, (2, 3)}, np.eye(2), 1j, None)}
    frozen = json.dumps(freeze(value, lambda data: data.hex()))
    words = ["[]", "{}", "0", "-1", "[9, 9, 9]", "10000000000000", "true", '"a"', '{"tuple": []}']
    thawed = 0
    for text in damaged(frozen, 1000, words):
        try:
            found = thaw(json.loads(text), bytes.fromhex)
        except GARBLED:
            continue
        thawed += bool(PYTHON.literal(found))
    assert thawed > 20
