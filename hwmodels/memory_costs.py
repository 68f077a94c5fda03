"""What a stretch's traffic costs in the core's link, the LLC, the SLC and DRAM."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from hwmodels.chip import PS_PER_NS, Chip
from hwmodels.jit import formula
from hwmodels.requests import Traffic

Amounts = NDArray[Any]  # for each `Traffic`
# The least that the LLC moves for a store or an atomic.
_SECTOR_BYTES = 32


class MemoryCosts(NamedTuple):
    line_bytes: float
    least_store_bytes: float
    fill_ps_per_byte: float
    llc_ps_per_byte: float
    slc_ps_per_line: float
    dram_ps_per_line: float
    dram_ps_per_written_line: float
    dram_ps_per_page: float
    texture_miss_ps: float
    l1_latency_ps: float
    # What each further level adds to the latency.
    llc_extra_ps: float
    slc_extra_ps: float
    dram_extra_ps: float


def memory_costs_of(chip: Chip) -> MemoryCosts:
    line = float(chip.llc_line_bytes)
    l1_ps, llc_ps = chip.l1_latency_cycles * chip.cycle_ps, chip.llc_latency_cycles * chip.cycle_ps
    slc_ps, dram_ps = chip.slc_latency_ns * PS_PER_NS, chip.dram_latency_ns * PS_PER_NS
    dram_ps_per_line = line * PS_PER_NS / (chip.dram_gb_s * chip.dram_efficiency)
    costs = MemoryCosts(
        line_bytes=line,
        least_store_bytes=min(_SECTOR_BYTES, line),
        fill_ps_per_byte=chip.cycle_ps / chip.l1_fill_bytes_per_cycle,
        llc_ps_per_byte=chip.cycle_ps / chip.llc_bytes_per_cycle,
        slc_ps_per_line=line * PS_PER_NS / (chip.dram_gb_s * chip.slc_bandwidth_ratio),
        dram_ps_per_line=dram_ps_per_line,
        dram_ps_per_written_line=dram_ps_per_line / chip.dram_write_ratio,
        dram_ps_per_page=line * PS_PER_NS / (chip.dram_gb_s * chip.dram_scatter_efficiency),
        texture_miss_ps=chip.texture_miss_cycles * chip.cycle_ps,
        l1_latency_ps=l1_ps,
        llc_extra_ps=max(llc_ps - l1_ps, 0),
        slc_extra_ps=max(slc_ps - llc_ps, 0),
        dram_extra_ps=max(dram_ps - slc_ps, 0),
    )
    return MemoryCosts._make(map(float, costs))  # to Numba, an integer among them would make another type


@formula
def demands_ps(
    costs: MemoryCosts, traffic: Amounts, stored_bytes: float, atomic_bytes: float
) -> tuple[float, float, float, float]:
    """The time that the traffic takes of the core's link, the LLC, the SLC and DRAM."""
    filled_bytes = traffic[Traffic.HALVES_FILLED.value] * costs.line_bytes / 2
    least_stored_bytes = traffic[Traffic.STORES.value] * costs.least_store_bytes
    linked_bytes = filled_bytes + max(stored_bytes, least_stored_bytes) + atomic_bytes
    slc_lines = traffic[Traffic.LLC_MISSES.value] + traffic[Traffic.LLC_WRITTEN_BACK.value]
    reading_ps = max(
        traffic[Traffic.SLC_MISSES.value] * costs.dram_ps_per_line,
        traffic[Traffic.DRAM_PAGES_OPENED.value] * costs.dram_ps_per_page,
    )
    return (
        linked_bytes * costs.fill_ps_per_byte,
        (linked_bytes + atomic_bytes) * costs.llc_ps_per_byte,
        slc_lines * costs.slc_ps_per_line,
        reading_ps + traffic[Traffic.SLC_WRITTEN_BACK.value] * costs.dram_ps_per_written_line,
    )


@formula
def texture_stall_ps(costs: MemoryCosts, traffic: Amounts, quads: float) -> float:
    """The texture unit overlaps one miss for each quad with its work, and stops for the others."""
    return float(max(traffic[Traffic.TEXTURE_MISSES.value] - quads, 0.0) * costs.texture_miss_ps)


@formula
def wait_ps(costs: MemoryCosts, traffic: Amounts, load_rounds: float) -> float:
    """The latency of so many dependent rounds of loads. Each lasts as long as its slowest line."""
    total_ps, steps = load_rounds * costs.l1_latency_ps, traffic[Traffic.READ_STEPS.value]
    if steps:
        past_l1 = traffic[Traffic.L1_MISSES.value] + (
            traffic[Traffic.ATOMICS.value] + traffic[Traffic.TEXTURE_MISSES.value]
        )
        for extra_ps, lines, miss_steps in (
            (costs.llc_extra_ps, past_l1, traffic[Traffic.L1_MISS_STEPS.value]),
            (costs.slc_extra_ps, traffic[Traffic.LLC_MISSES.value], traffic[Traffic.LLC_MISS_STEPS.value]),
            (costs.dram_extra_ps, traffic[Traffic.SLC_MISSES.value], traffic[Traffic.SLC_MISS_STEPS.value]),
        ):
            total_ps += extra_ps * min(lines, load_rounds * miss_steps / steps)
    return total_ps
