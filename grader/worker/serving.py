"""The worker's loop: one request in, one reply out."""

from __future__ import annotations

import contextlib
import importlib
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
from grader.worker import console, probe, wire
from grader.worker.failures import describe, own_frames, record
from grader.worker.loading import Program
from grader.worker.outline import outline
from grader.worker.stand_ins import matrix_form

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Service:
    def __init__(self, requests: IO[bytes], replies: IO[bytes], output: console.Console) -> None:
        self.requests, self.replies, self.console = requests, replies, output
        self.program = Program({})
        self.case = 0

    @classmethod
    def on(cls, requests: int, replies: int) -> Service:
        """The one that this process offers, on these descriptors."""
        service = cls(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"), console.install())
        if hasattr(signal, "SIGUSR1"):
            signal.signal(signal.SIGUSR1, service._say_where)
        return service

    def descriptors(self) -> tuple[int, int]:
        return self.requests.fileno(), self.replies.fileno()

    def run(self) -> NoReturn:
        pid = os.getpid()
        try:
            while os.getpid() == pid:  # a copy that the student's code forked must not answer
                head, body = wire.receive(self.requests)
                operation, arguments = pickle.loads(head)
                getattr(self, operation)(body, **arguments)
        finally:
            exit_now(1)

    def reply(self, head: object, body: bytes = b"") -> None:
        wire.send(self.replies, encode(head).encode(), body)

    def _say_where(self, number: int, frame: FrameType | None) -> None:
        """The grader asks this just before it kills a worker that is over a limit."""
        frames = own_frames(reversed(list(traceback.walk_stack(frame))), self.program)
        self.reply({"frames": frames, "case": self.case, "called": sorted(self.program.called)})
        exit_now(1)

    def hello(self, body: bytes) -> None:
        self.reply({"pid": os.getpid(), **probe.interpreter()})

    def probe(self, body: bytes, secrets: list[str], outside: str) -> None:
        self.reply(probe.refusals(secrets, outside))

    def survey(self, body: bytes, files: dict[str, str], paths: dict[str, list[str]]) -> None:
        self.program = Program(files)
        self.reply({p: outline(self.program.parse(p), files[p], paths[p]) for p in paths})

    def prepare(self, body: bytes, files: dict[str, str] | None, plan: dict[str, Any]) -> None:
        if files is not None:
            self.program = Program(files)
        preload(plan["libraries"])
        try:
            self.program.prepare(plan)
        except ImportError as error:
            self.reply(str(error))
        else:
            self.reply(None)

    def load(self, body: bytes) -> None:
        program = self.program
        program.announce = lambda path, line: self.reply({"running": [path, line]})
        _reseed()
        program.load()
        program.announce = lambda path, line: None
        self.reply({"errors": program.load_errors[:5]})

    def call(self, body: bytes, task: str, stop_at: list[str]) -> None:
        program = self.program
        function = program.function(task)
        program.called, program.stop_at = set(), set(stop_at)
        buffers: list[bytes] = []

        def store(data: bytes) -> int:
            buffers.append(data)
            return len(data)

        values, errors, outputs = [], {}, {}
        self.console.text = ""
        _reseed()
        calls = pickle.loads(body)
        before, form = _contents(calls[0]), None
        for self.case, arguments in enumerate(calls):
            stored = len(buffers)
            try:
                value = function(*arguments)
                form = form or matrix_form(value)
                values.append(freeze(value, store))
            except BaseException as error:
                del buffers[stored:]
                values.append(None)
                errors[self.case] = describe(error, program)
                if isinstance(error, MemoryError):
                    break
            if self.console.text:
                outputs[self.case] = self.console.take()
        changes = 0 not in errors and _contents(calls[0]) != before
        facts = {"called": sorted(program.called), "changes_arguments": changes, "form": form}
        head = encode({"values": values, "errors": errors, "outputs": outputs, **facts})
        if len(head) > wire.MAX_HEAD or sum(map(len, buffers)) > wire.MAX_BODY:
            too_large = record("Stopped", "it returned far more data than was asked for")
            errors = dict.fromkeys(range(len(values)), too_large)
            self.reply({"values": [None] * len(values), "errors": errors, **facts})
        else:
            wire.send(self.replies, head.encode(), b"".join(buffers))


def _contents(arguments: list[Any]) -> list[bytes]:
    return [each.tobytes() for each in arguments if isinstance(each, np.ndarray)]


def preload(modules: list[str]) -> None:
    """Imports libraries ahead of the student's code, whose time limit is not for that."""
    for name in modules:
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    console.silence_plots()


def _reseed() -> None:
    """The same code gets the same grade, whatever ran before it."""
    for name in ("random", "numpy.random"):
        if name in sys.modules:
            sys.modules[name].seed(0)


def main(memory_bytes: str) -> None:
    """A spawned worker: its standard streams become the channel, out of reach of `print`."""
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform == "linux":
        from grader.worker.lockdown import Lockdown

        Lockdown(int(memory_bytes)).limit_resources()
    Service.on(requests, replies).run()
