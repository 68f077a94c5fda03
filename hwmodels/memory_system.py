"""The LLC, the SLC and DRAM: what they hold.

Left out: the MMU, the CPU's share of the SLC and DRAM, and the link between an Ultra's two dies.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hwmodels.cache_kernels import SharedState
from hwmodels.caches import LookUp, SharedCache, SharedLevel
from hwmodels.chip import KIB, Chip
from hwmodels.errors import ModelError
from hwmodels.memory_level import CustomLevel, MemoryLevel
from hwmodels.requests import LINE_SHIFT, PORT_SHIFT, STORE, Requests, Traffic, TrafficLog

LEVELS = ("llc", "slc")


class MemorySystem:
    def __init__(self, chip: Chip, replacements: Mapping[str, type[MemoryLevel]], look_up: LookUp) -> None:
        for name in replacements.keys() - set(LEVELS):
            raise ModelError(
                f"no memory level is called '{name}': those that can be replaced are llc and slc"
            )
        line = chip.llc_line_bytes
        llc_bytes, slc_bytes = chip.llc_kib * KIB, int(chip.slc_mib * KIB * KIB)
        self.capacities_lines = llc_bytes // line, slc_bytes // line
        # Whatever came before so many other lines has been evicted, though the sets fill unevenly.
        self.most_lines_kept = 2 * sum(self.capacities_lines)
        self._llc, self._slc = (
            CustomLevel(replacements[name](chip), column)
            if name in replacements
            else SharedCache(*shape, column, look_up)
            for name, column, shape in (
                ("llc", Traffic.LLC_MISSES, (llc_bytes, chip.llc_ways, line, chip.llc_policy)),
                ("slc", Traffic.SLC_MISSES, (slc_bytes, chip.slc_ways, line, "lru")),
            )
        )

    @property
    def levels(self) -> tuple[SharedLevel, SharedLevel]:
        return self._llc, self._slc

    @property
    def states(self) -> tuple[SharedState, SharedState] | None:
        """For a kernel that looks lines up itself. None, if a level is a user's own class."""
        llc, slc = self._llc, self._slc
        return (
            (llc.state, slc.state) if isinstance(llc, SharedCache) and isinstance(slc, SharedCache) else None
        )

    def access(self, requests: Requests, log: TrafficLog) -> None:
        """Takes what has passed the L1s."""
        if len(requests) and len(requests := self._llc.access(requests, log)):
            self._slc.access(requests, log)

    def flush(self) -> NDArray[np.int64]:
        """Writes the LLC's dirty lines to the SLC, where the CPU can see them. Gives the traffic."""
        log = TrafficLog(1)
        lines = self._llc.flush(log)
        log.recent[Traffic.LLC_WRITTEN_BACK] = len(lines)
        self._slc.access(np.asarray(lines << LINE_SHIFT | 1 << PORT_SHIFT | STORE), log)
        return log.take_recent()
