"""A hand-written YAML file as nested names and texts, each with its line."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

import yaml
from msgspec import Struct

from grader.classroom.platforms.sheets import read_text
from grader.errors import GraderError

MAX_DEPTH = 4
SETTING = re.compile(r"(?:^|(?<=\r))[ \t]*[^#\s]", re.MULTILINE)


class Node(Struct, frozen=True):
    path: Path
    line: int
    key: str
    value: str | dict[str, Node]

    def error(self, problem: str) -> GraderError:
        return GraderError(f"{self.path}, line {self.line}: {problem}")

    def merged(self, other: Node) -> Node:
        """With the same setting, or the same section, of another file."""
        if not self.value or not other.value or self.value == other.value:
            return self if self.value else other
        if isinstance(self.value, str) or isinstance(other.value, str):
            raise other.error(
                f"{other.key[:60]} is set differently in {self.path}, line {self.line}: keep one"
            )
        nodes = dict(self.value)
        for key, node in other.value.items():
            nodes[key] = nodes[key].merged(node) if key in nodes else node
        return Node(self.path, self.line, self.key, nodes)

    def section(self, keys: Collection[str] | None = None) -> dict[str, Node]:
        """What stands under it, which must be among `keys`."""
        if isinstance(self.value, str):
            if self.value:
                raise self.error(
                    f"expected `name: value` lines under {self.key[:60]}, indented and with a "
                    "space after the colon"
                )
            return {}
        for key, node in self.value.items():
            if keys is not None and key not in keys:
                raise node.error(
                    f"{key[:60]!r} is not known here: check its indentation, "
                    f"or use one of {', '.join(keys)}"
                )
        return self.value

    def get[Value](self, key: str, read: Callable[[str], Value]) -> Value | None:
        """A setting, unless it is absent or empty. `read` raises ValueError with what it takes."""
        node = self.section().get(key)
        if node is None or node.value == "":
            return None
        if not isinstance(node.value, str):
            raise node.error(f"{key} takes one value: put it in quotes if it has a colon")
        try:
            return read(node.value)
        except ValueError as wanted:
            raise node.error(f"{key} cannot be {node.value[:60]!r}: write {wanted}") from None


def read_tree(path: Path) -> Node:
    """Values stay text: YAML's own guesses would turn `no`, `010` and `23:59` into other things."""
    # YAML would take a pasted no-break space for a letter, and so miss the indentation.
    text = read_text(path).replace("\xa0", " ")
    if not SETTING.search(text):
        return Node(path, 1, "the top", "")
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    try:
        next(events), next(events)
        top = Node(path, 1, "the top", _value(path, text, events, 0))
        next(events)
        if not isinstance(more := next(events), yaml.StreamEndEvent):
            raise _at(path, more).error("a second document starts here: remove the `---`")
    except yaml.MarkedYAMLError as error:
        is_noticed_later = "scanning" in str(error.context)  # as with an unclosed quote
        mark = error.context_mark if is_noticed_later else error.problem_mark
        raise GraderError(
            f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}: indent with spaces, "
            "and put quotes around text that has a colon or starts with a sign"
        ) from None
    except yaml.YAMLError, UnicodeError, StopIteration:
        raise GraderError(f"{path} is not plain text: save it as UTF-8") from None
    return top


def _at(path: Path, event: Any) -> Node:
    return Node(path, event.start_mark.line + 1, "", "")


def _value(path: Path, text: str, events: Iterator[Any], depth: int) -> str | dict[str, Node]:
    event = next(events)
    if isinstance(event, yaml.ScalarEvent) and not event.tag and not event.anchor:
        end: Any = event.end_mark
        if not event.style and re.match(r" +#\d", text[end.index : end.index + 20]):
            raise _at(path, event).error("`#` would cut this text short: put the text in quotes")
        return normalize("NFC", event.value.strip())
    if not isinstance(event, yaml.MappingStartEvent) or depth >= MAX_DEPTH:
        raise _at(path, event).error(
            "only `name: value` lines can stand here: remove a leading dash, or put text in quotes"
        )
    nodes: dict[str, Node] = {}
    while not isinstance(event := next(events), yaml.MappingEndEvent):
        if not isinstance(event, yaml.ScalarEvent):
            raise _at(path, event).error("a name must be plain text: put it in quotes")
        key, place = normalize("NFC", event.value.strip()), _at(path, event)
        if key in nodes:
            raise place.error(f"{key[:60]} is already on line {nodes[key].line}: merge the two")
        nodes[key] = Node(path, place.line, key, _value(path, text, events, depth + 1))
    return nodes
