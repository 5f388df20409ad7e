import os
import signal
import sys

import pytest
from helpers import LAB, ROOT, write
from hypothesis import settings

from grader import Grader

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")
# A background job ignores Ctrl-C and passes that on, so the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _same_terminal_everywhere(monkeypatch):
    """Reports are wrapped to the terminal's width."""
    monkeypatch.setenv("COLUMNS", "100")


@pytest.fixture(scope="session")
def grader():
    """Grades the polynomial lab on all cases, confined where the system can."""
    with Grader(lab=LAB, course=ROOT, unconfined=sys.platform != "linux") as warm:
        yield warm


@pytest.fixture
def grade(grader, tmp_path_factory):
    """Grades one module's text, or a dict of files."""

    def grade_files(files, *, staff=False):
        files = files if isinstance(files, dict) else {"content.py": files}
        return grader.grade(write(tmp_path_factory.mktemp("student"), files), staff=staff)

    return grade_files


def pytest_sessionfinish(session):
    """CI installs every program that a test needs, so there a skip is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FORBID_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
