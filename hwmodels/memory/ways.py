"""Searches and reorders the ways of a cache's set eight at a time, with the host's vector instructions.

A loop over single ways ends at a place that the host cannot predict, which costs more than all the rest.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from hwmodels.jit import kernel, machine_code

_WIDTH, _WAY_BYTES = 8, 8
_CHUNK_BYTES = _WIDTH * _WAY_BYTES
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_CHUNK = ir.VectorType(_I64, _WIDTH)
_MASKS = ir.Constant(ir.ArrayType(_I64, 2 * _WIDTH), [-1] * _WIDTH + [0] * _WIDTH)


def empty_sets(*shape: int, ways: int) -> NDArray[np.int64]:
    """Each set is padded to whole chunks, which lie on the host's cache lines."""
    padded = (*shape, -(-ways // _WIDTH) * _WIDTH)
    words = np.zeros(math.prod(padded) + _WIDTH, np.int64)
    first = -words.ctypes.data % _CHUNK_BYTES // _WAY_BYTES
    return words[first : first + math.prod(padded)].reshape(padded)


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, _WIDTH), order))


def _in_each_way(builder: Any, value: Any) -> Any:
    alone = builder.insert_element(ir.Constant(_CHUNK, ir.Undefined), value, _I32(0))
    return _shuffled(builder, alone, alone, [0] * _WIDTH)


def _chunk_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    entries = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(entries.data, [arguments[1]]), _CHUNK.as_pointer())


@machine_code
def _match(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """(entries, first, shift, line): where in the chunk an entry holds the line above its `shift` low bits.

    If none does, the chunk's width.
    """
    chunk = builder.load(_chunk_at(context, builder, signature, arguments), align=_WAY_BYTES)
    shifts, lines = (_in_each_way(builder, value) for value in arguments[2:])
    found = builder.bitcast(builder.icmp_signed("==", builder.lshr(chunk, shifts), lines), ir.IntType(_WIDTH))
    return builder.zext(builder.cttz(found, ir.IntType(1)(0)), _I64)


@machine_code
def _shift_in(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """(entries, first, count, entry): the chunk's first `count` ways each take the entry before.

    Gives the one that its last way had.
    """
    pointer = _chunk_at(context, builder, signature, arguments)
    chunk = builder.load(pointer, align=_WAY_BYTES)
    shifted = _shuffled(builder, chunk, _in_each_way(builder, arguments[3]), [_WIDTH, *range(_WIDTH - 1)])
    # From a table: a comparison would become a masked store, which is several times slower on AMD.
    table = context.insert_unique_const(builder.module, "way_masks", _MASKS)
    start = builder.gep(table, [_I64(0), builder.sub(_I64(_WIDTH), arguments[2])])
    moves = builder.load(builder.bitcast(start, _CHUNK.as_pointer()), align=_WAY_BYTES)
    builder.store(builder.xor(chunk, builder.and_(builder.xor(chunk, shifted), moves)), pointer, _WAY_BYTES)
    return builder.extract_element(chunk, _I32(_WIDTH - 1))


@machine_code
def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """(entries, first, 0, 0): the host starts to fetch the chunk."""
    pointer = builder.bitcast(_chunk_at(context, builder, signature, arguments), ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [pointer.type, _I32, _I32, _I32])
    for_writing, into_all_levels, of_data = _I32(1), _I32(3), _I32(1)
    prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", (), kind)
    builder.call(prefetch, [pointer, for_writing, into_all_levels, of_data])
    return _I64(0)


@kernel
def prefetch_set(entries: NDArray[np.int64], first: int) -> None:
    _prefetch(entries, first, 0, 0)
    _prefetch(entries, first + entries.shape[-1] - _WIDTH, 0, 0)


@kernel
def entry_at(entries: NDArray[np.int64], index: int) -> int:
    # Unsigned, or Numba would allow for an index from the end.
    return int(entries.flat[np.uint64(index)])


@kernel
def find_way(entries: NDArray[np.int64], first: int, ways: int, shift: int, line: int) -> int:
    """The way that holds the line, or else the last, of the set that starts at `entries.flat[first]`."""
    way, chunk = _match(entries, first, shift, line), _WIDTH
    while chunk < ways:
        further = chunk + _match(entries, first + chunk, shift, line)
        way, chunk = further if way == chunk else way, chunk + _WIDTH
    return int(min(way, ways - 1))


@kernel
def put_first(entries: NDArray[np.int64], first: int, ways: int, way: int, entry: int) -> None:
    """The entry at `way` is dropped, and those before it move up."""
    entry, chunk = _shift_in(entries, first, min(way + 1, _WIDTH), entry), _WIDTH
    while chunk < ways:
        count = min(max(way + 1 - chunk, 0), _WIDTH)
        entry, chunk = _shift_in(entries, first + chunk, count, entry), chunk + _WIDTH
