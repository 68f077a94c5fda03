"""Rewrites Metal's address spaces into clang's, where swapping the keyword is not enough."""

import re
from collections.abc import Sequence
from itertools import takewhile

from sim.compiler.frontend.declarations import Declaration
from sim.compiler.frontend.tokens import Tokens

SPACES = {
    "device": "__TS_DEVICE",
    "constant": "__TS_CONSTANT",
    "threadgroup": "__TS_THREADGROUP",
    "thread": "",
    "threadgroup_imageblock": "__TS_THREADGROUP",
    "ray_data": "__TS_OBJECT_DATA",  # only intersection functions have it: they must compile, but never run
    "object_data": "__TS_OBJECT_DATA",
}
_AFTER_NAME = (";", "=", "[", ",", "{")


def rewrite_address_spaces(tokens: Tokens, declarations: Sequence[Declaration]) -> None:
    nested_casts = []
    for index, word in enumerate(tokens.words):
        if word in SPACES and tokens.words[index - 1] not in (".", "->", "::", "["):
            tokens.output[index] = SPACES[word]
            if tokens.words[index - 1] == "(" and tokens.words[index - 2] in ("(", "*", "&"):
                nested_casts.append(index)
        elif word == "coherent" and "device" in tokens.words[max(index - 2, 0) : index + 6]:
            scoped = tokens.words[index + 1] == "("
            tokens.output[index] = "__TS_IGNORE" if scoped else ""
    for index in nested_casts:
        _put_after_type(tokens, index)
    variable_spaces = {"threadgroup": "threadgroup", "constant": "constant"}
    for declaration in declarations:
        for index in declaration.head:
            _note_alias(tokens, index, variable_spaces)
        if declaration.parameters is not None:
            _decay_array_parameters(tokens, declaration.parameters)
        if declaration.body is not None:
            _make_locals_static(tokens, range(declaration.body, declaration.span.stop), dict(variable_spaces))


def _put_after_type(tokens: Tokens, space: int) -> None:
    """In `if (int(*(device T*)p))`, an attribute straight after the bracket would start a declaration."""
    for index in tokens.outside_templates(space, tokens.after(space - 1)):
        if tokens.words[index] in ("*", "&"):
            tokens.output[index] = f" {tokens.output[space]}{tokens.output[index]}"
            tokens.output[space] = ""
            return


def _decay_array_parameters(tokens: Tokens, opening: int) -> None:
    """`constant T a[2]` becomes `constant T (*a)`: clang would put the parameter itself in that space."""
    words = tokens.words
    in_space = False
    for index in tokens.outside_templates(opening + 1, tokens.after(opening) - 1):
        in_space = words[index] != "," and (in_space or bool(SPACES.get(words[index])))
        if (
            in_space
            and words[index] == "["
            and not tokens.is_attribute(index)
            and words[index - 1].isidentifier()
        ):
            tokens.output[index - 1] = f"(*{words[index - 1]})"
            tokens.erase(range(index, tokens.after(index)))


def _note_alias(tokens: Tokens, keyword: int, spaces: dict[str, str]) -> None:
    """After `typedef threadgroup float Tile[16];`, the name `Tile` says what `threadgroup` does."""
    words = tokens.words
    if words[keyword] != "typedef" and (
        words[keyword] != "using" or words[keyword + 2 : keyword + 3] != ["="]
    ):
        return
    following = (words[index] for index in tokens.outside_templates(keyword + 1, len(words)))
    written = list(takewhile(lambda word: word != ";", following))
    if names := [word for word in written if word.isidentifier() and word not in SPACES]:
        name = names[-1 if words[keyword] == "typedef" else 0]
        spaces.pop(name, None)
        if {"*", "&", "("}.isdisjoint(written):
            spaces.update((name, spaces[word]) for word in written if word in spaces)


def _make_locals_static(tokens: Tokens, body: range, spaces: dict[str, str]) -> None:
    """A `threadgroup` or `constant` variable in a function is one object for all threads."""
    words = tokens.words
    start = body.start
    for index in body:
        if words[index] in (";", "{", "}"):
            start = index + 1
        elif words[index] in ("typedef", "using"):
            _note_alias(tokens, index, spaces)
        elif words[index] in spaces:
            specifiers, end = _variable_specifiers(tokens, start, body.stop)
            if index not in specifiers or (index == end - 1 and words[index] not in SPACES):
                continue
            written = {words[specifier] for specifier in specifiers}
            static = " static" * ("static" not in written)
            if words[end] != "{" or written.isdisjoint(("struct", "class", "union", "enum")):
                kind = tokens.text(range(start, end - 1))
                _rewrite_declarators(tokens, range(end - 1, body.stop), kind, static, spaces[words[index]])
            if words[index] in SPACES:
                tokens.output[index] += static
            else:
                tokens.output[start] = f"{static} {tokens.output[start]}"


def _rewrite_declarators(tokens: Tokens, rest: range, kind: str, static: str, space: str) -> None:
    """In `threadgroup int a = 1, *p = &a;`, each thread assigns to `a`, and has a `p` of its own."""
    words, first = tokens.words, rest.start
    is_pointer = is_initialised = False
    for index in tokens.outermost(rest.start, rest.stop - 1):
        word = words[index]
        if word == ";":
            return
        if word == "," and (words[index + 1] in ("*", "&") or words[index + 2] in _AFTER_NAME):
            stands_alone = is_pointer or is_initialised
            first, is_pointer, is_initialised = index + 1, words[index + 1] in ("*", "&"), False
            if stands_alone or is_pointer:
                tokens.output[index] = f"; {kind}{static * (not is_pointer)} "
        elif word in ("=", "{") and space == "threadgroup" and not (is_pointer or is_initialised):
            is_initialised = True
            is_zeros = _is_zeros(words[index : tokens.after(index + (word == "="))])
            if index == first + 1 and (word == "=" or not is_zeros):
                tokens.output[index] = f"; {words[first]} = {word.strip('=')}"
            elif not is_zeros:
                tokens.output[index] = f"; __ts_fill({words[first]}, {word.strip('=')}"
                tokens.output[tokens.after(index + (word == "=")) - 1] += ")"


def _is_zeros(initialiser: Sequence[str]) -> bool:
    """Threadgroup memory starts as zeros, so such an initialiser needs no code."""
    return bool(re.fullmatch(r"(?:[={}(), ]|\w+ \(|false|0[.0]*[fhuFHU]?(?= ))*", " ".join(initialiser)))


def _variable_specifiers(tokens: Tokens, start: int, limit: int) -> tuple[list[int], int]:
    """The words up to a variable's name, and the token after it. No words if this declares a pointer."""
    words = tokens.words
    specifiers = []
    for index in tokens.outside_templates(start, limit):
        word = words[index]
        if word in ("typedef", "using", "return"):
            break
        is_argument = word == "(" and words[index - 1] in ("alignas", "decltype", "__attribute__")
        if word.isidentifier() or word == "::" or is_argument or tokens.is_attribute(index):
            specifiers.append(index)
        elif word in _AFTER_NAME:
            return specifiers, index
        else:
            break
    return [], start
