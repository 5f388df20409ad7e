"""One MATLAB submission in one Octave process."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.backends.octave import messages
from grader.backends.octave.errors import explain
from grader.backends.octave.installation import INSTALL, find_octave, readable_paths
from grader.backends.octave.loops import ENDLESS, with_watched_loops
from grader.backends.octave.parsing import outline, parse
from grader.backends.octave.program import MatlabProgram
from grader.backends.octave.rules import first_breach
from grader.backends.session import CannotGradeError, out_of_memory, stopped
from grader.judge.matlab_notation import MATLAB
from grader.judge.notation import Notation
from grader.judge.runs import Raised, Run
from grader.lab.loaded import Calls, LabOutline
from grader.results import Frame, Hold
from grader.sandbox.launcher import TRUSTED_SECONDS, Sandbox
from grader.sandbox.process import Program
from grader.sandbox.worker import StoppedError, Worker
from grader.submission.layout import Layout
from grader.submission.outline import Outline
from grader.submission.sources import Submission

OPTIONS = ("--norc", "--quiet", "--no-history", "--no-window-system", "--no-line-editing")
STAND_IN_SECONDS = 1
# A worker cannot read the package, so the driver comes down the channel. It gets a new folder:
# in one that it has listed already, Octave misses a file written just as a second begins.
BOOT = (
    "__mkdir__('driver'); file = fopen('driver/labgrader_driver.m', 'w'); "
    "fwrite(file, fread(stdin, {size})); fclose(file); addpath([pwd(), '/driver']); "
    "labgrader_driver"
)


class OctaveSession:
    notation: Notation = MATLAB

    def __init__(self, submission: Submission, lab: LabOutline, sandbox: Sandbox) -> None:
        self.notes: list[str] = []
        self._submission, self._lab, self._sandbox = submission, lab, sandbox
        self._memory = lab.memory_mb << 20
        self._data: Mapping[str, Path] = lab.data
        self._interface = lab.interfaces["matlab"]
        self._layout = Layout({}, [])
        self._program = self._own = MatlabProgram(submission, self._layout, self._interface)
        self._worker: Worker | None = None
        self._stand_ins: dict[str, str] = {}
        self.versions: dict[str, str] = {}

    def outline_files(self, paths: Mapping[str, list[str]]) -> dict[str, Outline]:
        sources = self._submission.sources
        return {path: outline(sources[path].text, given) for path, given in paths.items()}

    def use(self, layout: Layout) -> dict[str, list[str]]:
        self.close()
        self._layout, self._stand_ins = layout, {}
        self._program = self._own = MatlabProgram(self._submission, layout, self._interface)
        return {task: self._own.tasks_called_by(task) for task in self._interface.files}

    def with_stand_ins(self, tasks: Sequence[str]) -> Iterator[None]:
        held = set(self._stand_ins)
        # Building has checked that no file of the reference holds or calls a later task.
        reference, files = self._lab.folders.reference("matlab"), self._interface.files
        self._stand_ins = {task: (reference / files[task]).read_text("utf-8-sig") for task in tasks}
        if not held.issubset(tasks) or self._own.has_local_copy(tasks):
            self.close()
            self._program = MatlabProgram(self._submission, self._layout, self._interface, tasks)
        elif held != set(tasks) and self._worker and self._worker.is_alive:
            # Starting Octave is most of a submission's cost. If this fails, it is started again.
            with contextlib.suppress(StoppedError), self._worker.limited(STAND_IN_SECONDS):
                _ask(self._worker, messages.stand_in_request(self._stand_ins)).read()
        yield

    def run(self, task: str, calls: Calls, seconds: float) -> Run:
        count = len(calls.arguments)
        if calls.data != self._data:
            self.close()
            self._data = calls.data
        outcomes: list[tuple[Any, str]] = []
        try:
            self._call(self._ready(), task, calls, seconds, outcomes)
        except StoppedError as error:
            index, raised = len(outcomes) % count, stopped(error, self._lab)
            if raised.status == "timeout" and not self._stand_ins:
                call = Calls([calls.arguments[index]], calls.parts, calls.data)
                frames = self._endless_loop(task, call, seconds)
                raised = replace(raised, frames=frames, is_in_loop=bool(frames))
            return Run([raised] * count, stopped_at=index)
        return self._read_run(task, outcomes)

    def _call(
        self,
        worker: Worker,
        task: str,
        calls: Calls,
        seconds: float,
        outcomes: list[tuple[Any, str]],
    ) -> None:
        """Adds each call's value and printing to `outcomes`, which so has them after a stop too."""
        outputs = self._program.outputs_to_ask(task, calls.parts)
        request = messages.call_request(task, outputs, calls)
        with worker.limited(seconds):
            replies = _ask(worker, request)
            for _ in calls.arguments:
                outcomes.append(messages.read_outcome(replies.read(), outputs))

    def _endless_loop(self, task: str, call: Calls, seconds: float) -> tuple[Frame, ...]:
        """The frames down to the first `while` loop that runs for half of the task's time."""
        files = with_watched_loops(self._program.files({}), seconds / 2)
        outcomes: list[tuple[Any, str]] = []
        if files:
            with contextlib.suppress(StoppedError), contextlib.closing(self):
                self._call(self._start(files), task, call, seconds, outcomes)
        for problem, _ in outcomes:
            if isinstance(problem, messages.OctaveError) and problem.identifier == ENDLESS:
                return explain(problem, task, self._program.units).frames
        return ()

    def restart(self) -> None:
        self.close()
        self._program, self._stand_ins = self._own, {}

    def editor(self, task: str) -> None:
        """MATLAB code is not edited."""

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _ready(self) -> Worker:
        if self._worker and self._worker.is_alive:
            return self._worker
        return self._start(self._program.files(self._stand_ins))

    def _start(self, files: dict[str, str]) -> Worker:
        path = find_octave()
        if path is None:
            reason = f"MATLAB files need GNU Octave, which is not installed: {INSTALL}"
            raise CannotGradeError(Hold.OCTAVE, reason)
        program = self._program
        request = messages.install_request(files, program.helpers)
        command = (str(path), *OPTIONS, "--eval", BOOT.format(size=len(_driver())))
        octave = Program(arguments=command, readable=readable_paths(path))
        worker = self._worker = self._sandbox.start(octave, self._memory)
        worker.give_files(self._data)
        try:
            with worker.limited(TRUSTED_SECONDS):
                replies = _ask(worker, _driver() + request)
                version, left_out = messages.read_text(replies.read()), replies.read().decode()
        except StoppedError as error:
            raise CannotGradeError(
                Hold.OCTAVE,
                f"{path} does not start ({error}), or cannot find its library: {INSTALL}",
            ) from None
        self.versions = {"octave": version}
        self.notes = [
            f"Left out: {program.units[name].source.path}, which would hide the built-in {name}."
            for name, flag in zip(program.helpers, left_out, strict=True)
            if flag == "1"
        ]
        return worker

    def _read_run(self, task: str, outcomes: list[tuple[Any, str]]) -> Run:
        results = [value for value, _ in outcomes]
        for index, problem in enumerate(results):
            if isinstance(problem, messages.OctaveError):
                results[index] = explain(problem, task, self._program.units)
                if problem.identifier == "Octave:bad-alloc":
                    self.close()  # it may still hold what it filled
                    stop = out_of_memory(self._lab, results[index].frames)
                    return Run([stop] * len(results), stopped_at=index)
        if not any(isinstance(result, Raised) for result in results):
            declared = next(each for each in self._lab.declared.tasks if each.name == task)
            if breach := first_breach(declared, self._program, self._stand_ins, self._lab):
                results = [breach] * len(results)
        printed = {index: output for index, (_, output) in enumerate(outcomes) if output}
        parameters = self._interface.parameters
        fits = not any(
            self._own.takes_more_than(name, len(parameters[name]), len(right.outputs))
            for name, text in self._stand_ins.items()
            for right in [parse(text).functions[name]]
        )
        return Run(results, printed, stand_in_fits=fits)


def _ask(worker: Worker, request: bytes) -> messages.Replies:
    worker.process.requests.write(request)
    worker.process.requests.flush()
    return messages.Replies(worker)


@cache
def _driver() -> bytes:
    return Path(__file__).with_name("driver.m").read_text("ascii").encode()
