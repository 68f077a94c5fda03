"""YAML text to plain data and its lines.

The data is built from a parser's events, not by its loader. So limits apply before anything large
exists, no tag constructs an object, and no scalar is given a type by its looks.
"""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from scenarios.files.yaml.node import Lines, Node
from scenarios.files.yaml.scanner import WhiteSpaceScanner
from scenarios.limits import Limit
from tilesim.errors import InputError

_NULLS = ("", "~", "null", "Null", "NULL")
_MERGE_KEY = "<<"


def read_yaml(path: Path | str, error_type: type[InputError] = InputError) -> Node:
    """The file's one document. Its data is shared between calls, and must not be changed."""
    file = str(path)
    try:
        with Path(path).open("rb") as stream:
            content = stream.read(Limit.YAML_MIB.most_bytes + 1)
    except OSError as error:
        raise error_type(f"cannot be read: {error.strerror}", file) from None
    if len(content) > Limit.YAML_MIB.most_bytes:
        raise error_type(f"more than {Limit.YAML_MIB}", file)
    try:
        value, lines = _parse(content)
    except InputError as error:
        raise error_type(error.problem, file, error.line, error.field) from None
    if value is None:
        raise error_type("the file is empty", file)
    return Node(value, file, error_type, lines)


# A sweep reads one file for each of its points.
@functools.lru_cache(maxsize=64)
def _parse(content: bytes) -> tuple[Any, Lines]:
    parser = YAML(typ="base", pure=True)
    parser.Scanner = WhiteSpaceScanner
    try:
        return _Builder(parser.parse(content)).document()
    except MarkedYAMLError as error:
        problem = str(error.problem).replace(
            "character '\\t' that cannot start any token", "a tab; use spaces"
        )
        if error.context_mark is not None and error.context_mark.line != error.problem_mark.line:
            problem += f" ({error.context} that starts on line {error.context_mark.line + 1})"
        if "\N{NO-BREAK SPACE}".encode() in content:
            problem += "; the file has a no-break space, which YAML does not take as a space"
        raise InputError(f"not valid YAML: {problem}", line=error.problem_mark.line + 1) from None
    except YAMLError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"not text in UTF-8, or in UTF-16 with a byte-order mark ({cause})") from None
    except (AssertionError, OverflowError, ValueError) as error:
        # How ruamel.yaml refuses a `%YAML` version or a `\U` escape that does not exist.
        raise InputError(f"not valid YAML: {error}") from None


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self._stream = stream
        self._anchors: dict[str, tuple[Any, Lines, int, int]] = {}  # with its count of values, and its height
        self._values = 0
        self._deepest = 0
        self._most_depth, self._most_values = Limit.NESTING.most, Limit.YAML_VALUES.most

    def document(self) -> tuple[Any, Lines]:
        found: tuple[Any, Lines] = (None, Lines(1))
        for event in self._stream:
            if isinstance(event, events.NodeEvent):
                value, lines = self._value(event, 0)
                if value is None:
                    continue
                if found[0] is not None:
                    raise InputError("a second document starts here; a file holds one", line=lines.line)
                found = (value, lines)
        return found

    def _value(self, event: Any, depth: int) -> tuple[Any, Lines]:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(
                    f"no anchor &{event.anchor} comes before; quote text that starts with *", line=line
                )
            value, lines, count, height = self._anchors[event.anchor]
            self._count(count, depth + height, line)
            return value, Lines(line, lines.children)
        if event.tag is not None:
            raise InputError(f"YAML tags such as {event.tag} are not supported", line=line)

        values_before, deepest_before = self._values, self._deepest
        self._deepest = depth
        self._count(1, depth, line)
        lines = Lines(line)
        if isinstance(event, events.MappingStartEvent):
            value = self._mapping(lines, depth + 1, bool(event.flow_style))
        elif isinstance(event, events.SequenceStartEvent):
            value = self._sequence(lines, depth + 1)
        else:
            value = None if not event.style and event.value in _NULLS else str(event.value)
        if event.anchor is not None:
            self._anchors[event.anchor] = (value, lines, self._values - values_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value, lines

    def _sequence(self, lines: Lines, depth: int) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._stream), events.SequenceEndEvent):
            item, lines.children[len(items)] = self._value(event, depth)
            items.append(item)
        return items

    def _mapping(self, lines: Lines, depth: int, is_in_braces: bool) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while not isinstance(event := next(self._stream), events.MappingEndEvent):
            line = event.start_mark.line + 1
            if not isinstance(event, events.ScalarEvent):
                raise InputError("a key must be a plain name", line=line)
            key = str(event.value)
            if key in entries:
                first = lines.children[key].line
                raise InputError(f"repeated key; it is also on line {first}", line=line, field=key)
            before = next(reversed(entries.values()), None)
            entries[key], inner = self._value(next(self._stream), depth)
            if is_in_braces and entries[key] is None and isinstance(before, str):
                _check_not_cut_at_comma(before, key, line)
            lines.children[key] = Lines(line, inner.children)
        return _merged(entries, lines) if _MERGE_KEY in entries else entries

    def _count(self, values: int, depth: int, line: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > self._most_depth:
            raise InputError(f"more than {Limit.NESTING}", line=line)
        if self._values > self._most_values:
            raise InputError(f"more than {Limit.YAML_VALUES}", line=line)


def _check_not_cut_at_comma(value: str, key: str, line: int) -> None:
    """Inside {}, YAML ends a value at its comma, and takes the rest for a key that has no value."""
    if value.count("(") > value.count(")"):
        raise InputError(
            f"inside {{}}, put quotes round an expression with a comma: '{value}, {key}'", line=line
        )
    if value[-1:].isdigit() and key[:1].isdigit():
        raise InputError(f"'{value},{key}' is ambiguous: write a decimal point, and no commas", line=line)


def _merged(entries: dict[str, Any], lines: Lines) -> dict[str, Any]:
    """Apply `<<: *base` or `<<: [*first, *second]`. A mapping's own keys win, and then the earlier base."""
    bases = Node(entries.pop(_MERGE_KEY), "", InputError, lines.children.pop(_MERGE_KEY), (_MERGE_KEY,))
    inherited: dict[str, Any] = {}
    for base in bases.items():
        for key, child in base.entries().items():
            inherited.setdefault(key, child.value)
            lines.children.setdefault(key, child.lines)
    return inherited | entries
