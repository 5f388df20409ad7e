"""Choosing the attempt that counts, so that a retake never lowers a grade."""

from collections.abc import Callable

from msgspec.structs import replace

from grader.classroom.adjustments.applying import StudentAdjustments
from grader.reports.wording import points
from grader.results import Adjustment, Result
from grader.submission.sources import Submission


def best_attempt(
    result: Result,
    submission: Submission,
    adjustments: StudentAdjustments,
    adjust: Callable[[Result, StudentAdjustments], Result],
) -> tuple[Result, Submission]:
    """The final result and its code: the latest, unless an earlier one has a higher grade."""
    latest = adjust(result, adjustments)
    if latest.score is None:  # once it is decided, it may be the best
        return latest, submission
    earlier = [
        (adjust(each.result, each.adjustments), each.submission) for each in adjustments.earlier
    ]
    best, code = max(
        [(latest, submission), *reversed(earlier)], key=lambda each: each[0].score or 0
    )
    if best is latest:
        return latest, submission
    causes = ["lateness"] * bool(adjustments.penalty) + ["the zero-point rule"] * bool(
        latest.violations
    )
    text = (
        "This report is of an earlier attempt, which counts because it is the best. The latest "
        f"one would get {points(latest.score)} / {points(latest.max_score)}"
        + (f", after {' and '.join(causes)}." if causes else ".")
    )
    return replace(best, adjustments=(Adjustment("attempt", text), *best.adjustments)), code
