"""One Python submission in one worker. `grader.backends.python.worker.serving` is the other end."""

import contextlib
import io
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import structs

from grader.backends.python.editor import PythonEditor
from grader.backends.python.errors import KNOWN_ERRORS
from grader.backends.python.holds import Surroundings, hold_reason_for
from grader.backends.python.imports import import_plan
from grader.backends.python.program import SERVICE, python_program
from grader.backends.python.worker import protocol
from grader.backends.python.worker.protocol import Error, File, Form, Place, StandIn
from grader.backends.rules import breach
from grader.backends.session import CannotGradeError, explained, frame_at, out_of_memory, stopped
from grader.judge.notation import PYTHON
from grader.judge.runs import Raised, Run
from grader.lab.loaded import Calls, LoadedLab
from grader.lab.reference import stand_in_source
from grader.results import Frame, Hold, HoldReason
from grader.sandbox.launcher import TRUSTED_SECONDS, Sandbox
from grader.sandbox.watchdog import StopCause
from grader.sandbox.worker import GARBLED, StoppedError, Worker
from grader.submission.layout import Layout
from grader.submission.outline import Outline
from grader.submission.sources import Submission
from grader.values.thawing import thaw

OUTLINE_SECONDS = 20
LOAD_SECONDS = 3.0
NEEDED_LOAD_SECONDS = 10.0
"""For the statements that the tasks need, once the experiments are left out."""
MAX_SKIPPED = 3
LIBRARY_CRASH = HoldReason(
    Hold.MEMORY,
    "a library that it uses crashed, as libraries may at the memory limit: staff can raise "
    "memory_mb in lab.py",
)


class PythonSession:
    notation = PYTHON
    service = SERVICE

    def __init__(self, submission: Submission, lab: LoadedLab, sandbox: Sandbox) -> None:
        self.notes: list[str] = []
        self.versions: dict[str, str] = {}
        self._submission, self._lab, self._sandbox = submission, lab, sandbox
        self._files = {
            path: File(source.text, tuple(line for line, _ in source.cells), source.marked)
            for path, source in submission.sources.items()
        }
        self._tasks = {task.name: task for task in lab.tasks}
        self._data: Mapping[str, Path] = lab.data
        self._worker: Worker | None = None
        self._has_files = self._is_prepared = self._is_loaded = self._has_loaded = False
        self._plan = protocol.Prepare({}, {}, {}, {}, {})
        self._imported: list[str] = []
        self._forms: dict[str, Form] = {}
        self._stops: dict[tuple[str, int], StoppedError] = {}
        """Why each of the plan's skipped statements is skipped."""

    def outline_files(self, paths: Mapping[str, list[str]]) -> dict[str, Outline]:
        worker = self._start()
        self._has_files = True
        request = protocol.OutlineFiles(
            self._files, dict(paths), {**self._lab.interfaces["python"].kinds}
        )
        try:
            reply = worker.ask(protocol.Outlined, OUTLINE_SECONDS, request)
        except StoppedError as error:
            reason = f"Python could not parse its files: {error}"
            raise CannotGradeError(Hold.FILES, reason) from None
        self.versions = reply.versions
        return reply.outlines

    def use(self, layout: Layout) -> dict[str, list[str]]:
        if self._is_prepared:
            self.close()
        self.notes, self._has_loaded, self._forms = [], False, {}
        self._data = self._lab.data
        self._plan = import_plan(self._submission, layout, self._lab)
        return self._prepare()[1].calls

    def with_stand_ins(self, tasks: Sequence[str]) -> Iterator[None]:
        parameters = self._lab.interfaces["python"].parameters
        for forms in self._forms_to_try(tasks):
            stand_ins = {
                task: StandIn(_stand_in(self._lab, task), len(parameters[task]), form)
                for task, form in zip(tasks, forms, strict=True)
            }
            if stand_ins != self._plan.stand_ins:
                self.close()
                self._plan = replace(self._plan, stand_ins=stand_ins)
            yield

    def _forms_to_try(self, tasks: Sequence[str]) -> Iterator[list[Form | None]]:
        """As the student's versions returned. For those that never did, in each allowed way."""
        own = [self._forms.get(task) for task in tasks]
        usual = [self._form(task, "ndarray", {}) for task in tasks]
        tried = [[mine or plain for mine, plain in zip(own, usual, strict=True)]]
        yield own
        if any(own):  # a result's form may follow the arguments'
            tried.append(usual)
            yield [None] * len(tasks)
        ways = [("ndarray", {2: 1}), ("ndarray", {1: 2}), ("ndarray", {0: 1})]
        if any(name.startswith("scipy.sparse") for name in self._imported):
            ways[:0] = [("csr_matrix", {}), ("csr_array", {})]
        for way in ways:
            forms = [mine or self._form(task, *way) for task, mine in zip(tasks, own, strict=True)]
            if forms not in tried:
                tried.append(forms)
                yield [*forms]

    def _form(self, task: str, kind: str, dimensions: Mapping[int, int]) -> Form | None:
        """The reference's form, with another type and other numbers of dimensions."""
        if not self._has_form(task):
            return None
        expected = self._tasks[task].public.cases[0].expected
        parts = [(kind, dimensions.get(part.ndim, part.ndim)) for part in expected]
        return Form("tuple" if len(parts) > 1 else "", parts)

    def _has_form(self, task: str) -> bool:
        """Whether the function returns numbers that a solution may give in several types."""
        return self._tasks[task].is_plain_function and self._tasks[task].public.cases[0].is_numeric

    def run(self, task: str, calls: Calls, seconds: float) -> Run:
        count = len(calls.arguments)
        if calls.data != self._data:  # the files are read when the code is loaded
            self.close()
            self._data = calls.data
        worker = self._loaded()
        try:
            with worker.limited(seconds):
                worker.send(protocol.Call(task, calls.parts), calls.pickled)
                reply, body = worker.receive(protocol.Called)
                if reply.form and not self._plan.stand_ins and self._has_form(task):
                    self._forms.setdefault(task, reply.form)
                return self._read_run(task, reply, body, count)
        except StoppedError as error:
            return self._stopped_run(error, count)

    def restart(self) -> None:
        self.close()
        self._plan, self._data = replace(self._plan, stand_ins={}), self._lab.data

    def editor(self, task: str) -> PythonEditor:
        return PythonEditor(self._loaded(), self._tasks[task])

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _start(self) -> Worker:
        texts = [file.text for file in self._files.values()]
        texts += [text for each in self._plan.stand_ins.values() for text in each.modules.values()]
        libraries = [name for task in self._lab.tasks for name in task.public.frozen.libraries]
        has_variables = any(task.is_variable for task in self._lab.tasks)
        program = python_program(texts, libraries, has_variables=has_variables)
        self._worker = self._sandbox.start(
            program._replace(service=self.service), self._lab.memory_mb << 20
        )
        self._has_files = self._is_prepared = self._is_loaded = False
        return self._worker

    def _prepare(self) -> tuple[Worker, protocol.Prepared]:
        worker = self._worker if self._worker and self._worker.is_alive else self._start()
        worker.give_files(self._data)
        files = self._plan.files if self._has_files else self._files | self._plan.files
        try:
            reply = worker.ask(protocol.Prepared, TRUSTED_SECONDS, replace(self._plan, files=files))
        except StoppedError as error:
            reason = f"importing the libraries that it uses failed: {error}"
            raise CannotGradeError(Hold.MISSING_LIBRARY, reason) from None
        if reply.problem:
            reason = f"the grading interpreter lacks a library of the lab: {reply.problem}"
            raise CannotGradeError(Hold.MISSING_LIBRARY, reason)
        self._is_prepared, self._imported = True, reply.libraries
        return worker, reply

    def _loaded(self) -> Worker:
        """A worker that has imported the submission."""
        while not (self._worker and self._worker.is_alive and self._is_loaded):
            is_ready = self._worker and self._worker.is_alive and self._is_prepared
            worker = self._worker if self._worker and is_ready else self._prepare()[0]
            seconds = NEEDED_LOAD_SECONDS if self._plan.runs_needed_only else LOAD_SECONDS
            seconds += sum(task.declared.seconds for task in self._lab.tasks if task.is_variable)
            running = None
            try:
                with worker.limited(seconds):
                    worker.send(protocol.Load())
                    while (message := worker.receive(protocol.Loading)[0]).running:
                        running = message.running
            except StoppedError as error:
                self._leave_out(running, error)
                continue
            if not self._has_loaded:
                self.notes += [self._load_note(error) for error in message.errors[:5]]
            self._is_loaded = self._has_loaded = True
        return self._worker

    def _leave_out(self, statement: tuple[str, int] | None, error: StoppedError) -> None:
        """After loading ended a worker: first the experiments, then each statement that does so."""
        plan = self._plan
        if not plan.runs_needed_only:
            self._plan = replace(plan, runs_needed_only=True)
            if statement and not self._has_loaded:
                problem = f"{error}, so only what the functions need was run"
                self.notes.append(self._load_note(Error("Stopped", problem, [(*statement, "")])))
        elif statement and statement not in plan.skipped and len(plan.skipped) < MAX_SKIPPED:
            skipped = plan.skipped | {statement: f"{error}, so it was skipped"}
            self._plan, self._stops[statement] = replace(plan, skipped=skipped), error
        else:
            raise CannotGradeError(Hold.TIME_TO_LOAD, f"its files cannot be imported: {error}")

    def _read_run(self, task: str, reply: protocol.Called, body: bytes, count: int) -> Run:
        for index, error in reply.errors.items():
            if error.kind == "MemoryError":
                self.close()  # it may still hold what it filled
                raised = out_of_memory(self._lab, self._frames(error.frames))
                return Run([raised] * count, stopped_at=index % count)
            if error.kind == "Skipped" and self._tasks[task].is_variable:
                # A variable's own statement is its work, as a function's body is.
                own = self._definition_of(task)[0]
                if own in error.frames and own[:2] in self._stops:
                    return self._stopped_run(self._stops[own[:2]], count)
        if len(reply.values) != count:
            raise ValueError("one result is due for each call")
        load = io.BytesIO(body).read
        results = [
            self._raised(reply.errors[index]) if index in reply.errors else thaw(value, load)
            for index, value in enumerate(reply.values)
        ]
        if reply.breach:
            frames = self._frames(reply.breach.frames or self._definition_of(task))
            results = [breach(self._tasks[task].declared, reply.breach.name, frames)] * count
        # A driver's task may keep private data, which a right version need not keep alike.
        replaced = [self._tasks[each] for each in self._plan.stand_ins]
        is_private = any(each.declared.run and not each.is_variable for each in replaced)
        has_crashed = any(isinstance(r, Raised) and r.status == "error" for r in results)
        fits = not reply.bypassed_stand_in and not (is_private and has_crashed)
        return Run(results, reply.outputs, reply.changed_arguments, stand_in_fits=fits)

    def _definition_of(self, task: str) -> list[Place]:
        location = self._plan.locations[task]
        return [(self._plan.modules[location.module] or "", location.line, "")]

    def _stopped_run(self, error: StoppedError, count: int) -> Run:
        where = protocol.Interrupted()
        with contextlib.suppress(*GARBLED):
            where = msgspec.json.decode(error.last_reply, type=protocol.Interrupted)
        raised = stopped(error, self._lab, self._frames(where.frames))
        raised = structs.replace(raised, is_in_loop=where.is_in_loop)
        packages = {name.partition(".")[0] for name in self._imported}
        if error.cause is StopCause.CRASH and packages - sys.stdlib_module_names - {"numpy"}:
            message = f"{error}, perhaps at the memory limit of {self._lab.memory_mb} MB"
            raised = structs.replace(raised, message=message, hold_reason=LIBRARY_CRASH)
        return Run([raised] * count, stopped_at=where.case % count)

    def _raised(self, error: Error) -> Raised:
        frames, text = self._frames(error.frames), error.message[:500]
        if error.kind == "NotImplementedError":
            return Raised("missing", "it is not written yet", frames)
        if error.kind in ("Stopped", "Skipped"):
            raised = Raised("error", text, frames)
        else:
            raised = explained(
                f"{error.kind[:80]}: {text}".removesuffix(": "), frames, KNOWN_ERRORS
            )
        around = Surroundings(
            self.versions, self._imported, self._plan.modules, self._submission.others, self._files
        )
        hold_reason = hold_reason_for(
            replace(error, message=text), self._refused_code(error), around
        )
        return structs.replace(raised, hold_reason=hold_reason)

    def _refused_code(self, error: Error) -> str:
        file = self._files.get(error.frames[-1][0]) if error.frames else None
        if not file or not error.lines:
            return ""
        return "\n".join(file.text.split("\n")[error.lines[0] - 1 : error.lines[1]])

    def _frames(self, places: list[Place]) -> tuple[Frame, ...]:
        return tuple(
            frame_at(source, line, function.replace("<module>", ""))
            for path, line, function in places[-8:]
            if (source := self._submission.sources.get(path))
        )

    def _load_note(self, error: Error) -> str:
        raised = self._raised(replace(error, lines=None))
        return f"{raised.frames[-1].place if raised.frames else 'While loading'}: {raised.message}"


@lru_cache(maxsize=64)
def _stand_in(lab: LoadedLab, task: str) -> dict[str, str]:
    return stand_in_source(lab.folders, lab.interfaces["python"], task).modules
