"""Labels and shader text are the user's. They must not steer the terminal, nor fail to print."""

import io
import sys

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t\r"}


def print_any_character() -> None:
    """Whatever the locale, a file or a pipe gets UTF-8. A terminal gets escapes for what it cannot show."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


def harmless(text: str) -> str:
    return text.translate(_ESCAPES)
