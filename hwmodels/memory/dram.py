"""Device memory: one queue for the whole chip, with a rate for reads and a lower one for writes.

Reads that each open another page reach a lower rate still, unless they carry on a run of lines: dense data
streams at the full rate, in whatever order its rows take turns. The three shares of the nominal bandwidth are
fitted to published streams and gathers. Banks, refresh, the CPU's traffic and an Ultra's second die are left
out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwmodels.activity import Count, Unit
from hwmodels.block import Block, Flow, Limiter, Reals
from hwmodels.chip import PS_PER_NS, Chip
from hwmodels.jit import kernel
from hwmodels.memory.arrivals import Arrivals, note_fetch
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


class Pages(NamedTuple):
    """Those that the banks hold open, or that the controller's queues let it serve together."""

    open: NDArray[np.int64]
    run_ends: NDArray[np.int64]  # the line that would carry on each recent run
    arrivals: Arrivals
    line_shift: int  # from a line's number to its page's

    def with_room_for(self, requests: int) -> "Pages":
        """It passes nothing on, and so needs none."""
        return self


class Costs(NamedTuple):
    ps_per_line: float
    ps_per_written_line: float
    ps_per_page: float
    extra_latency_ps: float  # over the SLC's


def costs_of(chip: Chip) -> Costs:
    nominal_ps = chip.llc_line_bytes * PS_PER_NS / chip.dram_gb_s
    return Costs(
        nominal_ps / chip.dram_efficiency,
        nominal_ps / chip.dram_efficiency / chip.dram_write_ratio,
        nominal_ps / chip.dram_scatter_efficiency,
        float(max(chip.dram_latency_ns - chip.slc_latency_ns, 0) * PS_PER_NS),
    )


def empty(chip: Chip, arrivals: Arrivals) -> Pages:
    lines = max(chip.dram_page_bytes // chip.llc_line_bytes, 1)
    return Pages(
        np.zeros(chip.dram_open_pages, np.int64),
        np.zeros(chip.dram_streams, np.int64),
        arrivals,
        lines.bit_length() - 1,
    )


@kernel
def _place(key: int, table: NDArray[np.int64]) -> np.uint64:
    mixed = key * 0x2545F4914F6CDD1D
    return np.uint64((mixed ^ (mixed >> 29)) * 0x3C79AC492BA7B653 >> 32 & len(table) - 1)


@kernel
def access(pages: Pages, requests: Requests, log: TrafficLog) -> int:
    run_ends, end = pages.run_ends, 0
    for position in range(len(requests)):
        request = requests[position]
        if request & KIND_MASK != LOAD:
            continue
        note_fetch(pages.arrivals, request)
        line = request >> LINE_SHIFT
        page = line >> pages.line_shift
        if line != end:
            run_ends[_place(end, run_ends)] = end
        if pages.open[_place(page, pages.open)] != page:
            pages.open[_place(page, pages.open)] = page
            if line != end and run_ends[_place(line, run_ends)] != line:
                note(log, request >> PORT_SHIFT & PORT_MASK, Traffic.DRAM_PAGES_OPENED.value, 1)
        end = line + 1
    run_ends[_place(end, run_ends)] = end
    return 0


@kernel
def demand_ps(costs: Costs, traffic: Amounts) -> float:
    reading_ps = max(
        traffic[Traffic.SLC_MISSES.value] * costs.ps_per_line,
        traffic[Traffic.DRAM_PAGES_OPENED.value] * costs.ps_per_page,
    )
    return float(reading_ps + traffic[Traffic.SLC_WRITTEN_BACK.value] * costs.ps_per_written_line)


@kernel
def wait_ps(costs: Costs, traffic: Amounts, load_rounds: float) -> float:
    lines = traffic[Traffic.SLC_MISSES.value]
    return costs.extra_latency_ps * slowest_rounds(traffic, load_rounds, lines, Traffic.SLC_MISS_STEPS.value)


def useful_ps(chip: Chip, moved_bytes: Reals) -> Reals:
    """At the nominal bandwidth."""
    return moved_bytes * PS_PER_NS / chip.dram_gb_s


def _count(chip: Chip, flow: Flow) -> dict[Count, Reals]:
    return {
        Count.DRAM_READ_BYTES: flow.lines[:, Traffic.SLC_MISSES] * chip.llc_line_bytes,
        Count.DRAM_WRITE_BYTES: flow.lines[:, Traffic.SLC_WRITTEN_BACK] * chip.llc_line_bytes,
        Count.DRAM_PAGES_OPENED: flow.lines[:, Traffic.DRAM_PAGES_OPENED],
    }


# A line that is written will one day be written back, so it is the writer that answers for it.
BLOCK = Block(
    {Unit.DRAM: Limiter("*Device Memory", "DRAM is", traffic=(Traffic.SLC_MISSES, Traffic.LLC_DIRTIED))},
    counts=_count,
)
