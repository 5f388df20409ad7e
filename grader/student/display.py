"""Teaching IPython to show results as compact reports."""

import os
from pathlib import Path
from typing import Any

import click

from grader.reports.notebook import ZipFacts, compact_report
from grader.reports.terminal import summary
from grader.results import Result
from grader.student.packing import Packed, listing


def show_results_compactly(shell: Any, notebook_folder: Path) -> None:
    def packed_html(packed: Packed) -> str:
        link = Path(os.path.relpath(packed.path, notebook_folder)).as_posix()
        files, left_out = listing(packed.files), listing(packed.left_out)
        return compact_report(packed.result, ZipFacts(link, files, left_out, packed.warnings))

    html, plain = (shell.display_formatter.formatters[f"text/{n}"] for n in ("html", "plain"))
    html.for_type(Result, compact_report)
    html.for_type(Packed, packed_html)
    plain.for_type(Result, lambda result, out, _: out.text(click.unstyle(summary(result))))
    plain.for_type(Packed, lambda packed, out, _: out.text(click.unstyle(packed.summary())))
