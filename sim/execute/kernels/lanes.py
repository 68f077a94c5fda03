"""A Numba type for a `Vector`, which LLVM turns into the host's vector instructions.

Arithmetic and bitwise operators work on lanes, or on lanes and a scalar. A comparison gives a mask: an
integer with a bit for each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from sim.execute.kernels import vectors
from sim.execute.kernels.state import LANES
from sim.execute.kernels.vectors import (
    F16,
    INT_32,
    INT_64,
    U16,
    Element,
    Vector,
    call,
    joined,
    shuffled,
    store_lanes,
)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, number: Any, element: Element) -> None:
        self.number, self.element = number, element
        super().__init__(f"Lanes({number})")


register_model(LanesType)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, lanes.element.vector))
_U32, _I32 = LanesType(types.uint32, vectors.U32), LanesType(types.int32, vectors.I32)
_I64 = LanesType(types.int64, vectors.I64)
_F32, _F64 = LanesType(types.float32, vectors.F32), LanesType(types.float64, vectors.F64)


def primitive(result: Any, emit: Any, arity: int) -> Any:
    """`result` is a type, or the position of the argument whose type it shares.

    `emit` takes the builder and the arguments: lanes as vectors, and integers with 64 bits.
    """

    def declare(*kinds: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            def given(value: Any, kind: Any) -> Any:
                if isinstance(kind, LanesType):
                    return Vector(builder, value, kind.element)
                return (
                    context.cast(builder, value, kind, types.int64) if kind in types.integer_domain else value
                )

            value = emit(builder, *map(given, arguments, map(types.unliteral, kinds)))
            return (
                context.get_dummy_value()
                if value is None
                else value.value
                if isinstance(value, Vector)
                else value
            )

        return (kinds[result] if isinstance(result, int) else result)(*kinds), generate

    # Numba reads the number of arguments from the Python signature.
    by_arity = {
        1: lambda _, a: declare(a),
        2: lambda _, a, b: declare(a, b),
        3: lambda _, a, b, c: declare(a, b, c),
        4: lambda _, a, b, c, d: declare(a, b, c, d),
    }
    return intrinsic(by_arity[arity])


def _reader(lanes: LanesType) -> Any:
    return primitive(lanes, lambda builder, address: Vector.load(builder, address, lanes.element), 1)


def _converter(target: LanesType) -> Any:
    return primitive(target, lambda _, value: value.to(target.element), 1)


def _reinterpreter(target: LanesType) -> Any:
    return primitive(target, lambda _, value: value.view(target.element), 1)


def _llvm_function(name: str, arity: int = 1) -> Any:
    return primitive(0, lambda _, first, *others: first.apply(name, *others), arity)


def _chooser(symbol: str) -> Any:
    """One instruction, since a NaN in either simply gives the second."""
    return primitive(0, lambda _, first, second: first.if_it_is(symbol, second), 2)


def _splat_integer(builder: Any, value: Any) -> Vector:
    return Vector.splat(builder, builder.trunc(value, INT_32), vectors.U32)


def _splat_float(builder: Any, value: Any) -> Vector:
    convert = builder.sitofp if value.type == INT_64 else builder.fptrunc
    return Vector.splat(builder, convert(value, ir.FloatType()), vectors.F32)


def permutation(source_of: Callable[[int], int]) -> Any:
    """Gives a function of lanes, by which each lane takes the value of its source."""
    order = [source_of(lane) for lane in range(LANES)]
    return primitive(0, lambda builder, lanes: shuffled(builder, lanes.value, lanes.value, order), 1)


def _eights(is_broadcast: bool) -> Any:
    """Reads each eight lanes from the host's address plus the 64-bit offset of the first of them."""

    def emit(builder: Any, host: Any, offsets: Any) -> Any:
        width = 1 if is_broadcast else 8
        parts = []
        for lane in range(0, LANES, 8):
            offset = builder.load(
                builder.inttoptr(builder.add(offsets, INT_64(8 * lane)), INT_64.as_pointer())
            )
            place = builder.inttoptr(builder.add(host, offset), ir.VectorType(INT_32, width).as_pointer())
            part = builder.load(place, align=1)
            parts.append(shuffled(builder, part, part, [number % width for number in range(8)]))
        return joined(builder, parts)

    return primitive(_U32, emit, 2)


def _all_bits(builder: Any, lanes: Vector) -> Any:
    bits = call(builder, f"llvm.vector.reduce.or.{lanes.element}", lanes.element.scalar, lanes.value)
    return builder.zext(bits, INT_64)


u32, i32, i64, f32 = map(_reader, (_U32, _I32, _I64, _F32))
to_i64, to_f32, to_f64 = map(_converter, (_I64, _F32, _F64))
as_u32, as_i32, as_i64, as_f32, as_f64 = map(_reinterpreter, (_U32, _I32, _I64, _F32, _F64))  # the same bits
# Only for values that are known to fit.
fitting_i32 = primitive(_I32, lambda builder, lanes: builder.fptosi(lanes.value, vectors.I32.vector), 1)
from_half = primitive(_F32, lambda _, bits: bits.to(U16).view(F16).to(vectors.F32), 1)
to_half = primitive(_U32, lambda _, lanes: lanes.to(F16).view(U16).to(vectors.U32), 1)
write = primitive(
    types.none, lambda builder, address, lanes, mask: store_lanes(builder, mask, (address, lanes)), 3
)
select = primitive(1, lambda builder, mask, *either: Vector.of_mask(builder, mask).select(*either), 3)
splat_32, splat_i32 = (primitive(lanes, _splat_integer, 1) for lanes in (_U32, _I32))
splat_f32 = primitive(_F32, _splat_float, 1)
lane_numbers = primitive(  # (first): it, and the 31 after it
    _I32,
    lambda builder, first: builder.add(
        _splat_integer(builder, first).value, vectors.I32.vector(list(range(LANES)))
    ),
    1,
)
splat_f64 = primitive(_F64, lambda builder, value: Vector.splat(builder, value, vectors.F64), 1)
fma = _llvm_function("fma", 3)
multiply_add = _llvm_function("fmuladd", 3)  # fused only if that is faster
sqrt, floor, ceil, rint, absolute = map(_llvm_function, ("sqrt", "floor", "ceil", "rint", "fabs"))
smaller, larger = map(_chooser, "<>")
any_bits = primitive(types.int64, _all_bits, 1)  # the OR of all lanes
broadcast_eights, contiguous_eights = map(_eights, (True, False))
quad_top_left = permutation(lambda lane: lane & ~3)
quad_top_right = permutation(lambda lane: lane & ~3 | 1)
quad_bottom_left = permutation(lambda lane: lane & ~3 | 2)


def _define_operator(function: Any, symbol: str = "") -> None:
    """A comparison has a symbol."""

    def typer(left: Any, right: Any) -> Any:
        fits = isinstance(left, LanesType) and (right == left or isinstance(right, types.Number))
        return (types.int64 if symbol else left) if fits else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, other = signature.args
        left, right = Vector(builder, arguments[0], lanes.element), arguments[1]
        right = (
            Vector(builder, right, lanes.element)
            if other == lanes
            else context.cast(builder, right, other, lanes.number)
        )
        return left.compare(symbol, right).mask() if symbol else function(left, right).value

    type_callable(function)(lambda _: typer)
    lower_builtin(function, LanesType, LanesType)(lower)
    lower_builtin(function, LanesType, types.Number)(lower)


for _name in ("add", "sub", "mul", "truediv", "and_", "or_", "xor", "lshift", "rshift"):
    _define_operator(getattr(operator, _name))
for _function, _symbol in {operator.lt: "<", operator.eq: "==", operator.gt: ">"}.items():
    _define_operator(_function, _symbol)
