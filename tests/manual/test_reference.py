"""The manual names all that the product offers, and no option that it lacks."""

import re
from typing import get_args

import click
import pytest
from msgspec import Struct
from pages import PAGES

import grader
import grader.lab
from grader import results
from grader.classroom.adjustments.reading import Adjustments, StudentSection
from grader.cli import grader as program
from grader.lab import Lab, Task

REFERENCE = PAGES["docs/reference.md"]


def options_of(command):
    options = program.commands[command].params
    return {name for each in options if isinstance(each, click.Option) for name in each.opts}


def section(title):
    return REFERENCE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_each_command_is_listed_with_its_options():
    rows = re.findall(r"^\| `grader (\w+).*\|(.*)\|$", section("Commands"), re.MULTILINE)
    listed = {command: set(re.findall(r"--[\w-]+", options)) for command, options in rows}
    assert listed == {command: options_of(command) for command in program.commands}


def test_each_option_is_explained():
    cells = " ".join(re.findall(r"^\| (`.*?) \|", section("Options"), re.MULTILINE))
    assert set(re.findall(r"--[\w-]+", cells)) == set().union(*map(options_of, program.commands))


@pytest.mark.parametrize("page", PAGES)
def test_commands_within_sentences_exist(page):
    for command, rest in re.findall(r"`grader ([a-z]+)([^`]*)`", PAGES[page]):
        assert set(re.findall(r"--[\w-]+", rest)) <= options_of(command)


def test_each_public_name_is_listed():
    assert {*grader.__all__, *grader.lab.__all__} <= words_in_code(section("Python API"))


def test_each_field_of_the_record_is_listed():
    kinds = [each for each in vars(results).values() if isinstance(each, type(Struct))]
    kinds = set(kinds) - {results.HoldReason, results._Envelope}
    fields = {field for kind in kinds for field in kind.__struct_fields__}
    values = {*get_args(results.Status), *get_args(results.Outcome), *results.MarkState}
    assert fields | values <= words_in_code(section("The result record"))


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("decisions", results.Hold),
        ("feedback", get_args(results.LocationKind)),
        ("adjustments", {*Adjustments.__struct_fields__, *StudentSection.__struct_fields__}),
        ("lab-files", {*Lab.__struct_fields__, *Task.__struct_fields__}),
    ],
)
def test_each_key_is_on_its_page(page, names):
    assert set(names) <= words_in_code(PAGES[f"docs/{page}.md"])


@pytest.mark.parametrize("name", program.commands)
def test_help_is_whole(name):
    command = program.commands[name]
    assert not command.get_short_help_str(limit=66).endswith("...")
    assert all(each.help for each in command.params if isinstance(each, click.Option))
