"""The manual's pages, and following one as its reader would."""

import re
import shlex
import subprocess
import sys
import textwrap
from typing import NamedTuple
from urllib.request import urlopen

from helpers import ROOT, run_grader, write
from reviews import Server

PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
BLOCK = re.compile(r"(?:^`(\S+)`\n\n)?^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
NOT_RUN = re.compile(
    r"python3? (-m venv|dev\.py|benchmarks/)|(source|pip|uv|sudo|docker build) |.*LABGRADER_ROOT"
    r"|~/labgrader-venv/bin/pip "
)
"""These install or measure. Kits and the Gradescope bundle are installed in their own tests."""
SHOWS_A_FAULT = ("check", "pytest")
"""The manual runs these on wrong code, so they exit with 1."""


class Block(NamedTuple):
    path: str
    """The file that it is, if a line above it names one."""
    language: str
    text: str


def blocks(page):
    found = BLOCK.findall(PAGES[page])
    return [Block(path, language, textwrap.dedent(text)) for path, language, text in found]


def commands(block):
    """As lists of words. The container's command is run without the container."""
    lines = block.text.splitlines() if block.language == "sh" else ()
    lines = (re.sub(r"^docker run .* labgrader ", "grader ", line) for line in lines)
    return [shlex.split(line, comments=True) for line in lines if not NOT_RUN.match(line)]


def is_program(block):
    return block.language == "python" and block.text.startswith("import grader\n")


def follow(page, folder):
    """Saves the page's files, runs its commands and compares what they print. Returns all that."""
    printed = []
    for block in blocks(page):
        if block.path and not block.path.startswith("examples/"):
            write(folder, {block.path: block.text})
        elif block.language == "text":
            _assert_shown(block.text, printed[-1])
        elif is_program(block):
            printed.append(_run_program(block.text, folder))
        elif block.language == "sh":
            printed.append("")
            for words in commands(block):
                match words:
                    case ["cd", name]:
                        folder = folder / name
                    case ["mkdir", name]:
                        (folder / name).mkdir()
                    case ["grader", "review", out, *options]:
                        printed[-1] += open_review(folder / out, options)
                    case ["grader", command, *arguments]:
                        run = run_grader(command, *arguments, cwd=folder, typed="")
                        assert run.returncode == (command in SHOWS_A_FAULT), run.stdout + run.stderr
                        printed[-1] += run.stdout
                    case _:
                        raise AssertionError(f"{page} has a command that is not tested: {words}")
    return "".join(printed)


def _assert_shown(shown, printed):
    """The shown lines must come in their order. `...` stands for others."""
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        assert line == "..." or line in lines, f"{line!r} is not in:\n{printed}"


def _run_program(text, folder):
    command = [sys.executable, "-X", "utf8", "-c", text]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    assert run.returncode == 0, run.stderr
    return run.stdout


def open_review(out, options=()):
    with Server(out, *options) as server:
        with urlopen(f"{server.root}Marta/decisions") as reply:
            page = reply.read().decode()
        assert server.stop() == (0, "")
    return page
