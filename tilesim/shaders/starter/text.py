"""YAML with comments, laid out as the bundled examples are."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_PLAIN = re.compile(r"[\w$.][\w$./*+ -]*(?<! )")
_WIDTH = 110


@dataclass(frozen=True)
class Noted:
    value: object
    comment: str


class Block(dict[str, object]):
    """A mapping with a line for each key. Any other is written on one line, if it fits."""


def literal_text(text: str) -> str:
    """So that a scenario does not take a `$` in it for a parameter."""
    return text.replace("$", "$$")


def yaml_text(heading: list[str], document: Block) -> str:
    lines = [f"# {_one_line(line)}".rstrip() for line in heading]
    for key, value in document.items():
        lines += ["", *_entry(key, value, "")]
    return "\n".join(lines) + "\n"


def _entry(key: str, value: object, indent: str) -> Iterator[str]:
    comment = ""
    if isinstance(value, Noted):
        comment = f"  # {_one_line(value.comment)}"
        value = value.value
    head = f"{indent}{_flow(key)}:"
    is_long = len(f"{head} {_flow(value)}") > _WIDTH
    if isinstance(value, Mapping) and (isinstance(value, Block) or is_long):
        yield head + comment
        for name, child in value.items():
            yield from _entry(name, child, indent + "  ")
    elif isinstance(value, list) and any(isinstance(item, Block) for item in value):
        yield head + comment
        for item in value:
            first, *rest = (
                line for name, child in item.items() for line in _entry(name, child, indent + "    ")
            )
            yield from (f"{indent}  - {first.lstrip()}", *rest)
    elif isinstance(value, list) and is_long:
        yield head + comment
        yield from (f"{indent}  - {_flow(item)}" for item in value)
    else:
        yield f"{head} {_flow(value)}{comment}"


def _flow(value: object) -> str:
    if isinstance(value, Noted):
        return _flow(value.value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() != "null"
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


def _one_line(comment: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in comment)
