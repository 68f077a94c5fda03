"""The names of a file's classes, and of the members that each object of them has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sim.compiler.frontend.declarations import Declaration, is_constructor
from sim.compiler.frontend.tokens import Tokens

_KEYS = {"struct", "class", "union"}
_NOT_NAMES = {
    *_KEYS,
    "template",
    "typedef",
    "final",
    "alignas",
    "__attribute__",
    "static",
    "const",
    "constant",
}
_NOT_OF_OBJECTS = {"static", "typedef", "using", "friend", "static_assert"}


@dataclass(eq=False)
class Class:
    name: str = ""  # empty if it has none
    bases: list[str] = field(default_factory=list)
    own_members: set[str] = field(default_factory=set)


class Classes:
    def __init__(self, tokens: Tokens, declarations: Sequence[Declaration]) -> None:
        self._tokens = tokens
        self._by_brace: dict[int, Class] = defaultdict(Class)
        self._by_name: dict[str, Class] = {}
        # A class comes after its members.
        for declaration in declarations:
            names = set(self._declared(declaration))
            if declaration.owner is not None:
                self._by_brace[declaration.owner].own_members |= names

    def of(self, method: Declaration) -> Class | None:
        """Also for one that is defined outside its class."""
        if method.owner is not None:
            return self._by_brace[method.owner]
        head = [self._tokens.words[index] for index in method.head]
        return self._by_name.get(head[-3]) if head[-2:-1] == ["::"] and len(head) > 2 else None

    def with_bases(self, youngest: Class) -> list[Class]:
        found = [youngest]
        for each in found:
            found += [base for name in each.bases if (base := self._by_name.get(name)) and base not in found]
        return found

    def members(self, youngest: Class) -> set[str]:
        return {name for each in self.with_bases(youngest) for name in each.own_members}

    def _declared(self, declaration: Declaration) -> Iterator[str]:
        tokens, words, span = self._tokens, self._tokens.words, declaration.span
        head = [words[index] for index in declaration.head]
        is_of_objects = declaration.owner is not None and _NOT_OF_OBJECTS.isdisjoint(head)
        if declaration.parameters is not None:
            if is_of_objects and head and "~" not in head and not is_constructor(tokens, declaration):
                yield head[-1]
            return
        start = span.start
        if not (_KEYS | {"enum"}).isdisjoint(head):
            brace = next((index for index in tokens.outermost(start, span.stop) if words[index] == "{"), None)
            if brace is not None:
                defined, start = self._define(brace, head), tokens.after(brace)
                if words[start] == ";" and not defined.name:
                    yield from defined.own_members
        is_initialiser = False
        for index in tokens.outside_templates(start, span.stop - 1) if is_of_objects else ():
            is_initialiser = words[index] != "," and (is_initialiser or words[index] in ("=", ":"))
            is_name = words[index].isidentifier() and words[index - 1] not in _KEYS
            if is_name and not is_initialiser and words[index + 1] in (";", ",", "[", "=", "{", ":"):
                yield words[index]

    def _define(self, brace: int, head: list[str]) -> Class:
        colon = head.index(":") if ":" in head else len(head)
        names = [word for word in head[:colon] if word.isidentifier() and word not in _NOT_NAMES]
        defined = self._by_brace[brace]
        defined.name, defined.bases = "".join(names[-1:]), head[colon:]
        self._by_name.setdefault(defined.name, defined)
        return defined
