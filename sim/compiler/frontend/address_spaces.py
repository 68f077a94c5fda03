"""Rewrites Metal's address spaces into clang's, where swapping the keyword is not enough."""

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
            if all(words[specifier] != "static" for specifier in specifiers):
                tokens.output[index] += " static"
            if words[index] == "threadgroup" and words[end] == "=":
                tokens.output[end] = f"; {words[end - 1]} ="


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
        elif word in (";", "=", "[", ",", "{"):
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
