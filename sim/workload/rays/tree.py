"""A binary tree over boxes, split top-down by the surface area heuristic on binned centres (Wald, 2007)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.compiler.ray_layout import Tree as TreeLimit
from sim.jit import entry_kernel, inlined_kernel

Boxes = NDArray[np.float32]  # [box, low x y z and high x y z]
Integers = NDArray[np.int32]

_BINS = 16
_NODE_COST = 1.0  # in tests of a primitive
_FIRST, _END, _CHILD, _LEVEL = range(4)
_JOINED = _BINS  # a spare row of the bins


class Tree(NamedTuple):
    """Parts are nodes and leaves. Part 0 is the root."""

    order: Integers  # the given boxes, leaf by leaf
    boxes: Boxes  # of each part
    firsts: Integers  # each part's span of `order`
    ends: Integers
    children: Integers  # the first of a node's two, which are neighbours; 0 for a leaf


def build_tree(boxes: Boxes, most_in_leaf: int) -> Tree:
    """There must be at least one box."""
    boxes, order = np.array(boxes, np.float32, order="C"), np.arange(len(boxes), dtype=np.int32)
    parts, bounds = np.zeros((2 * len(boxes), 4), np.int32), np.empty((2 * len(boxes), 6), np.float32)
    parts[0, _END] = len(boxes)
    bins = np.empty((_BINS + 1, 6), np.float32)
    levels = int(TreeLimit.MOST_LEVELS)
    count = _split_all(boxes, order, parts, bounds, bins, np.empty((2, _BINS)), most_in_leaf, levels)
    return Tree(order, bounds[:count], *parts[:count, :_LEVEL].T)


@inlined_kernel
def _empty(boxes: Boxes, row: int) -> None:
    for axis in range(3):
        boxes[row, axis], boxes[row, 3 + axis] = np.inf, -np.inf


@inlined_kernel
def _grow(boxes: Boxes, row: int, others: Boxes, other: int) -> None:
    for axis in range(3):
        boxes[row, axis] = min(boxes[row, axis], others[other, axis])
        boxes[row, 3 + axis] = max(boxes[row, 3 + axis], others[other, 3 + axis])


@inlined_kernel
def _half_area(boxes: Boxes, row: int) -> float:
    x = np.float64(boxes[row, 3]) - boxes[row, 0]
    y = np.float64(boxes[row, 4]) - boxes[row, 1]
    z = np.float64(boxes[row, 5]) - boxes[row, 2]
    return float(x * y + y * z + z * x)


@inlined_kernel
def _centre(boxes: Boxes, row: int, axis: int) -> float:
    """Twice it."""
    return float(np.float64(boxes[row, axis]) + boxes[row, 3 + axis])


@entry_kernel()
def _split_all(
    boxes: Boxes,
    order: Integers,
    parts: Integers,
    bounds: Boxes,
    bins: Boxes,
    sums: NDArray[np.float64],
    most_in_leaf: int,
    most_levels: int,
) -> int:
    """Sorts `boxes` and `order` into leaves, and gives the number of parts."""
    part, count = -1, 1
    while part + 1 < count:
        part += 1
        first, end, level = int(parts[part, _FIRST]), int(parts[part, _END]), int(parts[part, _LEVEL])
        size = end - first
        _empty(bounds, part)
        for row in range(first, end):
            _grow(bounds, part, boxes, row)

        best_cost, best_axis, best_bin, best_low, best_scale = np.inf, -1, 0, 0.0, 0.0
        used = min(_BINS, size)
        # Where only even halves can still end within the levels allowed, no other split is tried.
        for axis in range(3 if size > 1 and size <= (1 << (most_levels - level)) >> 1 else 0):
            low, high = np.inf, -np.inf
            for row in range(first, end):
                low, high = min(low, _centre(boxes, row, axis)), max(high, _centre(boxes, row, axis))
            if high == low:
                continue
            scale = (used - 0.001) / (high - low)
            for slot in range(used):
                _empty(bins, slot)
                sums[0, slot] = 0
            for row in range(first, end):
                slot = int((_centre(boxes, row, axis) - low) * scale)
                _grow(bins, slot, boxes, row)
                sums[0, slot] += 1
            _empty(bins, _JOINED)
            held = 0.0
            for slot in range(used - 1, 0, -1):
                _grow(bins, _JOINED, bins, slot)
                held += sums[0, slot]
                sums[1, slot] = held * _half_area(bins, _JOINED)
            _empty(bins, _JOINED)
            held = 0.0
            for slot in range(1, used):
                _grow(bins, _JOINED, bins, slot - 1)
                held += sums[0, slot - 1]
                cost = held * _half_area(bins, _JOINED) + sums[1, slot]
                if cost < best_cost:
                    best_cost, best_axis, best_bin, best_low, best_scale = cost, axis, slot, low, scale
        if size <= most_in_leaf and (size - _NODE_COST) * _half_area(bounds, part) <= best_cost:
            continue

        middle = first + size // 2
        if best_axis >= 0:
            middle = first
            for row in range(first, end):
                if int((_centre(boxes, row, best_axis) - best_low) * best_scale) < best_bin:
                    for column in range(6):
                        boxes[row, column], boxes[middle, column] = boxes[middle, column], boxes[row, column]
                    order[row], order[middle] = order[middle], order[row]
                    middle += 1
        parts[part, _CHILD] = count
        parts[count, _FIRST], parts[count, _END], parts[count, _LEVEL] = first, middle, level + 1
        parts[count + 1, _FIRST], parts[count + 1, _END], parts[count + 1, _LEVEL] = middle, end, level + 1
        count += 2
    return count
