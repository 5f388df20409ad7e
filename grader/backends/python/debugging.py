"""A Python session that can run a call under a debugger, as confined as any other."""

from collections.abc import Callable
from typing import Any

from grader.backends.python.session import PythonSession
from grader.backends.python.worker import protocol
from grader.lab.loaded import Calls
from grader.sandbox.worker import StoppedError


class DebugSession(PythonSession):
    service = "grader.backends.python.worker.debugging"

    def debug(
        self,
        task: str,
        call: Calls,
        seconds: float,
        show: Callable[[str], None],
        ask: Callable[[], str],
    ) -> Any:
        """Returns the call's value or `Raised`. Raises `EOFError` if the student quits.

        The code has `seconds` from each command to the next stop.
        """
        worker = self._loaded()
        request: object = protocol.Debug(task, call.parts)
        try:
            while True:
                with worker.limited(seconds):
                    worker.send(request, call.pickled * isinstance(request, protocol.Debug))
                    while (reply := worker.receive(protocol.Debugging)[0]).state == "running":
                        show(reply.output)
                    if reply.state == "finished":
                        return self._read_run(task, *worker.receive(protocol.Called), 1).results[0]
                if reply.state == "quit":
                    raise EOFError
                request = protocol.Command(ask())
        except StoppedError as error:
            return self._stopped_run(error, 1).results[0]
