"""The faces of a Wavefront OBJ file, as one mesh for each material.

It is read here because trimesh and tinyobjloader skip damage, or read it as zeros, without a word.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scenarios.errors import ScenarioError
from scenarios.scenes.model import Floats, Geometry, Material, Placement, Scene
from scenarios.scenes.obj_materials import load_materials
from scenarios.scenes.obj_text import numbers, statements

# In the order of a corner's indices: the name, the fewest numbers, and those that may be left out.
_KINDS = {"v": ("vertex", 3, [1.0] * 3), "vt": ("texture coordinate", 1, [0.0]), "vn": ("normal", 3, [])}
_NOT_DRAWN = {"l": "lines", "p": "points", "curv": "curves", "surf": "curved surfaces"}
_INDEX = r"[+-]?[1-9][0-9]{0,9}"
_CORNER = re.compile(rf"({_INDEX})(?:/({_INDEX})?(?:/({_INDEX})?)?)?")
_ABSENT = -1

_Integers = NDArray[np.int64]


@dataclass
class _Statements:
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


def load_obj(path: Path) -> Scene:
    lists = {keyword: _Statements() for keyword in _KINDS}
    faces: dict[str, _Statements] = defaultdict(_Statements)
    materials: dict[str, Material] = {}
    warnings = {}
    material = "default"
    for line_number, keyword, rest in statements(path):
        if (kept := faces[material] if keyword == "f" else lists.get(keyword)) is not None:
            kept.lines.append(line_number)
            kept.texts.append(rest)
        elif keyword == "usemtl":
            material = rest
        elif keyword == "mtllib":
            for name in re.split(r"(?<=\.mtl)\s+", rest):
                if (library := path.parent / name.replace("\\", "/")).exists():
                    materials |= load_materials(library)
                else:
                    warnings[f"{path}: {library.name} is missing, so its materials are plain"] = True
        elif keyword in _NOT_DRAWN:
            warnings[f"{path}: its {_NOT_DRAWN[keyword]} are not drawn"] = True

    vertices = _Vertices(path, lists)
    if not faces:
        raise ScenarioError("it has no faces", str(path))
    placements = tuple(
        Placement(
            name, vertices.geometry(name, written), materials.get(name, Material(name)), np.eye(4)[None]
        )
        for name, written in faces.items()
    )
    return Scene(placements, warnings=tuple(warnings))


class _Vertices:
    def __init__(self, path: Path, lists: dict[str, _Statements]) -> None:
        self._file = str(path)
        self._lines = [np.array(lists[keyword].lines, np.int64) for keyword in _KINDS]
        self._positions, self._texcoords, self._normals = (self._table(key, lists[key]) for key in _KINDS)

    def geometry(self, name: str, faces: _Statements) -> Geometry:
        sizes = np.array([len(text.split()) for text in faces.texts])
        if sizes.min() < 3:
            raise ScenarioError("a face needs three corners or more", self._file, faces.lines[sizes.argmin()])
        corners = self._corners(" ".join(faces.texts).split(), np.repeat(faces.lines, sizes))
        firsts, vertex_of_corner = _distinct(corners)
        positions, texcoords, normals = corners[firsts].T

        attributes = {"position": self._positions[positions, :3]}
        if ((colors := self._positions[positions, 3:]) != 1).any():
            attributes["color"] = np.pad(colors, ((0, 0), (0, 1)), constant_values=1)
        if (texcoords != _ABSENT).any():
            u, v = (self._texcoords[texcoords] * (texcoords != _ABSENT)[:, None]).T
            attributes["texcoord"] = np.column_stack([u, 1 - v])
        if (normals != _ABSENT).all():
            attributes["normal"] = self._normals[normals]
        return Geometry(name, attributes, vertex_of_corner[_fans(sizes)].astype(np.uint32))

    def _table(self, keyword: str, written: _Statements) -> Floats:
        _, least, optional = _KINDS[keyword]
        width = least + len(optional)
        flat: list[float] = []
        for line_number, text in zip(written.lines, written.texts, strict=True):
            try:
                values = numbers(text, least)
            except ValueError as error:
                raise ScenarioError(str(error), self._file, line_number) from None
            flat += values[:width] if len(values) >= width else values[:least] + optional
        return np.array(flat, np.float32).reshape(-1, width)

    def _corners(self, words: list[str], lines: _Integers) -> _Integers:
        """[corner, kind], counted from zero. Most corners are written six times, and are parsed once."""
        numbered: dict[str, int] = {}
        uses = np.array([numbered.setdefault(word, len(numbered)) for word in words])
        flat: list[int] = []
        for word in numbered:
            if (match := _CORNER.fullmatch(word)) is None:
                line_number = int(lines[words.index(word)])
                raise ScenarioError(f"'{word[:60]}' is not a face's corner", self._file, line_number)
            flat += map(int, match.groups("0"))
        corners = np.array(flat, np.int64).reshape(-1, 3)[uses]
        for indices, defined, (kind, _, _) in zip(corners.T, self._lines, _KINDS.values(), strict=True):
            before = np.searchsorted(defined, lines)
            if (is_wrong := np.abs(indices) > before).any():
                at = is_wrong.argmax()
                problem = f"a face uses {kind} {indices[at]}, but {before[at]:,} come before it"
                raise ScenarioError(problem, self._file, int(lines[at]))
            indices += np.where(indices < 0, before, -1)
        return np.asarray(corners)


def _distinct(corners: _Integers) -> tuple[_Integers, _Integers]:
    """Where each distinct row first comes, in that order, and each row's number among them."""
    order = np.lexsort(corners.T)
    is_new = np.concatenate([[True], np.diff(corners[order], axis=0).any(axis=1)])
    first_of_row = np.empty_like(order)
    first_of_row[order] = order[is_new][np.cumsum(is_new) - 1]
    is_first = first_of_row == np.arange(len(order))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_of_row]


def _fans(sizes: _Integers) -> _Integers:
    """The corners of the triangles that fill polygons of these sizes."""
    hubs = np.repeat(np.cumsum(sizes) - sizes, sizes)
    lasts = np.flatnonzero(np.arange(len(hubs)) - hubs >= 2)
    return np.asarray(np.column_stack([hubs[lasts], lasts - 1, lasts]).reshape(-1))
