"""Each link of the manual leads somewhere, and each page can be reached."""

import re

import pytest
from helpers import ROOT
from markdown_it import MarkdownIt
from pages import PAGES

MARKDOWN = MarkdownIt("commonmark").enable("table")


def targets(page):
    """The file and the anchor of each link and picture."""
    inline = (child for token in MARKDOWN.parse(PAGES[page]) for child in token.children or ())
    for address in filter(None, (each.attrGet("href") or each.attrGet("src") for each in inline)):
        if not address.startswith("https://"):
            name, _, anchor = address.partition("#")
            yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


def anchors(path):
    """As GitHub makes them from the headings."""
    tokens = MARKDOWN.parse(path.read_text("utf-8"))
    titles = [tokens[n + 1].content for n, each in enumerate(tokens) if each.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_one_heading(page):
    for path, anchor in targets(page):
        assert path.exists()
        assert not anchor or anchors(path).count(anchor) == 1, f"{path.name}#{anchor}"


def test_the_readme_leads_to_every_page_and_picture():
    linked = {path for path, _ in targets("README.md")}
    assert {path for path in ROOT.glob("docs/**/*") if path.is_file()} <= linked


def test_pages_that_the_code_names_exist():
    code = [ROOT / "Dockerfile", *ROOT.glob("grader/**/*.py")]
    named = {name for path in code for name in re.findall(r"docs/\S+\.md", path.read_text("utf-8"))}
    assert named
    assert named <= PAGES.keys()


def test_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/]+\.py)`", PAGES["docs/architecture.md"])
    paths = [path for top in ("grader", "tests", "benchmarks") for path in (ROOT / top).rglob("*")]
    assert [name for name in named if not any(path.match(name) for path in paths)] == []
