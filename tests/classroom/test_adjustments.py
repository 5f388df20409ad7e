import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from helpers import DATA
from msgspec.structs import replace

from grader import GraderError
from grader.classroom.adjustments.applying import adjusted, adjustments_for
from grader.classroom.adjustments.reading import (
    STARTER,
    Adjustments,
    StudentSection,
    read_adjustments,
)
from grader.classroom.decisions import Topic, pending_decisions
from grader.classroom.platforms.entries import Entry, Item, Timing
from grader.results import Hold, Result, TaskResult, Violation

STORED = DATA / "format1" / "adjustments.yaml"
LATE = """\
late:
  deadline: 2026-10-24
  time_zone: Europe/Warsaw
  grace: 15 min
  penalty: 10%
"""
POINTS = {"f": 6}
TASKS = (TaskResult("f", "wrong", 5, 6),)
GRADED = Result(lab="lab", submission="ala", score=5, earned=5, max_score=6, tasks=TASKS)
VIOLATION = replace(GRADED, score=0, violations=(Violation("a.py", 1, "it prints"),))
HELD = replace(GRADED, score=None, outcome="needs_review", reason="numpy is newer", hold=Hold.FILES)
UNREAD = replace(HELD, tasks=(), earned=0, reason="the zip is damaged")
FAILED = replace(UNREAD, outcome="grader_error", hold=None)


def read(folder, content):
    (folder / "a.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_adjustments([folder / "a.yaml"], POINTS)


@pytest.fixture
def adjust(tmp_path):
    def adjust_ala(result, own="", top="", **timing):
        adjustments = read(tmp_path, f"{top}\nstudents:\n  ala: {{{own}}}")
        ala = Entry(id="ala", name="Ala", items=[Item("a", False, None)], timing=Timing(**timing))
        terms = adjustments_for(
            ala, adjustments.assigned([ala])["ala"], adjustments, timed=bool(timing)
        )
        final = adjusted(result, terms)
        decisions = pending_decisions(final, terms)
        return final, tuple(each for each in decisions if each.topic is Topic.LATENESS)

    return adjust_ala


def test_the_stored_format_1_file_opens():
    adjustments = read_adjustments([STORED], POINTS)
    assert (adjustments.review_max, adjustments.review_default) == (4, 0)
    assert adjustments.late.grace == timedelta(minutes=15)
    assert {node.key: personal for node, personal in adjustments.students} == {
        "Żaneta Próbna_4101": StudentSection(review=3.5, comment="Zażółć gęślą jaźń: see line #3."),
        "4102": StudentSection(waive=True, extension=datetime(2026, 10, 12, 12)),
        "cezary@example.org": StudentSection(decision="accept", extension=timedelta(days=2)),
        "dorota.zip": StudentSection(code=4.25, late_days=1),
        "ewa": StudentSection(score=7.5),
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1250", "utf-16"])
def test_as_notepad_saves_it(tmp_path, encoding):
    text = STORED.read_text("utf-8")
    saved = read(tmp_path, text.replace("\n", "\r\n").encode(encoding))
    assert saved == read(tmp_path, text)


def test_pasted_no_break_spaces_indent(tmp_path):
    text = STORED.read_text("utf-8")
    assert read(tmp_path, text.replace(" ", "\xa0")) == read(tmp_path, text)


def test_the_starter_changes_nothing_and_its_examples_are_valid(tmp_path):
    assert read(tmp_path, STARTER) == Adjustments()
    examples = re.sub(r"(?m)^.*decision:.*|^# ?", "", STARTER[STARTER.index("# format") :])
    assert read(tmp_path, examples).students[0][1].score == 7.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("students:\n  ala:\n    scroe: 1", "line 3: 'scroe' is not known"),
        (
            "students:\n  ala:\n    score: 1\n  ala:\n    code: 2",
            "line 4: ala is already on line 2",
        ),
        ("students:\n  ala:\n  score: 1", "line 3: score belongs to a student"),
        ("students:\n  ala:\n    score:1", "line 2: .*space after the colon"),
        ("students:\n  ala:\n    score: 7", "line 3: .*from 0 to 6"),
        ("students:\n  ala:\n    score: -1", "line 3: .*from 0 to 6"),
        ("students:\n  ala: {score: 4,5}", "line 2: '5' is not known"),
        ("students:\n  ala:\n    review: 1", "line 3: .*review_max"),
        ("students:\n  ala:\n    late_days: 1", "line 2: .*`late` section"),
        ("students:\n  - ala", "line 2: .*dash"),
        ("students:\n\tala:", "line 2: .*indent with spaces"),
        ("comment: see line #3", "line 1: .*quotes"),
        ("# żółć 😀\r\ncomment: źle w linii #3", "line 2: .*quotes"),
        ("students:\n  ala:\nwaive: yes", "line 3: indent waive under a student"),
        ("comment: note: this", "line 1: .*quotes"),
        ('comment: "open\n\nwaive: yes', "line 1: .*quotes"),
        ("waive: maybe", "line 1: .*yes or no"),
        ("waive: yes\n---\nwaive: no", "line 2: a second document"),
        ("format: 2\nnew: 1", "line 1: .*upgrade"),
        (LATE.replace("10%", "0.1"), "line 5: .*unit"),
        (LATE.replace("2026-10-24", "05/10/2026"), "line 2: .*year-month-day"),
        (LATE.replace("Europe/Warsaw", ""), "line 1: .*no time zone"),
        (LATE.replace("Europe/Warsaw", "../x"), "line 3: .*zone's name"),
        pytest.param("a: " + "{a: " * 100_000, "line 1", id="deep"),
    ],
)
def test_faults_are_named_with_their_line(tmp_path, text, message):
    with pytest.raises(GraderError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["Ala_11"], "line 2: Ala_11 matches nobody: did you mean Ala_1"),
        (["Ala"], "could be Ala_1 or Ala_2"),
        (["Ala_1", "1"], "line 3: Ala_1 is already on line 2"),
    ],
)
def test_each_adjustment_names_one_student(tmp_path, keys, message):
    entries = [Entry(id=f"Ala_{n}", name="Ala", items=[], aliases=(n,)) for n in "12"]
    adjustments = read(tmp_path, "students:" + "".join(f"\n  {key}: {{score: 1}}" for key in keys))
    with pytest.raises(GraderError, match=message):
        adjustments.assigned(entries)


@pytest.mark.parametrize(
    ("result", "own", "top", "score", "kinds"),
    [
        (GRADED, "", "waive: yes", 5, ""),
        (GRADED, "score: 0, comment: Copied", "", 0, "score comment"),
        (VIOLATION, "", "", 0, ""),
        (VIOLATION, "waive: yes", "", 5, "waiver"),
        (VIOLATION, "", "waive: yes", 5, "waiver"),
        (VIOLATION, "waive: no", "waive: yes", 0, ""),
        (VIOLATION, "score: 3", "", 3, "score waiver"),
        (VIOLATION, "review: 3", "review_max: 4", 0, "review"),
        (GRADED, "review: 3", "review_max: 4", 8, "review"),
        (GRADED, "", "review_max: 4", None, ""),
        (GRADED, "", "review_max: 4\nreview_default: 0", 5, "review"),
        (GRADED, "code: 0.1, review: 0.2", "review_max: 4", 0.3, "code review"),
        (HELD, "", "waive: yes", None, ""),
        (HELD, "decision: accept", "", 5, "decision"),
        (HELD, "decision: zero", "", 0, "decision"),
        (GRADED, "decision: zero", "", 5, "decision"),
        (UNREAD, "decision: accept", "", None, ""),
        (UNREAD, "code: 4, late_days: 1", LATE, 3.4, "code late"),
        (FAILED, "score: 2", "", 2, "score"),
        (FAILED, "decision: zero", "", None, ""),
        (GRADED, "late_days: 20", LATE, 0, "late"),
        (GRADED, "late_days: 3", LATE.replace("10%", "0,5 points"), 3.5, "late"),
        (GRADED, "late_days: 3, score: 6", LATE, 6, "score"),
    ],
)
def test_grades(adjust, result, own, top, score, kinds):
    final, _ = adjust(result, own, top)
    assert final.score == score
    assert final.max_score == (10 if "review_max" in top else 6)
    assert [each.kind for each in final.adjustments] == kinds.split()
    assert (final.outcome == "graded") == (final.reason is None) == (score is not None)
    assert not (final.violations and score)


@pytest.mark.parametrize(
    ("submitted", "own", "score"),
    [
        (datetime(2026, 10, 25, 0, 14, 59), "", 5),
        (datetime(2026, 10, 25, 0, 15), "", 4.4),
        (datetime(2026, 10, 24, 22, 14, tzinfo=UTC), "", 5),
        (datetime(2026, 10, 24, 22, 15, tzinfo=UTC), "", 4.4),
        (datetime(2026, 10, 25, 22, 59, tzinfo=UTC), "", 4.4),  # a day of 25 hours
        (datetime(2026, 10, 26, 0, 0), "", 3.8),
        (datetime(2026, 10, 26, 0, 0), "extension: 2 days", 5),
        (datetime(2026, 10, 26, 0, 0), "extension: 2026-10-25 12:00", 4.4),
        (datetime(2026, 10, 26, 0, 0), "late_days: 0", 5),
    ],
)
def test_late_policy(adjust, submitted, own, score):
    final, flags = adjust(GRADED, own, LATE, submitted=submitted, is_marked_late=True)
    assert (final.score, flags) == (score, ())
    assert bool(final.adjustments) == (score < 5 or bool(own))


@pytest.mark.parametrize(
    "timing",
    [
        {"is_marked_late": True},
        {"submitted": None},
        {"submitted": datetime(2026, 11, 1), "is_extended": True},
    ],
)
def test_doubtful_lateness_is_flagged_until_decided(adjust, timing):
    final, flags = adjust(GRADED, "", LATE, **timing)
    assert (final.score, len(flags)) == (5, 1)
    final, flags = adjust(GRADED, "late_days: 1", LATE, **timing)
    assert (final.score, flags) == (4.4, ())


def test_a_damaged_file_is_read_or_refused_with_its_name(tmp_path):
    rng, outcomes = random.Random(0), Counter()
    entry = Entry(id="a", name="a", items=[], timing=Timing(datetime(2026, 10, 9, tzinfo=UTC)))
    whole = STORED.read_bytes()
    for _ in range(300):
        start = rng.randrange(len(whole))
        noise = bytes(rng.choices(b":-#&*!{}[]|>?'\"\n\t 09,.%\xff\0", k=rng.randrange(4)))
        try:
            adjustments = read(tmp_path, whole[:start] + noise + whole[start + rng.randrange(4) :])
        except GraderError as error:
            assert "a.yaml" in str(error)
            outcomes["refused"] += 1
            continue
        for _, personal in adjustments.students:
            final = adjusted(GRADED, adjustments_for(entry, personal, adjustments, timed=True))
            assert final.score is None or 0 <= final.score <= final.max_score
        outcomes["read"] += bool(adjustments.students)
    assert min(outcomes["read"], outcomes["refused"]) > 30
