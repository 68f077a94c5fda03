"""Address translation for what misses the LLC. A miss adds to its latency, and queues nowhere.

On an M2 Max, a chase through up to 256 MiB of pages pays nothing, through 384 MiB 121 ns a load, and through
512 MiB 165 ns (Jianwen-Ding/Apple-M2-Playground). A direct-mapped table has that shape.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Count
from hwmodels.block import Block, Flow, Reals
from hwmodels.chip import KIB, PS_PER_NS, Chip
from hwmodels.jit import kernel
from hwmodels.memory.requests import (
    KIND_MASK,
    LINE_SHIFT,
    LOAD,
    PORT_MASK,
    PORT_SHIFT,
    Amounts,
    Requests,
    Traffic,
    TrafficLog,
    note,
    slowest_rounds,
)


class Translations(NamedTuple):
    pages: NDArray[np.int64]
    line_shift: int  # from a line's number to its page's

    def with_room_for(self, requests: int) -> "Translations":
        """It passes nothing on, and so needs none."""
        return self


def miss_ps(chip: Chip) -> float:
    return float(chip.tlb_miss_ns * PS_PER_NS)


def empty(chip: Chip) -> Translations:
    lines = max(chip.page_kib * KIB // chip.llc_line_bytes, 1)
    return Translations(np.zeros(chip.tlb_entries, np.int64), lines.bit_length() - 1)


@kernel
def access(tlb: Translations, requests: Requests, log: TrafficLog) -> int:
    for position in range(len(requests)):
        request = requests[position]
        page = request >> LINE_SHIFT >> tlb.line_shift
        entry = np.uint64(page & len(tlb.pages) - 1)
        if tlb.pages[entry] != page:
            tlb.pages[entry] = page
            note(
                log, request >> PORT_SHIFT & PORT_MASK, Traffic.TLB_MISSES.value, request & KIND_MASK == LOAD
            )
    return 0


@kernel
def wait_ps(each_miss_ps: float, traffic: Amounts, load_rounds: float) -> float:
    misses = Traffic.TLB_MISSES.value
    rounds = slowest_rounds(traffic, load_rounds, traffic[misses], Traffic.LLC_MISS_STEPS.value)
    return each_miss_ps * min(rounds, slowest_rounds(traffic, load_rounds, traffic[misses], misses))


def _count(chip: Chip, flow: Flow) -> dict[Count, Reals]:
    return {Count.TLB_MISSES: flow.lines[:, Traffic.TLB_MISSES]}


BLOCK = Block({}, counts=_count)
