"""`pytest --submission=PATH`. pytest loads this file on every run, so it does next to nothing."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    # Options are shared with every project's own, so these have names that nobody else wants.
    add = parser.getgroup("labgrader").addoption
    add("--submission", metavar="PATH", help="Show a submission's checks as tests.")
    add("--submission-lab", metavar="NAME", help="The lab, where the files do not tell.")
    add("--submission-course", metavar="DIR", help="The course that has the lab.")
    add("--submission-unconfined", action="store_true", help="Do not confine student code.")
    parser.addini("labgrader_check", "Check the kit that this file is in.", "bool", default=False)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    if options.submission or early_config.getini("labgrader_check"):
        options.noconftest = True  # one may be the student's
    if options.submission:
        _refuse_own_settings(early_config, Path(options.submission).resolve())


def _refuse_own_settings(config: pytest.Config, submission: Path) -> None:
    """pytest looks for its settings in any path that stands alone, before it loads plug-ins."""
    is_theirs = config.inipath and config.inipath.resolve().is_relative_to(submission)
    if is_theirs and not Path.cwd().resolve().is_relative_to(submission):
        raise pytest.UsageError(
            f"pytest took its settings from the submission's own {config.inipath}: "
            "use `grader pytest PATH`, which never reads those"
        )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("submission") or config.getini("labgrader_check"):
        from grader.pytest_plugin.items import SubmissionPlugin

        config.pluginmanager.register(SubmissionPlugin(config))
