"""Finds where a function uses names from outside it, as far as tokens can tell without knowing types."""

import re
from collections.abc import Collection, Iterator

from sim.compiler.frontend.declarations import Declaration
from sim.compiler.frontend.tokens import Tokens

_BEFORE_EXPRESSIONS = ("return", "else", "case", "do", "sizeof")
_AFTER_DECLARED = (";", "=", "[", ",", "{", "(", ")", ":")
_TYPE = (
    rf"(?!(?:{'|'.join(_BEFORE_EXPRESSIONS)}) )(?:(?:[^\W\d]\w*|::) (?:< [^=]*?> )?)+(?:[*&]+ (?:const )?)*"
)
_ONLY_A_TYPE, _A_FIRST_NAME = re.compile(_TYPE), re.compile(rf"{_TYPE}\w+ [=,\[{{(]")


def free_uses(tokens: Tokens, function: Declaration, names: Collection[str]) -> Iterator[int]:
    """The tokens of its body that are one of these names, unqualified, and hidden by none of its own."""
    if function.parameters is None or function.body is None:
        return
    words, hidden_until = tokens.words, dict[str, int]()
    for index in range(function.parameters, function.span.stop):
        word, before = words[index], words[index - 1 - (words[index - 1] == "template")]
        if word not in names or before in (".", "->", "::") or index < hidden_until.get(word, 0):
            continue
        if _is_declared(tokens, index, function.parameters):
            hidden_until[word] = _end_of_scope(tokens, index)
        elif index > function.body and words[index + 1] != "::":
            yield index


def _is_declared(tokens: Tokens, name: int, parameters: int) -> bool:
    words, before = tokens.words, tokens.words[name - 1]
    if words[name + 1] not in _AFTER_DECLARED:
        return False
    if before.isidentifier():
        return before not in _BEFORE_EXPRESSIONS
    if before not in ("*", "&", "&&", ">", ","):
        return False
    start, opening = _start_of_statement(tokens, name), _enclosing(tokens, name)
    if opening == parameters or (words[opening] == "(" and words[opening - 1] == "]"):
        return before != ","
    if words[opening] == "(":
        # `if (a & b)` declares nothing, and `if (A& b = c)` does.
        is_header = words[opening - 1] in ("for", "if", "while", "switch") and start == opening + 1
        if not (is_header and words[name + 1] in ("=", ":")):
            return False
    elif all(words[index] != ";" for index in tokens.outermost(name, tokens.after(opening))):
        return False
    text = "".join(f"{words[index]} " for index in tokens.outermost(start, name))
    is_later = text.rstrip("*& ").endswith(",")
    return bool(_A_FIRST_NAME.match(text) if is_later else _ONLY_A_TYPE.fullmatch(text))


def _start_of_statement(tokens: Tokens, index: int) -> int:
    words = tokens.words
    while words[index - 1] not in (";", "(", "[", "{") and (words[index - 1] != "}" or words[index] == ","):
        index = tokens.partners.get(index - 1, index - 1)
    return index


def _enclosing(tokens: Tokens, index: int) -> int:
    """The opening of the innermost bracket around a token."""
    while index > 0 and tokens.words[index - 1] not in ("(", "[", "{"):
        index = tokens.partners.get(index - 1, index - 1)
    return index - 1


def _end_of_scope(tokens: Tokens, name: int) -> int:
    """What is declared in parentheses lasts through the block or the statement after them."""
    opening = _enclosing(tokens, name)
    if tokens.words[opening] != "(":
        return tokens.after(opening)
    rest = tokens.outermost(tokens.after(opening), len(tokens.words))
    return tokens.after(next((index for index in rest if tokens.words[index] in ("{", ";")), name))
