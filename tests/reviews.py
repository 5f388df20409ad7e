"""Running `grader review`, and the files that students hand in for it."""

import base64
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

from helpers import LAB, ROOT, zipped
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

import grader
from grader.lab.course import Course
from grader.lab.reading import read_declaration

QUESTIONS = read_declaration(Course(ROOT).lab(LAB)).questions
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def answers(**written):
    """A kit's `answers.md`. `q3="..."` fills in one answer, and `rest` all others."""
    return "".join(
        f"{each.blank_answer()}{written.get(f'q{each.name}', written.get('rest', ''))}\n\n"
        for each in QUESTIONS
    )


def grade(folder, **options):
    """Grades `class` into `out`."""
    options = {"lab": LAB, "course": ROOT, "unconfined": sys.platform != "linux"} | options
    return grader.batch(folder / "class", folder / "out", **options).summary


def drawn(kind, text="My figure"):
    figure, file = Figure(figsize=(4, 2.5)), io.BytesIO()
    axes = figure.subplots()
    axes.plot([0, 1, 2, 3], [0, 3, 1, 2])
    axes.set_title(text)
    figure.savefig(file, format=kind)
    return file.getvalue()


def word_file(text):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
    return zipped({"word/document.xml": f'<w:document xmlns:w="{space}">{body}</w:document>'})


def notebook_with(code, texts, outputs=()):
    picture = {"data": {"image/png": base64.b64encode(drawn("png")).decode()}}
    cells = [{"cell_type": "code", "source": code, "outputs": [picture, *outputs]}]
    return json.dumps({"cells": cells + [{"cell_type": "markdown", "source": t} for t in texts]})


class Server:
    def __init__(self, out, *options, launchers=None):
        """With `launchers`, it opens its page through the `xdg-open` in that folder."""
        options = options if launchers else ("--no-browser", *options)
        command = [sys.executable, "-m", "grader", "review", str(out), *options]
        path = {"PATH": str(launchers)} if launchers else {}
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env={**os.environ, "PYTHONUTF8": "1", **path},
        )
        first = self.process.stdout.readline()
        assert first.startswith("Open "), self.process.stderr.read()
        self.link = first.split()[1]
        self.root = self.link.partition("?")[0]

    def stop(self):
        """As Ctrl-C does. Returns the exit status, and what it wrote to standard error."""
        self.process.send_signal(signal.SIGINT)
        errors = self.process.communicate(timeout=60)[1]
        return self.process.returncode, errors

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.returncode is None:
            self.process.kill()
            print(self.process.communicate()[1])


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


def swapped(page, action):
    """Does something that makes the page show another view, and waits for that view."""
    page.evaluate("document.getElementById('view').dataset.old = 'yes'")
    action()
    page.wait_for_selector("#view:not([data-old]), #problem:not([hidden])")
    assert not page.is_visible("#problem"), page.text_content("#problem")


def press(page, *keys):
    swapped(page, lambda: [page.keyboard.press(key) for key in keys])


def click(page, label, within="#view"):
    swapped(page, page.locator(within).get_by_role("button", name=label).first.click)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
