"""A term's files, stored results and exports end in a result or a clear error."""

import json

import pytest
from fuzzing import assert_read_or_refused, damaged
from helpers import write
from solutions import MISSING_MEAN

import grader
from grader.classroom.platforms.downloads import read_download
from grader.reports.terminal import summary
from grader.results import read_result, redacted, to_json

GRADES = """\
id,name,score,max_score,outcome,double,reason,email,student_number,members
ala,Ala Próbna,6,6,graded,1,,ala@u.pl,101,
jan,Jan Łoś,,6,needs_review,,held,jan@u.pl,,
team,Team,4.5,6,graded,1,,ewa@u.pl; ola@u.pl,103; 104,Ewa; Ola
iza,Iza,,6,excused,,,,105,
"""
POLICY = """\
weights:
  a: 1
  b: 2
scale:
  2.0: 0%
  3.0: 50%
missing: zero
retakes:
  c: a
students:
  jan@u.pl:
    excused: b
  Ala Próbna:
    also: nobody
"""
METADATA = """\
submission_1:
  :submitters:
  - :name: Ala Próbna
    :email: ala@u.pl
    :sid: '101'
  - :name: Jan
  :created_at: 2026-10-05 21:59:00.000000000 Z
  :results:
    score: 1
"""


@pytest.mark.parametrize("name", ["term.yaml", "a/grades.csv"])
def test_a_terms_files(tmp_path, name):
    files = {"term.yaml": POLICY} | {f"{lab}/grades.csv": GRADES for lab in "abc"}
    write(tmp_path, files)

    def totalled(data):
        write(tmp_path, {name: data})
        folders = [tmp_path / lab for lab in "abc"]
        term = grader.term(folders, tmp_path / "term.csv", policy=tmp_path / "term.yaml")
        assert list(term.lines())
        assert all(0 <= (total.percent or 0) <= 100 for total in term.totals)

    words = ["a; b", "c/ala", "0", "100%", "104", "not_submitted", "Ewa", "wait"]
    assert_read_or_refused(totalled, damaged(files[name], 300, words))


def test_a_stored_result(tmp_path, grade):
    def shown(data):
        result = redacted(read_result(write(tmp_path, {"a.json": data}) / "a.json"))
        assert summary(result)
        assert grader.render_html(result)

    record = json.loads(to_json(grade(MISSING_MEAN, staff=True)))
    words = ["0", "-1", "[]", "{}", "1e308", '""', "true"]
    assert_read_or_refused(shown, damaged(json.dumps(record, indent=0), 200, words))


def test_gradescopes_metadata(tmp_path):
    def read(data):
        write(tmp_path, {"submission_metadata.yml": data, "submission_1/a.py": ""})
        for entry in read_download(tmp_path, (), None):
            assert all(isinstance(each, str) for each in (entry.id, entry.name, *entry.aliases))

    assert_read_or_refused(read, damaged(METADATA, 200, ["[a]", "{a: b}", "*a", "&a ", "? "]))
