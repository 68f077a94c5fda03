"""Loads, stores and atomics. This is the only way from a shader to memory, and it checks every lane."""

from typing import Any

from sim.compiler.opcodes import Combine
from sim.compiler.program import REGION_SHIFT
from sim.execute.kernels.cross_lane import combine
from sim.execute.kernels.lanes import i32, i64, splat_32, to_i64, u32, write
from sim.execute.kernels.patterns import learn_pattern
from sim.execute.kernels.raw import (
    lowest_bit,
    peek_i32,
    peek_i64,
    peek_u8,
    peek_u16,
    peek_u32,
    poke_8,
    poke_16,
    poke_32,
    poke_64,
)
from sim.execute.kernels.recorder import count_atomic, record_access
from sim.execute.kernels.rows import immediate, region_at, result, site_at, source
from sim.execute.kernels.state import ALL_LANES, LANES, SITE, Space, Status
from sim.execute.trace import Access
from sim.jit import inlined_kernel, inner_kernel

_REGION_START = 1 << (REGION_SHIFT - 1)


@inlined_kernel
def addresses_of(code: int, registers: int) -> Any:
    index = source(code, registers, 1)
    indices = to_i64(i32(index)) if immediate(code, 2) else to_i64(u32(index))
    return i64(source(code, registers, 0)) + indices * immediate(code, 0) + immediate(code, 1)


@inner_kernel
def _load(out: int, host: int, site: Any, mask: int) -> None:
    offsets, size = site.places, site.element_bytes
    if size == 4 and site.is_broadcast:
        write(out, splat_32(peek_u32(host)), mask)
    elif size == 4 and site.is_contiguous:
        write(out, u32(host), mask)
    elif size == 4 and mask == ALL_LANES:
        for lane in range(LANES):
            poke_32(out + 4 * lane, peek_u32(host + peek_i64(offsets + 8 * lane)))
    else:
        while mask:
            lane = lowest_bit(mask)
            mask &= mask - 1
            place = host + peek_i64(offsets + 8 * lane)
            if size == 8:
                poke_64(out + 8 * lane, peek_i64(place))
            else:
                value = peek_u32(place) if size == 4 else peek_u16(place) if size == 2 else peek_u8(place)
                poke_32(out + 4 * lane, value)


@inner_kernel
def _store(values: int, host: int, site: Any, mask: int) -> None:
    offsets, size = site.places, site.element_bytes
    if size == 4 and site.is_contiguous:
        write(host, u32(values), ALL_LANES)
        return
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        place = host + peek_i64(offsets + 8 * lane)
        if size == 4:
            poke_32(place, peek_u32(values + 4 * lane))
        elif size == 2:
            poke_16(place, peek_u32(values + 4 * lane))
        elif size == 1:
            poke_8(place, peek_u32(values + 4 * lane))
        else:
            poke_64(place, peek_i64(values + 8 * lane))


@inner_kernel
def _apply_atomic(machine: Any, code: int, registers: int, host: int, site: Any, mask: int) -> None:
    how, number = immediate(code, 0), immediate(code, 1)
    out, values, expected = result(code, registers, 0), source(code, registers, 1), source(code, registers, 2)
    region = region_at(machine.regions, site.region)
    while mask:
        lane = lowest_bit(mask)
        mask &= mask - 1
        place = host + peek_i64(site.places + 8 * lane)
        if region.space == Space.DEVICE:
            count_atomic(machine, site.region, place - region.host)
        if site.element_bytes == 8:
            old = peek_i64(place)
            poke_64(place, combine(how, number, old, peek_i64(values + 8 * lane)))
            poke_64(out + 8 * lane, old)
            continue
        old = peek_u32(place)
        if how != Combine.COMPARE_EXCHANGE or old == peek_u32(expected + 4 * lane):
            poke_32(place, combine(how, number, old, peek_u32(values + 4 * lane)))
        poke_32(out + 4 * lane, old)


@inner_kernel
def _find_stray_lane(machine: Any, pointers: int, mask: int, start: int, room_bytes: int) -> None:
    while mask:
        machine.fault_lane = lowest_bit(mask)
        machine.fault_pointer = peek_i64(pointers + 8 * machine.fault_lane)
        if not 0 <= machine.fault_pointer - start <= room_bytes:
            return
        mask &= mask - 1


@inner_kernel
def access_memory(machine: Any, group: Any, code: int, mask: int) -> int:
    registers, pointers = group.registers, machine.scratch
    site_index = peek_i32(code + SITE)
    site = site_at(machine.sites, site_index)
    is_atomic = site.access == Access.ATOMIC
    write(
        pointers, i64(source(code, registers, 0)) if is_atomic else addresses_of(code, registers), ALL_LANES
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
        if offset + site.low < 0 or offset + site.high > region.size_bytes:
            room_bytes = region.size_bytes - site.elements * site.element_bytes
            _find_stray_lane(machine, pointers, lanes, start, room_bytes)
            if not group.helpers >> machine.fault_lane & 1:
                return Status.OUT_OF_BOUNDS.value
            # A helper's inputs lie outside its primitive, so its address may well be wild.
            mask ^= 1 << machine.fault_lane
            continue
        region.reach_bytes = max(region.reach_bytes, offset + site.high)
        host = region.host + offset
        if region.space == Space.STACK:
            host += (group.index * LANES) * region.size_bytes
        elif site.is_traced:
            record_access(machine, site_index, region, offset + site.low)
        if site.access == Access.LOAD:
            for element in range(site.elements):
                _load(result(code, registers, element), host + element * site.element_bytes, site, lanes)
        elif not region.is_writable:
            machine.fault_lane, machine.fault_pointer = lowest_bit(lanes), pointer
            return Status.READ_ONLY.value
        elif is_atomic:
            _apply_atomic(machine, code, registers, host, site, lanes)
        else:
            for element in range(site.elements):
                _store(source(code, registers, 2 + element), host + element * site.element_bytes, site, lanes)
        mask ^= lanes
    return Status.RUNNING.value
