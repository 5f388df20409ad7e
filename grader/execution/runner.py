"""Hands out workers, one at a time, at a level of confinement that it has proved."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from grader.errors import GraderError
from grader.execution.channel import StoppedError, Worker
from grader.execution.confinement import MUST_REFUSE, CannotConfineError, Level, restrictions
from grader.execution.fork_server import ForkServer
from grader.execution.process import cannot_start
from grader.execution.spawning import Spawner
from grader.execution.watchdog import Watchdog
from grader.intake.submission import IMPORT_LINE
from grader.worker.protocol import Describe, Interpreter, Probe, Probed

# Slow to import, so each combination that a class uses gets a server that has it loaded.
LIBRARIES = {
    "scipy": ("scipy.linalg", "scipy.special", "scipy.sparse.linalg"),
    "optimize": ("scipy.optimize",),
    "matplotlib": ("matplotlib.pyplot",),
    "pylab": ("matplotlib.pyplot",),
    "sklearn": ("sklearn.linear_model", "sklearn.preprocessing", "sklearn.metrics"),
    "pandas": ("pandas",),
}
MAX_SERVERS = 6
TRUSTED_SECONDS = 60
"""For steps that run no student code."""
PROBE_MEMORY = 256 << 20
OLDEST = {"python": (3, 9), "numpy": (1, 23)}


class Profile(NamedTuple):
    """What a worker needs beyond the basics."""

    libraries: tuple[str, ...] = ()
    readable: tuple[Path, ...] = ()


def profile_for(texts: Iterable[str]) -> Profile:
    imports = " ".join(line for text in texts for line in IMPORT_LINE.findall(text))
    used = [modules for name, modules in LIBRARIES.items() if name in imports]
    return Profile(tuple(module for modules in used for module in modules))


class Runner:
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
        self._may_be_unconfined = may_be_unconfined
        found = shutil.which(python) if python else sys.executable
        if found is None:
            raise GraderError(f"{python} is not a program: --python takes a Python interpreter")
        self.level: Level = "none" if spawn else level
        self.python = os.path.abspath(found)  # noqa: PTH100 - a link is how a venv is recognised
        self.versions: dict[str, str] = {}
        self.proven: tuple[str, ...] = ()
        self._secret = secret
        self._spawner = Spawner(self.python) if spawn else None
        self._servers: dict[Profile, ForkServer] = {}
        self._ready: set[Profile] = set()
        self._watchdog = Watchdog()

    def warm(self, profile: Profile = Profile()) -> None:  # noqa: B008
        """Starts the server for these workers, without waiting for it."""
        if self._spawner or (profile in self._servers and self._servers[profile].is_alive()):
            return
        self._retire(profile)
        if len(self._servers) >= MAX_SERVERS:
            self._retire(list(self._servers)[-1])
        self._servers[profile] = ForkServer(self.python, profile.libraries)

    def launcher(self, profile: Profile = Profile()) -> Spawner | ForkServer:  # noqa: B008
        """Ready to start workers. Raises if they could not be confined as promised."""
        if self._spawner:
            return self._spawner
        self.warm(profile)
        server = self._servers[profile]
        if profile not in self._ready:
            try:
                server.restrictions = restrictions(
                    self.level, server, readable=profile.readable, secret=self._secret
                )
                self._accept(server.describe())
                self._prove(server)
            except CannotConfineError:
                if self.proven or not self._may_be_unconfined:
                    raise
                self.level = "none"
                self._retire(profile)
                return self.launcher(profile)
            self._ready.add(profile)
        return server

    def start(self, profile: Profile, memory: int, command: Sequence[str] = ()) -> Worker:
        """A Python worker, or with `command` any program that speaks on its standard streams."""
        process = self.launcher(profile).start(memory, command)
        worker = Worker(process, self._watchdog, memory, is_python=not command)
        if self._spawner and command and sys.platform == "linux":
            import resource

            # There the watchdog leaves memory to the kernel, and only Python workers ask for that.
            with contextlib.suppress(OSError):
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (memory, memory))
        if self._spawner and not command:
            try:
                hello = worker.ask(Interpreter, TRUSTED_SECONDS, Describe())
            except StoppedError:
                raise cannot_start(self.python, "") from None
            process.pid = hello.pid
            self._accept(hello)
        return worker

    def follow(self) -> None:
        """Moves servers that another process started onto this one's cores."""
        for server in self._servers.values():
            server.pin()

    def _accept(self, interpreter: Interpreter) -> None:
        self.versions = interpreter.versions
        for name, oldest in OLDEST.items():
            if version_tuple(self.versions[name]) < oldest:
                raise cannot_start(self.python, f"it has {name} {self.versions[name]}")

    def _prove(self, server: ForkServer) -> None:
        if self.level == "none":
            return
        courses = [path for path in self._secret if path.name == "fixtures"]
        answers = [str(file) for path in courses for file in path.glob("*/hidden.pkl")]
        worker = Worker(server.start(PROBE_MEMORY), self._watchdog, PROBE_MEMORY, is_python=True)
        try:
            with tempfile.TemporaryDirectory(prefix="labgrader-probe-") as folder:
                Path(folder).chmod(0o1777)  # like /tmp
                canary = Path(folder, "canary")
                canary.touch(0o600)
                libraries = server.describe().library_files
                request = Probe([str(canary), *answers], str(canary), libraries)
                found = worker.ask(Probed, TRUSTED_SECONDS, request)
        except StoppedError:
            raise CannotConfineError("the system did not accept the restrictions") from None
        finally:
            worker.close()
            self._watchdog.close()  # a process may fork once it has its proof
        if allowed := [name for name in MUST_REFUSE[self.level] if name not in found.refused]:
            raise CannotConfineError(f"a test worker got past the guard for: {', '.join(allowed)}")
        if found.obstacle:
            raise CannotConfineError(
                f"a test worker was refused what right code needs ({found.obstacle}); Python and "
                "the temporary folder must be on a Linux file system, so in WSL not under /mnt"
            )
        self.proven = tuple(found.refused)

    def _retire(self, profile: Profile) -> None:
        self._ready.discard(profile)
        if server := self._servers.pop(profile, None):
            server.close()

    def close(self) -> None:
        self._watchdog.close()
        for profile in list(self._servers):
            self._retire(profile)
        if self._spawner:
            self._spawner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def version_tuple(version: str) -> tuple[int, ...]:
    """Major and minor."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))
