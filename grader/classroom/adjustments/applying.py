"""From what the code earned to the grade: the zero-point rule, review points, lateness, staff."""

import hashlib
from datetime import datetime, timedelta
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.adjustments.lateness import Penalty
from grader.classroom.adjustments.reading import Adjustments, StudentSection
from grader.classroom.platforms.entries import Entry
from grader.classroom.platforms.gradebooks import exact
from grader.reports import wording
from grader.results import Adjustment, Hold, Outcome, Result

TIME = "%Y-%m-%d %H:%M"
AWAITS_REVIEW = "the points for the review questions are still to be given"


class StudentAdjustments(Struct, frozen=True, kw_only=True):
    """All but the code that one student's grade and report depend on."""

    name: str
    personal: StudentSection
    class_comment: str | None
    review_max: Fraction | None
    extension: str | None = None
    late_days: int = 0
    late_text: str = ""
    penalty: Penalty | None = None
    flags: tuple[str, ...] = ()

    def digest(self) -> bytes:
        return hashlib.sha256(repr(self).encode()).digest()[:12]


def terms_for(
    entry: Entry, personal: StudentSection, adjustments: Adjustments, *, timed: bool
) -> StudentAdjustments:
    """`timed` says that the platform gave times, so that a missing one needs a look."""
    policy, timing, extension = adjustments.late, entry.timing, personal.extension
    personal = replace(
        personal,
        waive=adjustments.waive if personal.waive is None else personal.waive,
        review=adjustments.review_default if personal.review is None else personal.review,
    )
    days, text, doubt = personal.late_days or 0, "", None
    if personal.late_days is not None:
        text = f"The instructor counts it as {_days(days)} late" if days else ""
    elif policy and timing.submitted:
        deadline = policy.deadline_for(timing, extension)
        days = policy.days_late(timing.submitted, deadline)
        handed_in = policy.local(timing.submitted)
        text = f"Handed in {handed_in:{TIME}}, {_days(days)} after the deadline {deadline:{TIME}}"
        if days and timing.is_extended and extension is None:
            days, doubt = 0, "it is late but has an extension there: set extension or late_days"
    elif extension is None and timing.is_marked_late:
        doubt = "it is marked late, and no penalty was applied: set late_days or an extension"
    elif extension is None and policy and timed and entry.items:
        doubt = "its time of handing in is not known, and no penalty was applied: set late_days"
    return StudentAdjustments(
        name=entry.name,
        personal=personal,
        class_comment=adjustments.comment,
        review_max=adjustments.review_max,
        extension=_extension(extension),
        late_days=days,
        late_text=text if days else "",
        penalty=policy.penalty if policy and days else None,
        flags=(*entry.flags, doubt) if doubt and personal.score is None else entry.flags,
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


def adjusted(result: Result, terms: StudentAdjustments) -> Result:
    notes: list[Adjustment] = []
    own = terms.personal
    maximum = exact(result.max_score) + (terms.review_max or 0)
    if own.waive and result.violations:
        faults = " ".join(wording.sentence(each.message) for each in result.violations[:3])
        notes.append(Adjustment("waiver", f"The zero-point rule was waived. {faults}"))
        result = replace(result, violations=())
    if terms.extension:
        notes.append(Adjustment("extension", terms.extension))
    elif own.late_days == 0:
        notes.append(Adjustment("late", "The instructor counts it as on time."))
    score = _code_points(result, own, notes)
    reason, hold = result.reason, result.hold
    if terms.review_max and own.review is not None:
        share = f"{_points(own.review)} / {_points(terms.review_max)}"
        notes.append(Adjustment("review", f"Review questions: {share}."))
    if score is not None and result.violations and own.code is None:
        score = Fraction()
    elif score is not None and terms.review_max:
        score = None if own.review is None else score + own.review
        reason, hold = AWAITS_REVIEW, Hold.REVIEW_POINTS
    if score is not None and terms.penalty and own.score is None:
        lost = min(score, terms.penalty.points(terms.late_days, maximum))
        notes.append(Adjustment("late", f"{terms.late_text}: {_points(lost)} taken off."))
        score -= lost
    if own.score is not None:
        score = own.score
        share = f"{_points(score)} / {_points(maximum)}"
        notes.append(Adjustment("score", f"The instructor set the grade to {share}."))
    notes += [Adjustment("comment", text) for text in (terms.class_comment, own.comment) if text]
    held: Outcome = "needs_review" if hold else "grader_error"
    if own.sets_points() and result.violations and score != 0:
        faults = " ".join(wording.sentence(each.message) for each in result.violations[:3])
        notes.append(Adjustment("waiver", f"This replaces the zero-point rule's 0. {faults}"))
        result = replace(result, violations=())
    return replace(
        result,
        score=None if score is None else float(score),
        max_score=float(maximum),
        outcome=held if score is None else "graded",
        reason=reason if score is None else None,
        hold=hold if score is None else None,
        adjustments=tuple(notes),
    )


def _code_points(result: Result, own: StudentSection, notes: list[Adjustment]) -> Fraction | None:
    if own.code is not None:
        share = f"{_points(own.code)} / {wording.points(result.max_score)}"
        notes.append(Adjustment("code", f"The instructor set the code's points to {share}."))
        return own.code
    if result.outcome == "graded":
        if own.decision:
            text = "An earlier decision no longer applies: the work could be graded as it is."
            notes.append(Adjustment("decision", text))
        return exact(result.earned)
    if result.outcome == "grader_error":
        return None
    # Code that never ran has earned nothing that could be accepted.
    if own.decision == "zero" or (own.decision == "accept" and result.tasks):
        verb = "gave the code 0" if own.decision == "zero" else "accepted what the code earned"
        text = f"It was held for review: {result.reason}. The instructor {verb}."
        notes.append(Adjustment("decision", text))
        return Fraction() if own.decision == "zero" else exact(result.earned)
    return None


def _points(value: Fraction) -> str:
    return wording.points(float(value))
