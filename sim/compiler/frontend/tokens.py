"""Preprocessed source as tokens that can be replaced without moving any of them to another line."""

import re
from collections.abc import Iterator

from sim.compiler.frontend.preprocess import LINE_MARKER, unescape

_TOKEN = re.compile(
    r"""((?:^\#.*|\s)*)
    ( [^\W\d]\w* | \.?\d(?:[eEpP][+-]|'\w|[\w.])* | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | :: | -> | <<=? | [-+*/%&|^=!<]= | && | \|\| | \S | \Z )""",
    re.MULTILINE | re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Tokens:
    """`words` stay as they were read, and `output` is what will be written. The last word is empty."""

    def __init__(self, text: str) -> None:
        self.gaps: list[str] = []  # the space, line markers and pragmas before each token
        self.words: list[str] = []
        self.places: list[tuple[str, int]] = []
        place = ("", 1)
        for gap, word in _TOKEN.findall(text):
            if "\n" in gap:
                place = _advance(place, gap)
            self.gaps.append(gap)
            self.words.append(word)
            self.places.append(place)
            if not word:
                break
        self.output = list(self.words)
        self.partners = self._pair_brackets()

    def after(self, index: int) -> int:
        """The next token, beyond the whole bracket if one opens here."""
        return max(index, self.partners.get(index, index)) + 1

    def outermost(self, start: int, end: int) -> Iterator[int]:
        """The tokens that are in no bracket. Of a bracket, only its opening is given."""
        while start < end:
            yield start
            start = self.after(start)

    def outside_templates(self, start: int, end: int) -> Iterator[int]:
        """The same for a declaration, where `<` and `>` are brackets too, and are left out."""
        depth = 0
        for index in self.outermost(start, end):
            word = self.words[index]
            if word == "<" and self.words[index - 1] != "operator":
                depth += 1
            elif word == ">" and depth:
                depth -= 1
            elif not depth:
                yield index

    def split_at_commas(self, start: int, end: int) -> list[range]:
        commas = [index for index in self.outermost(start, end) if self.words[index] == ","]
        return [
            range(a + 1, b) for a, b in zip([start - 1, *commas], [*commas, end], strict=True) if b > a + 1
        ]

    def is_attribute(self, index: int) -> bool:
        return self.words[index] == "[" and self.words[index + 1] == "["

    def text(self, span: range) -> str:
        """The output of these tokens, on one line."""
        return "".join(" " * bool(self.gaps[index]) + self.output[index] for index in span).strip()

    def erase(self, span: range) -> None:
        self.output[span.start : span.stop] = [""] * len(span)

    def _pair_brackets(self) -> dict[int, int]:
        """Brackets that do not pair are left for clang to explain."""
        partners = {}
        opened = []
        for index, word in enumerate(self.words):
            if word in _CLOSERS:
                opened.append(index)
            elif opened and word == _CLOSERS[self.words[opened[-1]]]:
                partners[index] = opened.pop()
                partners[partners[index]] = index
        # Short of the empty word, so that there is always one after a bracket.
        return partners | dict.fromkeys(opened, len(self.words) - 2)


def _advance(place: tuple[str, int], gap: str) -> tuple[str, int]:
    file, line = place
    if "#" in gap and (markers := list(LINE_MARKER.finditer(gap))):
        last = markers[-1]
        file, line, gap = unescape(last[2]), int(last[1]) - 1, gap[last.end() :]
    return file, line + gap.count("\n")
