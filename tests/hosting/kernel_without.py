"""`kernel_without.py FEATURES COMMAND...` runs the command as if the kernel lacked the features."""

import errno
import os
import sys

import pyseccomp as seccomp

LANDLOCK_CALLS = (444, 445, 446)
PR_SET_SECCOMP = 22

features, *command = sys.argv[1:]
rules, absent = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.ENOSYS)
if "landlock" in features:
    for call in (*LANDLOCK_CALLS, "unshare"):
        rules.add_rule(absent, call)
if "seccomp" in features:
    rules.add_rule(absent, "seccomp")
    rules.add_rule(absent, "prctl", seccomp.Arg(0, seccomp.EQ, PR_SET_SECCOMP))
if "users" in features:
    for call in ("setuid", "setreuid", "setresuid"):
        rules.add_rule(seccomp.ERRNO(errno.EPERM), call)
rules.load()
os.execvp(command[0], command)
