from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from helpers import linux_only, write, zipped

from grader import GraderError
from grader.classroom.platforms.downloads import read_download


@pytest.fixture(params=["folder", "zip", "zipped folder"])
def read(request, tmp_path):
    """The entries of a download in each form that it arrives in, with their files."""

    def entries_of(files):
        path = tmp_path / "class"
        if request.param == "folder":
            write(path, files)
        else:
            top = "" if request.param == "zip" else "Lab 1/"
            files = {top + name: data for name, data in files.items()}
            path.write_bytes(zipped({**files, "__MACOSX/._x": "", f"{top}.DS_Store": ""}))
        with ExitStack() as stack:
            return {e.id: (e, e.upload().files) for e in read_download(path, [], stack)}

    return entries_of


def names(entries):
    return {id: list(files) for id, (_, files) in entries.items()}


def test_each_moodle_naming(read):
    entries = read(
        {
            "Ala Próbna_1_assignsubmission_file/src/a_b.py": "1",
            "Ala Próbna_2_assignsubmission_file_/a.py": "2",
            "Jan Łoś_3_assignsubmission_file_my_lab.py": "3",
            "Jan Łoś_3_assignsubmission_file_b.py": "3",
            "Participant_4_assignsubmission_file/lab.zip": zipped({"lab/a.py": "4"}),
            "login_x Ola_5_assignsubmission_onlinetext/onlinetext.html": "<p>",
            "Domyślna grupa_assignsubmission_file/a.py": "6",
            "by mail/a.py": "7",
        }
    )
    assert names(entries) == {
        "Ala Próbna_1": ["src/a_b.py"],
        "Ala Próbna_2": ["a.py"],
        "Jan Łoś_3": ["b.py", "my_lab.py"],
        "Participant_4": ["lab/a.py"],
        "login_x Ola_5": [],
        "Domyślna grupa": ["a.py"],
        "by mail": ["a.py"],
    }


def test_a_moodle_download_of_one_student(read):
    assert names(read({"Ala_1_assignsubmission_file/a.py": ""})) == {"Ala_1": ["a.py"]}


def test_canvas_names_are_restored(read):
    entries = read(
        {
            "próbnaala_5501_880011_lab1-2.py": "",
            "próbnaala_5501_880012_123456_helper.py": "",
            "próbnaala_LATE_5502_880013_solve-1.m": "",
            "team_1_5503_880014_a.py": "1",
            "team_1_5503_880015_a-1.py": "2",
            "LATE_anon_aB3dE_880016_a.py": "",
            "nowakjan_5504_text.html": "",
        }
    )
    assert names(entries) == {
        "próbnaala_5501": ["123456_helper.py", "lab1.py"],
        "próbnaala_5502": ["solve.m"],
        "team_1_5503": ["a-1.py", "a.py"],
        "anon_aB3dE": ["a.py"],
        "nowakjan_5504": [],
    }
    late = {id for id, (entry, _) in entries.items() if entry.timing.is_marked_late}
    assert late == {"próbnaala_5502", "anon_aB3dE"}


@pytest.mark.parametrize(
    "files",
    [
        ["lab_2026_1_ala.py", "lab_2026_1_jan.py"],
        ["lab_2026_17_ala.py", "lab_2026_18_jan.py"],
        ["lab_2026_170001_ala.zip", "lab_2026_180002_jan.zip"],
        ["ala_2026_170001_lab.py", "jan_2026_180002_lab.py"],
    ],
)
def test_plain_names_that_resemble_canvas_stay_apart(read, files):
    assert list(read(dict.fromkeys(files, ""))) == files


METADATA = """---
submission_11:
  :submitters:
  - :name: Ala Próbna
    :sid: '0123'
    :email: ala@example.org
  :created_at: &1 2026-10-05 12:30:00.123456000 Z
  :results:
    output: |
      :submitters: [
  :history:
  - :created_at: *1
submission_12:
  :submitters:
  - :name: Jan
    :email: jan@example.org
  - :name: Ewa
    :email: ewa@example.org
  :created_at: 2026-10-05 05:30:00.000000000 -07:00
"""


def test_gradescope_export(read):
    entries = read(
        {"submission_metadata.yml": METADATA, "submission_11/a.py": "", "submission_13/a.py": ""}
    )
    assert names(entries) == {
        "ala@example.org": ["a.py"],
        "ewa@example.org+jan@example.org": [],
        "submission_13": ["a.py"],
    }
    ala, team, _ = (entry for entry, _ in entries.values())
    assert (ala.name, "0123" in ala.aliases) == ("Ala Próbna", True)
    assert ala.timing.submitted.replace(microsecond=0) == datetime(2026, 10, 5, 12, 30, tzinfo=UTC)
    assert team.timing.submitted == datetime(2026, 10, 5, 12, 30, tzinfo=UTC)


def test_damaged_gradescope_metadata(read):
    with pytest.raises(GraderError, match="damaged"):
        read({"submission_metadata.yml": "a: [", "submission_1/a.py": ""})


def test_ids_are_safe_and_unique(tmp_path):
    people = ["Ala", "ala", "a:b", "a_b", "CON", "x.", "ż" * 200, "ż" * 201]
    write(tmp_path, {"c.zip": zipped({f"{name}/a.py": name for name in people})})
    with ExitStack() as stack:
        ids = {entry.name: entry.id for entry in read_download(tmp_path / "c.zip", [], stack)}
    assert [ids[name] for name in people[:6]] == ["Ala", "ala~2", "a_b~2", "a_b", "_CON", "x_"]
    assert len(set(ids.values())) == len(people)
    assert max(len(id.encode()) for id in ids.values()) <= 200


def test_a_folder_that_holds_only_the_download(tmp_path):
    write(tmp_path, {"lab.zip": zipped({f"A_{n}_assignsubmission_file/a.py": "" for n in (1, 2)})})
    with ExitStack() as stack:
        assert [entry.id for entry in read_download(tmp_path, [], stack)] == ["A_1", "A_2"]


@linux_only
def test_a_link_is_listed_and_not_followed(tmp_path):
    write(tmp_path, {"answers/a.py": "", "class/ala/a.py": ""})
    (tmp_path / "class" / "jan").symlink_to(tmp_path / "answers")
    with ExitStack() as stack:
        upload = read_download(tmp_path / "class", [], stack)[1].upload()
    assert not upload.files
    assert "jan is a link" in upload.unreadable[0]


def test_a_truncated_download(tmp_path):
    write(tmp_path, {"c.zip": zipped({"ala/a.py": "1", "jan/a.py": "2"})[:-30]})
    with ExitStack() as stack, pytest.raises(GraderError, match="download it again"):
        read_download(tmp_path / "c.zip", [], stack)
