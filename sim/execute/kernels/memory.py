"""Loads, stores and atomics. This is the only way from a shader to memory, and it checks every lane."""

from typing import Any

from sim.compiler.program import REGION_SHIFT
from sim.execute.kernels.lanes import (
    any_bits,
    i32,
    i64,
    splat_32,
    to_i64,
    u32,
    write,
)
from sim.execute.kernels.moves import apply_atomic, load, move
from sim.execute.kernels.patterns import learn_pattern
from sim.execute.kernels.raw import (
    lowest_bit,
    peek_i32,
    peek_i64,
    peek_u32,
)
from sim.execute.kernels.recorder import record_access, tally_bank_passes, total_bank_passes
from sim.execute.kernels.rows import immediate, region_at, result, site_at, source
from sim.execute.kernels.state import ALL_LANES, BASE_STEPS, INDEX_STEPS, LANES, SITE, Space, Status
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import Access

_REGION_START = 1 << (REGION_SHIFT - 1)


@inlined_kernel
def _addresses_of(code: int, registers: int) -> Any:
    index = source(code, registers, 1)
    indices = to_i64(i32(index)) if immediate(code, 2) else to_i64(u32(index))
    return i64(source(code, registers, 0)) + indices * immediate(code, 0) + immediate(code, 1)


@inner_kernel
def _find_stray_lane(machine: Any, pointers: int, mask: int, start: int, room_bytes: int) -> None:
    while mask:
        machine.fault_lane = lowest_bit(mask)
        machine.fault_pointer = peek_i64(pointers + 8 * machine.fault_lane)
        if not 0 <= machine.fault_pointer - start <= room_bytes:
            return
        mask &= mask - 1


@inlined_kernel
def _reach(machine: Any, group: Any, code: int, region: Any, offset: int) -> int:
    """Records an access that has passed its checks. Gives the host's address for its first lane."""
    site_index = peek_i32(code + SITE)
    site = site_at(machine.sites, site_index)
    region.reach_bytes = max(region.reach_bytes, offset + site.high)
    if region.space == Space.STACK:
        total_bank_passes(site, site)
        return int(region.host + offset + group.index * LANES * region.size_bytes)
    if site.is_traced:
        record_access(machine, site_index, region, offset + site.low)
    return int(region.host + offset)


@inlined_kernel
def _index_in(code: int, registers: int, lane: int) -> int:
    place = source(code, registers, 1) + 4 * lane
    return int(peek_i32(place) if immediate(code, 2) else peek_u32(place))


@inner_kernel
def _expect_repeats(code: int, registers: int, site: Any) -> None:
    first, bases = lowest_bit(site.mask), source(code, registers, 0)
    index = _index_in(code, registers, first)
    write(site.offsets + BASE_STEPS, i64(bases) - peek_i64(bases + 8 * first), ALL_LANES)
    write(site.offsets + INDEX_STEPS, u32(source(code, registers, 1)) - index, ALL_LANES)
    below = above = 0
    for lane in range(LANES):
        step = (_index_in(code, registers, lane) - index) * (site.mask >> lane & 1)
        below, above = min(below, step), max(above, step)
    least = -(1 << 31) if immediate(code, 2) else 0
    site.repeat_mask, site.least_index, site.most_index = (
        site.mask,
        least - below,
        least + (1 << 32) - 1 - above,
    )


@inlined_kernel
def _is_zero_in(lanes: Any, mask: int) -> bool:
    return bool(any_bits(lanes) == 0 if mask == ALL_LANES else (lanes == 0) & mask == mask)


@inlined_kernel
def _settle_followers(machine: Any, site: Any, region: Any, offset: int) -> None:
    """If any would be out of bounds, each is left to its own checks."""
    start, end = offset + site.low + site.least_step_bytes, offset + site.high + site.most_step_bytes
    site.family_host = 0
    if region.space == Space.TILE and start >= 0 and end <= region.size_bytes:
        site.family_host, region.reach_bytes = region.host + offset, max(region.reach_bytes, end)
        tally_bank_passes(machine, site, site.followers * site.is_traced)


@inlined_kernel
def _reach_again(machine: Any, group: Any, code: int, mask: int, is_store: bool) -> int:
    """As `_reach`, if the lanes lie as they did before and the access passes its checks. Otherwise zero."""
    site, registers = site_at(machine.sites, peek_i32(code + SITE)), group.registers
    if site.repeat_mask != mask or site.region >= machine.region_count:
        return 0
    first, bases = lowest_bit(mask), source(code, registers, 0)
    base, index = peek_i64(bases + 8 * first), _index_in(code, registers, first)
    if not (
        site.least_index <= index <= site.most_index
        and _is_zero_in(u32(source(code, registers, 1)) - index ^ u32(site.offsets + INDEX_STEPS), mask)
        and (site.has_fixed_base or _is_zero_in(i64(bases) - base ^ i64(site.offsets + BASE_STEPS), mask))
    ):
        return 0
    region = region_at(machine.regions, site.region)
    offset = (
        base + index * immediate(code, 0) + immediate(code, 1) - (site.region << REGION_SHIFT) - _REGION_START
    )
    if offset < -site.low or offset > region.size_bytes - site.high:
        return 0
    if region.space == Space.TILE and (offset + region.phase_bytes) & 3 != site.phase:
        return 0
    if is_store and (mask & group.helpers or not region.is_writable):
        return 0
    if site.followers:
        _settle_followers(machine, site, region, offset)
    return _reach(machine, group, code, region, offset)


@inlined_kernel
def _load_constants(machine: Any, registers: int, code: int, site: Any, mask: int) -> bool:
    """All lanes have the first one's address. False unless that passes its checks, in the device's memory."""
    base, index = peek_i64(source(code, registers, 0)), _index_in(code, registers, 0)
    pointer = base + index * immediate(code, 0) + immediate(code, 1)
    number, elements = pointer >> REGION_SHIFT, site.elements
    if not 0 < number < machine.region_count:
        return False
    region, offset = region_at(machine.regions, number), pointer - (number << REGION_SHIFT) - _REGION_START
    if region.space != Space.DEVICE or offset < 0 or offset + 4 * elements > region.size_bytes:
        return False
    region.reach_bytes, host = max(region.reach_bytes, offset + 4 * elements), region.host + offset
    for element in range(elements):
        write(result(code, registers, element), splat_32(peek_u32(host + 4 * element)), mask)
    return True


@inlined_kernel
def repeat_access(machine: Any, group: Any, code: int, mask: int) -> bool:
    """Does a load or store whose lanes lie as they did before. False leaves it to `access_memory`."""
    site = site_at(machine.sites, peek_i32(code + SITE))
    if site.sites_after_leader:
        leader = site_at(machine.sites, peek_i32(code + SITE) - site.sites_after_leader)
        if leader.family_host:
            if site.is_traced:
                total_bank_passes(site, leader)
            if site.elements == 1:
                load(result(code, group.registers, 0), leader.family_host + site.step_bytes, leader, mask)
            else:
                move(code, group.registers, leader.family_host + site.step_bytes, leader)
            return True
    if site.is_fixed_load and _load_constants(machine, group.registers, code, site, mask):
        return True
    # The commonest kind gets a copy of its own, without the others' branches.
    if mask == ALL_LANES and site.elements == 1 and site.access == Access.LOAD:
        host = _reach_again(machine, group, code, ALL_LANES, False)
        if host:
            load(result(code, group.registers, 0), host, site, ALL_LANES)
    else:
        host = _reach_again(machine, group, code, mask, site.access != Access.LOAD)
        if host:
            move(code, group.registers, host, site)
    return host != 0


@inner_kernel
def access_memory(machine: Any, group: Any, code: int, mask: int) -> int:
    registers, pointers = group.registers, machine.scratch
    site = site_at(machine.sites, peek_i32(code + SITE))
    is_atomic, site.family_host = site.access == Access.ATOMIC, 0
    write(
        pointers, i64(source(code, registers, 0)) if is_atomic else _addresses_of(code, registers), ALL_LANES
    )
    # One pass for each region that the lanes point into: nearly always one.
    while mask:
        pointer = peek_i64(pointers + 8 * lowest_bit(mask))
        region_index = pointer >> REGION_SHIFT
        start = (region_index << REGION_SHIFT) + _REGION_START
        if not 0 < region_index < machine.region_count:
            region_index, start = 0, pointer
        region = region_at(machine.regions, region_index)
        if mask & group.helpers and site.access != Access.LOAD and region.space != Space.STACK:
            mask &= ~group.helpers
            continue
        offset = pointer - start
        phase = (offset + region.phase_bytes) & 3 if region.space == Space.TILE else 0
        lanes = mask
        is_known = site.mask == mask and site.region == region_index and site.phase == phase
        if not (is_known and (i64(pointers) - pointer == i64(site.offsets)) & mask == mask):
            lanes = (i64(pointers) >> REGION_SHIFT == pointer >> REGION_SHIFT) & mask
            write(site.offsets, i64(pointers) - pointer, ALL_LANES)
            site.mask, site.region, site.phase = lanes, region_index, phase
            learn_pattern(machine, site, region)
        elif not is_atomic:
            _expect_repeats(code, registers, site)
        if offset + site.low < 0 or offset + site.high > region.size_bytes:
            room_bytes = region.size_bytes - site.elements * site.element_bytes
            _find_stray_lane(machine, pointers, lanes, start, room_bytes)
            if not group.helpers >> machine.fault_lane & 1:
                return Status.OUT_OF_BOUNDS.value
            # A helper's inputs lie outside its primitive, so its address may well be wild.
            mask ^= 1 << machine.fault_lane
            continue
        if site.access != Access.LOAD and not region.is_writable:
            machine.fault_lane, machine.fault_pointer = lowest_bit(lanes), pointer
            return Status.READ_ONLY.value
        host = _reach(machine, group, code, region, offset)
        if is_atomic:
            apply_atomic(machine, code, registers, host, site, lanes)
        else:
            move(code, registers, host, site)
        mask ^= lanes
    return Status.RUNNING.value
