"""Seeded damage to sample files. `FUZZ_FACTOR=100` makes each test run that much longer."""

import os
import random
import re
from collections import Counter

from grader import GraderError

SIGNS = [*",;:\"'\n\r\t -+%#*[]{}()\\.0\0\xa0²−\ud800", "", "9" * 30, "1e9", "nan", "null", "\n  "]


def damaged(text, count, words=()):
    """The text, and then copies in which a few words, signs or lines are changed."""
    rng = random.Random(0)
    yield text
    for _ in range(count * int(os.environ.get("FUZZ_FACTOR", "1"))):
        copy = text
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            pieces = re.findall(rng.choice([r"\w+|\W", r"[^,:\n]+|\W", r".*\n|.+"]), copy) or [""]
            new = rng.choice(rng.choice([pieces, SIGNS, words or pieces]))
            place = rng.randrange(len(pieces))
            pieces[place : place + rng.randrange(2)] = [new]
            copy = "".join(pieces)
        yield copy


def saved(text):
    return text.encode(errors="surrogatepass")


def assert_read_or_refused(read, texts):
    """Only a `GraderError` may be raised, and never for the first. Both outcomes must occur."""
    outcomes = Counter()
    read(saved(next(texts)))
    for text in texts:
        try:
            read(saved(text))
            outcomes["read"] += 1
        except GraderError:
            outcomes["refused"] += 1
        except Exception as error:
            error.add_note(f"while reading {text!r}")
            raise
    assert min(outcomes["read"], outcomes["refused"]) >= outcomes.total() / 50, outcomes
