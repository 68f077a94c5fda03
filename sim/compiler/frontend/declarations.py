"""Finds where declarations begin and end. This is all the grammar that rewriting needs."""

from collections.abc import Iterator

from scenarios.frozen import frozen
from sim.compiler.frontend.tokens import Tokens

_NOT_CALLS = {"alignas", "decltype", "__attribute__", "__declspec", "sizeof", "noexcept", "__typeof__"}


@frozen
class Declaration:
    """Something declared in a namespace or a class. Positions count tokens."""

    span: range
    head: tuple[int, ...]  # the outermost tokens before any parameters, initialiser or body
    parameters: int | None  # a function's opening parenthesis
    body: int | None  # a function's opening brace
    namespaces: tuple[str, ...]
    owner: int | None  # the opening brace of its class


def find_declarations(tokens: Tokens) -> Iterator[Declaration]:
    return _declarations(tokens, range(len(tokens.words) - 1), (), None)


def is_constructor(tokens: Tokens, member: Declaration) -> bool:
    """It is the only kind of function whose name comes alone."""
    ignored = ("template", "constexpr", "explicit", "inline", "__attribute__", "(", "[")
    named = [tokens.words[index] for index in member.head if tokens.words[index] not in ignored]
    return member.parameters is not None and len(named) == 1 and named != ["operator"]


def add_specifier(tokens: Tokens, declaration: Declaration, text: str) -> None:
    """At its start, after any `template <...>`."""
    first = next(index for index in declaration.head if tokens.words[index] != "template")
    tokens.output[first] = f"{text} {tokens.output[first]}"


def _declarations(
    tokens: Tokens, span: range, namespaces: tuple[str, ...], owner: int | None
) -> Iterator[Declaration]:
    words = tokens.words
    start = span.start
    while start < span.stop:
        if words[start] in ("public", "private", "protected"):
            start += 2
            continue
        stop = _next_of(tokens, start, span.stop, (";", "{"))
        head, parameters = _head(tokens, start, stop)
        head_words = [words[index] for index in head]
        inside = range(stop + 1, tokens.after(stop) - 1)
        body = None
        if words[stop] == "{" and ("namespace" in head_words or words[stop - 1].startswith('"')):
            names = [word for word in head_words if word.isidentifier()][1:]
            yield from _declarations(tokens, inside, (*namespaces, *names), None)
            start = tokens.after(stop)
            continue
        if words[stop] == "{" and parameters is not None:
            # Braces that initialise a member come before a constructor's body.
            while words[min(tokens.after(stop), span.stop)] in (",", "{"):
                stop = _next_of(tokens, tokens.after(stop), span.stop, (";", "{"))
            body = stop
        elif words[stop] == "{":
            if {"struct", "class", "union"} & set(head_words) and "enum" not in head_words:
                yield from _declarations(tokens, inside, namespaces, stop)
            stop = _next_of(tokens, stop, span.stop, (";",))
        end = min(tokens.after(stop), span.stop)
        yield Declaration(range(start, end), head, parameters, body, namespaces, owner)
        start = end


def _next_of(tokens: Tokens, start: int, end: int, wanted: tuple[str, ...]) -> int:
    return next((index for index in tokens.outermost(start, end) if tokens.words[index] in wanted), end)


def _head(tokens: Tokens, start: int, stop: int) -> tuple[tuple[int, ...], int | None]:
    words = tokens.words
    head: list[int] = []
    for index in tokens.outside_templates(start, stop):
        if words[index] == "operator":
            return (*head, index), _next_of(tokens, tokens.after(index + 1), stop, ("(",))
        if words[index] == "=":
            break
        if words[index] == "(" and words[index - 1] not in _NOT_CALLS:
            return tuple(head), index
        head.append(index)
    return tuple(head), None
