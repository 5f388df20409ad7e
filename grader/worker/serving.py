"""The worker's loop: one request in, one reply out."""

from __future__ import annotations

import json
import os
import pickle
import signal
import sys
import traceback
from os import _exit as exit_now
from types import FrameType
from typing import IO, Any, NoReturn

import numpy as np

from grader.plain import freeze
from grader.worker import console, libraries, names, probe, protocol
from grader.worker.failures import describe, own_frames
from grader.worker.loading import Program
from grader.worker.outline import outline
from grader.worker.protocol import (
    Call,
    Called,
    Describe,
    Error,
    Interrupted,
    Load,
    Loading,
    Outline,
    Prepare,
    Prepared,
    Probe,
    Survey,
)
from grader.worker.stand_ins import Replacement, form_of

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=vars).encode


class Service:
    def __init__(self, requests: int, replies: int) -> None:
        """Takes over this process's printing, and talks on these descriptors."""
        self.requests: IO[bytes] = os.fdopen(requests, "rb")
        self.replies: IO[bytes] = os.fdopen(replies, "wb")
        self.console = console.install()
        self.program = Program()
        self.case = 0
        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, self._say_where)

    def run(self) -> NoReturn:
        pid = os.getpid()
        try:
            while os.getpid() == pid:  # a copy that the student's code forked must not answer
                head, body = protocol.receive(self.requests)
                self._answer(pickle.loads(head), body)
        finally:
            exit_now(1)

    def _answer(self, request: object, body: bytes) -> None:
        if isinstance(request, Call):
            self._reply(*self._call(request, pickle.loads(body)))
        elif isinstance(request, Survey):
            self._reply(self._survey(request))
        elif isinstance(request, Prepare):
            self._reply(self._prepare(request))
        elif isinstance(request, Load):
            self._reply(self._load())
        elif isinstance(request, Probe):
            self._reply(probe.probe(request))
        elif isinstance(request, Describe):
            self._reply(probe.interpreter())

    def _reply(self, reply: object, body: bytes = b"") -> None:
        head = encode(reply).encode()
        if isinstance(reply, Called) and (
            len(head) > protocol.MAX_HEAD or len(body) > protocol.MAX_BODY
        ):
            too_large = Error("Stopped", "it returned far more data than was asked for")
            cases = range(len(reply.values))
            self._reply(Called([None for _ in cases], dict.fromkeys(cases, too_large)))
        else:
            protocol.send(self.replies, head, body)

    def _say_where(self, number: int, frame: FrameType | None) -> None:
        """The grader asks this just before it kills a worker that is over a limit."""
        frames = own_frames(reversed(list(traceback.walk_stack(frame))), self.program)
        self._reply(Interrupted(frames, self.case))
        exit_now(1)

    def _survey(self, request: Survey) -> dict[str, Outline]:
        self.program.files.update(request.files)
        return {
            path: outline(self.program.parse(path), request.files[path].text, originals)
            for path, originals in request.paths.items()
        }

    def _prepare(self, plan: Prepare) -> Prepared:
        statements = self.program.prepare(plan)
        imported = dict.fromkeys(names.imported_modules(statements))
        modules = [name for name in imported if name.partition(".")[0] not in plan.modules]
        # The generators have to be there to be seeded.
        is_random = any("random" in file.text for file in self.program.files.values())
        libraries.preload([*modules, *["random", "numpy.random"] * is_random])
        functions = {
            task: plan.homes[task][1] if task in plan.homes else task for task in plan.tasks
        }
        prepared = Prepared(names.task_calls(statements, functions), modules)
        try:
            for task, stand_in in plan.stand_ins.items():
                self.program.replacements[task] = Replacement(task, stand_in)
        except ImportError as error:
            prepared.problem = str(error)
        return prepared

    def _load(self) -> Loading:
        program = self.program
        program.announce = lambda place: self._reply(Loading(running=place))
        libraries.reseed()
        program.load()
        program.announce = lambda place: None
        return Loading(errors=program.load_errors[:5])

    def _call(self, request: Call, calls: list[list[Any]]) -> tuple[Called, bytes]:
        function = self.program.function(request.task)
        replacements = self.program.replacements.values()
        for replacement in replacements:
            replacement.was_bypassed = False
        buffers: list[bytes] = []

        def store(data: bytes) -> int:
            buffers.append(data)
            return len(data)

        reply = Called([])
        self.console.take()
        libraries.reseed()
        before = _contents(calls[0])
        for self.case, arguments in enumerate(calls):
            stored = len(buffers)
            try:
                value = function(*arguments)
                reply.form = reply.form or form_of(value, request.parts)
                reply.values.append(freeze(value, store))
            except BaseException as error:
                del buffers[stored:]
                reply.values.append(None)
                reply.errors[self.case] = describe(error, self.program)
                if isinstance(error, MemoryError):
                    break
            if self.console.text:
                reply.outputs[self.case] = self.console.take()
        reply.changes_arguments = 0 not in reply.errors and _contents(calls[0]) != before
        reply.bypassed_stand_in = any(replacement.was_bypassed for replacement in replacements)
        return reply, b"".join(buffers)


def _contents(arguments: list[Any]) -> list[bytes]:
    return [each.tobytes() for each in arguments if isinstance(each, np.ndarray)]


def main(memory_bytes: str) -> None:
    """A spawned worker: its standard streams become the channel, out of reach of `print`."""
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform == "linux":
        from grader.worker.lockdown import Lockdown

        Lockdown(int(memory_bytes)).limit_resources()
    Service(requests, replies).run()
