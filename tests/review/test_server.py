"""The server's guards, and what becomes of marks when things go wrong. Each test starts its own."""

import http.client
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from classes import column, contents, grades, rows
from helpers import RIGHT, linux_only, run_grader, write
from reviews import Server, eventually, grade

from grader.classroom.review.state import key_of
from grader.classroom.store import Store

pytestmark = linux_only

ALA, JAN, EWA = "Ala Próbna_1", "Jan Łoś_2", "Ewa Kęsy_3"


def ask(server, path, form=None, **headers):
    """The status and the text. A path without a first slash lies under the server's secret."""
    address = urlsplit(server.root)
    connection = http.client.HTTPConnection(address.hostname, address.port, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    path = path if path.startswith("/") else address.path + path
    connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
    response = connection.getresponse()
    text = response.read().decode(errors="replace")
    connection.close()
    return response.status, text


def mark(server, id, question, marker="Ala", **form):
    return ask(server, f"{marker}/questions/{question}?student={key_of(id)}", form)


def decide(server, id, setting, value="", marker="Ala"):
    run = re.search(r'name="run" value="(\w+)"', ask(server, f"{marker}/decisions")[1])[1]
    form = {"run": run, "id": id, "setting": setting} | ({"value": value} if value else {"undo": 1})
    return ask(server, f"{marker}/decisions", form)


def settled(server):
    eventually(lambda: "up to date" in ask(server, "Ala/status")[1])


def test_it_answers_only_its_own_page_on_this_computer(folder):
    with Server(folder / "out") as server:
        listening = psutil.Process(server.process.pid).net_connections()
        assert [each.laddr.ip for each in listening if each.status == "LISTEN"] == ["127.0.0.1"]
        own = f"http://{urlsplit(server.root).netloc}"
        assert ask(server, "Ala/index.html", Origin=own, Sec_Fetch_Site="same-origin")[0] == 200
        saving = f"Ala/questions/1?student={key_of(ALA)}"
        for path, headers in [
            ("/", {}),
            ("/wrong/Ala/index.html", {}),
            ("/%C5%BC/", {}),
            (saving, {"Host": "example.org"}),
            (saving, {"Host": "localhost.example.org"}),
            (saving, {"Origin": "http://example.org"}),
            (saving, {"Origin": "http://127.0.0.1:1"}),
            (saving, {"Origin": "null"}),
            (saving, {"Sec_Fetch_Site": "same-site"}),
        ]:
            for form in (None, {"points": "1"}):
                status, text = ask(server, path, form, **headers)
                assert (status, "Próbna" in text) == (403, False), (path, headers)
        for path in (
            "Ala/feedback/..%2F..%2Fsheet.csv.html",
            "Ala/../../sheet.csv",
            "Ala/adjustments.yaml",
            f"Ala/files/{key_of(ALA)}/1",
            "Ala/files/../0",
        ):
            assert ask(server, path)[0] in (400, 404), path
        for marker in ("..", "a%5Cb", ".a", "nul", "a" * 41):
            assert mark(server, ALA, 1, marker, points="1")[0] == 400
    assert not (folder / "out" / "marks").exists()


def test_the_browser_is_started_with_a_link_that_works_once(folder):
    write(folder, {"bin/xdg-open": f'#!/bin/sh\necho "$1" > {folder}/link'})
    (folder / "bin/xdg-open").chmod(0o755)
    with Server(folder / "out", launchers=folder / "bin") as server:
        eventually(lambda: (folder / "link").exists() and (folder / "link").read_text())
        path = urlsplit((folder / "link").read_text().strip()).path
        assert path not in server.link
        assert [ask(server, path)[0], ask(server, path)[0]] == [302, 403]


def test_bad_input_is_refused_with_its_cause_and_saves_nothing(folder):
    write(folder, {"out/adjustments.yaml": "students:\n  Jan Łoś: {score: 1}\n"})
    with Server(folder / "out") as server:
        for (status, text), message in [
            (mark(server, ALA, 1, points="2"), "points cannot be '2': write a number from 0 to 1"),
            (mark(server, ALA, 1, points=""), "give points or a comment first"),
            (mark(server, ALA, 1, comment="a" * 10_001), "a comment may have 10,000 letters"),
            (decide(server, ALA, "code", "7"), "code cannot be '7'"),
            (decide(server, ALA, "extension", "soon"), "extension cannot be 'soon'"),
            (decide(server, JAN, "score", "2"), "score is set differently in"),
        ]:
            assert (status, text.startswith(message)) == (400, True), text
    assert not list(folder.glob("out/marks/*.csv"))


def test_a_saved_mark_survives_a_kill_and_the_next_start_publishes_it(folder):
    comment = '=SUM(A1); "quoted",\n-second line'
    with Server(folder / "out") as server:
        assert mark(server, ALA, 1, points="0,5", comment=comment)[0] == 303
    assert column(folder / "out/marks/Ala.csv", "comment")[0].startswith("'=SUM")
    with Server(folder / "out") as server:
        settled(server)
        assert mark(server, JAN, 1, points="1", comment="At the last moment.")[0] == 303
        assert server.stop() == (0, "")
    assert ">=SUM(A1); &#34;quoted&#34;,\n-second" in (
        folder / f"out/feedback/{ALA}.html"
    ).read_text("utf-8")
    assert "At the last moment." in (folder / f"out/feedback/{JAN}.html").read_text("utf-8")


def test_marking_goes_on_during_a_batch(folder):
    def mark_meanwhile(done, total):
        assert mark(server, ALA, done, points="1", comment=f"During {done}.")[0] == 303
        assert ask(server, "Ala/index.html")[0] == 200

    with Server(folder / "out") as server:
        write(folder, {"class/Ola Duda_4_assignsubmission_file/a.py": RIGHT})
        grade(folder, fresh=True, progress=mark_meanwhile, gradebook=folder / "sheet.csv")
        settled(server)
        assert "of 4 marked" in ask(server, f"Ala/questions/1?student={key_of(ALA)}")[1]
    report = (folder / f"out/feedback/{ALA}.html").read_text("utf-8")
    assert re.findall(r"During (\d)", report) == ["1", "2", "3", "4"]


def test_the_page_keeps_what_a_person_added_to_a_marks_file(folder):
    mine = (
        "My marks\r\nPoints;ID;Question;Note\r\n1;ala@example.org;1;ask her\r\n0,5;Jan Łoś;1;\r\n"
    )
    write(folder, {"out/marks/ala.csv": mine.encode("cp1250")})
    with Server(folder / "out") as server:
        mark(server, ALA, 1, points="0")
        mark(server, ALA, 2, points="1")
    (file,) = folder.glob("out/marks/*.csv")
    title, *lines = file.read_text("utf-8-sig").splitlines()
    assert (title, [line.split(";")[:4] for line in lines]) == (
        "My marks",
        [
            ["Points", "ID", "Question", "Note"],
            ["0", ALA, "1", "ask her"],
            ["0,5", "Jan Łoś", "1", ""],
            ["1", ALA, "2", ""],
        ],
    )


def test_a_spreadsheets_changes_and_faults_show_at_once(folder):
    with Server(folder / "out") as server:
        write(folder, {"out/marks/b.csv": f"id,question,points\n{ALA},1,7\n"})
        eventually(lambda: "b.csv, line 2" in ask(server, "Ala/status")[1])
        assert mark(server, JAN, 2, points="1")[0] == 303
        write(folder, {"out/marks/b.csv": f"id,question,points,decision,value\n{JAN},,,code,1\n"})
        eventually(lambda: grades(folder / "out")[JAN] == "1/6")


def test_one_marker_overrules_and_undoes_another_without_touching_their_file(folder):
    out = folder / "out"
    with Server(out) as server:
        decide(server, JAN, "code", "1")
        hers = (out / "marks/Ala.csv").read_bytes()
        for marker, value, score in [("Bo", "2", "2/6"), ("Bo", "", "5/6"), ("Cy", "3", "3/6")]:
            assert decide(server, JAN, "code", value, marker)[0] == 303
            settled(server)
            assert grades(out)[JAN] == score
        assert (out / "marks/Ala.csv").read_bytes() == hers
        decide(server, JAN, "code", "1")
        decide(server, "Ola Duda_4", "score", "0")
        settled(server)
        assert column(out / "sheet.csv", "Grade") == ["10", "1.67", "0", "0"]
        decide(server, "Ola Duda_4", "score")
        settled(server)
        assert column(out / "sheet.csv", "Grade")[3] == ""
        assert not (out / "feedback/Ola Duda_4.html").exists()


def test_a_waiver_lapses_with_new_code_but_stays_with_the_attempt_that_had_it(folder):
    code = folder / f"class/{EWA}_assignsubmission_file/a.py"
    with Server(folder / "out") as server:
        decide(server, EWA, "waive", "yes")
        server.stop()
    assert grades(folder / "out")[EWA] == "6/6"
    code.write_text(code.read_text("utf-8") + "\n# Once more\n", "utf-8")
    grade(folder)
    assert grades(folder / "out")[EWA] == "0/6"
    write(folder, {"out/adjustments.yaml": "attempts: best"})
    grade(folder)
    assert grades(folder / "out")[EWA] == "6/6"


def test_threads_that_share_the_store_each_get_the_student_that_they_asked_for(folder):
    with Store(folder / "out") as stored, stored.copy_in_memory() as shared:
        ids = [ALA, JAN, EWA] * 2000
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda id: shared.raw_result(id).result.submission, ids)) == ids


def test_synchronised_copies_write_only_their_own_marks(folder, tmp_path_factory):
    def comment(server, marker, text, label=""):
        path = f"{marker}/questions/1/comments?student={key_of(ALA)}"
        return ask(server, path, {"label": label, "text": text, "points": "-0.5"})

    out, copy = folder / "out", tmp_path_factory.mktemp("elsewhere") / "out"
    with Server(out) as server:
        comment(server, "Ala", "First.")
        (label,) = column(out / "marks/Ala.csv", "reusable")
        mark(server, ALA, 1, reusable=label)
        settled(server)
        shutil.copytree(out, copy)
        before, database = contents(copy), (copy / ".labgrader.sqlite").read_bytes()
        with Server(copy, "--marks-only") as other:
            comment(other, "Bo", "His wording.", label)
            assert other.stop() == (0, "")
        changed = {name for name, data in contents(copy).items() if before.get(name) != data}
        assert changed == {"marks/Bo.csv", "marks/.Bo.lock"}
        assert (copy / ".labgrader.sqlite").read_bytes() == database
        comment(server, "Ala", "Her wording.", label)
        shutil.copy(copy / "marks/Bo.csv", out / "marks")
        settled(server)
        assert rows(out / "grades.csv")[0]["reason"] == "the markers differ on question 1"
        comment(server, "Ala", "Agreed.", label)
        settled(server)
        assert "Agreed. (-0.5)" in (out / f"feedback/{ALA}.html").read_text("utf-8")


def test_the_marks_of_a_student_who_left_are_kept_and_named(folder):
    with Server(folder / "out") as server:
        mark(server, JAN, 1, points="1", seen="bcd")
        decide(server, JAN, "code", "1")
    shutil.rmtree(folder / f"class/{JAN}_assignsubmission_file")
    sheet = (folder / "sheet.csv").read_text("utf-8")
    write(folder, {"sheet.csv": re.sub("Participant 2.*\n", "", sheet)})
    notes = grade(folder, gradebook=folder / "sheet.csv").notes
    assert any("that are gone: 2" in note for note in notes)
    assert len(rows(folder / "out/marks/Ala.csv")) == 2


def test_an_edited_table_is_not_replaced(folder):
    write(folder, {"out/grades.csv": "mine"})
    with Server(folder / "out") as server:
        mark(server, ALA, 1, points="1")
        status, errors = server.stop()
    assert (status, "grades.csv" in errors) == (2, True)
    assert (folder / "out/grades.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["class"], "holds no graded class"), (["out", "--marker", "a/b"], "a marker's name")],
)
def test_wrong_usage_is_explained(folder, arguments, message):
    run = run_grader("review", *arguments, "--no-browser", cwd=folder)
    assert (run.returncode, message in run.stderr) == (2, True)
