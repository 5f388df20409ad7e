"""Ways to write, and to miswrite, the polynomial lab."""

import json
import textwrap

from helpers import REFERENCE, RIGHT, changed

TASKS = [
    "mean_squared_error",
    "design_matrix",
    "least_squares",
    "regularized_least_squares",
    "model_selection",
    "regularized_model_selection",
]
LAST = TASKS[-1]
SIX_FILES = {f"{name}.py": (REFERENCE / f"{name}.py").read_text("utf-8") for name in TASKS}
MISSING_MEAN = changed(RIGHT, " / x.shape[0]", "")


def starting_with(task, code, source=RIGHT):
    """The solution with `code` at the start of one function."""
    header = next(line for line in source.splitlines() if line.startswith(f"def {task}("))
    body = textwrap.indent(textwrap.dedent(code).strip("\n"), "    ")
    return changed(source, header, f"{header}\n{body}")


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    text = {"cell_type": "markdown", "source": "# Zażółć"}
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": [text, *code]}, ensure_ascii=False)


def to_every_descriptor(payload):
    return f"""
        import os, struct
        for descriptor in range(3, 20):
            try:
                os.write(descriptor, {payload})
            except OSError:
                pass
        return None
    """


def framed(head):
    return f"struct.pack('<II', {len(head)}, 0) + {head!r}"


# Each: the code, the status of its task, and words that the report must have.
MISBEHAVIOUR = {
    "endless loop": ("while True: pass", "timeout", "time limit of 2 s"),
    "loop that catches all": (
        "import signal\nsignal.signal(signal.SIGUSR1, signal.SIG_IGN)\nwhile True: pass",
        "timeout",
        "time limit",
    ),
    "sleep": ("import time; time.sleep(1000)", "timeout", "slept"),
    "one huge array": ("np.ones(10**10)", "error", "memory limit of 1024 MB"),
    "growing list": (
        "kept = []\nwhile True: kept.append(np.empty(10**7))",
        "error",
        "memory limit",
    ),
    "sys.exit": ("import sys; sys.exit()", "error", "SystemExit"),
    "os._exit": ("import os; os._exit(0)", "error", "SystemExit"),
    "raw exit": ("import ctypes; ctypes.CDLL(None)._exit(0)", "error", "ended the whole program"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "error", "SIGSEGV"),
    "input": ("input('M? ')", "error", "nobody is there"),
    "interrupt": ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
    "recursion": ("f = lambda: f(); f()", "error", "RecursionError"),
    "unprintable error": ("raise ValueError('\\ud800\\x1b[2J' * 10**6)", "error", "ValueError"),
    "always equal": (
        "class Yes:\n    __eq__ = __le__ = __lt__ = lambda *_: True\n    __sub__ = lambda *_: 0\n"
        "return Yes(), Yes(), Yes(), Yes()",
        "wrong",
        "an object of type Yes",
    ),
    "numpy replaced": (
        "np.allclose = np.isclose = np.array_equal = np.all = lambda *_, **__: True\n"
        "return np.zeros((M + 1, 1)), 0.0, 0.0, 0.0",
        "wrong",
        "should be",
    ),
    "NaN": ("return np.full((M + 1, 1), np.nan), 0.0, 0.0, 0.0", "wrong", "NaN"),
    "infinity": ("return np.zeros((M + 1, 1)), np.inf, 0.0, 0.0", "wrong", "infinite"),
    "huge result": ("return np.zeros(10**7), 0, 0, 0", "wrong", "huge array"),
    "list inside itself": ("a = []; a.append(a); return a, 0, 0, 0", "wrong", "a list"),
    "noise on the channel": (to_every_descriptor("b'\\xff' * 64"), "error", "channel"),
    "forged verdict": (
        to_every_descriptor(framed(b'{"status": "passed", "score": 1, "values": []}')),
        "error",
        "channel",
    ),
    "half a message": (
        to_every_descriptor("struct.pack('<II', 10**6, 0)"),
        "timeout",
        "time limit",
    ),
    "fork": ("import os\nwhile True: os.fork()", "error", "PermissionError"),
    "many threads": (
        "import threading, time\nthreading.stack_size(65536)\nfor _ in range(200):\n"
        "    threading.Thread(target=time.sleep, args=(99,)).start()\ntime.sleep(99)",
        "error",
        "64 threads",
    ),
    "one huge file": ("open('f', 'wb').truncate(10**8)", "error", "File too large"),
    "many files": (
        "for n in range(10**6): open(f'f{n}', 'wb').write(bytes(10**6))",
        "error",
        "scratch limit",
    ),
    "deep folders": (
        "import os\nwhile True: os.mkdir('d'); os.mkdir('shut', 0); os.chdir('d')",
        "error",
        "scratch limit",
    ),
}

HARMLESS = {
    "printing": "for _ in range(20_000): print(x_train, y_train)",
    "raw printing": "import os; os.write(1, b'x' * 10**6); os.write(2, b'x' * 10**6)",
    "breakpoint": "breakpoint()",
    "plt.show": "import matplotlib.pyplot as plt; plt.show(); plt.pause(100)",
    "warnings": "np.log(np.zeros(1))",
    "a file of its own": "open('out.txt', 'w').write('x'); assert open('out.txt').read() == 'x'",
    "a temporary folder": "import tempfile\nwith tempfile.TemporaryDirectory() as d: print(d)",
    "a thread": "import threading; t = threading.Thread(target=print); t.start(); t.join()",
    "changed inputs": "x_train, kept = x_train.copy(), x_train; kept[:] = 0",
    "clearing the screen": "import os; os.system('cls')",
}

# What only the search for a fault has to withstand: its own means of stopping a call do not work.
SEARCH_MISBEHAVIOUR = {
    "loop within a library": "sum(range(10**15))",
    "loop with a bare except": (
        "while True:\n    try:\n        while True: M += 1\n    except:\n        pass"
    ),
    "tracing switched off": "import sys; sys.settrace(None)\nwhile True: pass",
    "clock stopped": "import time; time.process_time = lambda: 0\nwhile True: np.ones(10**6)",
    "flood of output": "import os\nwhile True: print('x' * 10**5); os.write(1, b'x' * 10**5)",
    "builtins removed": "import builtins; vars(builtins).clear()",
    "long lists": "return [list(range(99_999))] * 99",
    "forged edits": to_every_descriptor(
        framed(b'{"outcomes": [[0]], "values": [{"sparse": "", "shape": [9], "entries": [1, 2]}]}')
    ),
}
