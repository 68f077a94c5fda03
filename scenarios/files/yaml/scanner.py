"""ruamel.yaml's scanner, made to take the white space that YAML allows and that editors leave in files."""

import re
from typing import Any

from ruamel.yaml.scanner import Scanner

_BLANKS = " \t"
_REST_OF_LINE = re.compile("[^\r\n\0]*")


class WhiteSpaceScanner(Scanner):
    """A tab separates as a space does. Only as indentation is it a mistake."""

    # A `%YAML 1.1` line changes nothing, since the versions differ mainly in the types of scalars.
    scanner_processing_version = (1, 2)

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        # Where a key may start, the column counts.
        while self.reader.peek() == "\t" and not self.allow_simple_key:
            self._scan_blanks()
            super().scan_to_next_token()

    def scan_plain_spaces(self, indent: int, start_mark: Any) -> list[str]:
        """What stands between two words of a scalar without quotes. One line break folds into a space."""
        blanks, breaks = self._scan_blanks(), []
        while line_break := self.scan_line_break():
            self.allow_simple_key = True
            if self.check_document_start() or self.check_document_end():
                return []
            breaks.append(line_break)
            while self.reader.peek() == " ":
                self.reader.forward()
            if self.reader.column >= indent:
                self._scan_blanks()
        if not breaks:
            return [blanks] if blanks else []
        return (breaks[1:] or [" "]) if breaks[0] == "\n" else breaks

    def fetch_directive(self) -> None:
        self._tabs_to_spaces()
        super().fetch_directive()

    def fetch_block_scalar(self, style: str) -> None:
        self._tabs_to_spaces()
        super().fetch_block_scalar(style)

    def scan_block_scalar_indentation(self) -> tuple[list[str], int, Any]:
        """The empty lines that open a `|` or `>` may be indented less than its text."""
        breaks: list[str] = []
        deepest = 0
        while True:
            while self.reader.peek() == " ":
                self.reader.forward()
            deepest = max(deepest, self.reader.column)
            if not (line_break := self.scan_line_break()):
                return breaks, deepest, self.reader.get_mark()
            breaks.append(line_break)

    def _scan_blanks(self) -> str:
        length = 0
        while self.reader.peek(length) in _BLANKS:
            length += 1
        blanks: str = self.reader.prefix(length)
        self.reader.forward(length)
        return blanks

    def _tabs_to_spaces(self) -> None:
        """In the rest of a line that holds none of the user's text."""
        text, start = self.reader.buffer, self.reader.pointer
        if "\t" in (rest := next(_REST_OF_LINE.finditer(text, start))[0]):
            self.reader.buffer = text[:start] + rest.replace("\t", " ") + text[start + len(rest) :]
