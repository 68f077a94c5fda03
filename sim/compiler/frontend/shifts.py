"""Wraps the counts of shifts, on the lines where clang has worked one out and found it too large.

`a << b` becomes `a << __ts_wrap() << b`, which needs no knowledge of where `a` starts or `b` ends. Counts
that only optimisation finds, or nothing does, are wrapped by `define_arithmetic.py`.
"""

from collections.abc import Collection

from sim.compiler.frontend.tokens import Tokens


def wrap_shifts(tokens: Tokens, output: list[str], lines: Collection[tuple[str, int]]) -> None:
    words = tokens.words
    for index in range(1, len(words) - 1) if lines else ():
        if tokens.places[index] not in lines or not output[index] or words[index - 1] == "operator":
            continue
        if words[index] == "<<":
            output[index] += " __ts_wrap() <<"
        elif words[index] == "<<=":
            output[index] += " __ts_wrap() ="
        elif _is_right_shift(tokens, index):
            is_assignment = words[index + 2] == "=" and not tokens.gaps[index + 2]
            output[index + 1 + is_assignment] += " __ts_wrap() =" if is_assignment else " __ts_wrap() >>"


def _is_right_shift(tokens: Tokens, index: int) -> bool:
    """`>>` is two tokens, and closes two templates if so many are open."""
    words = tokens.words
    if words[index : index + 2] != [">", ">"] or tokens.gaps[index + 1] or words[index + 2] == ">":
        return False
    opened = 0
    while index > 0 and words[index := index - 1] not in ("(", "[", "{", "}", ";", "=", "?", "&&", "||"):
        opened += (words[index] == "<") - (words[index] == ">")
        index = tokens.partners.get(index, index)
    return opened < 2
