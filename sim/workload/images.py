"""Recipes for a texture's first level.

A pattern is a function of a point in the unit cube. A slice, or a cube's face, is a plane through that
cube, so patterns run on over the edges of a cube map.
"""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.formats import PixelFormat
from scenarios.model.metal import Size, TextureType
from scenarios.model.scenario import Painting
from sim.cache import digest
from sim.workload.sky import paint_sky

_Floats = NDArray[np.float32]

# For +x, -x, +y, -y, +z and -z: the axes along which the rows and the columns count, and whether backwards.
_FACES = (
    ((1, True), (2, True)),
    ((1, True), (2, False)),
    ((2, False), (0, False)),
    ((2, True), (0, False)),
    ((1, True), (0, False)),
    ((1, True), (0, True)),
)
_CLOUD_TEXELS = 1024
_BLACK_AND_WHITE = ((0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0))


@dataclass(frozen=True, eq=False)
class GivenImage:
    array: NDArray[Any]
    mipmaps: tuple[NDArray[Any], ...] = ()

    def make(self) -> NDArray[Any]:
        return self.array


@frozen
class _Plane:
    axes: tuple[int, int, int]  # of the unit cube: across the plane, down its rows and along its columns
    points: tuple[_Floats, _Floats, _Floats]  # on each of those

    def along(self, axis: int) -> _Floats:
        """The coordinate on one of the cube's axes, shaped to broadcast over [row, column, channel]."""
        position = self.axes.index(axis)
        return self.points[position].reshape((-1, 1, 1) if position == 1 else (1, -1, 1))


@frozen
class PaintedImage:
    painting: Painting
    type: TextureType
    format: PixelFormat
    size: Size
    slices: int
    name: str  # it seeds random values
    mipmaps = ()

    def make(self) -> NDArray[Any]:
        width, height, depth = self.size
        shape = (depth * self.slices, height, width, 4)
        is_float = self.format.shader_type == "float"
        if self.painting.pattern == "solid":
            return np.broadcast_to(
                np.array(self.painting.colors[0], np.float32 if is_float else np.int64), shape
            )
        image = np.empty(shape, np.float32 if is_float else np.int64)
        for layer, target in enumerate(image):
            values = self._paint(layer)
            target[...] = values if is_float else self._whole_numbers(values)
        return image

    @property
    def _is_cube(self) -> bool:
        return self.type in (TextureType.CUBE, TextureType.CUBE_ARRAY)

    @functools.cached_property
    def _clouds(self) -> _Floats:
        """Octaves of noise, each weaker than the last."""
        flat = replace(self, type=TextureType.TYPE_2D, size=(_CLOUD_TEXELS, _CLOUD_TEXELS, 1), slices=1)
        octaves = [replace(flat, painting=Painting("noise", cells=4 << octave)) for octave in range(7)]
        noise = [each._noise(seed, flat._plane(0), 1)[..., 0] for seed, each in enumerate(octaves)]
        return np.asarray(np.average(noise, axis=0, weights=0.55 ** np.arange(len(noise))), np.float32)

    def _paint(self, layer: int) -> NDArray[Any]:
        pattern, colors, plane = self.painting.pattern, self.painting.colors, self._plane(layer)
        if pattern == "sky":
            right, up, back = (plane.along(axis)[..., 0] - np.float32(0.5) for axis in range(3))
            return paint_sky(right, up, back, self._clouds)
        channels = 1 if colors else 4
        if pattern == "random":
            amounts = self._random(layer, (self.size[1], self.size[0], channels))
        elif pattern == "mosaic":
            across, down = (min(self.painting.cells, extent) for extent in self.size[:2])
            rows = np.arange(self.size[1]) * down // self.size[1]
            columns = np.arange(self.size[0]) * across // self.size[0]
            amounts = self._random(layer, (down, across, channels))[np.ix_(rows, columns)]
        elif pattern == "noise":
            amounts = self._noise(layer, plane, channels)
        elif pattern == "checker":
            cells = self.painting.cells
            i, j, k = (np.minimum(plane.along(axis) * cells, cells - 1).astype(np.uint8) for axis in range(3))
            amounts, colors = ((i ^ j ^ k) & 1).astype(np.float32), colors or _BLACK_AND_WHITE
        elif colors:
            amounts = 1 - plane.along(1) if self._is_cube else plane.along(1)
        else:
            amounts = np.concatenate(np.broadcast_arrays(*map(plane.along, range(3)), np.float32(1)), axis=-1)
        if not colors:
            return amounts
        first, second = np.array(colors, np.float32 if self.format.shader_type == "float" else np.float64)
        mixed: NDArray[Any] = first * (1 - amounts) + second * amounts
        return mixed

    def _whole_numbers(self, values: NDArray[Any]) -> NDArray[Any]:
        """With no colours of its own, a pattern spans the format's range."""
        if self.painting.colors:
            return np.asarray(np.rint(values))
        counts = 2.0 ** np.array(self.format.bits)
        lowest = -(counts // 2) if self.format.shader_type == "int" else 0
        return np.asarray(np.minimum(np.floor(values * counts), counts - 1) + lowest)

    def _plane(self, layer: int) -> _Plane:
        columns, rows, layers = (
            (np.arange(side, dtype=np.float32) + np.float32(0.5)) / side for side in self.size
        )
        if not self._is_cube:
            depth = layers[layer : layer + 1] if self.type is TextureType.TYPE_3D else np.zeros(1, np.float32)
            return _Plane((2, 1, 0), (depth, rows, columns))
        axis, is_negative = divmod(layer % 6, 2)
        (row_axis, rows_fall), (column_axis, columns_fall) = _FACES[layer % 6]
        return _Plane(
            (axis, row_axis, column_axis),
            (
                np.array([1 - is_negative], np.float32),
                rows[::-1] if rows_fall else rows,
                columns[::-1] if columns_fall else columns,
            ),
        )

    def _noise(self, layer: int, plane: _Plane, channels: int) -> _Floats:
        """Random values on a lattice, smoothly joined. Except on a cube it wraps, so that it can be tiled."""
        cells = self.painting.cells
        if self._is_cube:
            seed, lattice = layer // 6, (cells + 1,) * 3
        elif self.type is TextureType.TYPE_3D:
            seed, lattice = 0, (cells,) * 3
        else:
            seed, lattice = layer, (cells, cells, 1)
        values = self._random(seed, (*lattice, channels)).transpose(*plane.axes, 3)
        for axis, points in enumerate(plane.points):
            fraction, cell = np.modf(points * cells)
            weight = (fraction * fraction * (3 - 2 * fraction)).reshape(-1, *(1,) * (3 - axis))
            below, above = (values.take(cell.astype(int) + step, axis, mode="wrap") for step in (0, 1))
            values = below + (above - below) * weight
        if channels == 4:
            values[..., 3] = 1
        return np.asarray(values[0])

    def _random(self, seed: int, shape: tuple[int, ...]) -> _Floats:
        """From PCG64's raw bits, which are the same on every machine."""
        count = int(np.prod(shape))
        raw = np.random.PCG64(int(digest(self.name, str(seed)), 16)).random_raw(-(-count // 2))
        words = np.asarray(raw, "<u8").view("<u4")[:count]
        units: _Floats = (words >> 8).astype(np.float32) * np.float32(2.0**-24)
        return units.reshape(shape)
