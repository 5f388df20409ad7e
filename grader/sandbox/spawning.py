"""The portable way to start a worker: a new process for each, with limits but no confinement."""

import contextlib
import subprocess
import sys

import psutil

from grader.sandbox import process
from grader.sandbox.inside import scratch
from grader.sandbox.process import Process, Program


class Spawner:
    def __init__(self, python: str) -> None:
        self.python = python
        self.scratch = process.new_scratch()
        self._has_started = False
        self._spare: tuple[Program, int, subprocess.Popen[bytes]] | None = None

    def start(self, program: Program, memory: int) -> Process:
        if self._spare and self._spare[:2] != (program, memory):
            self._drop_spare()
        child = self._spare[2] if self._spare else self._spawn(program, memory)
        # A second worker is seldom the last, as under --watch: the next one loads meanwhile.
        wants_spare = self._has_started and program.service
        self._spare = (program, memory, self._spawn(program, memory)) if wants_spare else None
        self._has_started = True
        assert child.stdin is not None
        assert child.stdout is not None
        # A service says its id once it is ready: on Windows the child may be only a launcher.
        pid = child.stdout.readline() if program.service else child.pid
        if not pid:
            raise process.cannot_start(self.python, child.communicate()[1])
        return Process(
            int(pid),
            child.stdin,
            child.stdout,
            self.scratch,
            kill=lambda: process.kill_group(child.pid),
            finish=lambda: self._finish(child),
        )

    def _spawn(self, program: Program, memory: int) -> subprocess.Popen[bytes]:
        boot = [self.python, str(process.BOOT), "single", str(memory), program.service]
        child = subprocess.Popen(
            [*boot, *program.arguments] if program.service else program.arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if program.service else subprocess.DEVNULL,
            cwd=self.scratch,
            env=process.environment(self.python, self.scratch),
            start_new_session=True,
        )
        if sys.platform == "linux" and not program.service:  # a service limits itself
            with contextlib.suppress(psutil.Error, OSError):
                psutil.Process(child.pid).rlimit(psutil.RLIMIT_DATA, (memory, memory))
        return child

    def _finish(self, child: subprocess.Popen[bytes]) -> int:
        process.kill_group(child.pid)
        process.close_all(*filter(None, (child.stdin, child.stdout, child.stderr)))
        status = child.wait()
        with contextlib.suppress(PermissionError):  # Windows lets go of files a little later
            scratch.empty(self.scratch)
        return status

    def _drop_spare(self) -> None:
        if self._spare:
            self._finish(self._spare[2])
        self._spare = None

    def close(self) -> None:
        self._drop_spare()
        with contextlib.suppress(OSError):
            self.scratch.rmdir()
