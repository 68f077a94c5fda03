"""What the lanes of one access look like together: their runs of bytes, and the banks that they fall on."""

from typing import Any

from sim.execute.kernels.lanes import u32
from sim.execute.kernels.raw import (
    lowest_bit,
    peek_i32,
    peek_i64,
    peek_u8,
    peek_u32,
    poke_8,
    poke_32,
    poke_64,
    popcount,
)
from sim.execute.kernels.rows import pattern_at
from sim.execute.kernels.state import (
    ALL_LANES,
    BANK_BYTES,
    BANKS,
    DEDUPLICATION_SLOTS,
    LANES,
    STACK_PLACES,
    Shape,
    Space,
)
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import RUN_LENGTH_BITS, SEGMENT_BYTES, Access

_RUN_LENGTH_MASK = (1 << RUN_LENGTH_BITS) - 1


@inlined_kernel
def mix(state: int, value: int) -> int:
    """A step of a hash whose low bits are usable."""
    product = (state ^ value) * 0x2545F4914F6CDD1D
    return product ^ (product >> 32)


@inlined_kernel
def insert_in_order(ordered: int, count: int, value: int) -> None:
    while count > 0 and peek_i64(ordered + 8 * (count - 1)) > value:
        poke_64(ordered + 8 * count, peek_i64(ordered + 8 * (count - 1)))
        count -= 1
    poke_64(ordered + 8 * count, value)


@inlined_kernel
def sort_blocks(blocks: int, count: int, ordered: int) -> None:
    """The offsets of up to two rows of numbered blocks. Each is put at its rank, which takes no branches."""
    low, given = u32(blocks), (2 << count - 1) - 1
    high = u32(blocks + 4 * LANES) if count > LANES else low
    for position in range(count):
        block = peek_u32(blocks + 4 * position)
        less, equal = low < block, low == block
        if count > LANES:
            less, equal = less | (high < block) << LANES, equal | (high == block) << LANES
        poke_64(ordered + 8 * popcount(less & given | equal & (1 << position) - 1), block * SEGMENT_BYTES)


@inlined_kernel
def _sort_lanes(site: Any, into: int) -> int:
    count, mask = 0, site.mask
    while mask:
        insert_in_order(into, count, peek_i64(site.offsets + 8 * lowest_bit(mask)))
        mask &= mask - 1
        count += 1
    return count


@inlined_kernel
def _count_bank_passes(site: Any, ordered: int, count: int, access_bytes: int) -> None:
    """Lanes that read one word share a pass, but a pass gives each lane one word. Atomics share none."""
    uses = ordered + 8 * LANES
    for bank in range(BANKS):
        poke_64(uses + 8 * bank, 0)
    passes = words = 0
    next_word = -(2**62)
    for position in range(count):
        start = peek_i64(ordered + 8 * position) + site.phase
        first = start // BANK_BYTES if site.access == Access.ATOMIC else max(start // BANK_BYTES, next_word)
        next_word = (start + access_bytes - 1) // BANK_BYTES + 1
        for word in range(first, next_word):
            place = uses + 8 * (word % BANKS)
            poke_64(place, peek_i64(place) + 1)
            passes = max(passes, peek_i64(place))
            words += 1
    fewest = max((words + BANKS - 1) // BANKS, (access_bytes + BANK_BYTES - 1) // BANK_BYTES)
    site.bank_passes = max(passes, fewest)
    site.bank_conflicts = site.bank_passes - fewest


@inlined_kernel
def _count_stack_segments(site: Any, ordered: int, count: int) -> None:
    """The stack is interleaved by lane, so the lanes that have one index share a row of two segments."""
    segments = 0
    for position in range(count):
        segments += position < 2 or peek_i64(ordered + 8 * position) != peek_i64(ordered + 8 * position - 16)
    site.bank_passes, site.bank_conflicts = segments, segments - min(count, 2)


@inner_kernel
def store_pattern(machine: Any, site: Any, ordered: int, count: int, access_bytes: int) -> None:
    """Sets `site.pattern` from offsets in order, which lie between `site.low` and `site.high`."""
    runs = machine.runs + 8 * machine.runs_count
    run_count = total_bytes = key = start = 0
    end = access_bytes
    low = site.low
    for position in range(1, count + 1):
        offset = peek_i64(ordered + 8 * position) - low if position < count else end + 1
        # All ones if the run ends here. A branch would be hard to foresee.
        ends, run = end - offset >> 63, start << RUN_LENGTH_BITS | (end - start)
        poke_64(runs + 8 * run_count, run)
        key ^= (key ^ mix(key, run)) & ends
        run_count -= ends
        total_bytes += end - start & ends
        start += offset - start & ends
        end = offset + access_bytes
    # The slots' tags follow them. They stay in the host's cache, and show that most new patterns are new.
    position, tag = key & (DEDUPLICATION_SLOTS - 1), key >> 32 & 255
    slot, tags = machine.known_patterns + 4 * position, machine.known_patterns + 4 * DEDUPLICATION_SLOTS
    site.pattern = peek_i32(slot) if peek_u8(tags + position) == tag else -1
    poke_8(tags + position, tag)
    if site.pattern >= 0 and pattern_at(machine.patterns, site.pattern).run_count == run_count:
        known = machine.runs + 8 * pattern_at(machine.patterns, site.pattern).first_run
        differences = 0
        for position in range(run_count):
            differences |= peek_i64(known + 8 * position) ^ peek_i64(runs + 8 * position)
        if differences == 0:
            return
    site.pattern = machine.patterns_count
    poke_32(slot, site.pattern)
    pattern = pattern_at(machine.patterns, site.pattern)
    pattern.first_run, pattern.run_count = machine.runs_count, run_count
    pattern.bytes, pattern.span_bytes = total_bytes, site.high - site.low
    machine.patterns_count += 1
    machine.runs_count += run_count


@inlined_kernel
def _shape_of(site: Any, access_bytes: int) -> int:
    if site.element_bytes != 4:
        return Shape.OTHER.value
    if site.high - site.low == access_bytes:
        return Shape.BROADCAST.value
    step = peek_i64(site.offsets + 8)
    if site.mask != ALL_LANES or step & ~4:
        return Shape.OTHER.value
    is_one_run = True
    for lane in range(1, LANES):
        offset = peek_i64(site.offsets + 8 * lane)
        if lane % 8 and offset != peek_i64(site.offsets + 8 * (lane - 1)) + step:
            return Shape.OTHER.value
        is_one_run &= offset == 4 * lane
    if is_one_run:
        return Shape.CONTIGUOUS.value
    return Shape.CONTIGUOUS_IN_EIGHTS.value if step else Shape.BROADCAST_IN_EIGHTS.value


@inner_kernel
def learn_pattern(machine: Any, site: Any, region: Any) -> None:
    """Works out all that follows from `site.offsets` and `site.mask`."""
    ordered, access_bytes = machine.sorted_offsets, site.elements * site.element_bytes
    count, site.repeat_mask = _sort_lanes(site, ordered), 0
    site.low = peek_i64(ordered)
    site.high = peek_i64(ordered + 8 * (count - 1)) + access_bytes
    if region.space == Space.STACK:
        site.places = site.offsets + STACK_PLACES
        for lane in range(LANES):
            poke_64(site.places + 8 * lane, peek_i64(site.offsets + 8 * lane) + lane * region.size_bytes)
        site.shape = Shape.OTHER.value
        _count_stack_segments(site, ordered, count)
        return
    site.places = site.offsets
    site.shape = _shape_of(site, access_bytes)
    if site.is_traced and region.space == Space.TILE:
        _count_bank_passes(site, ordered, count, access_bytes)
    elif site.is_traced:
        store_pattern(machine, site, ordered, count, access_bytes)


@inner_kernel
def count_blocks(runs: int, pattern: Any, base: int, block_shift: int) -> int:
    """How many aligned blocks of memory one access touches."""
    blocks, next_block = 0, 0
    for position in range(pattern.first_run, pattern.first_run + pattern.run_count):
        run = peek_i64(runs + 8 * position)
        start = base + (run >> RUN_LENGTH_BITS)
        end_block = ((start + (run & _RUN_LENGTH_MASK) - 1) >> block_shift) + 1
        blocks += end_block - max(start >> block_shift, next_block)
        next_block = end_block
    return blocks
