"""Second attempts at lines that are good Metal but that clang refused as C++.

Each would be wrong for some other code, and tokens do not tell types. So they touch only lines with an error.
"""

import re
from collections.abc import Collection

from sim.compiler.frontend.tokens import Tokens

SWIZZLE = re.compile(r"[xyzw]{1,4}|[rgba]{1,4}")
_VECTOR = re.compile(r"(?:packed_)?(?:bool|u?(?:char|short|int|long)|half|bfloat|float)([234])")


def repair(tokens: Tokens, output: list[str], lines: Collection[tuple[str, int]]) -> None:
    if not lines:
        return
    for index, word in enumerate(tokens.words):
        if output[index] and (vector := _VECTOR.fullmatch(word)):
            _group_components(tokens, output, index, int(vector[1]), lines)
        if tokens.places[index] in lines and output[index]:
            if word == "?":
                _copy_arms(tokens, output, index)
            elif word in (".", "->"):
                _fold_swizzles(tokens, output, index + 1)
            elif word == "static_cast":
                output[index] = "__ts_cast"
            elif word == "reinterpret_cast":
                output[index] = "__ts_reinterpret"
            elif word in ("half", "bfloat") and tokens.words[index + 1] == "(":
                output[index] = f"__ts_cast<{word}>"
            elif word in ("half", "bfloat") and _is_c_style_cast(tokens, index):
                output[index + 1] += "(float)"


def component(letter: str) -> int:
    return "xyzwrgba".index(letter) % 4


def _is_c_style_cast(tokens: Tokens, kind: int) -> bool:
    before, opening, _, closing = tokens.words[kind - 2 : kind + 2]
    return (opening, closing) == ("(", ")") and (before == "return" or not before.isidentifier())


def _group_components(
    tokens: Tokens, output: list[str], kind: int, size: int, lines: Collection[tuple[str, int]]
) -> None:
    """`float2 a[2] = {1, 2, 3, 4}` has too many elements for C++, until each vector has its own braces."""
    words, bounds = tokens.words, kind + 2
    if not words[kind + 1].isidentifier() or words[bounds] != "[":
        return
    opening = tokens.after(bounds) + (words[tokens.after(bounds)] == "=")
    if words[opening] != "{" or not any(
        place in lines for place in tokens.places[opening : tokens.after(opening)]
    ):
        return
    items = tokens.split_at_commas(opening + 1, tokens.after(opening) - 1)
    length = "".join(words[bounds + 1 : tokens.after(bounds) - 1])
    may_be_too_many = len(items) > int(length) if length.isdecimal() else bool(length)
    if may_be_too_many and not any(
        words[item.start] == "{" or _VECTOR.fullmatch(words[item.start]) for item in items
    ):
        for first in range(0, len(items), size):
            output[items[first].start] = "{" + output[items[first].start]
            output[items[first : first + size][-1].stop - 1] += "}"


def _copy_arms(tokens: Tokens, output: list[str], question: int) -> None:
    """`c ? p[i] : float4(0)`: objects in different spaces have no common type, but their copies do."""
    colon = None
    nested = 0
    for index in tokens.outermost(question + 1, len(output)):
        word = tokens.words[index]
        if word == "?":
            nested += 1
        elif word == ":" and nested:
            nested -= 1
        elif word == ":" and colon is None:
            colon = index
        elif colon is not None and word in (":", ";", ")", "]", "}", ",") and not _in_template(tokens, index):
            output[question] += "__ts_copy("
            output[colon] = f"){output[colon]}__ts_copy("
            output[index] = f"){output[index]}"
            return


def _in_template(tokens: Tokens, index: int) -> bool:
    """Whether this is the comma of `vec<T, 4>(...)`."""
    return tokens.words[index] == "," and tokens.words[index + 2 : index + 4] == [">", "("]


def _fold_swizzles(tokens: Tokens, output: list[str], first: int) -> None:
    """`v.zyx.xy = a` becomes `v.zy = a`, and `v.zyx[0] = a` becomes `v.z = a`: a swizzle is only a copy."""
    words = tokens.words
    following = first + 1
    while len(output[first]) > 1 and SWIZZLE.fullmatch(output[first]):
        if words[following] == "." and SWIZZLE.fullmatch(words[following + 1]):
            chosen, length = [component(letter) for letter in words[following + 1]], 2
        elif words[following] == "[" and words[following + 1].isdigit() and words[following + 2] == "]":
            chosen, length = [int(words[following + 1])], 3
        elif words[following] == "[":
            components = ", ".join(str(component(letter)) for letter in output[first])
            output[first], output[following] = "operator[]", f"(__ts_pick<{components}>("
            output[tokens.after(following) - 1] = "))"
            return
        else:
            return
        if max(chosen) >= len(output[first]):
            return
        output[first] = "".join(output[first][position] for position in chosen)
        output[following : following + length] = [""] * length
        following += length
