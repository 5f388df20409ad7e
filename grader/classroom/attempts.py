"""Remembering the work that a student has replaced, since a download has only the latest."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from grader.classroom.adjustments.applying import (
    EarlierAttempt,
    StudentAdjustments,
    adjustments_for,
)
from grader.classroom.adjustments.reading import Attempts
from grader.classroom.cache_keys import Key
from grader.classroom.platforms.entries import Entry
from grader.classroom.roster import Roster
from grader.classroom.store import Attempt, Provenance, RawResult, Store
from grader.pipeline.pipeline import Pipeline
from grader.reports.wording import exact


def update(
    store: Store,
    roster: Roster,
    changed: Sequence[Entry],
    keys: Sequence[Key],
    pipeline: Pipeline,
    *,
    fresh: bool,
) -> None:
    """Before new work is graded. If the best attempt counts, the roster gets the earlier ones."""
    _keep_replaced(store, roster.entries, {entry.id for entry in changed}, fresh=fresh)
    if roster.policy.attempts is Attempts.BEST:
        _regrade_earlier(store, keys, pipeline)
        add_earlier(store, roster)


def forget(store: Store, ids: Collection[str]) -> None:
    store.latest_attempts.remove(ids)
    store.earlier_attempts.remove(ids)


def record_latest(store: Store, roster: Roster) -> None:
    """At the end of a run, whatever the policy: it may be chosen only after a retake."""
    timings = {entry.id: entry.timing for entry in roster.entries if entry.items}
    for id, provenance in (each for each in store.provenances.items() if each[0] in timings):
        section = roster.adjustments[id].section
        attempt = Attempt(
            provenance,
            timings[id],
            code=None if section.code is None else float(section.code),
            decision=section.decision,
            late_days=section.late_days,
            version=section.version,
            is_waived=bool(section.waive),
        )
        if attempt != store.latest_attempts.get(id):
            store.latest_attempts.update({id: attempt})


def _keep_replaced(
    store: Store, entries: Sequence[Entry], changed: Collection[str], *, fresh: bool
) -> None:
    """With `fresh` the new work may be another class's, so nothing is kept."""
    recorded = store.latest_attempts.all()
    for entry in entries:
        if (last := recorded.get(entry.id)) is None:
            continue
        may_differ = entry.id in changed or not entry.items
        is_new = may_differ and entry.upload().digest() != last.provenance.key.submission
        time, new_time = last.timing.submitted, entry.timing.submitted
        if not is_new and not (time and new_time and time != new_time):
            continue
        earlier = store.earlier_attempts.get(entry.id) or []
        # With an outdated worksheet, the new files were recorded under the earlier work's time.
        is_known = time is not None and any(time == each.timing.submitted for each, _ in earlier)
        if fresh and is_new:
            store.earlier_attempts.remove([entry.id])
        elif not is_known:
            store.earlier_attempts.update(
                {entry.id: [*earlier, (last, store.raw_result(entry.id))]}
            )
        store.latest_attempts.remove([entry.id])


def _regrade_earlier(store: Store, keys: Sequence[Key], pipeline: Pipeline) -> None:
    """Those that are out of date, so that all attempts are judged by the same lab."""
    for id, earlier in store.earlier_attempts.all().items():
        for place, (attempt, raw) in enumerate(earlier):
            if not attempt.provenance.is_current(keys):
                result = pipeline.grade(raw.submission)
                provenance = Provenance.of(result, keys[0], b"")
                earlier[place] = (
                    replace(attempt, provenance=provenance),
                    replace(raw, result=result),
                )
                store.earlier_attempts.update({id: earlier})


def add_earlier(store: Store, roster: Roster) -> None:
    """Gives each student's adjustments the earlier attempts, for the best of them to count."""
    stored = store.earlier_attempts.all()
    for entry in (entry for entry in roster.entries if entry.id in stored):
        earlier = tuple(_judged_today(entry, *each, roster) for each in stored[entry.id])
        roster.adjustments[entry.id] = replace(roster.adjustments[entry.id], earlier=earlier)
        if any(e.result.score is None and not _is_decided(e.adjustments) for e in earlier):
            roster.notes.append(
                f"An earlier attempt of {entry.id} has no grade, so it cannot count."
            )


def _is_decided(adjustments: StudentAdjustments) -> bool:
    section = adjustments.section
    return section.sets_points() or bool(section.decision or section.version)


def _judged_today(entry: Entry, attempt: Attempt, raw: RawResult, roster: Roster) -> EarlierAttempt:
    """Today's adjustments apply, apart from those that are about one attempt's code or time."""
    latest = roster.adjustments[entry.id]
    section = replace(
        latest.section,
        code=None if attempt.code is None else exact(attempt.code),
        decision=attempt.decision,
        late_days=attempt.late_days,
        version=attempt.version,
        waive=latest.section.waive or attempt.is_waived,
    )
    then = adjustments_for(
        replace(entry, timing=attempt.timing), section, roster.policy, timed=False
    )
    lateness = {name: getattr(then, name) for name in ("late_days", "late_text", "penalty")}
    return EarlierAttempt(raw.result, raw.submission, replace(latest, section=section, **lateness))
