"""Which function constants an entry function may read, by the names in its text. It errs toward more."""

from collections import defaultdict
from itertools import pairwise

from scenarios.frozen import frozen
from sim.compiler.frontend.declarations import Declaration, find_declarations
from sim.compiler.frontend.tokens import Tokens
from sim.compiler.signature import Layout


@frozen
class ConstantUse:
    name: str
    index: int
    layout: Layout
    is_used: bool
    is_optional: bool  # the function asks whether it is defined


class Mentions:
    def __init__(self, tokens: Tokens) -> None:
        self._words = tokens.words
        self._outermost = [each for each in find_declarations(tokens) if each.owner is None]
        self._by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in self._outermost:
            self._by_name[self._name(declaration)].append(declaration)

    def reached_from(self, token: int) -> tuple[set[str], set[str]]:
        """The names that the declaration at a token leads to, and those of them that are asked about."""
        names: set[str] = set()
        queried: set[str] = set()
        pending = [each for each in self._outermost if token in each.span]
        while pending:
            span = pending.pop().span
            words = self._words[span.start : span.stop]
            queried.update(
                name
                for word, name in zip(words, words[2:], strict=False)
                if word == "is_function_constant_defined"
            )
            fresh = set(words) - names
            names |= fresh
            pending += [each for name in fresh for each in self._by_name.get(name, ())]
        return names, queried

    def _name(self, declaration: Declaration) -> str:
        names = [word for index in declaration.head if (word := self._words[index]).isidentifier()]
        if declaration.parameters is None and "typedef" not in names:
            for keyword, name in pairwise(names):
                if keyword in ("struct", "class", "union"):
                    return name
        return names[-1] if names else ""
