"""Matrices and vectors. Each function takes one, or a stack of them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]


def unit(vectors: Floats) -> Floats:
    """A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1))


def translation(offsets: ArrayLike) -> Floats:
    offsets = np.asarray(offsets, float)
    matrices = np.broadcast_to(np.eye(4), (*offsets.shape[:-1], 4, 4)).copy()
    matrices[..., :3, 3] = offsets
    return matrices


def scaling(factors: ArrayLike) -> Floats:
    factors = np.asarray(factors, float)
    matrices = translation(np.zeros_like(factors))
    matrices[..., range(3), range(3)] = factors
    return matrices


def rotation(quaternions: ArrayLike) -> Floats:
    x, y, z, w = np.moveaxis(unit(np.asarray(quaternions, float)), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrices = translation(np.zeros((*x.shape, 3)))
    matrices[..., :3, :3] = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
    return matrices


def turning(degrees: ArrayLike) -> Floats:
    """About x, then y, then z."""
    halves = np.radians(np.asarray(degrees, float)) / 2
    quaternions = np.concatenate([np.sin(halves)[..., None] * np.eye(3), np.cos(halves)[..., None]], axis=-1)
    about_x, about_y, about_z = np.moveaxis(rotation(quaternions), -3, 0)
    return np.asarray(about_z @ about_y @ about_x)


def normal_matrix(matrices: Floats) -> Floats:
    """The inverse transpose of the upper 3 x 3. A node that is scaled to nothing gets its cofactors."""
    x, y, z = np.moveaxis(matrices[..., :3, :3], -1, 0)
    cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=-1)
    determinants = np.linalg.det(matrices[..., :3, :3])[..., None, None]
    return np.asarray(cofactors / np.where(determinants != 0, determinants, 1))


def looking(position: Floats, direction: Floats, up: Floats) -> Floats:
    """The pose of a camera. Raises ValueError."""
    back = unit(-direction)
    if not back.any():
        raise ValueError("the camera looks in no direction")
    right = np.cross(unit(up), back)
    if np.linalg.norm(right) < 1e-9:
        raise ValueError("the camera looks along its `up`: give it another")
    pose = translation(position)
    pose[:3, :3] = np.column_stack([unit(right), np.cross(back, unit(right)), back])
    return pose
