"""The sandbox as the rest of the grader uses it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Self

from grader.errors import GraderError
from grader.sandbox.confinement import CannotConfineError, Level, require_proof, restrictions
from grader.sandbox.fork_server import ForkServer
from grader.sandbox.inside.messages import Probe, Probed
from grader.sandbox.process import Program
from grader.sandbox.spawning import Spawner
from grader.sandbox.watchdog import Watchdog
from grader.sandbox.worker import StoppedError, Worker

MAX_SERVERS = 6
TRUSTED_SECONDS = 60
"""The time limit for steps that run no student code."""
PROBE_MEMORY = 256 << 20


class Sandbox:
    """Starts workers, one at a time, at a level of confinement that it has proved."""

    def __init__(
        self,
        level: Level,
        *,
        python: Path | None = None,
        secret: Sequence[Path] = (),
        spawn: bool = sys.platform != "linux",
        may_be_unconfined: bool = False,
    ) -> None:
        """With `may_be_unconfined`, a system that cannot give `level` gives limits only."""
        if spawn and level != "none" and not may_be_unconfined:
            raise CannotConfineError("this system is not Linux")
        found = shutil.which(python) if python else sys.executable
        if found is None:
            raise GraderError(f"{python} is not a program: --python takes a Python interpreter")
        self.level: Level = "none" if spawn else level
        self.python = os.path.abspath(found)  # noqa: PTH100 - a link is how a venv is recognised
        self.proven: tuple[str, ...] = ()
        """What a test worker tried and was refused."""
        self._secret, self._may_be_unconfined = secret, may_be_unconfined
        self._spawner = Spawner(self.python) if spawn else None
        self._servers: dict[Program, ForkServer] = {}
        self._proved: set[Program] = set()
        self._watchdog = Watchdog()

    def start(self, program: Program, memory: int) -> Worker:
        self._prove_once(program)
        if self._spawner:
            process = self._spawner.start(program, memory)
        else:
            process = self._servers[program].start(memory)
        return Worker(process, self._watchdog, memory, has_last_reply=bool(program.service))

    def preload(self, program: Program) -> None:
        """Starts the fork server for this program, without waiting for it."""
        if self._spawner or (program in self._servers and self._servers[program].is_alive()):
            return
        self._stop_server(program)
        if len(self._servers) >= MAX_SERVERS:
            self._stop_server(list(self._servers)[-1])
        self._servers[program] = ForkServer(self.python, program)

    def prove(self, program: Program) -> None:
        """Raises if this program's workers could not be confined as promised.

        Afterwards the process may fork: no thread runs, which a copy would believe that it had.
        """
        self._prove_once(program)
        self._watchdog.close()

    def _prove_once(self, program: Program) -> None:
        self.preload(program)
        if self.level == "none" or program in self._proved:
            return
        server = self._servers[program]
        try:
            server.restrictions = restrictions(self.level, server, program.readable, self._secret)
            self.proven = require_proof(self.level, self._probe(server))
            self._proved.add(program)
        except CannotConfineError:
            if self.proven or not self._may_be_unconfined:
                raise
            self.level = "none"
            self._stop_server(program)
            self.preload(program)

    def _probe(self, server: ForkServer) -> Probed:
        answers = [file for path in self._secret for file in path.glob("*/hidden.pkl")]
        libraries = [
            file
            for folder in map(Path, server.describe().library_folders)
            for file in islice(filter(self._is_public, folder.glob("*/__init__.py")), 1)
        ]
        process = server.start(PROBE_MEMORY, is_probe=True)
        worker = Worker(process, self._watchdog, PROBE_MEMORY, has_last_reply=False)
        try:
            with tempfile.TemporaryDirectory(prefix="labgrader-probe-") as folder:
                Path(folder).chmod(0o1777)  # like /tmp
                private = Path(folder, "private")
                private.touch(0o600)
                secrets = list(map(str, [private, *answers]))
                request = Probe(secrets, str(private), list(map(str, libraries)))
                return worker.ask(Probed, TRUSTED_SECONDS, request)
        except StoppedError:
            raise CannotConfineError("the system did not accept the restrictions") from None
        finally:
            worker.close()

    def _is_public(self, file: Path) -> bool:
        return file.parent.name != "grader" and not any(map(file.is_relative_to, self._secret))

    def _stop_server(self, program: Program) -> None:
        self._proved.discard(program)
        if server := self._servers.pop(program, None):
            server.close()

    def close(self) -> None:
        self._watchdog.close()
        for program in list(self._servers):
            self._stop_server(program)
        if self._spawner:
            self._spawner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
