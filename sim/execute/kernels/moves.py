"""Moves the data of an access that `memory.py` has checked. `host` is its first lane's address."""

from typing import Any

from sim.compiler.opcodes import Combine
from sim.execute.kernels.cross_lane import combine
from sim.execute.kernels.lanes import (
    broadcast_eights,
    contiguous_eights,
    splat_32,
    u32,
    write,
)
from sim.execute.kernels.raw import (
    lowest_bit,
    peek_i64,
    peek_u8,
    peek_u16,
    peek_u32,
    poke_8,
    poke_16,
    poke_32,
    poke_64,
)
from sim.execute.kernels.recorder import count_atomic
from sim.execute.kernels.rows import immediate, region_at, result, source
from sim.execute.kernels.state import ALL_LANES, LANES, Shape, Space
from sim.jit import inlined_kernel, inner_kernel
from sim.trace import Access


@inlined_kernel
def load(out: int, host: int, site: Any, mask: int) -> None:
    if site.shape == Shape.BROADCAST:
        write(out, splat_32(peek_u32(host)), mask)
    elif site.shape == Shape.CONTIGUOUS:
        write(out, u32(host), ALL_LANES)
    elif site.shape == Shape.BROADCAST_IN_EIGHTS:
        write(out, broadcast_eights(host, site.places), ALL_LANES)
    elif site.shape == Shape.CONTIGUOUS_IN_EIGHTS:
        write(out, contiguous_eights(host, site.places), ALL_LANES)
    else:
        _gather(out, host, site, mask)


@inner_kernel
def _gather(out: int, host: int, site: Any, mask: int) -> None:
    offsets, size = site.places, site.element_bytes
    if size == 4 and mask == ALL_LANES:
        for lane in range(LANES):
            poke_32(out + 4 * lane, peek_u32(host + peek_i64(offsets + 8 * lane)))
    elif size == 2 and mask == ALL_LANES:
        for lane in range(LANES):
            poke_32(out + 4 * lane, peek_u16(host + peek_i64(offsets + 8 * lane)))
    else:
        while mask:
            lane = lowest_bit(mask)
            mask &= mask - 1
            place = host + peek_i64(offsets + 8 * lane)
            value = peek_u32(place) if size == 4 else peek_u16(place) if size == 2 else peek_u8(place)
            poke_32(out + 4 * lane, value)


@inner_kernel
def _store(values: int, host: int, site: Any, mask: int) -> None:
    offsets, size = site.places, site.element_bytes
    if site.shape == Shape.CONTIGUOUS:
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
        else:
            poke_8(place, peek_u32(values + 4 * lane))


@inlined_kernel
def move(code: int, registers: int, host: int, site: Any) -> None:
    for element in range(site.elements):
        if site.access == Access.LOAD:
            load(result(code, registers, element), host + element * site.element_bytes, site, site.mask)
        else:
            _store(source(code, registers, 2 + element), host + element * site.element_bytes, site, site.mask)


@inner_kernel
def apply_atomic(machine: Any, code: int, registers: int, host: int, site: Any, mask: int) -> None:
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
