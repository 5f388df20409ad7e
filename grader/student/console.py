"""Printing on a console whose encoding may lack mathematical and Polish letters."""

import codecs
import io
import sys
import unicodedata

import click

from grader.reports.terminal import summary
from grader.results import Result

if sys.platform == "win32":
    import colorama

SIGNS = {
    "×": "x", "·": "*", "−": "-", "–": "-", "—": "-", "±": "+-", "√": "sqrt", "∞": "inf",
    "≥": ">=", "≤": "<=", "≠": "!=", "≈": "~", "→": "->", "‖": "||", "Σ": "sum", "∑": "sum",
    "½": "1/2", "⁻": "^-", "λ": "lambda", "ł": "l", "Ł": "L",
    "‘": "'", "’": "'", "“": '"', "”": '"', "„": '"',
}  # fmt: skip


def spelled(text: str) -> str:
    """In ASCII: `(ΦᵀΦ)⁻¹` gives `(Phi^TPhi)^-1`."""
    return "".join(map(_spelled_letter, text)).replace("^-^", "^-")


def _spelled_letter(letter: str) -> str:
    if letter in SIGNS:
        return SIGNS[letter]
    name = unicodedata.name(letter, "")
    if name.startswith("GREEK") and " LETTER " in name:
        word = name.partition(" LETTER ")[2].split()[0]
        return word.title() if letter.isupper() else word.lower()
    kind = unicodedata.decomposition(letter).partition(" ")[0]
    plain = unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    return {"<super>": "^", "<sub>": "_"}.get(kind, "") + (plain or "?")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return spelled(error.object[error.start : error.end]), error.end


def spell_out_missing_letters() -> None:
    """From now on, printing never fails on a letter that the console lacks."""
    codecs.register_error("labgrader.spell", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="labgrader.spell")


def prepare_console() -> None:
    spell_out_missing_letters()
    if sys.platform == "win32":
        colorama.just_fix_windows_console()  # the old console would print colour codes as text


def show(result: Result) -> None:
    """Prints the summary as `grader check` does. Courses' `main.py` files call it."""
    prepare_console()
    click.echo(summary(result))
