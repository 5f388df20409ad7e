"""MATLAB text as statements, in Octave's dialect too. It finds the structure and checks no more."""

import re
from collections.abc import Iterator
from typing import NamedTuple

OPENERS = {"if", "for", "parfor", "while", "switch", "try", "do", "unwind_protect"}
CLOSERS = {
    *("end", "endif", "endfor", "endparfor", "endwhile", "endswitch", "endfunction", "until"),
    *("end_try_catch", "end_unwind_protect", "endarguments"),
}
KEYWORDS = {"function", "else", "elseif", "case", "otherwise", "catch", *OPENERS, *CLOSERS}
STAND_ALONE = {"else", "otherwise", "try", "do", "unwind_protect", *CLOSERS} - {"until"}

TOKEN = re.compile(
    r"""[^\S\n]*+(?:
        (?P<skipped> [%\#].* | \.\.\..*\n? | \Z )
      | (?P<word> [A-Za-z_]\w* )
      | (?P<other> \d+(?:\.(?![.*/\\^'])\d*)?\w* | \.[*/\\^'] | [=~!<>]= | "(?:\\.|[^"\n])*+"?
                 | [\s\S] )
    )""",
    re.VERBOSE | re.ASCII,
)
QUOTED = re.compile(r"'(?:''|[^'\n])*+'?")
# As in `hold on` or `disp 'end'`: what follows the name is text.
COMMAND_WORDS = re.compile(r"""[ \t]++(?=[\w'"]|-[A-Za-z])(?:'[^'\n]*+'|"[^"\n]*+"|[^\n,;%#])*+""")
BLOCK_MARK = re.compile(r"^[ \t]*+[%#]([{}])[ \t]*+$", re.MULTILINE)


class MatlabStatement(NamedTuple):
    tokens: list[str]
    line: int
    start: int
    end: int
    is_whole: bool
    """Whether its brackets and quotes are closed."""


def is_name(token: str) -> bool:
    return token.isascii() and token.isidentifier() and token not in KEYWORDS


def read_statements(text: str) -> list[MatlabStatement]:
    return list(_Reader(_without_block_comments(text)).statements())


def _without_block_comments(text: str) -> str:
    """Blanked, so that every place in the text stays where it is."""
    pieces, depth, position = [], 0, 0
    for mark in BLOCK_MARK.finditer(text):
        piece, position = text[position : mark.end()], mark.end()
        pieces.append(re.sub(".", " ", piece) if depth else piece)
        depth = max(depth + (1 if mark[1] == "{" else -1), 0)
    return "".join(pieces) + ("" if depth else text[position:])


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = []
        self.brackets: list[str] = []
        self.is_whole = True
        self.line = 1
        self.start = self.end = self.counted = 0

    def statements(self) -> Iterator[MatlabStatement]:
        position = 0
        while position < len(self.text):
            match = TOKEN.match(self.text, position)
            assert match is not None
            assert match.lastgroup is not None
            token, position = match[match.lastgroup], match.end()
            if match.lastgroup == "skipped":
                continue
            if token in ("\n", ";", ",") and not self.brackets:
                yield from self._finished()
                continue
            is_keyword = token in KEYWORDS and self.tokens[-1:] != ["."]
            # Inside brackets `end` is an index. A bracket left open must not hide a function.
            if is_keyword and (not self.brackets or token == "function"):
                yield from self._finished()
            position = self._take(token, position - len(token))
            first = self.tokens[0]
            if first in STAND_ALONE or (first == "function" and token == ")" and not self.brackets):
                yield from self._finished()
        yield from self._finished()

    def _take(self, token: str, start: int) -> int:
        if not self.tokens:
            self.start = start
        if token == "'" and not self._is_transpose(start):
            quoted = QUOTED.match(self.text, start)
            assert quoted is not None
            token = quoted[0]
        if token in ("(", "[", "{"):
            self.brackets.append(token)
        elif token in (")", "]", "}"):
            self.is_whole &= bool(self.brackets) and self.brackets.pop() + token in "() [] {}"
        elif token[0] in "'\"":
            self.is_whole &= token[-1] == token[0]
        self.tokens.append(token)
        self.end = start + len(token)
        may_be_command = len(self.tokens) == 1 and is_name(token)
        if may_be_command and (words := COMMAND_WORDS.match(self.text, self.end)):
            self.tokens.append(f"'{' '.join(words[0].split())}'")
            self.end = words.end()
        return self.end

    def _is_transpose(self, start: int) -> bool:
        if not self.tokens or (start > self.end and self.brackets[-1:] in (["["], ["{"])):
            return False
        last = self.tokens[-1]
        is_keyword = last in KEYWORDS and len(self.tokens) == 1
        return not is_keyword and (last[-1].isalnum() or last[-1] in "_.)]}'\"")

    def _finished(self) -> Iterator[MatlabStatement]:
        if self.tokens:
            self.line += self.text.count("\n", self.counted, self.start)
            self.counted = self.start
            is_whole = self.is_whole and not self.brackets
            yield MatlabStatement(self.tokens, self.line, self.start, self.end, is_whole)
        self.tokens, self.brackets, self.is_whole = [], [], True
