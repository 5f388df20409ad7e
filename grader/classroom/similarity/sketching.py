"""Code as hashes of its runs of tokens, blind to names, comments, layout and order of functions."""

import keyword
import re
import zlib
from collections.abc import Collection
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.submission.sources import Source

Hashes = NDArray[np.uint32]

RUN = 8
"""Tokens in a run."""
MAX_HASHES = 2000
MAX_LETTERS = 200_000
"""Of one file. No lab needs more, and the rest is not compared."""

# Comments, strings and imports. Each closing mark is optional, so that no text is scanned twice.
NOISE = {
    "python": re.compile(
        r"#.*|\\\n"
        r'|"""(?:[^"]+|"(?!""))*+(?:""")?'
        r"|'''(?:[^']+|'(?!''))*+(?:''')?"
        r'|"(?:[^"\\\n]+|\\.)*+"?'
        r"|'(?:[^'\\\n]+|\\.)*+'?"
        r"|\n[ \t]*+(?:import|from) [^\n;]*"
    ),
    "matlab": re.compile(
        r"%\{[ \t]*\n(?:[^%]+|%(?!\}))*+"
        r"|%.*|#.*|\.\.\..*"
        r'|"[^"\n]*"?'
        r"|'(?<![\w)\]}.']')[^'\n]*'?"
    ),
}
# Round brackets and semicolons can be added at will.
TOKEN = re.compile(r"\.?\w{1,80}|[^ \t;()]")
KEYWORDS = {
    "python": frozenset(keyword.kwlist),
    "matlab": frozenset({"if", "elseif", "else", "for", "while", "break", "continue", "return"}),
}
MATLAB_CLOSERS = frozenset({"end", "endif", "endfor", "endwhile", "endfunction"})
OPENERS = {"python": "def", "matlab": "function"}

# A token's code: one of these, or its CRC, which for a name is moved above FIRST_NAME.
NEWLINE, OPENER, FIRST_NAME = 0, 1, 1 << 32
MULTIPLIERS = np.array([pow(0x9E3779B97F4A7C15, n + 1, 1 << 64) for n in range(RUN)], np.uint64)


class Runs(NamedTuple):
    hashes: Hashes
    first_lines: NDArray[np.intp]
    last_lines: NDArray[np.intp]
    """Lines count from 0, on through all the sources."""


def sketch(sources: Collection[Source]) -> Hashes:
    """Distinct and sorted. All code keeps the same half of the hashes, so shares stay true."""
    hashes = np.unique(runs(sources).hashes)
    return hashes[hashes < 1 << 31][:MAX_HASHES]


def runs(sources: Collection[Source]) -> Runs:
    """Every run of tokens that stays within one function.

    A name counts as the distance to its last use in the run. That survives any renaming, and still
    tells `a * a` from `a * b`.
    """
    codes = np.concatenate([np.empty(0, np.uint64), *map(_codes, sources)])
    is_newline = codes == NEWLINE
    codes, lines = codes[~is_newline], is_newline.cumsum()[~is_newline]
    count = max(len(codes) - RUN + 1, 0)
    is_name = codes >= FIRST_NAME
    fixed, distances = codes * ~is_name, _distances(codes) * is_name
    steps = np.arange(RUN)[:, None]
    places = steps + np.arange(count)
    back = distances[places]
    values = fixed[places] + (back * (back <= steps)).astype(np.uint64)
    hashes = ((MULTIPLIERS @ values) >> np.uint64(32)).astype(np.uint32)
    function = (codes == OPENER).cumsum()
    inside = function[:count] == function[RUN - 1 :]
    return Runs(hashes[inside], lines[:count][inside], lines[RUN - 1 :][inside])


def _distances(codes: NDArray[np.uint64]) -> NDArray[np.int64]:
    """From each token back to the last equal one. RUN stands for any greater distance."""
    # With its place in the low bits, a token sorts right after the last equal one.
    ordered = np.sort(codes << np.uint64(31) | np.arange(len(codes), dtype=np.uint64))
    places = (ordered & np.uint64((1 << 31) - 1)).astype(np.int64)
    distances = np.full(len(codes), RUN)
    distances[places[1:]] = np.minimum(ordered[1:] - ordered[:-1], RUN)
    return distances


def _codes(source: Source) -> NDArray[np.uint64]:
    unread_lines = "\n" * source.text.count("\n", MAX_LETTERS)
    return _tokenised(source.text[:MAX_LETTERS] + unread_lines, source.language)


@lru_cache(maxsize=16)  # nearly everyone hands in the given files too
def _tokenised(text: str, language: str) -> NDArray[np.uint64]:
    bare = NOISE[language].sub(lambda noise: "\n" * noise[0].count("\n"), f"\n{text}\n")
    tokens = TOKEN.findall(bare)
    tokens[0] = OPENERS[language]  # no run reaches from one file into the next
    return np.fromiter(map(CODES[language], tokens), np.uint64, len(tokens))


def _code(token: str, language: str) -> int:
    if token == "\n":
        return NEWLINE
    if token == OPENERS[language]:
        return OPENER
    is_closer = language == "matlab" and token in MATLAB_CLOSERS
    is_name = token.isidentifier() and token not in KEYWORDS[language] and not is_closer
    checksum = zlib.crc32(("end" if is_closer else token).encode(errors="replace"))
    return checksum + FIRST_NAME * is_name


CODES = {each: lru_cache(4096)(partial(_code, language=each)) for each in NOISE}
