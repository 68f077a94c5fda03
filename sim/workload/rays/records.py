"""Writes a structure's bytes, as `sim/compiler/ray_layout.py` lays them out.

An instance structure holds the primitive structures that it instances. As in Metal, a primitive that is not
finite, a box that is inside out and an instance that is scaled to nothing keep their ids, but meet no ray.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios.model.structures import INSTANCE_DESCRIPTOR, InstanceStructure, PrimitiveStructure, Structure
from sim.compiler.ray_layout import Leaf, Link, Rows
from sim.workload.rays.inputs import Inputs, instanced_by
from sim.workload.rays.tree import Boxes, Tree, build_tree

_ROW = np.dtype([("point", "<f4", 3), ("word", "<u4")])
_MOST_IN_LEAF = 4
_PADDING = 2.0**-20  # of a box's largest coordinate: several times what the box test can round away
_MOST_BYTES = 2**32  # which a primitive's word can reach


class _Root(NamedTuple):
    link: int
    box: Boxes


_EMPTY = _Root(Link.END, np.full(6, np.nan, np.float32))


def write_structure(structure: Structure, inputs: Inputs) -> NDArray[np.uint8]:
    """Raises ValueError if it is too large."""
    writer = _Writer(inputs)
    _, header = writer.allocate(1, Rows.HEADER)
    if isinstance(structure, PrimitiveStructure):
        header["word"][0, -1] = writer.primitives(structure).link
    else:
        header["word"][0, -1] = writer.instances(structure).link
    return np.concatenate(writer.chunks).view(np.uint8)


class _Writer:
    def __init__(self, inputs: Inputs) -> None:
        self.chunks: list[NDArray[Any]] = []
        self._inputs, self._rows = inputs, 0

    def allocate(self, count: int, rows_each: int) -> tuple[NDArray[np.int64], NDArray[Any]]:
        """The first row of each record, and [record, row] to be filled in. They start as a node must."""
        size = count * rows_each
        self.chunks.append(np.zeros(size + -size % Rows.NODE, _ROW))
        first, self._rows = self._rows, self._rows + len(self.chunks[-1])
        if self._rows * _ROW.itemsize > _MOST_BYTES:
            raise ValueError(f"it would take more than {_MOST_BYTES >> 30} GiB")
        return first + np.arange(count) * rows_each, self.chunks[-1][:size].reshape(count, rows_each)

    def primitives(self, structure: PrimitiveStructure) -> _Root:
        found = [np.empty((0, Rows.PRIMITIVE), _ROW)]
        for number, geometry in enumerate(structure.geometries):
            corners, data = self._inputs.primitives(geometry)
            records = np.zeros((len(corners), Rows.PRIMITIVE), _ROW)
            records["point"][:, :3] = corners
            records["word"][:, 0] = np.arange(len(corners))
            records["word"][:, 1] = (
                number + Leaf.IS_OPAQUE * geometry.is_opaque + Leaf.IS_BOX * geometry.is_boxes
            )
            records["word"][:, 2] = self._data(data)
            is_active = np.isfinite(corners).all(axis=(1, 2))
            if geometry.is_boxes:
                is_active &= (corners[:, 0] <= corners[:, 1]).all(axis=1)
            found.append(records if is_active.all() else records[is_active])
        records = np.concatenate(found)
        if not len(records):
            return _EMPTY
        a, b, c = records["point"][:, :3].swapaxes(0, 1)
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
        tree = build_tree(boxes, _MOST_IN_LEAF)
        starts, stored = self.allocate(len(records), Rows.PRIMITIVE)
        stored.view(np.uint32)[...] = records.view(np.uint32)[tree.order]
        stored["word"][tree.ends[tree.children == 0] - 1, 1] |= np.uint32(Leaf.IS_LAST)
        return self._nodes(tree, starts + Link.PRIMITIVES)

    def instances(self, structure: InstanceStructure) -> _Root:
        roots = {each: self.primitives(each) for each in instanced_by(structure.groups)}
        numbers = {each: number for number, each in enumerate(roots)}
        found = [np.empty(0, INSTANCE_DESCRIPTOR)]
        for group in structure.groups:
            found.append(own := self._inputs.descriptors(group))
            own["structure"] = np.array([numbers[each] for each in group.structures], int)[own["structure"]]
        descriptors = np.concatenate(found)
        root_boxes = np.reshape([root.box for root in roots.values()], (-1, 6))[descriptors["structure"]]
        columns = descriptors["transform"].astype(float)
        with np.errstate(invalid="ignore"):
            ends = root_boxes.reshape(-1, 2, 3, 1) * columns[:, None, :3]
            boxes = np.hstack([pick(ends, axis=1).sum(axis=1) + columns[:, 3] for pick in (np.min, np.max)])
            ids = np.flatnonzero(np.isfinite(boxes).all(axis=1) & (np.linalg.det(columns[:, :3]) != 0))
        if not len(ids):
            return _EMPTY
        tree = build_tree(boxes[ids].astype(np.float32), 1)
        ids = ids[tree.order]
        descriptors, columns = descriptors[ids], columns[ids]
        inverse = np.linalg.inv(columns[:, :3])
        links = np.array([root.link for root in roots.values()])[descriptors["structure"]]
        starts, stored = self.allocate(len(ids), Rows.INSTANCE)
        stored["point"] = np.concatenate([inverse, -columns[:, 3:] @ inverse, columns], axis=1)
        words = (links, descriptors["mask"], descriptors["options"], ids, descriptors["user_id"])
        stored["word"][:, : len(words)] = np.column_stack(words)
        return self._nodes(tree, starts + Link.INSTANCE)

    def _data(self, data: NDArray[np.uint8]) -> NDArray[np.int64]:
        """Stores [primitive, byte], and gives each one's offset."""
        if not data.size:
            return np.zeros(len(data), np.int64)
        starts, stored = self.allocate(1, -(-data.size // _ROW.itemsize))
        stored.reshape(-1).view(np.uint8)[: data.size] = data.reshape(-1)
        return np.asarray(starts * _ROW.itemsize + np.arange(len(data)) * data.shape[1])

    def _nodes(self, tree: Tree, leaf_links: NDArray[np.int64]) -> _Root:
        """`leaf_links` has one for each place in the tree's order."""
        nodes = np.flatnonzero(tree.children)
        # Depth first, so that a subtree lies together. Parents already come before their children.
        nodes = nodes[np.argsort(tree.firsts[nodes], kind="stable")]
        links = leaf_links[tree.firsts]
        links[nodes], stored = self.allocate(len(nodes), Rows.NODE)
        margins = np.abs(tree.boxes).max(axis=1, keepdims=True) * np.float32(_PADDING)
        padded = tree.boxes + margins * np.repeat(np.array([-1, 1], np.float32), 3)
        children = tree.children[nodes, None] + np.arange(2)
        stored["point"] = padded[children].reshape(stored["point"].shape)
        stored["word"][:, ::2] = links[children]
        return _Root(int(links[0]), padded[0])
