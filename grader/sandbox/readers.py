"""Confining a process that reads a student's archive or document.

It runs no student code, but a crafted file could take over a native library.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path


def confine_this_process(memory: int) -> None:
    """As a worker is, where the system can. Import what is needed of the grader first."""
    if sys.platform != "linux":
        return
    from grader.sandbox.inside.lockdown import Lockdown
    from grader.sandbox.inside.messages import Interpreter

    syscall_filter, ruleset = b"", None
    with suppress(ImportError, OSError, RuntimeError):  # the system lacks seccomp, or Landlock
        from grader.sandbox import linux

        syscall_filter = linux.syscall_filter()
        libraries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        ruleset = linux.ruleset(Interpreter.current(), readable=map(Path, libraries))
    with suppress(OSError):  # it refuses them, and the limits are set first
        Lockdown(memory, syscall_filter).apply(ruleset)
