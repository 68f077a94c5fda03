"""The columns that come from the counter catalogue and from `Chip`.

Both are declared in the engine's terms, and a query should not wait for the engine to load. So their columns
are recorded in a file, which `python -m sim.store.schemas.wide_columns` writes and a test keeps current.
"""

import json
from pathlib import Path
from typing import TypedDict

_FILE = Path(__file__).with_suffix(".json")


class WideColumns(TypedDict):
    counters: list[str]
    chip_fields: dict[str, str]  # each one's type, as Arrow names it


def recorded() -> WideColumns:
    columns: WideColumns = json.loads(_FILE.read_bytes())
    return columns


def declared() -> WideColumns:
    from hwmodels.chip import Chip
    from sim.counters.catalog import CATALOG

    types: dict[object, str] = {bool: "bool", int: "int64", float: "double"}
    fields = {name: types.get(field.annotation, "string") for name, field in Chip.model_fields.items()}
    del fields["name"]
    return {"counters": [entry.counter for entry in CATALOG], "chip_fields": fields}


if __name__ == "__main__":
    _FILE.write_text(json.dumps(declared(), indent=1) + "\n", encoding="utf-8")
