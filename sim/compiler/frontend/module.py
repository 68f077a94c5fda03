"""The text of an LLVM module, split into its parts."""

import re
from functools import cached_property

from scenarios.frozen import frozen
from sim.compiler.frontend.metadata import Metadata, string_bytes

NAME = r'(?:"[^"]*"|[-\w$.]+)'
_SYMBOL = re.compile(rf"@{NAME}")
_FUNCTION = re.compile(rf"^(define [^@\n]*(@{NAME})\(.*)\n((?:.*\n)*?)\}}$", re.MULTILINE)


@frozen
class Definition:
    header: str
    body: str


@frozen
class Annotation:
    """One of Metal's attributes."""

    name: str
    argument: str  # as it was written
    value: int | None  # -1 if it depends on a function constant that has no value


class Module:
    """Symbols keep their `@`, and their quotes if they have any."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.functions = {name: Definition(header, body) for header, name, body in _FUNCTION.findall(text)}
        self.globals: dict[str, str] = dict(re.findall(rf"^(@{NAME}) = (.*)$", text, re.MULTILINE))

    @cached_property
    def metadata(self) -> Metadata:
        return Metadata(self.text)

    def reachable(self, roots: set[str]) -> set[str]:
        """The symbols that these refer to, directly or not, and themselves."""
        found, waiting = set(roots), list(roots)
        while waiting:
            symbol = waiting.pop()
            text = self.functions[symbol].body if symbol in self.functions else self.globals.get(symbol, "")
            fresh = set(symbols_in(text)) - found
            found |= fresh
            waiting += fresh
        return found

    def defines(self, symbol: str) -> bool:
        return symbol in self.functions or not self.globals.get(symbol, "external").startswith("external")

    def exports(self, symbol: str) -> bool:
        text = self.functions[symbol].header if symbol in self.functions else self.globals.get(symbol, "")
        return self.defines(symbol) and not re.match(r"(define )?(internal|private) ", text)

    def annotation(self, symbols: list[str]) -> Annotation:
        """From the operands that clang gives one: its text, its file, and perhaps its arguments."""
        text = string_bytes(self.globals[symbols[0]].split('"')[1]).decode().rstrip("\0")
        name, _, argument = text.partition(" ")
        if len(symbols) < 3:
            return Annotation(name, argument, None)
        value = re.search(r"i64 (-?\d+)", self.globals[symbols[2]])  # zero is written `zeroinitializer`
        return Annotation(name, argument, int(value[1]) if value else 0)


def symbols_in(text: str) -> list[str]:
    return _SYMBOL.findall(text)


def debug_reference(text: str) -> str:
    """The `!dbg` attachment of a line, or nothing."""
    match = re.search(r"!dbg (!\d+)", text)
    return match[1] if match else ""
