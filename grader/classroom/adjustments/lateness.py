"""The late policy: how it is written, and how many days it counts."""

import re
from datetime import datetime, time, timedelta, tzinfo
from fractions import Fraction
from zoneinfo import ZoneInfo

from msgspec import Struct

from grader.classroom.adjustments.yaml_tree import Node
from grader.classroom.platforms.entries import Timing
from grader.classroom.platforms.sheets import number
from grader.reports.wording import points

MOMENT = re.compile(r"20\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)? ?(Z|[+-]\d\d:?\d\d)?)?")
SPAN = re.compile(r"([\d.,]{1,6}) ?(m|min|minutes?|h|hours?|d|days?)")
MINUTES = {"m": 1, "h": 60, "d": 24 * 60}


class Penalty(Struct, frozen=True):
    amount: Fraction
    is_percent: bool

    def points(self, days: int, maximum: Fraction) -> Fraction:
        return days * self.amount * (maximum / 100 if self.is_percent else 1)

    def rate(self, maximum: Fraction) -> str:
        daily = with_unit(self.points(1, maximum))
        share = f" ({points(float(self.amount))}% of {points(float(maximum))})"
        return f"{daily} a day{share if self.is_percent else ''}"


def with_unit(amount: Fraction) -> str:
    return f"{points(float(amount))} point{'s' * (amount != 1)}"


class Policy(Struct, frozen=True):
    deadline: datetime
    zone: tzinfo
    grace: timedelta
    penalty: Penalty

    def local(self, moment: datetime) -> datetime:
        """On the course's wall clock, where a day stays a day when the clocks change."""
        return moment.astimezone(self.zone).replace(tzinfo=None) if moment.tzinfo else moment

    def deadline_for(self, timing: Timing, extension: datetime | timedelta | None) -> datetime:
        if isinstance(extension, datetime):
            return self.local(extension)
        deadline = self.local(self.deadline) + (extension or timedelta())
        return max(deadline, timing.due or deadline)

    def days_late(self, submitted: datetime, deadline: datetime) -> int:
        """Each day that has begun counts. Seconds do not: 23:59:30 meets a deadline of 23:59."""
        delay = self.local(submitted).replace(second=0, microsecond=0) - deadline
        return 0 if delay <= self.grace else -(-delay // timedelta(days=1))


def read_policy(node: Node) -> Policy | None:
    if not node.section(("deadline", "time_zone", "grace", "penalty")):
        return None
    deadline, penalty = node.get("deadline", _moment), node.get("penalty", _penalty)
    if deadline is None or penalty is None:
        raise node.error("a late policy needs a deadline and a penalty: add them")
    zone = node.get("time_zone", _zone) or deadline.tzinfo
    if zone is None:
        raise node.error("the deadline has no time zone: add one, as `time_zone: Europe/Warsaw`")
    return Policy(deadline, zone, node.get("grace", _span) or timedelta(), penalty)


def read_extension(text: str) -> datetime | timedelta:
    try:
        return _span(text) if SPAN.fullmatch(text) else _moment(text)
    except ValueError:
        raise ValueError("a new deadline, as 2026-10-12 23:59, or a span, as 2 days") from None


def _moment(text: str) -> datetime:
    try:
        if match := MOMENT.fullmatch(text):
            moment = datetime.fromisoformat(re.sub(" (?=[Z+-])", "", text))
            return moment if match[1] else datetime.combine(moment, time(23, 59))
    except ValueError:
        pass
    raise ValueError("year-month-day and time, as 2026-10-05 23:59")


def _span(text: str) -> timedelta:
    if text == "0":
        return timedelta()
    if not (match := SPAN.fullmatch(text)) or (amount := number(match[1])) is None:
        raise ValueError("a number with its unit, as 15 minutes, 2 hours or 1 day")
    return timedelta(minutes=float(amount * MINUTES[match[2][0]]))


def _penalty(text: str) -> Penalty:
    match = re.fullmatch(r"(\S+?) ?(%|points?)", text)
    if not match or (amount := number(match[1])) is None:
        raise ValueError("what a day costs, with its unit, as 10% or 0.5 points")
    return Penalty(amount, is_percent=match[2] == "%")


def _zone(text: str) -> tzinfo:
    try:
        return ZoneInfo(text)
    except KeyError, ValueError, OSError, ImportError, TypeError:
        raise ValueError("a zone's name, as Europe/Warsaw or UTC") from None
