import zipfile

from helpers import LAB, RIGHT, TEMPLATE, changed, run_grader, write

from grader import check
from grader.student.packing import pack

NAME = f"{LAB}-hand-in.zip"
WRONG = f"{RIGHT}\n\ndef regularized_model_selection(x_train, y_train, x_val, y_val, M, lambda_values):\n    return 1\n"  # noqa: E501


def test_the_zip_holds_the_code_and_nothing_else(kit, grader):
    litter = {"env/pyvenv.cfg": "", "env/Scripts/activate_this.py": "", "figures/a.png": ""}
    write(kit, {"content.py": RIGHT, "pomoc/błąd.py": "A = 1", **litter})
    done = run_grader("pack", cwd=kit)
    assert (done.returncode, "Warning" in done.stdout) == (0, False)
    with zipfile.ZipFile(kit / NAME) as archive:
        names = set(archive.namelist())
        assert all(archive.read(name) == (kit / name).read_bytes() for name in names)
    assert names == {"content.py", "pomoc/błąd.py", *(p.name for p in TEMPLATE.glob("*.py"))}
    assert grader.grade(kit / NAME).score == 6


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
    packed = pack(write(kit, {"a.py": RIGHT, "b.py": WRONG, "rest.rar": "?"}))
    assert "rest.rar" in packed.warnings[0]
    assert "cannot be graded" in packed.warnings[1]


def test_another_file_of_that_name_is_kept(kit):
    done = run_grader("pack", cwd=write(kit, {"content.py": RIGHT, NAME: "mine"}))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert (kit / NAME).read_text() == "mine"


def test_nothing_to_pack(tmp_path):
    done = run_grader("pack", cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
