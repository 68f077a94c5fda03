"""Has clang work out the initialisers of `constant` variables, since nothing would run them.

C++ calls a function, or reads a vector or an array, while compiling only if it is `constexpr`.
"""

from collections import defaultdict
from collections.abc import Sequence

from sim.compiler.frontend.declarations import Declaration, add_specifier
from sim.compiler.frontend.tokens import Tokens

_LEFT_ALONE = {"constexpr", "kernel", "vertex", "fragment", "[", "~"}
_NOT_EXPORTED = {"static", "inline", "template"}


def prepare_initialisers(tokens: Tokens, declarations: Sequence[Declaration]) -> list[tuple[int, int]]:
    """Makes what they call `constexpr`. Gives the keyword and the name of each variable that they read."""
    variables, mentioned = [], set[str]()
    functions: dict[str, list[Declaration]] = defaultdict(list)
    for each in declarations:
        head = [tokens.words[index] for index in each.head]
        if each.owner is None and each.body is None and "constant" in head:
            initialiser = tokens.words[tokens.after(each.head[-1]) : each.span.stop - 1]
            mentioned.update(initialiser)
            if initialiser and not {"constexpr", "extern", "typedef", "using", "*", "&"} & set(head):
                name = next(index for index in reversed(each.head) if tokens.words[index].isidentifier())
                variables.append((each.head[head.index("constant")], name))
        elif each.parameters is not None and head:
            functions[head[-1]].append(each)
    while called := mentioned & functions.keys():
        for overloads in map(functions.pop, called):
            if any(each.body is not None for each in overloads):
                for function in overloads:
                    _make_constexpr(tokens, function)
                    # A body's operators are called by no name.
                    mentioned.update(tokens.words[function.span.start : function.span.stop], ["operator"])
    return [(keyword, name) for keyword, name in variables if tokens.words[name] in mentioned]


def _make_constexpr(tokens: Tokens, function: Declaration) -> None:
    words, span = tokens.words, function.span
    head = {words[index] for index in function.head}
    is_instantiation = words[span.start] == "template" and words[span.start + 1] != "<"
    if is_instantiation or head & _LEFT_ALONE or not any(tokens.output[span.start : span.stop]):
        return
    # It becomes inline, and another file may call it.
    is_exported = function.owner is None and function.body is not None and head.isdisjoint(_NOT_EXPORTED)
    add_specifier(tokens, function, "__attribute__((used)) " * is_exported + "constexpr")
