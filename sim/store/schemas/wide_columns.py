"""The columns that come from the counter catalogue and from `Chip`.

A query needs today's, to show NULL in those that an older folder lacks. It should not wait for the engine to
load, so they are cached.
"""

from sim.cache import cached, engine_digest


def _declared() -> tuple[list[str], dict[str, str]]:
    from hwmodels.chip import Chip
    from sim.counters.catalog import CATALOG

    types: dict[object, str] = {bool: "bool", int: "int64", float: "double"}
    fields = {name: types.get(field.annotation, "string") for name, field in Chip.model_fields.items()}
    del fields["name"]
    return [entry.counter for entry in CATALOG], fields


# The counters' names, and each chip field's type as Arrow names it.
COUNTER_NAMES, CHIP_FIELDS = cached("columns", engine_digest(), _declared)
