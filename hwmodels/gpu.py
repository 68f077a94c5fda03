"""The GPU: its blocks, the one path through its memory, and how it is put together.

    command buffers -> distributor -> cores -> L1 and texture cache -> LLC -> TLB, SLC -> DRAM

Left out: instruction caches, and the link between an Ultra's two dies.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hwmodels.activity import Count, Unit
from hwmodels.block import Flow, Price, Reals, Stretches
from hwmodels.chip import Chip
from hwmodels.core import (
    atomics,
    issue,
    l1,
    launchers,
    pixel_back_end,
    rasterizer,
    ray_unit,
    tensor_unit,
    texture_unit,
    tile_memory,
    tiler,
)
from hwmodels.errors import ModelError
from hwmodels.jit import compiled_as, kernel
from hwmodels.memory import arrivals, dram, llc, set_associative, slc, tlb
from hwmodels.memory.custom import CustomLevel, MemoryLevel
from hwmodels.memory.requests import (
    DIRTIED,
    LINE_SHIFT,
    MISSES,
    STORE,
    Amounts,
    Requests,
    Traffic,
    TrafficLog,
    empty_log,
)
from hwmodels.operations import OperationClass
from hwmodels.timing.queues import empty_queues
from hwmodels.timing.scheduler import Scheduler

# Of limiters that are equally high, the one that comes first here is the top one.
BLOCKS = (
    issue.BLOCK,
    tensor_unit.BLOCK,
    launchers.BLOCK,
    tiler.BLOCK,
    rasterizer.BLOCK,
    texture_unit.BLOCK,
    pixel_back_end.BLOCK,
    ray_unit.BLOCK,
    tile_memory.BLOCK,
    l1.BLOCK,
    atomics.BLOCK,
    llc.BLOCK,
    tlb.BLOCK,
    slc.BLOCK,
    dram.BLOCK,
)
LIMITERS = {unit: limiter for block in BLOCKS for unit, limiter in block.limiters.items()}
ACTIVITIES = {activity: own for block in BLOCKS for activity, own in block.activities.items()}
REPLACEABLE_LEVELS = ("llc", "slc")
LEVEL_COLUMNS = (Traffic.LLC_MISSES, Traffic.SLC_MISSES)  # the first of each one's
_FILLS_FOR_A_LINE = 1.5  # that replace all of a cache's contents, since its sets fill unevenly


def instruction_prices(chip: Chip) -> Reals:
    """[OperationClass, Unit or Price]"""
    prices = np.zeros((len(OperationClass), max(Price) + 1))
    for block in BLOCKS:
        if block.price_instructions:
            block.price_instructions(chip, prices)
    return prices


def stretch_cycles(chip: Chip, stretches: Stretches) -> Reals:
    """[stretch, Unit]: what each asks of the units, before the caches have a say."""
    cycles = stretches.prices[:, : len(Unit)].copy(order="F")
    for block in BLOCKS:
        if block.add_cycles:
            block.add_cycles(chip, stretches, cycles)
    return cycles


def counts_of(chip: Chip, flow: Flow) -> dict[Count, Reals]:
    return {count: own for block in BLOCKS if block.counts for count, own in block.counts(chip, flow).items()}


class SharedLevels(NamedTuple):
    """In a kernel these are the levels' own states. In Python, each has a method `access`."""

    llc: Any
    slc: Any
    dram: Any
    tlb: Any
    arrivals: Any


class MemoryCosts(NamedTuple):
    texture_miss_ps: float
    l1: l1.Costs
    llc: llc.Costs
    slc: slc.Costs
    dram: dram.Costs
    tlb_miss_ps: float


def memory_costs(chip: Chip) -> MemoryCosts:
    levels = (level.costs_of(chip) for level in (l1, llc, slc, dram))
    return MemoryCosts._make((texture_unit.miss_ps(chip), *levels, tlb.miss_ps(chip)))


@compiled_as(
    {
        set_associative.Cache: set_associative.access,
        dram.Pages: dram.access,
        tlb.Translations: tlb.access,
        arrivals.Arrivals: arrivals.access,
    }
)
def access_level(level: Any, requests: Requests, log: TrafficLog) -> int:
    """Gives the number of requests for the next level, which it leaves in its `out`."""
    return int(level.access(requests, log))


@kernel
def access_shared(levels: SharedLevels, requests: Requests, log: TrafficLog) -> None:
    """Takes what has passed the L1s."""
    access_level(levels.arrivals, requests, log)
    count = access_level(levels.llc, requests, log)
    access_level(levels.tlb, levels.llc.out[:count], log)
    count = access_level(levels.slc, levels.llc.out[:count], log)
    access_level(levels.dram, levels.slc.out[:count], log)


@kernel
def add_traffic(
    costs: MemoryCosts,
    traffic: Amounts,
    stored_bytes: float,
    atomic_bytes: float,
    quads: float,
    demands_ps: Reals,
) -> None:
    """Adds what a stretch's traffic takes of each unit on the path."""
    linked_bytes = llc.linked_bytes(costs.llc, traffic, stored_bytes, atomic_bytes)
    demands_ps[Unit.TEXTURE.value] += texture_unit.stall_ps(costs.texture_miss_ps, traffic, quads)
    demands_ps[Unit.L1_FILL.value] += linked_bytes * costs.l1.link_ps_per_byte
    demands_ps[Unit.LLC.value] += llc.demand_ps(costs.llc, linked_bytes, atomic_bytes)
    demands_ps[Unit.SLC.value] += slc.demand_ps(costs.slc, traffic)
    demands_ps[Unit.DRAM.value] += dram.demand_ps(costs.dram, traffic)


@kernel
def wait_ps(costs: MemoryCosts, traffic: Amounts, load_rounds: float) -> float:
    """The latency of so many dependent rounds of loads. Each lasts as long as its slowest line."""
    return (
        load_rounds * costs.l1.latency_ps
        + llc.wait_ps(costs.llc, traffic, load_rounds)
        + slc.wait_ps(costs.slc, traffic, load_rounds)
        + dram.wait_ps(costs.dram, traffic, load_rounds)
        + tlb.wait_ps(costs.tlb_miss_ps, traffic, load_rounds)
    )


@kernel
def read_ps(costs: MemoryCosts, traffic: Amounts) -> float:
    """The mean latency of the lines that were read."""
    reads = traffic[Traffic.READS.value] + traffic[Traffic.TEXTURE_READS.value]
    beyond_ps = (
        (traffic[Traffic.L1_MISSES.value] + traffic[Traffic.TEXTURE_MISSES.value])
        * costs.llc.extra_latency_ps
        + traffic[Traffic.LLC_MISSES.value] * costs.slc.extra_latency_ps
        + traffic[Traffic.SLC_MISSES.value] * costs.dram.extra_latency_ps
    )
    return float(costs.l1.latency_ps + beyond_ps / max(reads, 1))


LookUp = Callable[[Any, Requests, TrafficLog], int]  # `access_level`, as replay has compiled and cached it


@dataclass
class _BuiltIn:
    state: Any
    look_up: LookUp

    @property
    def out(self) -> Any:
        return self.state.out

    def access(self, requests: Requests, log: TrafficLog) -> int:
        self.state = self.state.with_room_for(len(requests))
        return self.look_up(self.state, requests, log)


class SharedMemory:
    """What the LLC, the SLC and DRAM hold."""

    def __init__(self, chip: Chip, replacements: Mapping[str, type[MemoryLevel]], look_up: LookUp) -> None:
        for name in replacements.keys() - set(REPLACEABLE_LEVELS):
            raise ModelError(
                f"no memory level is called '{name}': those that can be replaced are llc and slc"
            )
        self.capacities_lines = llc.capacity_lines(chip), slc.capacity_lines(chip)
        # Whatever came before so many other lines has been evicted, though the sets fill unevenly.
        self.most_lines_kept = 2 * sum(self.capacities_lines)
        due = arrivals.empty()
        self._states = SharedLevels(
            llc.empty(chip), slc.empty(chip), dram.empty(chip, due), tlb.empty(chip), due
        )
        self.custom = {
            name: CustomLevel(level(chip), getattr(self._states, name).first_column)
            for name, level in replacements.items()
        }
        self._levels = SharedLevels(*(_BuiltIn(state, look_up) for state in self._states))._replace(
            **self.custom
        )
        self._caches = self._states._replace(**self.custom)[:2]

    def access(self, requests: Requests, log: TrafficLog) -> None:
        access_shared(self._levels, requests, log)

    def states_for(self, requests: int) -> SharedLevels:
        """For a kernel that has up to so many at a time."""
        return SharedLevels(
            *(state.with_room_for(requests << depth) for depth, state in enumerate(self._states))
        )

    def flush(self) -> Amounts:
        """Writes the LLC's dirty lines to the SLC, where the CPU can see them. Gives the traffic."""
        log = empty_log(0)
        lines = self._caches[0].flush(log)
        log.recent[Traffic.LLC_WRITTEN_BACK] = len(lines)
        self._levels.slc.access(lines << LINE_SHIFT | STORE, log)
        return log.recent

    def turnovers(self, traffic: Amounts) -> tuple[float, ...]:
        """For each cache: how many times, at the least, this traffic has replaced all that it holds."""
        return tuple(
            float(max(traffic[column + MISSES], traffic[column + DIRTIED])) / (_FILLS_FOR_A_LINE * lines)
            for column, lines in zip(LEVEL_COLUMNS, self.capacities_lines, strict=True)
        )

    def is_consistent(self) -> bool:
        return all(cache.is_consistent() for cache in self._caches)


class Gpu:
    def __init__(
        self,
        chip: Chip,
        scheduler: type[Scheduler] | None,
        memory_levels: Mapping[str, type[MemoryLevel]],
        look_up: LookUp,
    ) -> None:
        # Imported here, since pricing a shader needs the blocks and no SimPy.
        from hwmodels.timing.clock import Clock

        self.chip, self.env, self.queues = chip, Clock(), empty_queues(chip)
        self.scheduler = scheduler(chip) if scheduler else None  # a user's, in the place of the chip's policy
        self.memory_costs = memory_costs(chip)
        self._memory_levels, self._look_up = memory_levels, look_up
        self.empty_caches()

    def empty_caches(self) -> None:
        self.memory = SharedMemory(self.chip, self._memory_levels, self._look_up)
