"""A worker that runs one call under pdb. Its prompts and commands travel on the usual channel."""

from __future__ import annotations

import contextlib
import io
import linecache
import pdb
import pickle
import sys
from collections.abc import Callable, Collection
from os import _exit as exit_now
from types import FrameType, TracebackType
from typing import Any, Literal, NoReturn

from grader.backends.python.worker import protocol, serving
from grader.backends.python.worker.calling import DRIVER_FILE, callable_for
from grader.backends.python.worker.loading import GIVEN
from grader.sandbox.inside import messages
from grader.values.kinds import MAX_ITEMS, printable
from grader.values.thawing import thaw


class Terminal(io.TextIOBase):
    """The student's terminal, which is the grader's."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def write(self, text: str) -> int:
        self.say("running", printable(text[:MAX_ITEMS]))
        return len(text)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        self.say("waiting")
        command: protocol.Command = pickle.loads(messages.receive(self._service.requests)[0])
        return command.text + "\n"

    def say(self, state: Literal["running", "waiting", "finished", "quit"], text: str = "") -> None:
        self._service._reply(protocol.Debugging(state, text))


class Debugger(pdb.Pdb):
    """Stops in the student's own files only, and first in the function of this name, if any."""

    def __init__(self, terminal: Any, files: Collection[str], function: str | None) -> None:
        super().__init__(stdin=terminal, stdout=terminal, nosigint=True, readrc=False)
        self.prompt = ""  # the grader shows it, so that line editing works
        self._terminal, self._files, self._awaited = terminal, files, function

    def canonic(self, filename: str) -> str:
        return filename  # the files are in memory

    def stop_here(self, frame: FrameType) -> bool:
        if frame.f_code.co_filename not in self._files:
            return False
        if frame.f_code.co_name == self._awaited:
            self._awaited = None
        return self._awaited is None and super().stop_here(frame)

    def user_call(self, frame: FrameType, argument_list: None) -> None:
        """The function's first line is the place to stop, not its `def`."""

    def get_stack(
        self, f: FrameType | None, t: TracebackType | None
    ) -> tuple[list[tuple[FrameType, int]], int]:
        stack = super().get_stack(f, t)[0]
        own = [each for each in stack if each[0].f_code.co_filename in self._files] or stack
        return own, len(own) - 1

    def do_quit(self, arg: str) -> NoReturn:
        """q(uit)\n\nEnd the debugger."""
        self._terminal.say("quit")
        exit_now(0)

    do_q = do_exit = do_quit

    def at_breakpoint(self, *arguments: object, **keywords: object) -> None:
        self._awaited = None
        self.set_trace(sys._getframe(1))

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.runcall(function, *arguments, **keywords)
        except Exception as error:
            self.message(f"It raised {type(error).__name__}: {error}")
            self.reset()
            self.interaction(None, error.__traceback__)
            raise


class Service(serving.Service):
    def _answer(self, request: object, body: bytes) -> None:
        if not isinstance(request, protocol.Debug):
            return super()._answer(request, body)
        importer, terminal = self.importer, Terminal(self)
        files = {path: file for path, file in importer.files.items() if not path.startswith(GIVEN)}
        texts = {path: file.text for path, file in files.items()}
        if driver := importer.plan.tasks[request.task].driver:  # it may be what raises
            texts[DRIVER_FILE] = driver[1]
        for path, text in texts.items():
            lines = [f"{line}\n" for line in text.split("\n")]
            linecache.cache[path] = (len(text), None, lines, path)
        debugger = Debugger(terminal, files, self._first_stop(request.task))
        sys.breakpointhook = debugger.at_breakpoint
        vars(pdb).update(set_trace=debugger.at_breakpoint)
        function = callable_for(request.task, importer, self.drivers.get(request.task))
        with contextlib.redirect_stdout(terminal), contextlib.redirect_stderr(terminal):
            reply = self._call_each(
                lambda *given, **named: debugger.call(function, *given, **named),
                thaw(pickle.loads(body), as_given=True),
                request.parts,
            )
        terminal.say("finished")
        return self._reply(*reply)

    def _first_stop(self, task: str) -> str | None:
        """A driver may call other code of the student's first, such as `__init__`."""
        plan = self.importer.plan
        if task not in self.drivers or plan.tasks[task].kind == "class":
            return None
        return plan.locations[task].function.rpartition(".")[2]
