"""The fixed-function tessellator: from each patch's factors to places in the patch, and triangles of them.

The rules are those that Metal shares with Vulkan and Direct3D: a grid or rings inside, stitched to edges that
each have their own number of segments. Those rules leave open which diagonal a cell takes, and where the two
short segments of a fractional edge lie, so these may differ from a GPU's.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scenarios.limits import Limit
from scenarios.model.metal import PartitionMode, StepFunction, Winding
from scenarios.model.state import VertexFormat
from sim.compiler.signature import PatchInput
from sim.errors import ExecutionError
from sim.execute.machine.memory import Memory
from sim.workload.arguments import BytesArgument
from sim.workload.passes import Draw, Indices, Tessellation, VertexAttribute

_Point = tuple[float, float]  # (u, v)
_Side = list[_Point]
_Triangles = list[tuple[_Point, _Point, _Point]]
_Mesh = tuple[NDArray[np.float32], NDArray[np.uint32]]

_VERTEX = np.dtype([("place", "<f4", 3), ("patch", "<u4")])
# Counted round the patch: edge i of the factors runs from corner i to the next.
_QUAD = ((0.0, 1.0), (0.0, 0.0), (1.0, 0.0), (1.0, 1.0))
_TRIANGLE = ((0.0, 1.0), (0.0, 0.0), (1.0, 0.0))
_CENTRE = (1 / 3, 1 / 3)


def tessellated(draw: Draw, settings: Tessellation, memory: Memory) -> Draw:
    """An indexed draw whose attributes are the tessellator's outputs."""
    patches = range(draw.first_vertex, draw.first_vertex + draw.count)
    meshes, total, most = [], 0, Limit.MADE_VERTICES.most
    for factors in _factors(draw, settings, memory).tolist():
        meshes.append(_mesh(tuple(factors), settings.partition, settings.max_factor, settings.winding))
        if (total := total + len(meshes[-1][0])) > most:
            raise ExecutionError(f"{draw.place}: '{draw.label}' makes more than {Limit.MADE_VERTICES}")
    if not total:
        meshes, patches = [(np.zeros((1, 3), np.float32), np.zeros(0, np.uint32))], range(1)
    sizes = np.array([len(places) for places, _ in meshes])
    vertices = np.zeros(sizes.sum(), _VERTEX)
    vertices["place"] = np.concatenate([places for places, _ in meshes])
    vertices["patch"] = np.repeat(patches, sizes)
    starts = np.cumsum(sizes) - sizes
    indices = np.concatenate([own + start for (_, own), start in zip(meshes, starts, strict=True)])
    stream, word = vertices.tobytes(), VertexFormat("u4", 1)
    control_points = BytesArgument(settings.control_points.to_bytes(4, "little"))
    attributes = (
        VertexAttribute(
            PatchInput.POSITION_IN_PATCH, VertexFormat("f4", 3), BytesArgument(stream), _VERTEX.itemsize
        ),
        VertexAttribute(PatchInput.PATCH_ID, word, BytesArgument(stream[12:]), _VERTEX.itemsize),
        VertexAttribute(PatchInput.CONTROL_POINTS, word, control_points, 0, StepFunction.CONSTANT),
    )
    source = BytesArgument(indices.astype("<u4").tobytes())
    return replace(
        draw, attributes=attributes, indices=Indices(source, 4), first_vertex=0, count=len(indices)
    )


def _factors(draw: Draw, settings: Tessellation, memory: Memory) -> NDArray[np.float16]:
    """A row for each patch of the draw: its edges, then its inside."""
    data = memory.buffer(settings.factors.buffer)[settings.factors.offset_bytes :]
    rows = (
        data[: len(data) - len(data) % settings.record_bytes]
        .view("<f2")
        .reshape(-1, settings.record_bytes // 2)
    )
    if not settings.is_per_patch:
        return np.broadcast_to(rows[0], (draw.count, rows.shape[1]))
    if draw.count and draw.first_vertex + draw.count > len(rows):
        raise ExecutionError(
            f"{draw.place}: '{draw.label}' draws patch {draw.first_vertex + draw.count - 1:,}, "
            f"but has tessellation factors for only {len(rows):,}"
        )
    return rows[draw.first_vertex : draw.first_vertex + draw.count]


@functools.lru_cache(maxsize=1024)
def _mesh(factors: tuple[float, ...], partition: PartitionMode, most: int, winding: Winding) -> _Mesh:
    corners = _QUAD if len(factors) == 6 else _TRIANGLE
    edges, inside = factors[: len(corners)], factors[len(corners) :]
    triangles: _Triangles = []
    if all(factor > 0 for factor in edges):
        cuts = [_cuts(factor, partition, most) for factor in edges]
        if all(len(_cuts(factor, partition, most)) == 2 for factor in factors):
            triangles = [(corners[0], a, b) for a, b in pairwise(corners[1:])]
        else:
            # An inside factor of one counts as a little more, so that there is something to stitch to.
            inner = [_cuts(max(1 + 2**-10, factor), partition, most) for factor in inside]
            triangles, ring = _grid(*inner) if corners is _QUAD else _rings(*inner)
            triangles += _stitched(_ring(corners, cuts), ring)
    numbers: dict[_Point, int] = {}
    step = 1 if winding is Winding.CLOCKWISE else -1
    indices = [
        numbers.setdefault(point, len(numbers)) for triangle in triangles for point in triangle[::step]
    ]
    places = np.array([(u, v, max(1 - u - v, 0) * (corners is _TRIANGLE)) for u, v in numbers], np.float32)
    return places.reshape(-1, 3), np.array(indices, np.uint32)


def _cuts(factor: float, partition: PartitionMode, most: int) -> list[float]:
    """Where the segments of an edge start and end, from 0 to 1."""
    if partition is PartitionMode.FRACTIONAL_ODD:
        factor = min(max(1, factor), most - 1)
        segments = math.ceil(factor) | 1
    elif partition is PartitionMode.FRACTIONAL_EVEN:
        factor = min(max(2, factor), most)
        segments = math.ceil(factor / 2) * 2
    else:
        segments = math.ceil(min(max(1, factor), most))
        factor = segments = 1 << (segments - 1).bit_length() if partition is PartitionMode.POW2 else segments
    # The two short segments lie next to the middle. The halves mirror each other, so neighbours share cuts.
    half = [index / factor for index in range(segments // 2)]
    middle = [0.5] if segments % 2 == 0 else [0.5 - 0.5 / factor, 0.5 + 0.5 / factor]
    return [*half, *middle, *(1 - cut for cut in reversed(half))]


def _between(start: _Point, end: _Point, share: float) -> _Point:
    if share == 1:
        return end
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _ring(corners: Sequence[_Point], cuts: Sequence[Sequence[float]]) -> list[_Side]:
    ends = pairwise((*corners, corners[0]))
    return [[_between(*pair, share) for share in shares] for pair, shares in zip(ends, cuts, strict=True)]


def _grid(across: list[float], down: list[float]) -> tuple[_Triangles, list[_Side]]:
    """The inside of a quad, and its outline."""
    us, vs = across[1:-1], down[1:-1]
    triangles = [
        triangle
        for top, bottom in pairwise(vs)
        for left, right in pairwise(us)
        for triangle in (
            ((left, top), (right, top), (right, bottom)),
            ((left, top), (right, bottom), (left, bottom)),
        )
    ]
    return triangles, [
        [(us[0], v) for v in vs[::-1]],
        [(u, vs[0]) for u in us],
        [(us[-1], v) for v in vs],
        [(u, vs[-1]) for u in us[::-1]],
    ]


def _rings(cuts: list[float]) -> tuple[_Triangles, list[_Side]]:
    """The inside of a triangle, and its outline."""
    rings = []
    for depth in range(1, (len(cuts) + 1) // 2):
        own, size = cuts[depth:-depth], 1 - 2 * cuts[depth]
        shares = [(cut - own[0]) / size for cut in own[:-1]] + [1.0]
        rings.append(_ring([_between(_CENTRE, corner, size) for corner in _TRIANGLE], [shares] * 3))
    triangles = [triangle for outer, inner in pairwise(rings) for triangle in _stitched(outer, inner)]
    first, second, third = rings[-1]
    return triangles + [(first[0], second[0], third[0])] * (len(first) == 2), rings[0]


def _stitched(outer_ring: list[_Side], inner_ring: list[_Side]) -> _Triangles:
    """One triangle for each segment of either ring."""
    triangles = []
    for outer, inner in zip(outer_ring, inner_ring, strict=True):
        outside, inside = 0, 0
        for _ in range(len(outer) + len(inner) - 2):
            is_behind = (outside + 0.5) / (len(outer) - 1) <= (inside + 1.5) / (len(inner) + 1)
            if inside == len(inner) - 1 or (is_behind and outside < len(outer) - 1):
                triangles.append((outer[outside], outer[outside + 1], inner[inside]))
                outside += 1
            else:
                triangles.append((outer[outside], inner[inside + 1], inner[inside]))
                inside += 1
    return triangles
