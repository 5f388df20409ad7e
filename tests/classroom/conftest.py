import csv
import io
import sys
import zipfile

import pytest
from helpers import LAB, ROOT

import grader


@pytest.fixture
def zipped():
    def zip_of(files):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return data.getvalue()

    return zip_of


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
