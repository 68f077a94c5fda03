"""Plain memory access for kernels.

Passing arrays between Numba functions copies seven words for each. The executor passes addresses instead:
`machine.py` owns the arrays, and shaders reach memory only through the bounds check in `memory.py`.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from sim.execute.kernels.vectors import INT_32, call

_READ_AND_KEEP_DATA = 0, 3, 1


def _address(context: Any, builder: Any, signature: Any, arguments: Any, position: int) -> Any:
    return context.cast(builder, arguments[position], signature.args[position], types.int64)


def _reader(stored: Any, result: Any) -> Any:
    def peek(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer_type = context.get_data_type(stored).as_pointer()
            pointer = builder.inttoptr(_address(context, builder, signature, arguments, 0), pointer_type)
            return context.cast(builder, builder.load(pointer, align=1), stored, result)

        return result(address), generate

    return intrinsic(peek)


def _writer(stored: Any) -> Any:
    def poke(_: Any, address: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer_type = context.get_data_type(stored).as_pointer()
            pointer = builder.inttoptr(_address(context, builder, signature, arguments, 0), pointer_type)
            builder.store(context.cast(builder, arguments[1], value, stored), pointer, align=1)
            return context.get_dummy_value()

        return types.none(address, value), generate

    return intrinsic(poke)


# Integers come back as int64, since Numba turns a mix of signed and unsigned into a float.
peek_u8 = _reader(types.uint8, types.int64)
peek_u16 = _reader(types.uint16, types.int64)
peek_u32 = _reader(types.uint32, types.int64)
peek_i32 = _reader(types.int32, types.int64)
peek_i64 = _reader(types.int64, types.int64)
peek_f32 = _reader(types.float32, types.float32)
poke_8 = _writer(types.uint8)
poke_16 = _writer(types.uint16)
poke_32 = _writer(types.uint32)
poke_64 = _writer(types.int64)
poke_f32 = _writer(types.float32)


def row_reader(dtype: np.dtype[Any]) -> Any:
    """Gives a function of (table's address, index) that returns that record, to read or change."""
    record_type = from_dtype(dtype)

    def row(_: Any, table: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            start, position = (_address(context, builder, signature, arguments, i) for i in (0, 1))
            address = builder.add(start, builder.mul(position, ir.Constant(ir.IntType(64), dtype.itemsize)))
            return builder.inttoptr(address, context.get_value_type(record_type))

        return record_type(table, index), generate

    return intrinsic(row)


@intrinsic  # type: ignore[untyped-decorator]
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """Calls a function that gives no result, with a tuple of records and 64-bit integers."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = cgutils.unpack_tuple(builder, given[1])
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)
        return context.get_dummy_value()

    return types.none(address, arguments), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, address: Any) -> Any:
    """Asks the host's cache for a line. Any address is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(_address(context, builder, signature, arguments, 0), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(INT_32, _READ_AND_KEEP_DATA))
        return context.get_dummy_value()

    return types.none(address), generate


def member_of(members: Collection[int]) -> Any:
    """Gives a kernel's test for being in a set. LLVM makes a comparison or two of it."""

    def is_member(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            number, found = _address(context, builder, signature, arguments, 0), cgutils.false_bit
            for member in sorted(members):
                found = builder.or_(found, builder.icmp_signed("==", number, number.type(int(member))))
            return found

        return types.boolean(value), generate

    return intrinsic(is_member)


def _bit_counter(count: Any) -> Any:
    def counter(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return count(builder, _address(context, builder, signature, arguments, 0))

        return types.int64(value), generate

    return intrinsic(counter)


realloc = types.ExternalFunction("realloc", types.int64(types.int64, types.int64))
_ZERO_IS_DEFINED = ir.Constant(ir.IntType(1), 0)
popcount = _bit_counter(lambda builder, value: builder.ctpop(value))
lowest_bit = _bit_counter(lambda builder, value: builder.cttz(value, _ZERO_IS_DEFINED))
leading_zeros = _bit_counter(lambda builder, value: builder.ctlz(value, _ZERO_IS_DEFINED))
