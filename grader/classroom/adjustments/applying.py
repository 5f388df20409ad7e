"""From what the code earned to the grade: the zero-point rule, review points, lateness, staff."""

import hashlib
from datetime import datetime, timedelta
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.adjustments.lateness import Penalty, with_unit
from grader.classroom.adjustments.questions import StudentMarks, question_results, review_points
from grader.classroom.adjustments.reading import Adjustments, StudentSection
from grader.classroom.adjustments.tasks import with_task_points, with_version, without_tasks
from grader.classroom.platforms.entries import Entry, Flag
from grader.classroom.written import NOTHING_WRITTEN, Written
from grader.reports import wording
from grader.reports.wording import exact
from grader.results import Adjustment, Hold, Outcome, Result, Step
from grader.submission.sources import Submission

TIME = "%Y-%m-%d %H:%M"
AWAITS_REVIEW = "the points for the written questions are still to be given"


class StudentAdjustments(Struct, frozen=True, kw_only=True):
    """All but the code that one student's grade and report depend on."""

    earlier: tuple[EarlierAttempt, ...] = ()
    """Only where the best attempt counts."""
    name: str
    section: StudentSection
    class_comment: str | None
    review_max: Fraction | None
    extension: str | None = None
    late_days: int = 0
    late_text: str = ""
    penalty: Penalty | None = None
    flags: tuple[Flag, ...] = ()
    aliases: tuple[str, ...] = ()
    review_default: Fraction | None = None
    marks: StudentMarks | None = None
    dropped: dict[str, float] = {}
    """The points of each task that was dropped."""
    disputes: tuple[str, ...] = ()
    """The matters that markers decided in different ways."""

    def digest(self) -> bytes:
        return hashlib.sha256(repr(self).encode()).digest()[:12]


class EarlierAttempt(Struct, frozen=True):
    result: Result
    submission: Submission
    adjustments: StudentAdjustments


def adjustments_for(
    entry: Entry, section: StudentSection, adjustments: Adjustments, *, timed: bool
) -> StudentAdjustments:
    """One student's adjustments, with the class's defaults and the lateness worked out.

    `timed` says that the platform gave times, so that a missing one needs a look.
    """
    policy, timing, extension = adjustments.late, entry.timing, section.extension
    section = replace(section, waive=adjustments.waive if section.waive is None else section.waive)
    days, text, doubt = section.late_days or 0, "", None
    if section.late_days is not None:
        text = f"The instructor counts it as {_days(days)} late" if days else ""
    elif policy and timing.submitted:
        deadline = policy.deadline_for(timing, extension)
        days = policy.days_late(timing.submitted, deadline)
        handed_in = policy.local(timing.submitted)
        text = f"Handed in {handed_in:{TIME}}, {_days(days)} after the deadline {deadline:{TIME}}"
        if days and timing.is_extended and extension is None:
            days, doubt = 0, Flag.LATE_BUT_EXTENDED
    elif extension is None and timing.is_marked_late:
        doubt = Flag.MARKED_LATE
    elif extension is None and policy and timed and entry.items:
        doubt = Flag.NO_TIME
    return StudentAdjustments(
        name=entry.name,
        section=section,
        class_comment=adjustments.comment,
        review_max=adjustments.review_max,
        extension=_extension(extension),
        late_days=days,
        late_text=text if days else "",
        penalty=policy.penalty if policy and days else None,
        flags=(*entry.flags, doubt) if doubt and section.score is None else entry.flags,
        aliases=entry.aliases,
        review_default=adjustments.review_default,
    )


def _days(count: int) -> str:
    return "1 day" if count == 1 else f"{count} days"


def _extension(extension: datetime | timedelta | None) -> str | None:
    if extension is None:
        return None
    if isinstance(extension, datetime):
        return f"The deadline was extended to {f'{extension:{TIME} %Z}'.strip()}."
    hours = f"{extension / timedelta(hours=1):g} h"
    return f"The deadline was extended by {hours if extension.seconds else _days(extension.days)}."


def adjusted(
    result: Result, adjustments: StudentAdjustments, written: Written = NOTHING_WRITTEN
) -> Result:
    """The result with its final score, and a note on each adjustment."""
    notes: list[Adjustment] = []
    section = adjustments.section
    result = with_version(result, section.version, notes)
    result = without_tasks(result, adjustments.dropped, notes)
    result = with_task_points(result, section.tasks, notes)
    questions = question_results(adjustments.marks, written) if adjustments.marks else ()
    faults = " ".join(wording.sentence(each.message) for each in result.violations[:3])
    review_max = adjustments.review_max
    maximum = exact(result.max_score) + (review_max or 0)
    if section.waive and result.violations:
        notes.append(Adjustment("waiver", f"The zero-point rule was waived. {faults}"))
        result = replace(result, violations=())
    if adjustments.extension:
        notes.append(Adjustment("extension", adjustments.extension))
    elif section.late_days == 0:
        notes.append(Adjustment("late", "The instructor counts it as on time."))
    score = _code_points(result, section, notes)
    reason, hold = result.reason, result.hold
    steps = [Step(f"Code, out of {wording.points(result.max_score)}", float(score or 0))]
    review = None
    if review_max:
        review = review_points(questions, review_max, section.review, adjustments.review_default)
    if review:
        notes.append(Adjustment("review", f"Written questions: {review.text}."))
    elif questions and not review_max:
        notes.append(Adjustment("review", "The written questions do not count toward the grade."))
    if score is not None and result.violations and section.code is None:
        score, steps = Fraction(), []
    elif score is not None and review_max and review:
        score += review.points
        steps.append(Step(f"Written questions, out of {_points(review_max)}", float(review.points)))
    elif score is not None and review_max:
        score, reason, hold = None, AWAITS_REVIEW, Hold.REVIEW_POINTS
    if score is not None and adjustments.penalty and section.score is None:
        lost = min(score, adjustments.penalty.points(adjustments.late_days, maximum))
        notes.append(Adjustment("late", f"{adjustments.late_text}: {with_unit(lost)} taken off."))
        steps += [Step("Before lateness", float(score), is_total=True)] if len(steps) > 1 else []
        why = f"{_days(adjustments.late_days)} late, at {adjustments.penalty.rate(maximum)}"
        steps += (
            [Step(why + (", down to 0" if lost == score else ""), -float(lost))] if lost else []
        )
        score -= lost
    if section.score is not None:
        score, steps = section.score, []
        share = f"{_points(score)} / {_points(maximum)}"
        notes.append(Adjustment("score", f"The instructor set the grade to {share}."))
    notes += [
        Adjustment("comment", text) for text in (adjustments.class_comment, section.comment) if text
    ]
    held: Outcome = "needs_review" if hold else "grader_error"
    if section.sets_points() and result.violations and score != 0:
        notes.append(Adjustment("waiver", f"This replaces the zero-point rule's 0. {faults}"))
        result = replace(result, violations=())
    total = Step(f"Grade, out of {_points(maximum)}", float(score or 0), is_total=True)
    return replace(
        result,
        score=None if score is None else float(score),
        max_score=float(maximum),
        outcome=held if score is None else "graded",
        reason=reason if score is None else None,
        hold=hold if score is None else None,
        adjustments=tuple(notes),
        questions=questions,
        steps=(*steps, total) if len(steps) > 1 and score is not None else (),
    )


def _code_points(
    result: Result, section: StudentSection, notes: list[Adjustment]
) -> Fraction | None:
    if section.code is not None:
        share = f"{_points(section.code)} / {wording.points(result.max_score)}"
        notes.append(Adjustment("code", f"The instructor set the code's points to {share}."))
        return section.code
    if result.outcome == "graded":
        if section.decision:
            text = "An earlier decision no longer applies: the work could be graded as it is."
            notes.append(Adjustment("decision", text))
        return exact(result.earned)
    if result.outcome == "grader_error":
        return None
    # Code that never ran has earned nothing that could be accepted.
    if section.decision == "zero" or (section.decision == "accept" and result.tasks):
        verb = "gave the code 0" if section.decision == "zero" else "accepted what the code earned"
        text = f"It was held for review: {result.reason}. The instructor {verb}."
        notes.append(Adjustment("decision", text))
        return Fraction() if section.decision == "zero" else exact(result.earned)
    return None


def _points(value: Fraction) -> str:
    return wording.points(float(value))
