"""Generated meshes. Each is centred on the origin, and fills a box of the size given."""

from collections.abc import Callable

import numpy as np

from scenarios.scenes.model import Geometry
from scenarios.scenes.transforms import Floats, unit

MAX_SEGMENTS = 2048

_FLAT_SIDED = ("box", "plane", "quad")
SHAPE_NAMES = (*_FLAT_SIDED, "sphere", "torus", "cylinder", "cone")

# Positions and normals in a unit box, from texture coordinates. Seen from outside, u goes right and v down.
_Surface = Callable[[Floats, Floats], tuple[Floats, Floats]]
_Patch = tuple[_Surface, int, int]  # with its columns and rows

_X, _Y, _Z = np.eye(3)
_USUAL_TORUS_THICKNESS = 0.3  # of its width


def _flat(normal: Floats, right: Floats, distance: float) -> _Surface:
    down = np.cross(right, normal)
    return lambda u, v: (normal * distance + (u - 0.5) * right + (v - 0.5) * down, normal + 0 * u)


def _outward(u: Floats) -> Floats:
    return np.asarray(-np.sin(2 * np.pi * u) * _X - np.cos(2 * np.pi * u) * _Z)


def _sphere(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    # Rounding closes the poles exactly, so that their empty triangles can be found.
    normals = _outward(u) * np.sin(np.pi * v).round(12) + np.cos(np.pi * v) * _Y
    return normals / 2, normals


def _torus(tube_radius: float) -> _Surface:
    def surface(u: Floats, v: Floats) -> tuple[Floats, Floats]:
        across, up = -np.cos(2 * np.pi * v), np.sin(2 * np.pi * v)
        positions = _outward(u) * (0.5 - tube_radius + tube_radius * across) + up * _Y / 2
        return positions, _outward(u) * across / tube_radius + 2 * up * _Y

    return surface


def _tube(top_radius: float) -> _Surface:
    return lambda u, v: (
        _outward(u) * (top_radius + (0.5 - top_radius) * v) + (0.5 - v) * _Y,
        _outward(u) + (0.5 - top_radius) * _Y,
    )


def _top(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    return (_outward(u) * v + _Y) / 2, _Y + 0 * u


def _bottom(u: Floats, v: Floats) -> tuple[Floats, Floats]:
    return (_outward(u) * (1 - v) - _Y) / 2, -_Y + 0 * u


def _patches(name: str, count: int, size: Floats) -> list[_Patch]:
    box_faces = [(_X, -_Z), (-_X, _Z), (_Y, _X), (-_Y, _X), (_Z, _X), (-_Z, -_X)]
    shapes: dict[str, list[_Patch]] = {
        "box": [(_flat(normal, right, 0.5), count, count) for normal, right in box_faces],
        "plane": [(_flat(_Y, _X, 0), count, count)],
        "quad": [(_flat(_Z, _X, 0), count, count)],
        "sphere": [(_sphere, count, max(count // 2, 2))],
        "torus": [(_torus(min(size[1] / size[0] / 2, 0.25)), count, max(count // 2, 3))],
        "cylinder": [(_tube(0.5), count, 1), (_top, count, 1), (_bottom, count, 1)],
        "cone": [(_tube(0), count, max(count // 4, 1)), (_bottom, count, 1)],
    }
    return shapes[name]


def make_shape(name: str, size: Floats, segments: int | None, uv_scale: Floats) -> Geometry:
    """Raises ValueError."""
    least, usual = (1, 1) if name in _FLAT_SIDED else (3, 48)
    segments = usual if segments is None else segments
    if not least <= segments <= MAX_SEGMENTS:
        raise ValueError(f"a {name} has {least} to {MAX_SEGMENTS:,} segments, not {segments:,}")
    if name == "torus" and np.ptp(size) == 0:
        size = size * [1, _USUAL_TORUS_THICKNESS, 1]

    vertices, triangles, first = [], [], 0
    for surface, columns, rows in _patches(name, segments, size):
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
