"""The worker's loop: one request in, one reply out."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from os import _exit as exit_now
from types import FrameType
from typing import IO, Any, NoReturn

import numpy as np

from grader import driving
from grader.backends.python.worker import console, libraries, names, old_numpy, protocol
from grader.backends.python.worker.calling import Driver, callable_for
from grader.backends.python.worker.failures import describe, own_frames
from grader.backends.python.worker.loading import Importer
from grader.backends.python.worker.loops import Loop, report_loop
from grader.backends.python.worker.metering import refuse_outside_effects
from grader.backends.python.worker.outline import outline
from grader.backends.python.worker.stand_ins import Replacement, form_of
from grader.backends.python.worker.trying import Trials
from grader.sandbox.inside import messages
from grader.values.freezing import freeze
from grader.values.kinds import call
from grader.values.thawing import thaw

old_numpy.require_supported()


class Service:
    def __init__(self, requests: int, replies: int, preloaded: Sequence[str]) -> None:
        """Takes over this process's printing, and talks on these descriptors."""
        libraries.preload(preloaded)
        sys.argv = ["submission"]
        self.versions = libraries.versions()
        self.requests: IO[bytes] = os.fdopen(requests, "rb")
        self.replies: IO[bytes] = os.fdopen(replies, "wb")
        self.console = console.install()
        self.importer = Importer()
        self.drivers: dict[str, Driver] = {}
        self.case = 0
        self.trials: Trials | None = None
        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, self._say_where)

    def run(self) -> NoReturn:
        pid = os.getpid()
        # From here on the folder in which matplotlib keeps its fonts may be out of reach.
        os.environ["MPLCONFIGDIR"] = os.environ["TMPDIR"]
        try:
            while os.getpid() == pid:  # a copy that the student's code forked must not answer
                head, body = messages.receive(self.requests)
                self._answer(pickle.loads(head), body)
        finally:
            exit_now(1)

    def _answer(self, request: object, body: bytes) -> None:
        if isinstance(request, protocol.Call):
            self._reply(*self._call(request, thaw(pickle.loads(body), as_given=True)))
        elif isinstance(request, protocol.OutlineFiles):
            self._reply(self._outline_files(request))
        elif isinstance(request, protocol.Prepare):
            self._reply(self._prepare(request))
        elif isinstance(request, protocol.Load):
            self._reply(self._load())
        elif isinstance(request, protocol.ListEdits):
            self._reply(self._trials_of(request).list_edits(request, *pickle.loads(body)))
        elif isinstance(request, protocol.TryEdits) and self.trials:
            self._reply(*self.trials.try_edits(request, pickle.loads(body)))
        elif isinstance(request, protocol.DescribeEdits) and self.trials:
            self._reply(self.trials.describe(request))

    def _reply(self, reply: object, body: bytes = b"") -> None:
        head = messages.reply_head(reply)
        if isinstance(reply, protocol.Called) and (
            len(head) > messages.MAX_HEAD or len(body) > messages.MAX_BODY
        ):
            too_large = protocol.Error("Stopped", "it returned far more data than was asked for")
            cases = range(len(reply.values))
            self._reply(protocol.Called([None for _ in cases], dict.fromkeys(cases, too_large)))
        else:
            messages.send(self.replies, head, body)

    def _say_where(self, number: int, frame: FrameType | None) -> None:
        """The grader asks this just before it kills a worker that is over a limit."""

        def report(loop: Loop | None) -> NoReturn:
            stack = list(traceback.walk_stack(loop.frame if loop else frame))
            stack[:1] = [(loop.frame, loop.node.lineno)] if loop else stack[:1]
            frames = own_frames(reversed(stack), self.importer)
            self._reply(protocol.Interrupted(frames, self.case, is_in_loop=bool(loop)))
            exit_now(1)

        report_loop(frame, self.importer, report)

    def _outline_files(self, request: protocol.OutlineFiles) -> protocol.Outlined:
        self.importer.files.update(request.files)
        outlines = {
            path: outline(self.importer.parse(path), request.files[path], originals, request.kinds)
            for path, originals in request.paths.items()
        }
        return protocol.Outlined(outlines, self.versions)

    def _prepare(self, plan: protocol.Prepare) -> protocol.Prepared:
        self.drivers = {
            name: Driver(*task.driver) for name, task in plan.tasks.items() if task.driver
        }
        mentions = {task: driver.names for task, driver in self.drivers.items()}
        self.importer.driver_names = set().union(*mentions.values())
        statements = self.importer.prepare(plan)
        for task in mentions:
            mentions[task] = mentions[task] | names.taken_from_outside(self.importer.making(task))
        imported = dict.fromkeys(names.imported_modules(statements))
        modules = [name for name in imported if name.partition(".")[0] not in plan.modules]
        # The generators have to be there to be seeded.
        paths = {statement.place[0] for statement in statements}
        is_random = any("random" in self.importer.files[path].text for path in paths)
        libraries.preload([*modules, *plan.libraries, *["random", "numpy.random"] * is_random])
        functions = {task: task for task in plan.tasks}
        functions |= {task: location.function for task, location in plan.locations.items()}
        prepared = protocol.Prepared(names.task_calls(statements, functions, mentions), modules)
        try:
            for library in plan.libraries:
                importlib.import_module(library)
            for driver in self.drivers.values():
                driver.load()
            for task, stand_in in plan.stand_ins.items():
                driving.reseed()
                self.importer.replacements[task] = Replacement(task, stand_in)
        except ImportError as error:
            prepared.problem = str(error)
        return prepared

    def _load(self) -> protocol.Loading:
        importer = self.importer
        importer.announce = lambda place: self._reply(protocol.Loading(running=place))
        driving.end_cell()
        driving.reseed()
        importer.load()
        importer.announce = lambda place: None
        return protocol.Loading(None, importer.load_errors[:5])

    def _call(
        self, request: protocol.Call, calls: list[list[Any]]
    ) -> tuple[protocol.Called, bytes]:
        task, rules = request.task, self.importer.rules
        driver = self.drivers.get(task)
        replacements = self.importer.replacements.values()
        for replacement in replacements:
            replacement.was_bypassed = False
        with rules.watching([task], self._exempt(task)) if rules else contextlib.nullcontext():
            reply, body = self._call_each(
                callable_for(task, self.importer, driver), calls, request.parts
            )
        reply.bypassed_stand_in = any(replacement.was_bypassed for replacement in replacements)
        if rules and task not in self.importer.replacements:
            reply.breach = rules.breach(task, has_finished=not reply.errors)
        return reply, body

    def _exempt(self, task: str) -> set[str]:
        driver = self.drivers.get(task)
        return driver.other_entries(task, self.importer.plan.tasks[task].kind) if driver else set()

    def _trials_of(self, request: protocol.ListEdits) -> Trials:
        if self.trials is None:
            refuse_outside_effects()
            task = request.task
            function = callable_for(task, self.importer, self.drivers.get(task))
            self.trials = Trials(task, function, self.importer, self._exempt(task))
        return self.trials

    def _call_each(
        self, function: Callable[..., Any], calls: list[list[Any]], parts: int
    ) -> tuple[protocol.Called, bytes]:
        buffers: list[bytes] = []

        def store(data: bytes) -> int:
            buffers.append(data)
            return len(data)

        reply = protocol.Called([])
        self.console.take()
        before = _contents(calls[0])
        for self.case, arguments in enumerate(calls):
            stored = len(buffers)
            if self.case == 0 or "numpy.random" in sys.modules:
                driving.reseed()
            try:
                value = call(function, arguments)
                reply.form = reply.form or form_of(value, parts)
                reply.values.append(freeze(value, store))
            except BaseException as error:
                del buffers[stored:]
                reply.values.append(None)
                reply.errors[self.case] = describe(error, self.importer)
                if isinstance(error, MemoryError):
                    break
            if self.console.text:
                reply.outputs[self.case] = self.console.take()
        if 0 not in reply.errors:
            after = _contents(calls[0])
            reply.changed_arguments = [n for n in before if after[n] != before[n]]
        return reply, b"".join(buffers)


def _contents(arguments: list[Any]) -> dict[int, object]:
    """A list's other items count by identity: comparing them could run the student's code."""
    return {
        position: each.tobytes()
        if isinstance(each, np.ndarray)
        else [item if type(item) in (int, float, str) else id(item) for item in each]
        for position, each in enumerate(arguments)
        if isinstance(each, (np.ndarray, list))
    }
