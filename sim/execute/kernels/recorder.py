"""Writes the trace while threadgroups run. The stretch being written is the row after the last whole one."""

from typing import Any

from sim.execute.kernels.patterns import count_blocks, mix
from sim.execute.kernels.raw import lowest_bit, peek_i64, poke_64
from sim.execute.kernels.rows import (
    block_at,
    path_entry_at,
    pattern_at,
    region_at,
    site_at,
    span_at,
    stream_at,
    stretch_at,
)
from sim.execute.kernels.state import ALL_LANES, ATOMIC_COUNTERS, DEDUPLICATION_SLOTS, Space
from sim.execute.trace import SECTOR_BYTES, SEGMENT_BYTES, Access
from sim.jit import inlined_kernel, inner_kernel

# A store holds the L1 for two segments' time at the least (measured on M2 Max).
_LEAST_STORE_SEGMENTS = 2


@inlined_kernel
def record_access(machine: Any, site_index: int, region: Any, base: int) -> None:
    site = site_at(machine.sites, site_index)
    site.total_accesses += 1
    if region.space == Space.TILE:
        stretch = stretch_at(machine.stretches, machine.stretches_count)
        site.total_passes += site.bank_passes
        stretch.tile_conflicts += site.bank_conflicts
        if site.access == Access.ATOMIC:
            stretch.tile_atomic_passes += site.bank_passes
        else:
            stretch.tile_passes += site.bank_passes
        return
    if site.stream_round == machine.round:
        stream = stream_at(machine.streams, site.stream)
        if stream.pattern == site.pattern and stream.region == site.region:
            if stream.count == 1:
                stream.step = base - stream.base
            if base == stream.base + stream.step * stream.count:
                stream.count += 1
                return
    site.stream, site.stream_round = machine.streams_count, machine.round
    machine.streams_count += 1
    stream = stream_at(machine.streams, site.stream)
    stream.base, stream.step, stream.count, stream.pattern = base, 0, 1, site.pattern
    stream.site, stream.region, stream.access, stream.round = (
        site_index,
        site.region,
        site.access,
        machine.round,
    )


@inlined_kernel
def count_atomic(machine: Any, region_index: int, offset: int) -> None:
    stretch_at(machine.stretches, machine.stretches_count).atomic_lanes += 1
    counter = machine.atomic_counters + 8 * (
        ((offset >> 2) + mix(region_index, offset >> 18)) & (ATOMIC_COUNTERS - 1)
    )
    poke_64(counter, peek_i64(counter) + 1)


@inner_kernel
def end_turn(machine: Any) -> None:
    for position in range(machine.visit_count):
        visit = peek_i64(machine.visits + 8 * position)
        block = block_at(machine.blocks, visit >> 32)
        if block.visits == 0:
            poke_64(machine.touched_blocks + 8 * machine.touched_count, visit >> 32)
            machine.touched_count += 1
        block.visits += 1
        block.active_lanes += visit & ALL_LANES
    machine.stretch_operations += machine.turn_operations
    if machine.turn_operations > machine.longest_turn:
        machine.longest_turn, machine.longest_visit_count = machine.turn_operations, machine.visit_count
        machine.visits, machine.longest_visits = machine.longest_visits, machine.visits


@inner_kernel
def end_round(machine: Any) -> None:
    """Every SIMD group has had a turn, and the round took as long as the longest."""
    for position in range(machine.longest_visit_count):
        block_at(machine.blocks, peek_i64(machine.longest_visits + 8 * position) >> 32).critical_visits += 1
    machine.longest_turn = machine.longest_visit_count = 0
    machine.round += 1


@inlined_kernel
def _tally_stream(machine: Any, stretch: Any, stream: Any) -> None:
    pattern = pattern_at(machine.patterns, stream.pattern)
    block_bytes = SECTOR_BYTES if stream.access == Access.ATOMIC else SEGMENT_BYTES
    least = _LEAST_STORE_SEGMENTS if stream.access == Access.STORE else 0
    base = stream.base + region_at(machine.regions, stream.region).phase_bytes
    # The alignment, and so the count, repeats.
    period = block_bytes >> lowest_bit(stream.step | block_bytes)
    passes = 0
    for trip in range(min(period, stream.count)):
        blocks = count_blocks(machine.runs, pattern, base + trip * stream.step, lowest_bit(block_bytes))
        passes += max(blocks, least) * ((stream.count - trip + period - 1) >> lowest_bit(period))
    site_at(machine.sites, stream.site).total_passes += passes
    if stream.access == Access.LOAD:
        stretch.load_segments += passes
        stretch.loaded_bytes += pattern.bytes * stream.count
    elif stream.access == Access.STORE:
        stretch.store_segments += passes
        stretch.stored_bytes += pattern.bytes * stream.count
    else:
        stretch.atomic_sectors += passes


@inlined_kernel
def _store_path(machine: Any) -> int:
    first, count, key = machine.path_entries_count, machine.touched_count, 0
    for position in range(count):
        index = peek_i64(machine.touched_blocks + 8 * position)
        block, entry = block_at(machine.blocks, index), path_entry_at(machine.path_entries, first + position)
        entry.block, entry.visits = index, block.visits
        entry.active_lanes, entry.critical_visits = block.active_lanes, block.critical_visits
        key = mix(mix(key, index << 32 | block.visits), block.active_lanes << 32 | block.critical_visits)
        block.visits = block.active_lanes = block.critical_visits = 0
    machine.touched_count = 0
    slot = machine.known_paths + 8 * (key & (DEDUPLICATION_SLOTS - 1))
    index = peek_i64(slot)
    if index >= 0 and span_at(machine.paths, index).end - span_at(machine.paths, index).first == count:
        known = machine.path_entries + 16 * span_at(machine.paths, index).first
        differences = 0
        for word in range(2 * count):
            differences |= peek_i64(known + 8 * word) ^ peek_i64(machine.path_entries + 16 * first + 8 * word)
        if differences == 0:
            return int(index)
    index = machine.paths_count
    poke_64(slot, index)
    path = span_at(machine.paths, index)
    path.first, path.end = first, first + count
    machine.paths_count += 1
    machine.path_entries_count += count
    return int(index)


@inner_kernel
def end_stretch(machine: Any) -> None:
    stretch = stretch_at(machine.stretches, machine.stretches_count)
    stretch.end_stream = machine.streams_count
    for index in range(stretch.first_stream, stretch.end_stream):
        _tally_stream(machine, stretch, stream_at(machine.streams, index))
    stretch.path = _store_path(machine)
    machine.stretches_count += 1
    machine.stretch_operations = 0
    stretch_at(machine.stretches, machine.stretches_count).first_stream = machine.streams_count
