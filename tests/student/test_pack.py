import zipfile

import pytest
from helpers import LAB, RIGHT, TEMPLATE, changed, run_grader, write, zipped

from grader import check
from grader.student.packing import pack

ANSWERS = "".join(f"## Question {number}\n\nBłąd.\n" for number in range(1, 11))
NAME = f"{LAB}-hand-in.zip"
WRONG = f"{RIGHT}\n\ndef regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values):\n    return 1\n"  # noqa: E501


def test_the_zip_holds_the_code_and_no_litter(kit, grader):
    litter = {"env/pyvenv.cfg": "", "env/Scripts/activate_this.py": "", "figures/a.png": ""}
    write(kit, {"content.py": RIGHT, "pomoc/błąd.py": "A = 1", "answers.md": ANSWERS, **litter})
    done = run_grader("pack", cwd=kit)
    assert (done.returncode, "Warning" in done.stdout) == (0, False)
    with zipfile.ZipFile(kit / NAME) as archive:
        names = set(archive.namelist())
        assert all(archive.read(name) == (kit / name).read_bytes() for name in names)
    assert names == {
        "content.py",
        "pomoc/błąd.py",
        "answers.md",
        *(p.name for p in TEMPLATE.glob("*.py")),
    }
    assert grader.grade(kit / NAME).score == 6


def packed_names(path):
    with zipfile.ZipFile(path) as archive:
        return {name for name in archive.namelist() if not name.endswith(".py")}


def test_reports_are_handed_in_and_the_rest_is_listed(kit):
    reports = ["answers.md", "Sprawozdanie ż.PDF", "a.docx", "report/a.tex", "report/plot.png"]
    rest = ["data/a.csv", "data/raw/b.csv", "figures/fit.png", "report/a.aux", "w.npy"]
    litter = [".notes.md", "~$a.docx", "env/pyvenv.cfg", "env/Lib/LICENSE.txt"]
    write(kit, {"content.py": RIGHT, **{name: name for name in reports + rest + litter}})
    for _ in range(2):  # the second run also meets the first one's zip
        done = run_grader("pack", cwd=kit)
        assert "\nLeft out data/, figures/, report/a.aux, w.npy\n" in done.stdout
        assert packed_names(kit / NAME) == set(reports)
    with zipfile.ZipFile(kit / NAME) as archive:
        assert all(archive.read(name) == name.encode() for name in reports)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
def test_unanswered_questions_are_warned_of(kit, encoding):
    blank = (kit / "answers.md").read_text("utf-8")
    answered = changed(blank, "## Question 3\n", "Zażółć gęślą jaźń.\n\n## Question 3\n")
    write(kit, {"content.py": RIGHT, "answers.md": answered.replace("\n", "\r\n").encode(encoding)})
    assert pack(kit).warnings == ["No answer was found to questions 1, 3, 4, 5, 6, 7, 8, 9, 10."]


def test_the_answers_may_be_in_a_report(kit):
    (warning,) = pack(write(kit, {"content.py": RIGHT, "report.pdf": "%PDF"})).warnings
    assert warning.endswith("That is fine if the answers are in report.pdf, which staff will read.")


def test_the_pictures_that_answers_show_are_handed_in(kit):
    shown = {
        "figures/a (1).png": "![a](<figures/a (1).png>)",
        "figures/ż.png": '![](./figures/ż.png "t")',
    }
    shown["figures/c.png"] = '<img width="9" src="figures\\c.png">'
    others = "![](https://example.org/a.png) `![](code.png)` ![](lost.png) ![](../outside.png)"
    write(kit.parent, {"outside.png": "private"})
    write(kit, {**shown, "figures/unused.png": "", "content.py": RIGHT})
    packed = pack(write(kit, {"answers.md": "\n".join([ANSWERS, *shown.values(), others])}))
    assert packed_names(packed.path) == {"answers.md", *shown}
    assert packed.warnings == [
        "These pictures are shown, but are not in the folder: ../outside.png, lost.png."
    ]


def test_outside_a_kit_a_readme_is_the_students_own(tmp_path):
    packed = pack(write(tmp_path / "work", {"content.py": RIGHT, "README.md": "mine"}), lab=LAB)
    assert packed_names(packed.path) == {"README.md"}


def test_a_live_script_is_handed_in_whole(kit):
    script = zipped({"matlab/document.xml": "<document/>"})
    packed = pack(write(kit, {"content.py": RIGHT, "plots.mlx": script}))
    assert (packed_names(packed.path), packed.result.score) == ({"plots.mlx", "answers.md"}, 6)


def test_a_report_inside_an_archive_is_listed(kit):
    packed = pack(write(kit, {"old.zip": zipped({"content.py": RIGHT, "report.pdf": ""})}))
    assert (packed.left_out, packed.result.score) == (["old.zip/report.pdf"], 6)


def test_a_report_that_does_not_fit_is_warned_of(kit):
    write(kit, {"content.py": RIGHT, "answers.md": ANSWERS})
    with (kit / "scan.pdf").open("wb") as file:
        file.truncate(300 << 20)
    packed = pack(kit)
    assert (packed_names(packed.path), packed.result.score) == ({"answers.md"}, 6)
    assert packed.warnings == ["Left out as unreadable, or too large for 300 MB: scan.pdf."]


def test_an_earlier_zip_confuses_nothing_even_when_renamed(kit, grader):
    assert pack(write(kit, {"content.py": WRONG})).result.score == 5
    write(kit, {"content.py": RIGHT, "Jan Kowalski.zip": (kit / NAME).read_bytes()})
    assert check(kit).score == grader.grade(kit).score == 6
    assert pack(kit).result.score == grader.grade(kit / NAME).score == 6


def test_outside_a_kit_the_zip_goes_beside_the_code(tmp_path):
    packed = pack(write(tmp_path / "work", {"content.py": RIGHT}), lab=LAB)
    assert packed.path == tmp_path.resolve() / NAME


def test_one_file_can_be_packed(kit):
    packed = pack(write(kit, {"content.py": RIGHT}) / "content.py")
    assert (packed.files, packed.result.score, packed.path.name) == (["content.py"], 6, NAME)


def test_the_last_line_warns_of_a_zero(kit):
    assert "0 points" in pack(kit).warnings[-1]
    stub = (kit / "design_matrix.py").read_text("utf-8")
    write(kit, {"design_matrix.py": changed(stub, "(x_train, M)", "(x, M)")})
    last = run_grader("pack", cwd=kit).stdout.splitlines()[-1]
    assert last.startswith("Warning: This zip gets 0 points, by the zero-point rule")


def test_two_solutions_and_unread_files_are_warned_of(kit):
    packed = pack(
        write(kit, {"a.py": RIGHT, "b.py": WRONG, "rest.rar": "?", "answers.md": ANSWERS})
    )
    assert "rest.rar" in packed.warnings[0]
    assert "cannot be graded" in packed.warnings[1]


def test_another_file_of_that_name_is_kept(kit):
    done = run_grader("pack", cwd=write(kit, {"content.py": RIGHT, NAME: "mine"}))
    assert "was not written by" in done.stderr
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert (kit / NAME).read_text() == "mine"


def test_nothing_to_pack(tmp_path):
    done = run_grader("pack", cwd=tmp_path)
    assert "holds no code to pack" in done.stderr
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
