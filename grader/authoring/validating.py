"""`grader validate`: the proof that a lab grades right solutions up and wrong ones down."""

import math
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from grader.authoring.building import REBUILD, staleness
from grader.authoring.checks import missing_needs
from grader.authoring.lab_source import LabSource, open_source
from grader.authoring.tolerances import contradictions
from grader.backends.octave.installation import INSTALL, find_octave
from grader.backends.python.session import PythonSession
from grader.backends.session import CannotGradeError
from grader.judge.catalogue import family_results, reproduces
from grader.judge.comparing import errors
from grader.judge.diagnosis import diagnose
from grader.judge.runs import Raised
from grader.judge.scoring import Attempt
from grader.judge.verdicts import Verdict, judge
from grader.lab.course import LabFolders
from grader.lab.fixtures import RAISED
from grader.lab.loaded import CaseSet, LoadedLab, LoadedTask
from grader.pipeline.grading import grade_submission
from grader.pipeline.parallel import core_count, parallel_map
from grader.reports.wording import points
from grader.sandbox.launcher import Sandbox
from grader.submission.layout import files_to_outline, find_layouts
from grader.submission.sources import Submission, submission_at
from grader.submission.upload import gather_path
from grader.values.thawing import thaw

NO_OCTAVE = f"Octave is not installed, so MATLAB was not proved: {INSTALL}"


class Margin(NamedTuple):
    ratio: float
    """The largest error, as a multiple of what is allowed."""
    name: str


class Finding(Struct):
    faults: list[str]
    right: Margin | None = None
    wrong: Margin | None = None
    skipped: str | None = None


class Validation(Struct, frozen=True):
    lab: str
    faults: list[str]
    right_solutions: int = 0
    mistakes: int = 0
    worst_right: Margin | None = None
    nearest_wrong: Margin | None = None
    skipped: list[str] = []


def validate(folders: LabFolders) -> Validation:
    with open_source(folders) as source:
        if stale := list(staleness(source)):
            return Validation(folders.name, stale)
        validator = _Validator(source, LoadedLab(folders, hidden=True))
        rights = [*map(folders.reference, source.interfaces), *folders.right_solutions()]
        templates = list(map(folders.template, source.interfaces))
        checks = [
            *(partial(validator.right_solution, path) for path in rights),
            *(partial(validator.template, path) for path in templates),
            *(
                partial(validator.stand_in, task)
                for task in validator.lab.tasks
                if source.language == "python"
            ),
            *(partial(validator.mistake, mistake) for mistake in source.public.mistakes),
        ]
        findings = parallel_map(lambda sandbox, check: check(sandbox), checks, sandboxes())
        findings += map(validator.speed, validator.lab.tasks)
        findings.append(Finding([*missing_needs(source), *contradictions(source, validator.lab)]))
    faults = [fault for finding in findings for fault in finding.faults]
    distinct = {tuple(gather_path(path).files.values()) for path in folders.right_solutions()}
    if len(distinct) < (wanted := getattr(source.cases, "RIGHT_SOLUTIONS", 0)):
        faults.append(
            f"cases.py asks for {wanted} other right solutions; right/ has {len(distinct)}"
        )
    skipped = [finding.skipped for finding in findings if finding.skipped]
    return Validation(
        folders.name,
        faults,
        sum(finding.right is not None for finding in findings),
        len(source.public.mistakes),
        max((finding.right for finding in findings if finding.right), default=None),
        min((finding.wrong for finding in findings if finding.wrong), default=None),
        list(dict.fromkeys(skipped)),
    )


def reference_seconds(source: LabSource, task: LoadedTask) -> float:
    """What the reference takes on the task's public cases. Octave's time is that on the clock."""
    clock = time.process_time if source.language == "python" else time.perf_counter
    if source.language != "python":  # starts Octave
        source.public.right_result(task.declared, task.public.calls.arguments[0])
    started = clock()
    for arguments in task.public.calls.arguments:
        source.public.right_result(task.declared, arguments)
    return clock() - started


def sandboxes() -> list[Sandbox]:
    """One for each core. A right solution may be a student's, and must pass confined."""
    return [Sandbox("full", may_be_unconfined=True) for _ in range(core_count())]


class _Validator:
    def __init__(self, source: LabSource, lab: LoadedLab) -> None:
        self.source, self.lab = source, lab

    def right_solution(self, path: Path, sandbox: Sandbox) -> Finding:
        margins = [Margin(0, path.name)]

        def measure(attempt: Attempt) -> None:
            verdicts = [verdict for phase in attempt.phases for verdict in phase.verdicts]
            ratio = self._largest_error(attempt.task, verdicts)
            if not attempt.is_unwritten():
                margins.append(Margin(ratio, f"{path.name}, {attempt.task.name}"))

        submission = submission_at(path)
        if _lacks_runtime(submission):
            return Finding([], skipped=NO_OCTAVE)
        result = grade_submission(submission, self.lab, sandbox, explains=False, observe=measure)
        faults = [result.reason] if result.reason else [v.message for v in result.violations]
        # A task that was added to the lab need not be added to every right solution.
        is_reference = path.name == self.lab.name
        lacking = [t.name for t in result.tasks if t.status == "missing" and not is_reference]
        for task in (t for t in result.tasks if t.status != "passed" and t.name not in lacking):
            failure = task.first_failure
            faults.append(f"{task.name}: {failure.problem if failure else task.note}")
        return Finding(
            [f"{path} should earn full marks: {fault}" for fault in faults],
            right=max(margins),
            skipped=f"{path.name} was not tried on {', '.join(lacking)}" if lacking else None,
        )

    def stand_in(self, task: LoadedTask, sandbox: Sandbox) -> Finding:
        """Runs the right version that takes the place of a student's, as a worker gets it."""
        try:
            problems = self._stand_in_problems(task, sandbox)
        except CannotGradeError:
            problems = ["it cannot be loaded"]
        remedy = "mend right/stand_in.py, or keep the task and its helpers in top-level definitions"
        faults = [f"the stand-in for {task.name} fails ({each}): {remedy}" for each in problems]
        return Finding(faults[:1])

    def _stand_in_problems(self, task: LoadedTask, sandbox: Sandbox) -> list[str]:
        submission = submission_at(self.lab.folders.template())
        interface = self.lab.interfaces["python"]
        with closing(PythonSession(submission, self.lab, sandbox)) as session:
            outlines = session.outline_files(files_to_outline(submission, interface))
            session.use(find_layouts(outlines, interface).likeliest)
            # A driver may use other tasks beside its own.
            next(session.with_stand_ins([*(task.needs if task.declared.run else ()), task.name]))
            return [
                verdict.mismatch.problem
                for cases in filter(None, (task.public, task.hidden))
                for run in [session.run(task.name, cases.calls, task.declared.seconds)]
                for verdict in judge(task, cases, run.results, self.source.public.reference)
                if verdict.mismatch
            ]

    def template(self, path: Path, sandbox: Sandbox) -> Finding:
        submission = submission_at(path)
        if _lacks_runtime(submission):
            return Finding([], skipped=NO_OCTAVE)
        result = grade_submission(submission, self.lab, sandbox, explains=False)
        if result.score == 0 and not result.violations:
            return Finding([])
        found = result.reason or f"it earns {points(result.earned)}"
        return Finding([f"{path} should earn 0 and break no rule, but {found}"])

    def speed(self, task: LoadedTask) -> Finding:
        took, limit = reference_seconds(self.source, task), task.declared.seconds
        if took <= limit:
            return Finding([])
        slow = f"the reference takes {took:.1f} s on {task.name}, over its limit of {limit:g} s"
        return Finding([f"{slow}: raise `seconds` for that task in lab.py"])

    def mistake(self, name: str, sandbox: Sandbox) -> Finding:
        mistake = self.source.public.mistakes[name]
        task = next(task for task in self.lab.tasks if task.name == mistake.task)
        assert task.hidden is not None
        faults, phases = [], []
        for kind, cases, solutions in (
            ("public", task.public, self.source.public),
            ("hidden", task.hidden, self.source.hidden),
        ):
            wrong = solutions.mistakes[name]
            results = [
                solutions.wrong_result(task.declared, a, wrong) for a in cases.calls.arguments
            ]
            if not _is_current(task, cases, mistake.name, thaw(results)):
                faults.append(f"its {kind} results differ from the frozen ones: {REBUILD}")
            values = [
                Raised("error", "") if r == RAISED else family_results(thaw(r))[0] for r in results
            ]
            phases.append(judge(task, cases, values, solutions.reference))
            if not any(verdict.mismatch for verdict in phases[-1]):
                faults.append(f"it passes every {kind} case: add a case that exposes it")
        if not faults:
            parameters = task.parameters(self.lab.interfaces[self.lab.language])
            named = diagnose(task, parameters, *phases)
            if named is None or named.name != mistake.name:
                taken_for = f"is taken for {named.name}" if named else "only raises or gives noise"
                faults.append(f"it {taken_for}: add a public case that sets it apart, or drop it")
        ratio = min(self._largest_error(task, verdicts) for verdicts in phases)
        return Finding(
            [f"the mistake {mistake.name} (task {task.name}): {fault}" for fault in faults],
            wrong=Margin(ratio, mistake.name) if math.isfinite(ratio) and ratio else None,
        )

    def _largest_error(self, task: LoadedTask, verdicts: list[Verdict]) -> float:
        with np.errstate(all="ignore"):
            ratios = [self._error(task, verdict) for verdict in verdicts]
        return max(math.inf if math.isnan(ratio) else ratio for ratio in ratios)

    def _error(self, task: LoadedTask, verdict: Verdict) -> float:
        if verdict.parts is None or (verdict.mismatch and verdict.mismatch.kind == "check"):
            return math.inf
        if verdict.gap:
            return verdict.gap.reached / verdict.gap.allowed
        if task.declared.check:
            return 0
        ratios = (
            errors(found, expected) / (verdict.case.allowed(path[0], expected) + 1e-300)
            for path, found, expected, *_ in verdict.arrays()
        )
        largest = max((float(ratio.max(initial=0)) for ratio in ratios), default=0)
        return math.inf if verdict.mismatch and largest <= 1 else largest  # as for wrong text


def _lacks_runtime(submission: Submission) -> bool:
    languages = {source.language for source in submission.sources.values()}
    return languages == {"matlab"} and find_octave() is None


def _is_current(task: LoadedTask, cases: CaseSet, name: str, values: list[Any]) -> bool:
    triples = zip(cases.cases, values, thaw(cases.mistakes[name]), strict=True)
    return all(reproduces(task, case, value, frozen) for case, value, frozen in triples)
