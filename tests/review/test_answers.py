"""Declaring questions, and finding the answers as people really write them."""

import json

import pytest
from helpers import LAB, ROOT, write
from hypothesis import given
from hypothesis import strategies as st
from reviews import QUESTIONS, answers

from grader import GraderError
from grader.lab import Question
from grader.lab.course import Course
from grader.lab.reading import read_declaration
from grader.notebooks import read_cells
from grader.submission.answers import answers_in_cells, answers_in_text, model_answers


def written(text, **options):
    return {
        name: each for name, each in answers_in_text(text, QUESTIONS, **options).items() if each
    }


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        ('Question("1", "Why?")', "is a list"),
        ('["Why?"]', "write each question as Question"),
        ('[Question(1, "Why?")]', "both in quotes"),
        ('[Question("Why is it so?", "1")]', "write a short name"),
        ('[Question("a", "Why?"), Question("A", "How?")]', "question A is declared twice"),
        ('[Question("1", " ")]', "has no text"),
        ('[Question("1", "What is $\\theta$?")]', "put r before the text"),
        ('[Question("1", "Why?", 0)]', "must be a positive number"),
    ],
)
def test_a_faulty_declaration_is_explained(tmp_path, questions, message):
    text = f'from grader.lab import *\nlab = Lab("A", [Task("f")], questions={questions})\n'
    write(tmp_path, {"fixtures/a/lab.py": text})
    with pytest.raises(GraderError, match=f"lab.py: .*{message}"):
        read_declaration(Course(tmp_path).lab("a"))


def test_every_bundled_question_has_a_model_answer():
    models = model_answers(Course(ROOT).lab(LAB), QUESTIONS)
    assert [name for name, text in models.items() if len(text) > 50] == [*map(str, range(1, 11))]


def test_an_untouched_file_has_every_heading_and_no_answer():
    assert answers_in_text(answers(), QUESTIONS) == {each.name: "" for each in QUESTIONS}


@pytest.mark.parametrize(
    "text",
    [
        "## Question 1\n\n> Derive (4) from (3).\n\nMine.\n",
        "\ufeff##Question 1\r\n>Derive (4)\r\n> from (3).\r\nMine.\r\n",
        "# QUESTION\xa01:\nDerive (4) from (3).\n\nMine.",
        "### Question 1 - Derive (4) from (3).\nMine.",
        "## Question 1\n> Derive (4) from (3). Mine.",
        "Question 1\n----------\n\nMine.",
        "**Question 1.** Mine.",
        "## **Question 1**\nMine.",
        "Q1) Mine.",
        "Pytanie 1: Mine.",
        "My name\n\n## Answer 1\nMine.\n\n## Question 2\n\n> Derive (6) from (5).\n\n---\n",
    ],
)
def test_a_heading_is_found_as_people_edit_it(text):
    assert written(text) == {"1": "Mine."}


@pytest.mark.parametrize(
    "answer",
    [
        "Question 2 shows the same.",
        "1. Expand.\n2. Set the gradient to 0.",
        "## Proof\n\nExpand.",
        "> I wrote mine as a quotation.",
        "Derive (4) from (3) by expanding.",
        "## Question 11\nis none of the lab's.",
        "```\nan unclosed block",
        "$Q(w)$ is convex.",
        "-1 is the slope.",
    ],
)
def test_nothing_of_an_answer_is_lost(answer):
    assert written(answers(q1=answer, q10="Last."), by_number=True) == {"1": answer, "10": "Last."}
    assert written(f"## Question 1\n{answer}") == {"1": answer}


def test_bare_numbers_count_only_in_a_file_named_for_answers():
    text = "1. First.\n\n## 2\nSecond.\n2.5 is a number."
    assert written(text) == {}
    assert written(text, by_number=True) == {"1": "First.", "2": "Second.\n2.5 is a number."}


def test_a_notebooks_answer_goes_on_until_the_next_section():
    cells = [
        {"cell_type": "markdown", "source": QUESTIONS[0].blank_answer()},
        {"cell_type": "code", "source": "# Question 2\nplot()"},
        {
            "cell_type": "markdown",
            "source": "See ![](attachment:a.png)",
            "attachments": {"a.png": {"image/png": "AAAA\n"}},
        },
        {"cell_type": "markdown", "source": "## Handing in"},
        {"cell_type": "markdown", "source": "Save the notebook."},
    ]
    found = answers_in_cells(list(read_cells(json.dumps({"cells": cells}))), QUESTIONS)
    assert found == {"1": "See ![](data:image/png;base64,AAAA)"}


@given(st.text(min_size=1).filter(lambda text: text.isprintable() and any(map(str.isalnum, text))))
def test_any_question_is_taken_out_of_its_answer(text):
    question = Question("2b", text)
    assert answers_in_text(f"{question.blank_answer()}Mine.", [question]) == {"2b": "Mine."}
