"""A graded submission as pytest items: one for the files and rules, and one for each group."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec
import pytest

from grader import api
from grader.errors import GraderError
from grader.lab.course import Course
from grader.reports.feedback import feedback_for
from grader.reports.terminal import summary
from grader.reports.wording import inert
from grader.results import Result
from grader.sandbox.confinement import CannotConfineError


class Check(pytest.Item):
    def __init__(self, *, problems: list[str], **node: Any) -> None:
        super().__init__(**node)
        self.problems = problems

    def runtest(self) -> None:
        if self.problems:
            pytest.fail("\n".join(map(inert, self.problems)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Checks(pytest.Collector):
    def __init__(self, *, result: Result, **node: Any) -> None:
        super().__init__(**node)
        self.result = result

    def collect(self) -> Iterator[Check]:
        feedback = feedback_for(self.result)
        problems = [f"The grade is 0: {message}" for message, _ in feedback.violations]
        problems += [f"Not graded: {why}" for why in feedback.why_ungraded[:1]]
        yield Check.from_parent(self, name="files_and_rules", problems=problems)
        for task in feedback.tasks:
            explanation = list(task.lines())
            for group in task.groups:
                problems = [] if group.passed else explanation
                yield Check.from_parent(self, name=f"{task.name}[{group.name}]", problems=problems)
                if not group.passed:
                    explanation = ["It fails here too: see the task's first failing group."]


class SubmissionPlugin:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.result: Result | None = None

    def _grade(self) -> Result:
        """As `check` in a kit, and as `grade` in a course."""
        options = self.config.option
        lab, course = options.submission_lab, options.submission_course
        if not options.submission:
            kit = self.config.rootpath
            return api.check(kit, lab=lab, course=course or kit)
        path = Path(options.submission)
        found = Course.find(Path(course) if course else None, graded=path)
        if all(each.is_kit for each in found.labs()):
            return api.check(path, lab=lab, course=course)
        try:
            return api.grade(path, lab=lab, course=course, unconfined=options.submission_unconfined)
        except CannotConfineError as error:
            advice = str(error).replace("--unconfined", "--submission-unconfined")
            raise GraderError(advice) from None

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        """Stands in for the search for test files, so that pytest imports no student code."""
        if isinstance(collector, pytest.Session):
            assert self.result is not None
            name = self.result.lab
            checks = Checks.from_parent(collector, name=name, nodeid=name, result=self.result)
            collector.collect = lambda: iter([checks])  # type: ignore[method-assign]
        return (yield)

    def pytest_sessionstart(self) -> None:
        try:
            self.result = self._grade()
        except (GraderError, OSError) as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.result:
            terminalreporter.section("labgrader")
            terminalreporter.write_line(click.unstyle(summary(self.result)))

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_modifyreport(self, json_report: dict[str, Any]) -> None:
        json_report["labgrader"] = msgspec.to_builtins(self.result)
