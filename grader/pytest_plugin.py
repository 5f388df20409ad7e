"""`pytest --submission PATH`. pytest loads this file on every run, so it only adds options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("labgrader")
    group.addoption("--submission", metavar="PATH", help="Show a submission's checks as tests.")
    group.addoption("--lab", metavar="NAME", help="The lab, where the files do not tell.")
    group.addoption("--course", metavar="DIR", help="The course that has the lab.")
    group.addoption("--unconfined", action="store_true", help="Do not confine student code.")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("submission"):
        from grader.pytest_items import SubmissionPlugin

        config.pluginmanager.register(SubmissionPlugin(config))
