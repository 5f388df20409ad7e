"""Files as students really hand them in."""

import io
import os

import pytest
from helpers import REFERENCE, RIGHT, TEMPLATE, changed, linux_only, statuses, task, write, zipped
from hypothesis import given
from hypothesis import strategies as st
from solutions import MISSING_MEAN, SIX_FILES, notebook, starting_with

from grader.files import decode
from grader.submission import upload
from grader.submission.members import MAX_ENTRIES, MB, Member

POLISH = "# Zażółć gęślą jaźń\n" + starting_with("design_matrix", "błąd_średni = 'ż'")


def under(folder, files):
    return {folder + name: content for name, content in files.items()}


def renamed(old, new):
    return {new if name == old else name: text for name, text in SIX_FILES.items()}


LITTER = {
    "__MACOSX/lab/._content.py": b"\x00\x05\x16\x07",
    "lab/.ipynb_checkpoints/content-checkpoint.py": MISSING_MEAN,
    "lab/env/pyvenv.cfg": "",
    "lab/env/bin/tool.py": MISSING_MEAN,
    "lab/env/lib/python3.11/site-packages/scipy/least_squares.py": "def least_squares(f): 1",
    "lab/report.pdf": b"%PDF",
}
CELLS = RIGHT.split("\n\n\n")

FULL_MARKS = {
    "any name": {"Lab 1 (2).py": RIGHT},
    "main.py": {"main.py": RIGHT},
    "hidden extension": {"content.py.txt": RIGHT},
    "nested folders": under("Ala Próbna/lab 1/", SIX_FILES),
    "zip with litter": {"lab.zip": zipped({"lab/content.py": RIGHT} | LITTER)},
    "zip in a zip": {"a.zip": zipped({"b.zip": zipped(SIX_FILES)})},
    "windows zip": {"a.zip": zipped(under("lab\\", SIX_FILES))},
    "folder with litter": {"lab/content.py": RIGHT} | LITTER,
    "beside the template": {"content.py": RIGHT}
    | {p.name: p.read_bytes() for p in TEMPLATE.glob("*.py")},
    "beside its own zip": SIX_FILES | {"handin.zip": zipped(SIX_FILES)},
    "capital letters": renamed("design_matrix.py", "Design_Matrix.py"),
    "numbered copy": renamed("least_squares.py", "least_squares-1.py"),
    "helper module": {
        "content.py": starting_with("design_matrix", "assert tools.ONE", "import tools\n" + RIGHT),
        "tools-1.py": "ONE = 1",
    },
    "helper package": {
        "content.py": starting_with(
            "design_matrix", "assert ONE", "from my.a import ONE\n" + RIGHT
        ),
        "my/a.py": "from .b import ONE",
        "my/b.py": "ONE = 1",
    },
    "own utils": SIX_FILES
    | {
        "utils.py": "ONE = 1",
        "design_matrix.py": "from utils import ONE\n" + SIX_FILES["design_matrix.py"],
    },
    "a file named numpy.py": {"content.py": RIGHT, "numpy.py": "1 / 0", "random.py": "1 / 0"},
    "own tests": SIX_FILES | {"test_it.py": "from least_squares import *\nwhile True: pass"},
    "crlf": {"content.py": POLISH.replace("\n", "\r\n")},
    "cr": {"content.py": POLISH.replace("\n", "\r")},
    "no-break spaces": {"content.py": RIGHT.replace("    ", "\xa0\xa0\xa0\xa0")},
    **{name: {"content.py": POLISH.encode(name)} for name in ("utf-8-sig", "utf-16", "cp1250")},
    "a result named like its function": {
        "a.ipynb": notebook(RIGHT, "design_matrix = design_matrix(np.ones((3, 1)), 2)")
    },
    "notebook that writes files": {
        "a.ipynb": notebook(*(f"%%writefile {n}\n{t}" for n, t in reversed(SIX_FILES.items())))
    },
    "pylab": {"a.ipynb": notebook("%pylab inline", changed(RIGHT, "import numpy as np", ""))},
    "notebook": {
        "lab1 (2).ipynb": notebook(
            "%matplotlib inline\n!pip install numpy\npip install scipy\nnp.dot?",
            "%%bash\nrm -r lab1 || exit",
            CELLS[0],
            "def design_matrix(x_train, M):\n    return 'first try'",
            "%%time\n" + CELLS[1],
            "%time ONE = (3\n%len('ab'))\nfiles = !ls\nif True:\n    !echo\n    TWO = 2",
            starting_with("design_matrix", "assert ONE + ONE == TWO", CELLS[2]),
            "this cell ( is broken",
            "while True:\n    w, err = least_squares(x, y, 3) if False else (0, 0)",
            *CELLS[3:],
        )
    },
}


@pytest.mark.parametrize("name", FULL_MARKS)
def test_full_marks(grade, name):
    result = grade(FULL_MARKS[name])
    assert (result.score, result.reason, statuses(result)) == (6, None, {})


def test_a_single_file_or_zip_is_a_submission(grader, tmp_path):
    write(tmp_path, {"content.py": RIGHT, "lab.zip": zipped(SIX_FILES)})
    assert grader.grade(tmp_path / "content.py").score == 6
    assert grader.grade(tmp_path / "lab.zip").score == 6


def test_a_renamed_file_gets_a_note(grade):
    assert grade(FULL_MARKS["capital letters"]).notes == (
        "Design_Matrix.py was graded as design_matrix.py.",
    )


def test_a_notebook_error_names_its_cell(grade):
    cells = [*CELLS[:2], starting_with("design_matrix", "1 / 0", CELLS[2]), *CELLS[3:]]
    (frame,) = task(grade({"lab.ipynb": notebook(*cells)}), "design_matrix").failure.traceback
    assert (frame.place, frame.code) == ("lab.ipynb, cell 4, line 2", "1 / 0")


HELD = {
    "two modules": ({"a.py": RIGHT, "b.py": MISSING_MEAN}, "a.py and b.py"),
    "two notebooks": (
        {"lab1.ipynb": notebook(RIGHT), "lab1 (2).ipynb": notebook(MISSING_MEAN)},
        "written differently",
    ),
    "a changed copy": (
        SIX_FILES | {"least_squares-1.py": "def least_squares(x_train, y_train, M): return 1"},
        "least_squares.py and least_squares-1.py",
    ),
    "cut notebook": ({"lab.ipynb": notebook(RIGHT)[:-40]}, "not a whole notebook"),
    "cut zip": ({"lab.zip": zipped(SIX_FILES)[:-40]}, "lab.zip cannot be read"),
    "part in a rar": (
        {"design_matrix.py": SIX_FILES["design_matrix.py"], "r.rar": "x"},
        "use a zip",
    ),
    "another lab": ({"sort.py": "def bubble(): pass"}, "none of the lab's functions"),
    "large file": ({"content.py": RIGHT + "#" * MB}, "larger than 1 MB"),
    "zip bomb": ({"a.zip": zipped({"a.ipynb": bytes(50 * MB + 1)})}, "larger than 50 MB"),
    "much code": ({f"{n}.py": "#" * MB for n in range(5)}, "exceeds 4 MB"),
    "many lines": ({"a.py": "\n" * 50_000}, "50,000 lines"),
    "deep zips": (
        {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped(SIX_FILES)})})})},
        "more than 3 deep",
    ),
    "deep folders": ({"a.zip": zipped({"d/" * 101 + "a.py": RIGHT})}, "more than 100 deep"),
    "many code files": ({"a.zip": zipped({f"{n}.py": "" for n in range(501)})}, "more than 500"),
}


@pytest.mark.parametrize("name", HELD)
def test_held_for_review_and_never_a_zero(grade, name):
    files, words = HELD[name]
    result = grade(files)
    assert (result.outcome, result.score) == ("needs_review", None)
    assert words in result.reason


def test_too_many_entries_or_bytes_are_refused():
    opened = []
    files = (Member(f"{n}.py", 1, lambda: opened.append(1)) for n in range(MAX_ENTRIES + 1))
    assert "more than 100,000 files" in upload.gather("s", files).unreadable[0]
    assert not opened
    large = [Member(f"{n}.ipynb", 45 * MB, io.BytesIO) for n in range(9)]
    assert "exceed 400 MB" in upload.gather("s", large).unreadable[0]


def test_a_path_cannot_lead_out_of_a_zip(grader, tmp_path):
    write(tmp_path, {"in/lab.zip": zipped({"../../content.py": RIGHT, f"{tmp_path}/abs.py": ""})})
    assert grader.grade(tmp_path / "in/lab.zip").score == 6
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "lab.zip"]
    paths = upload.gather_path(tmp_path / "in/lab.zip").files
    assert set(paths) == {"content.py", f"{tmp_path}/abs.py".lstrip("/")}


@linux_only
def test_links_and_pipes_are_not_followed(grader, tmp_path):
    for name in SIX_FILES:
        (tmp_path / name).symlink_to(REFERENCE / name)
    (tmp_path / "folder").symlink_to(REFERENCE)
    os.mkfifo(tmp_path / "pipe.py")
    result = grader.grade(tmp_path)
    assert (result.outcome, result.earned) == ("needs_review", 0)
    assert "it is a link" in result.reason


def test_code_that_is_too_deep_to_parse_costs_its_function(grade):
    source = changed(
        RIGHT, "return np.hstack", "a = " + "-(" * 5000 + "1" + ")" * 5000 + "; return np.hstack"
    )
    assert statuses(grade(source)) == {"design_matrix": "error"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250", "iso8859-2"])
def test_a_few_accents_are_read_right(grade, encoding):
    line = "1 / 0  # Śląsk"
    result = grade({"a.py": starting_with("design_matrix", line).encode(encoding)})
    assert task(result, "design_matrix").failure.traceback[-1].code == line
    sheet = "Identifier,Full name,Grade\nParticipant 1,Jan Śląski,\nParticipant 2,Ewa Wąsik,\n"
    assert decode(sheet.encode(encoding)) == sheet


@given(
    st.sampled_from(["", "# coding: cp1250\n", "<meta charset=utf-16>", "%PDF-", "a" * 300_000]),
    st.text(),
)
def test_valid_utf8_is_read_as_utf8(start, text):
    assert decode((start + text).encode()) == (start + text).removeprefix("\ufeff")


@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x89PNG\r\n\x1a\n"]), st.binary())
def test_any_bytes_give_text(start, data):
    assert isinstance(decode(start + data), str)


def test_files_that_are_not_code_are_listed_and_documents_read(tmp_path):
    documents = {"answers.TXT": b"1", "notes": b"2", "a.py.bak": b"3", "old/README.md": b"4"}
    unread = {"report.pdf": "", "long.md": bytes(MB + 1)}
    kit = {"README.md": "", "handout.html": "", "fixtures/lab/public.pkl": ""}
    code = {"content.py.txt": RIGHT, "fixtures/lab/lab.py": ""}
    litter = {"env/pyvenv.cfg": "", "env/bin/pip": "", ".git/HEAD": "", "~$report.docx": ""}
    found = upload.gather_path(write(tmp_path, documents | unread | kit | code | litter))
    assert (list(found.files), found.unreadable) == (["content.py"], ())
    assert found.others == tuple(sorted(documents | unread | kit))
    assert found.documents == documents


@pytest.mark.parametrize(("count", "size", "kept"), [(600, 1, 100), (20, MB, 8)])
def test_many_documents_refuse_nothing(grader, tmp_path, count, size, kept):
    data = {f"data/{n}.txt": bytes(size) for n in range(count)}
    write(tmp_path, {"a.zip": zipped({"content.py": RIGHT, "z.md": "answers", **data})})
    found = upload.gather_path(tmp_path)
    assert (len(found.others), len(found.documents)) == (count + 1, kept)
    assert found.documents["z.md"] == b"answers"
    assert grader.grade(tmp_path).score == 6


def test_a_document_that_cannot_be_read_is_only_listed():
    found = upload.gather("s", [Member("link.txt", 0, None)])
    assert found == upload.Upload("s", {}, others=("link.txt",))


def test_other_files_and_documents_change_the_digest(tmp_path):
    steps = [{"a.py": RIGHT}, {"a.pdf": ""}, {"a.md": "1"}, {"a.md": "2"}]
    assert len({upload.gather_path(write(tmp_path, step)).digest() for step in steps}) == 4
