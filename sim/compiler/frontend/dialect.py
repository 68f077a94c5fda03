"""Warns of C++ that clang compiles here, and that Apple's compiler is known to reject."""

import re
from collections.abc import Iterator, Sequence

from sim.compiler.frontend.address_spaces import SPACES
from sim.compiler.frontend.declarations import Declaration
from sim.compiler.frontend.tokens import Tokens

# From the restrictions that the language's specification lists.
_KEYWORDS = {"goto", "virtual", "thread_local", "dynamic_cast", "double"}
_PLAIN_TYPE = re.compile(r"(packed_)?(bool|u?(char|short|int|long)|half|bfloat|float)([234](x[234])?)?")


def dialect_warnings(tokens: Tokens, declarations: Sequence[Declaration]) -> tuple[str, ...]:
    """The first place of each kind."""
    first: dict[str, int] = {}
    for index, word in enumerate(tokens.words):
        if word in _KEYWORDS:
            first.setdefault(f"`{word}`", index)
    for declaration in declarations:
        for index in _pointers_without_space(tokens, declaration):
            first.setdefault("a pointer or a reference with no address space", index)
    return tuple(
        "{}:{}: Apple's compiler rejects {}, which tilesim accepts".format(*tokens.places[index], what)
        for what, index in first.items()
    )


def _pointers_without_space(tokens: Tokens, function: Declaration) -> Iterator[int]:
    """Only among parameters of built-in types: an alias or a template's argument may bring a space along."""
    if function.parameters is None or function.body is None:
        return
    for parameter in tokens.split_at_commas(function.parameters + 1, tokens.after(function.parameters) - 1):
        words = [tokens.words[index] for index in parameter if tokens.words[index] != "const"]
        is_pointer = words[1:2] in (["*"], ["&"]) and _PLAIN_TYPE.fullmatch(words[0])
        if is_pointer and SPACES.keys().isdisjoint(words):
            yield parameter.start
