"""Moves between rows of lanes and items in memory, each of which is a few neighbouring words."""

from typing import Any

from llvmlite import ir
from numba import types

from sim.execute.kernels.lanes import primitive
from sim.execute.kernels.state import LANES, REGISTER_BYTES
from sim.execute.kernels.vectors import INT_32, INT_64, U32, Vector, joined, shuffled


def _row(builder: Any, rows: Any, number: int) -> Any:
    return builder.add(rows, INT_64(number * REGISTER_BYTES))


def _gatherer(words: int, lanes_in_a_run: int) -> Any:
    """(rows, table, address of the lanes' indices, how far to shift them). The host's own may be slower."""

    def emit(builder: Any, rows: Any, table: Any, indices: Any, shift: Any) -> None:
        run, parts = ir.VectorType(INT_32, words * lanes_in_a_run), []
        for lane in range(0, LANES, lanes_in_a_run):
            index = builder.load(
                builder.inttoptr(builder.add(indices, INT_64(4 * lane)), INT_32.as_pointer())
            )
            place = builder.add(table, builder.shl(builder.zext(index, INT_64), shift))
            parts.append(builder.load(builder.inttoptr(place, run.as_pointer()), align=1))
        items = joined(builder, parts)
        for word in range(words):
            values = shuffled(builder, items, items, range(word, words * LANES, words))
            Vector(builder, values, U32).store(_row(builder, rows, word))

    return primitive(types.none, emit, 4)


def _interleaver(words: int) -> Any:
    """(address, rows): writes each lane's item after that of the lane before."""

    def emit(builder: Any, address: Any, rows: Any) -> None:
        both = joined(
            builder, [Vector.load(builder, _row(builder, rows, n), U32).value for n in range(words)]
        )
        order = [word * LANES + lane for lane in range(LANES) for word in range(words)]
        items = shuffled(builder, both, both, order)
        builder.store(items, builder.inttoptr(address, items.type.as_pointer()), align=1)

    return primitive(types.none, emit, 2)


# By the words in an item.
gather_1, gather_2, gather_4 = (_gatherer(words, 1) for words in (1, 2, 4))
# Where the items of each eight lanes follow one another.
gather_eights_1, gather_eights_2, gather_eights_4 = (_gatherer(words, 8) for words in (1, 2, 4))
interleave_1, interleave_2, interleave_4 = map(_interleaver, (1, 2, 4))
