"""Rewrites Metal's address spaces into clang's, where swapping the keyword is not enough."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sim.compiler.frontend.declarations import Declaration, is_constructor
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
_DIFFERING_OVERLOADS = (
    '__attribute__((unavailable("methods that differ only in the address space of their object, '
    'and have different bodies, are not supported")))'
)
_FILLED_ARRAY = (
    '__attribute__((unavailable("a threadgroup array whose initialiser is not all zeros is not supported")))'
)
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
    for declaration in declarations:
        if declaration.parameters is not None:
            _decay_array_parameters(tokens, declaration.parameters)
        if declaration.body is not None:
            _make_locals_static(tokens, range(declaration.body, declaration.span.stop))
    _merge_method_overloads(tokens, declarations)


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


def _make_locals_static(tokens: Tokens, body: range) -> None:
    """A `threadgroup` or `constant` variable in a function is one object for all threads."""
    words = tokens.words
    start = body.start
    for index in body:
        if words[index] in (";", "{", "}"):
            start = index + 1
        elif words[index] in ("threadgroup", "constant"):
            specifiers, end = _variable_specifiers(tokens, start, body.stop)
            if index not in specifiers:
                continue
            written = {words[specifier] for specifier in specifiers}
            static = " static" * ("static" not in written)
            if words[end] != "{" or written.isdisjoint(("struct", "class", "union", "enum")):
                kind = tokens.text(range(start, end - 1))
                _rewrite_declarators(tokens, range(end - 1, body.stop), kind, static, words[index])
            tokens.output[index] += static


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
                tokens.output[index] = f" {_FILLED_ARRAY} {word}"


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


def _merge_method_overloads(tokens: Tokens, declarations: Iterable[Declaration]) -> None:
    """C++ cannot overload on the space of `this`, but one method serves all spaces, so the first is kept."""
    words = tokens.words
    overloads: dict[object, list[tuple[Declaration, list[str]]]] = defaultdict(list)
    for declaration in declarations:
        if declaration.parameters is None:
            continue
        end = qualifiers = tokens.after(declaration.parameters)
        while end < declaration.span.stop and (words[end] in SPACES or words[end] in ("const", "volatile")):
            end += 1
        tokens.output[qualifiers:end] = ["" if word in SPACES else word for word in words[qualifiers:end]]
        spaces = SPACES.keys() & words[qualifiers:end]
        if not spaces and declaration.owner is None:
            continue
        implies_const = "constant" in spaces and not is_constructor(tokens, declaration)
        before = words[declaration.span.start : declaration.parameters]
        key = (
            declaration.owner,
            declaration.namespaces,
            *(before if "operator" in before and "&" not in before else _without_spaces(before)),
            # Two of Metal's spaces may be one of ours.
            *(SPACES.get(word, word) for word in words[declaration.parameters : qualifiers]),
            "const" in words[qualifiers:end] or implies_const,
        )
        overloads[key].append((declaration, _without_spaces(words[end : declaration.span.stop])))
        if implies_const and "const" not in words[qualifiers:end]:
            tokens.output[qualifiers] += " const"
        if any(words[index] == "&" for index in declaration.head):
            for index in declaration.head:
                if words[index] in spaces:
                    tokens.output[index] = "const" * (words[index] == "constant")
    for (kept, body), *others in overloads.values():
        if not any(
            SPACES.keys() & words[other.span.start : other.span.stop] for other, _ in [(kept, body), *others]
        ):
            continue
        for other, _ in others:
            tokens.erase(other.span)
        if any(other_body != body for _, other_body in others):
            first = next(index for index in kept.head if words[index] != "template")
            tokens.output[first] = f"{_DIFFERING_OVERLOADS} {tokens.output[first]}"


def _without_spaces(words: list[str]) -> list[str]:
    return [word for word in words if word not in SPACES]
