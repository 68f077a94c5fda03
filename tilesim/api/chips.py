"""The chips, as tables."""

import pyarrow as pa

from scenarios.files.chips import chip_names, load_chip
from sim.sweep.hardware import definition_rows
from tilesim.api.arguments import Location
from tilesim.errors import explaining_os_errors

_HEADLINE_FIELDS = ("family", "cores", "clock_mhz", "llc_kib", "slc_mib", "dram_gb_s")


@explaining_os_errors()
def chips(chip: Location | None = None) -> pa.Table:
    """A row for each bundled chip. Given a chip's name or file: a row for each of its parameters."""
    if chip is None:
        loaded = [load_chip(name) for name in chip_names()]
        return pa.Table.from_pylist(
            [
                {"chip": each.name, **{field: getattr(each, field) for field in _HEADLINE_FIELDS}}
                for each in loaded
            ]
        )
    return pa.Table.from_pylist(definition_rows(chip))
