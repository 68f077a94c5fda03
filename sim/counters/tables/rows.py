"""A table while it is being made."""

from typing import Any

Row = dict[str, Any]
Rows = list[Row]
