"""Generated meshes. Each is centred on the origin, and fills a box of the size given."""

from collections.abc import Callable, Iterable

import numpy as np

from scenarios.scenes.model import Floats, Geometry
from scenarios.scenes.transforms import unit

MAX_SEGMENTS = 2048

# Positions and normals in a unit box, from texture coordinates. Seen from outside, u goes right and v down.
_Surface = Callable[[Floats, Floats], tuple[Floats, Floats]]
_Patch = tuple[_Surface, int, int]  # with its columns and rows

_X, _Y, _Z = np.eye(3)
_TUBE_RADIUS = 0.15  # of a torus whose whole width is 1


def _flat(normal: Floats, right: Floats, distance: float) -> _Surface:
    down = np.cross(right, normal)
    return lambda u, v: (normal * distance + (u - 0.5) * right + (v - 0.5) * down, normal + 0 * u)


def _outward(u: Floats) -> Floats:
    return np.asarray(-np.sin(2 * np.pi * u) * _X - np.cos(2 * np.pi * u) * _Z)


def _sphere(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    # Rounding closes the poles exactly, so that their empty triangles can be found.
    normals = _outward(u) * np.sin(np.pi * v).round(12) + np.cos(np.pi * v) * _Y
    return normals / 2, normals


def _torus(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    across, up = -np.cos(2 * np.pi * v), np.sin(2 * np.pi * v)
    positions = _outward(u) * (0.5 - _TUBE_RADIUS + _TUBE_RADIUS * across) + up * _Y / 2
    return positions, _outward(u) * across / _TUBE_RADIUS + 2 * up * _Y


def _tube(top_radius: float) -> _Surface:
    return lambda u, v: (
        _outward(u) * (top_radius + (0.5 - top_radius) * v) + (0.5 - v) * _Y,
        _outward(u) + (0.5 - top_radius) * _Y,
    )


def _top(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    return (_outward(u) * v + _Y) / 2, _Y + 0 * u


def _bottom(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    return (_outward(u) * (1 - v) - _Y) / 2, -_Y + 0 * u


def _box(count: int) -> list[_Patch]:
    faces = [(_X, -_Z), (-_X, _Z), (_Y, _X), (-_Y, _X), (_Z, _X), (-_Z, -_X)]
    return [(_flat(normal, right, 0.5), count, count) for normal, right in faces]


# With the least number of segments, and the usual one.
_SHAPES: dict[str, tuple[Callable[[int], Iterable[_Patch]], int, int]] = {
    "box": (_box, 1, 1),
    "plane": (lambda count: [(_flat(_Y, _X, 0), count, count)], 1, 1),
    "quad": (lambda count: [(_flat(_Z, _X, 0), count, count)], 1, 1),
    "sphere": (lambda count: [(_sphere, count, max(count // 2, 2))], 3, 48),
    "torus": (lambda count: [(_torus, count, max(count // 2, 3))], 3, 48),
    "cylinder": (lambda count: [(_tube(0.5), count, 1), (_top, count, 1), (_bottom, count, 1)], 3, 48),
    "cone": (lambda count: [(_tube(0), count, 1), (_bottom, count, 1)], 3, 48),
}
SHAPE_NAMES = tuple(_SHAPES)


def make_shape(name: str, size: Floats, segments: int | None, uv_scale: Floats) -> Geometry:
    """A torus whose three sizes are equal gets a round tube. Raises ValueError."""
    patches, least, usual = _SHAPES[name]
    segments = usual if segments is None else segments
    if not least <= segments <= MAX_SEGMENTS:
        raise ValueError(f"a {name} has {least} to {MAX_SEGMENTS:,} segments, not {segments:,}")
    if name == "torus" and np.ptp(size) == 0:
        size = size * [1, 2 * _TUBE_RADIUS, 1]

    vertices, triangles, first = [], [], 0
    for surface, columns, rows in patches(segments):
        v, u = (np.mgrid[: rows + 1, : columns + 1].reshape(2, -1, 1)) / [[[rows]], [[columns]]]
        positions, normals = surface(u, v)
        vertices.append(np.hstack([positions * size, unit(normals / size), np.hstack([u, v]) * uv_scale]))
        top_left = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
        cells = (top_left + np.array([0, columns + 1, 1, 1, columns + 1, columns + 2])).reshape(-1, 3)
        a, b, c = positions[cells.T]
        triangles.append(first + cells[np.cross(b - a, c - a).any(axis=1)])
        first += len(positions)
    parts = np.hsplit(np.concatenate(vertices, dtype=np.float32), [3, 6])
    attributes = dict(zip(("position", "normal", "texcoord"), parts, strict=True))
    return Geometry(name, attributes, np.concatenate(triangles).reshape(-1).astype(np.uint32))
