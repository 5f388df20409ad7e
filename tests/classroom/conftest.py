import csv
import sys

import pytest
from helpers import LAB, ROOT

import grader


@pytest.fixture
def batch(tmp_path):
    """Grades `class` into `out`, both in the test's folder, and returns the run's summary."""

    def run(path="class", out="out", **options):
        options = {"lab": LAB, "course": ROOT, "unconfined": sys.platform != "linux"} | options
        return grader.batch(tmp_path / path, tmp_path / out, **options).summary

    return run


@pytest.fixture
def table():
    def rows_of(path, delimiter=","):
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter))

    return rows_of
