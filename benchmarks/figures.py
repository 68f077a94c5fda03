"""What each benchmark reports, and how."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from rich.console import Console
from rich.table import Table

MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


class Figure(NamedTuple):
    name: str
    value: str
    target: str = ""
    is_met: bool = True


def report(figures: Sequence[Figure]) -> int:
    """Gives the exit status."""
    table = Table("figure", "measured", "target", "", box=None)
    for figure in figures:
        table.add_row(figure.name, figure.value, figure.target, "" if figure.is_met else "missed")
    Console().print(table)
    return 0 if all(figure.is_met for figure in figures) else 1
