"""One Python submission in one worker. `grader.worker.serving` is the other end."""

import contextlib
import io
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from grader.execution.channel import GARBLED, StoppedError, Worker
from grader.execution.python.errors import explain
from grader.execution.python.imports import import_plan
from grader.execution.runner import TRUSTED_SECONDS, Runner, profile_for
from grader.execution.session import CannotGradeError, Raised, Run
from grader.execution.watchdog import memory_breach
from grader.intake.layout import Layout, Outline
from grader.intake.submission import Submission
from grader.lab.loaded import Calls, LoadedLab
from grader.plain import thaw
from grader.results import Frame

SURVEY_SECONDS = 20
LOAD_SECONDS = 3
SKIPS_BEFORE_SKIPPING_ALL = 2
IMPORTED = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+([\w., ]*)", re.MULTILINE)

Place = tuple[str, int, str]


class _Error(Struct):
    kind: str
    message: str
    frames: list[Place] = []


class _Loading(Struct):
    running: tuple[str, int] | None = None
    errors: list[_Error] = []


class _Results(Struct):
    values: list[Any]
    errors: dict[int, _Error] = {}
    outputs: dict[int, str] = {}
    called: frozenset[str] = frozenset()
    changes_arguments: bool = False
    form: str | None = None


class _LastWords(Struct):
    frames: list[Place] = []
    case: int = 0
    called: frozenset[str] | None = None


class PythonSession:
    def __init__(self, submission: Submission, lab: LoadedLab, runner: Runner) -> None:
        self.notes: list[str] = []
        self._submission, self._lab, self._runner = submission, lab, runner
        self._files = {path: source.text for path, source in submission.sources.items()}
        tasks = {task.name for task in lab.tasks}
        self._code = submission.reachable(lambda source: tasks & source.defined_names())
        self._memory = lab.declared.memory_mb << 20
        self._worker: Worker | None = None
        self._is_loaded = self._was_loaded = False
        self._plan: dict[str, Any] = {}
        self._stand_ins: dict[str, str] = {}
        self._forms: dict[str, str | None] = {}
        self._skip: dict[object, str] = {}

    def survey(self, paths: Mapping[str, list[str]]) -> dict[str, Outline]:
        try:
            return self._start().ask(
                dict[str, Outline], SURVEY_SECONDS, "survey", files=self._files, paths=paths
            )
        except StoppedError as error:
            raise CannotGradeError(f"Python could not parse its files: {error}") from None

    def use(self, layout: Layout, stand_ins: Sequence[str] = ()) -> None:
        self._plan = self._plan or import_plan(self._submission, layout, self._lab)
        if list(stand_ins) != list(self._stand_ins):
            self.close()
            self._stand_ins = {task: _stand_in(self._lab, task) for task in stand_ins}

    def run(self, task: str, calls: Calls, seconds: float, stop_at: Collection[str] = ()) -> Run:
        try:
            worker = self._loaded()
            with worker.limited(seconds):
                worker.send("call", calls.pickled, task=task, stop_at=list(stop_at))
                reply, body = worker.receive(_Results)
                self._forms[task] = self._forms.get(task) or reply.form
                return self._read_run(reply, body, len(calls.arguments))
        except StoppedError as error:
            return self._stopped_run(error, len(calls.arguments))

    def versions(self) -> dict[str, str]:
        return self._runner.versions

    def close(self) -> None:
        if self._worker:
            self._worker.close()

    def _start(self) -> Worker:
        profile = profile_for([*self._code, *self._stand_ins.values()])
        self._worker, self._is_loaded = self._runner.start(profile, self._memory), False
        return self._worker

    def _loaded(self) -> Worker:
        """A top-level statement that ends a worker is skipped in the next one."""
        while not (self._worker and self._worker.is_alive and self._is_loaded):
            worker = self._prepared()
            running = None
            try:
                with worker.limited(LOAD_SECONDS):
                    worker.send("load")
                    while (message := worker.receive(_Loading)[0]).running:
                        running = message.running
            except StoppedError as error:
                if "all" in self._skip:
                    raise
                is_hopeless = running is None or running in self._skip
                is_last = is_hopeless or len(self._skip) >= SKIPS_BEFORE_SKIPPING_ALL
                self._skip["all" if is_last else running] = f"{error}, so it was skipped"
                continue
            if not self._was_loaded:
                self.notes += [self._load_note(error) for error in message.errors[:5]]
            self._is_loaded = self._was_loaded = True
        return self._worker

    def _prepared(self) -> Worker:
        surveyor = self._worker if self._worker and self._worker.is_alive else None
        worker = surveyor or self._start()
        texts = [*self._code, *self._stand_ins.values()]
        libraries = [] if self._skip else _libraries(texts, self._plan["modules"])
        plan = self._plan | {
            "libraries": libraries,
            "stand_ins": self._stand_ins,
            "forms": self._forms,
            "skip": self._skip,
        }
        files = None if surveyor else self._files
        try:
            lacking = worker.ask(object, TRUSTED_SECONDS, "prepare", files=files, plan=plan)
        except StoppedError as error:
            raise CannotGradeError(
                f"importing the libraries that it uses failed: {error}"
            ) from None
        if lacking:
            raise CannotGradeError(f"{self._runner.python} lacks a library of the lab: {lacking}")
        return worker

    def _read_run(self, reply: _Results, body: bytes, count: int) -> Run:
        for index, error in reply.errors.items():
            if error.kind == "MemoryError":
                self.close()  # it may still hold what it filled
                message = memory_breach(self._memory).message
                raised = Raised("error", message, self._frames(error.frames))
                return Run([raised] * count, called=reply.called, stopped_at=index % count)
        if len(reply.values) != count:
            raise ValueError("one result is due for each call")
        load = io.BytesIO(body).read
        results = [
            self._raised(reply.errors[index]) if index in reply.errors else thaw(value, load)
            for index, value in enumerate(reply.values)
        ]
        return Run(results, reply.outputs, reply.called, reply.changes_arguments)

    def _stopped_run(self, error: StoppedError, count: int) -> Run:
        where = _LastWords()
        with contextlib.suppress(*GARBLED):
            where = msgspec.json.decode(error.last_words, type=_LastWords)
        raised = Raised(error.status, str(error), self._frames(where.frames))
        # With no last words, any other task may be the one that it stopped in.
        called = frozenset(self._plan["tasks"]) if where.called is None else where.called
        return Run([raised] * count, called=called, stopped_at=where.case % count)

    def _raised(self, error: _Error) -> Raised:
        frames = self._frames(error.frames)
        if error.kind == "NotImplementedError":
            return Raised("missing", "it is not written yet", frames)
        if error.kind == "Stopped":
            return Raised("error", error.message[:500], frames)
        message = f"{error.kind[:80]}: {error.message[:500]}".removesuffix(": ")
        return explain(message, frames, self._runner.versions["numpy"])

    def _frames(self, places: list[Place]) -> tuple[Frame, ...]:
        return tuple(
            Frame(source.place(line), function[:80].replace("<module>", ""), source.code(line))
            for path, line, function in places[-8:]
            if (source := self._submission.sources.get(path))
        )

    def _load_note(self, error: _Error) -> str:
        raised = self._raised(error)
        return f"{raised.frames[-1].place if raised.frames else 'While loading'}: {raised.message}"


@lru_cache(maxsize=64)
def _stand_in(lab: LoadedLab, task: str) -> str:
    from grader.lab.solutions import stand_in

    return stand_in(lab.folders, lab.interfaces["python"].files, task)


def _libraries(texts: list[str], own_modules: Collection[str]) -> list[str]:
    """The installed modules that the code may import, at the top level or inside a function."""
    names: list[str] = []
    for package, imported in (match for text in texts for match in IMPORTED.findall(text)):
        members = [name.split()[0] for name in imported.split(",") if name.strip()]
        names += [package, *(f"{package}.{name}" for name in members)] if package else members
    ignored = sys.stdlib_module_names | {"numpy", "", *own_modules}
    names = [name for name in dict.fromkeys(names) if name.partition(".")[0] not in ignored]
    # They have to be there to be seeded.
    return names + ["random", "numpy.random"] * any("random" in text for text in texts)
