"""The manual quotes `examples/`: a line with only the file's path, and then a fenced block."""

import json
import re

import pytest
from helpers import ROOT
from pages import PAGES

QUOTE = re.compile(r"^`(examples/\S+)`\n\n```\w*\n(.*?)^```$", re.M | re.S)
# Looser than QUOTE, so that a slip in a caption cannot exempt its block.
CAPTION = re.compile(r"examples/\S+\.\w+\S*\s*^```", re.M)
QUOTES = [
    pytest.param(path, block, id=f"{page}-{number}-{path}")
    for page, text in sorted(PAGES.items())
    for number, (path, block) in enumerate(QUOTE.findall(text), 1)
]


def texts_of(path):
    """A notebook is quoted by its cells."""
    text = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        return ["".join(cell["source"]) for cell in json.loads(text)["cells"]]
    return [text]


@pytest.mark.parametrize(("path", "block"), QUOTES)
def test_a_quote_is_whole_lines_of_its_file(path, block):
    assert block.strip()
    assert any(f"\n{block}" in f"\n{text}\n" for text in texts_of(ROOT / path))


def test_no_quote_is_overlooked():
    assert QUOTES
    for page, text in PAGES.items():
        assert len(CAPTION.findall(text)) == len(QUOTE.findall(text)), page


def test_each_path_that_the_manual_names_exists():
    named = {path for text in PAGES.values() for path in re.findall(r"`(examples/\S*)`", text)}
    assert not [path for path in named if not (ROOT / path).exists()]
