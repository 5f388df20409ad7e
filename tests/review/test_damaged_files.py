"""Whatever markers and students write ends in a grade, a page or a clear error."""

import json
import re
from contextlib import suppress

import pytest
from fuzzing import assert_read_or_refused, damaged, saved
from helpers import DATA, write
from msgspec import DecodeError
from reviews import QUESTIONS, answers, notebook_with

from grader import GraderError
from grader.classroom.adjustments.reading import Adjustments, StudentSection
from grader.classroom.marks.files import MarksFolder
from grader.classroom.publishing import final_result
from grader.classroom.review.markup import from_markdown, notebook_parts
from grader.classroom.roster import read_roster
from grader.classroom.rows import row_of
from grader.classroom.store import Store
from grader.files import decode
from grader.reports.html import report_page
from grader.submission.answers import answers_in_file

SETTINGS = [*Adjustments.__struct_fields__, *StudentSection.__struct_fields__]
WORDS = [*SETTINGS, "yes", "zero", "best", "1", "4", "2 days", "partners Ola Duda_4", "late grace"]
ANSWERS = answers(q1="**Yes**, $\\frac{a}{b}$ ![x](attachment:x.png) <b>so</b>", q3="> a\n\n- b")


@pytest.mark.parametrize("marker", ["Ala", "Bartosz"])
def test_marks_and_decisions(folder, marker):
    write(folder, {f"marks/{path.name}": path.read_bytes() for path in (DATA / "marks1").iterdir()})
    with Store(folder / "out") as store:
        intake, raw_results = store.intakes.get("last"), store.raw_results.all()

        def graded(data):
            write(folder, {f"marks/{marker}.csv": data})
            roster = read_roster(intake, [], MarksFolder(folder).lines(), store)
            for id, raw in raw_results.items():
                result, _ = final_result(raw, roster.adjustments[id])
                assert 0 <= (result.score or 0) <= result.max_score
                roster.grades_table([row_of(id, result, roster.adjustments[id], b"")])
                assert report_page(result).endswith("</html>")

        whole = (folder / "marks" / f"{marker}.csv").read_text("utf-8")
        assert_read_or_refused(graded, damaged(whole, 100, WORDS))


def test_answers_in_a_text():
    names, most = {question.name for question in QUESTIONS}, 0
    for text in damaged(ANSWERS, 100, ["$$", "\\begin{x}", "<script>", "Q2.", "## 3", "===", "_"]):
        found = answers_in_file("answers.md", saved(text), QUESTIONS)
        assert found.keys() <= names
        assert not any("<script" in from_markdown(answer) for answer in found.values())
        most = max(most, len(found))
    assert most == len(names)


def test_answers_in_a_notebook():
    outputs = [{"text": ["a"]}, {"data": {"text/html": "<b>a</b>", "text/latex": "$a$"}}]
    whole = notebook_with("a = 1", ["**Q1.** Yes, $a^2$", "![x](attachment:x.png)"], outputs)
    whole = re.sub(r"\w[\w+/=]{99,}", "AAAA", whole)
    readable = 0
    for text in damaged(whole, 200, ["[]", "{}", "1", '"attachments"', '"\\ud800"', "<script>"]):
        readable += bool(answers_in_file("a.ipynb", saved(text), QUESTIONS))
        with suppress(DecodeError):
            parts = notebook_parts(decode(saved(text)), {})
            assert not any("<script" in part.content for part in parts if part.kind == "text")
    assert readable > 10


@pytest.mark.parametrize(("columns", "rows"), [(3, 500_001), (20_000, 501)])
def test_a_huge_table_is_refused_before_it_fills_the_memory(tmp_path, columns, rows):
    write(tmp_path, {"marks/a.csv": "id,question,points" + ",x" * (columns - 3) + "\na" * rows})
    with pytest.raises(GraderError, match="more than 500,000 rows or 10,000,000 cells"):
        MarksFolder(tmp_path).lines()


@pytest.mark.parametrize(("cells", "found"), [(9_999, {"1": "Yes"}), (10_000, {})])
def test_a_notebook_of_very_many_cells_is_left_to_a_person(cells, found):
    texts = [{"cell_type": "markdown", "source": t} for t in [""] * (cells - 1) + ["Q1. Yes"]]
    assert answers_in_file("a.ipynb", json.dumps({"cells": texts}).encode(), QUESTIONS) == found
