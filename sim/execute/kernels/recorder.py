"""Writes the trace while threadgroups run. The stretch being written is the row after the last whole one."""

from typing import Any

from sim.execute.kernels.patterns import count_blocks, mix, sort_blocks, store_pattern
from sim.execute.kernels.raw import lowest_bit, peek_i32, peek_i64, poke_32, poke_64
from sim.execute.kernels.rows import (
    block_at,
    command_at,
    path_entry_at,
    pattern_at,
    region_at,
    site_at,
    span_at,
    stream_at,
    stretch_at,
)
from sim.execute.kernels.state import ATOMIC_COUNTERS, DEDUPLICATION_SLOTS, LANES, Space
from sim.execute.kernels.tables import has_room
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import FIXED_FUNCTION, SECTOR_BYTES, SEGMENT_BYTES, STRETCH, Access

# A store holds the L1 for two segments' time at the least (measured on M2 Max).
_LEAST_STORE_SEGMENTS = 2
_STRETCH_BYTES = STRETCH.itemsize
_BLOCKS_AT_ONCE = 2 * LANES
_RANGE_STEP_BYTES = 512


@inlined_kernel
def tally(machine: Any, which: Any, amount: int) -> None:
    """Adds to a `Tally` of the stretch being written."""
    place = machine.stretches + machine.stretches_count * _STRETCH_BYTES + 4 * which.value
    poke_32(place, peek_i32(place) + amount)


@inlined_kernel
def count(machine: Any, which: Any, amount: int) -> None:
    """Adds to a `Statistic` of the current command."""
    count_among(machine, which, 0, amount)


@inlined_kernel
def count_among(machine: Any, first: Any, offset: int, amount: int) -> None:
    """Adds to the `Statistic` that lies so far after `first`."""
    place = machine.statistics + 8 * (first.value + offset)
    poke_64(place, peek_i64(place) + amount)


@inlined_kernel
def select_command(machine: Any, index: int) -> None:
    """Makes it the current one, for `count`, without starting a stretch."""
    command = command_at(machine.commands, index)
    machine.command = index
    machine.blocks, machine.sites, machine.statistics = command.blocks, command.sites, command.statistics
    machine.regions, machine.region_count = command.regions, command.region_count


@inlined_kernel
def begin_stretch(machine: Any, command: int) -> None:
    select_command(machine, command)
    stretch_at(machine.stretches, machine.stretches_count).command = command


@inlined_kernel
def total_bank_passes(site: Any, pattern_site: Any) -> None:
    site.total_accesses += 1
    site.total_passes += pattern_site.bank_passes
    site.total_fewest_passes += pattern_site.bank_passes - pattern_site.bank_conflicts


@inlined_kernel
def tally_bank_passes(machine: Any, site: Any, accesses: int) -> None:
    stretch = stretch_at(machine.stretches, machine.stretches_count)
    stretch.tile_conflicts += accesses * site.bank_conflicts
    if site.access == Access.ATOMIC:
        stretch.tile_atomic_passes += accesses * site.bank_passes
    else:
        stretch.tile_passes += accesses * site.bank_passes
        stretch.tile_lost_passes += accesses * site.bank_conflicts


@inlined_kernel
def record_access(machine: Any, site_index: int, region: Any, base: int) -> None:
    site = site_at(machine.sites, site_index)
    if region.space == Space.TILE:
        total_bank_passes(site, site)
        tally_bank_passes(machine, site, 1)
    else:
        site.total_accesses += 1
        _extend_stream(machine, site_index, site.access, base)


@inlined_kernel
def _extend_stream(machine: Any, site_index: int, access: int, base: int) -> None:
    site = site_at(machine.sites, site_index)
    if site.stream_round == machine.round:
        stream = stream_at(machine.streams, site.stream)
        if stream.pattern == site.pattern and stream.region == site.region and stream.access == access:
            if stream.count == 1:
                stream.step = base - stream.base
            if base == stream.base + stream.step * stream.count:
                stream.count += 1
                return
    site.stream, site.stream_round = machine.streams_count, machine.round
    machine.streams_count += 1
    stream = stream_at(machine.streams, site.stream)
    stream.base, stream.step, stream.count, stream.pattern = base, 0, 1, site.pattern
    stream.port, stream.region, stream.access, stream.round = site_index, site.region, access, machine.round


@inlined_kernel
def record_ordered(
    machine: Any, site_index: int, region: int, access: int, count: int, each_bytes: int
) -> None:
    """An access to the offsets in `machine.sorted_offsets`."""
    site, ordered = site_at(machine.sites, site_index), machine.sorted_offsets
    site.region, site.low = region, peek_i64(ordered)
    site.high = peek_i64(ordered + 8 * (count - 1)) + each_bytes
    site.total_accesses += 1
    store_pattern(machine, site, ordered, count, each_bytes)
    _extend_stream(machine, site_index, access, site.low)


@inner_kernel
def record_blocks(machine: Any, site_index: int, region: int, access: int, blocks: int, count: int) -> None:
    """An access to the 64-byte blocks whose 32-bit numbers lie at `blocks`, in any order, with repeats."""
    for first in range(0, count, _BLOCKS_AT_ONCE):
        if not has_room(machine):
            return
        part = min(count - first, _BLOCKS_AT_ONCE)
        sort_blocks(blocks + 4 * first, part, machine.sorted_offsets)
        record_ordered(machine, site_index, region, access, part, SEGMENT_BYTES)


@inner_kernel
def record_range(machine: Any, region: int, access: int, offset: int, size_bytes: int) -> None:
    """Neighbouring bytes that fixed-function hardware reads or writes."""
    for start in range(offset, offset + size_bytes, _RANGE_STEP_BYTES):
        if not has_room(machine):
            return
        poke_64(machine.sorted_offsets, start)
        part_bytes = min(offset + size_bytes - start, _RANGE_STEP_BYTES)
        record_ordered(machine, FIXED_FUNCTION, region, access, 1, part_bytes)


@inlined_kernel
def count_atomic(machine: Any, region_index: int, offset: int) -> None:
    stretch_at(machine.stretches, machine.stretches_count).atomic_lanes += 1
    counter = machine.atomic_counters + 8 * (
        ((offset >> 2) + mix(region_index, offset >> 18)) & (ATOMIC_COUNTERS - 1)
    )
    poke_64(counter, peek_i64(counter) + 1)


@inlined_kernel
def note_visit(machine: Any, number: int, lanes: int) -> None:
    """Logs it for the turn, and counts it for the stretch."""
    block = block_at(machine.blocks, number)
    poke_64(machine.visits + 8 * machine.visit_count, number << 32 | lanes)
    machine.visit_count += 1
    if block.visits == 0:
        poke_64(machine.touched_blocks + 8 * machine.touched_count, number)
        machine.touched_count += 1
    block.visits += 1
    block.active_lanes += lanes


@inlined_kernel
def end_turn(machine: Any) -> None:
    machine.stretch_operations += machine.turn_operations
    if machine.turn_operations > machine.longest_turn:
        machine.longest_turn, machine.longest_visit_count = machine.turn_operations, machine.visit_count
        machine.visits, machine.longest_visits = machine.longest_visits, machine.visits


@inner_kernel
def end_round(machine: Any) -> None:
    """Every SIMD group has had a turn, and the round took as long as the longest."""
    blocks, visits = machine.blocks, machine.longest_visits
    for position in range(machine.longest_visit_count):
        block_at(blocks, peek_i64(visits + 8 * position) >> 32).critical_visits += 1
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
    site = site_at(machine.sites, stream.port)
    site.total_passes += passes
    fewest = (pattern.bytes + block_bytes - 1) >> lowest_bit(block_bytes)
    site.total_fewest_passes += max(fewest, least) * stream.count
    if stream.access == Access.LOAD:
        stretch.load_segments += passes
        stretch.loaded_bytes += pattern.bytes * stream.count
    elif stream.access == Access.STORE:
        stretch.store_segments += passes
        stretch.stored_bytes += pattern.bytes * stream.count
    elif stream.access == Access.ATOMIC:
        stretch.atomic_sectors += passes
    else:
        stretch.other_segments += passes
        stretch.emitted_bytes += pattern.bytes * stream.count * (stream.access == Access.EMIT)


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
    """The next stretch is of the same command, unless `begin_stretch` says otherwise."""
    end_round(machine)
    if not has_room(machine):
        return
    stretch = stretch_at(machine.stretches, machine.stretches_count)
    stretch.end_stream = machine.streams_count
    for index in range(stretch.first_stream, stretch.end_stream):
        _tally_stream(machine, stretch, stream_at(machine.streams, index))
    stretch.path = _store_path(machine)
    machine.stretches_count += 1
    machine.stretch_operations = 0
    for place in range(0, _STRETCH_BYTES, 8):
        poke_64(machine.stretches + machine.stretches_count * _STRETCH_BYTES + place, 0)
    following = stretch_at(machine.stretches, machine.stretches_count)
    following.first_stream, following.command = machine.streams_count, stretch.command


@inner_kernel
def end_workgroup(machine: Any) -> None:
    """The stretches that have ended since the last call make a workgroup, if there are any."""
    if machine.stretches_count > machine.workgroup_start and has_room(machine):
        workgroup = span_at(machine.workgroups, machine.workgroups_count)
        workgroup.first, workgroup.end = machine.workgroup_start, machine.stretches_count
        machine.workgroups_count += 1
        machine.workgroup_start = machine.stretches_count
