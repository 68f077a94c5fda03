"""A draw's `mesh_attributes`: a mesh packed into vertex buffers as the user's shader wants it."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.files.expressions import Scope
from scenarios.files.fields import VERTEX_FORMATS
from scenarios.files.yaml import Node
from scenarios.frozen import frozen
from scenarios.model.state import VertexFormat
from scenarios.scenes.formulas import Stack
from scenarios.scenes.keys import MeshAttributeKeys
from scenarios.scenes.resources import Resources
from scenarios.scenes.rewriting import made, mapping
from scenarios.scenes.subjects import Drawn
from scenarios.scenes.values import BY_JOINT, Values

_ALIGNMENT_BYTES = 4
_MAX_STRIDE_BYTES = 2048
_FORMAT_NAMES = {vertex_format: name for name, vertex_format in VERTEX_FORMATS.items()}


@frozen
class _Attribute:
    name: str
    node: Node
    keys: MeshAttributeKeys
    format_name: str
    data: NDArray[np.uint8]  # [vertex or instance, byte]


def vertex_attributes(
    node: Node, drawn: Drawn, values: Values, resources: Resources, scope: Scope
) -> dict[str, Node]:
    """The entries of a plain draw's `attributes`. Those of one buffer and one step are interleaved."""
    buffers: dict[tuple[int, bool], list[_Attribute]] = defaultdict(list)
    for name, child in node.entries().items():
        child = child if isinstance(child.value, dict) else mapping(child, {"value": child})
        keys = child.validate(MeshAttributeKeys, scope)
        if keys.when is not None and not values.evaluate(child["when"], values.subjects()).all():
            continue
        subjects = values.subjects()
        stack = values.evaluate(child["value"], subjects)
        if subjects.varies_with == "joint":
            raise child["value"].error(BY_JOINT)
        if stack.ndim > 2 or not 1 <= stack[0].size <= 4:
            raise child["value"].error(
                "expected one to four numbers; for a matrix, give columns: instance.model[0]"
            )
        stack = stack.reshape(len(stack), -1)
        is_per_instance = subjects.varies_with == "instance"
        count = len(drawn.placement.models) if is_per_instance else drawn.placement.geometry.vertex_count
        vertex_format = keys.format or VertexFormat("f4", stack.shape[1])
        try:
            data = _encoded(np.broadcast_to(stack, (count, stack.shape[1])), vertex_format)
        except ValueError as error:
            raise child["format"].error(error) from None
        buffers[keys.buffer, is_per_instance].append(
            _Attribute(name, child, keys, _FORMAT_NAMES[vertex_format], data)
        )

    entries = {}
    for (number, is_per_instance), attributes in buffers.items():
        packed, offsets = _interleaved(attributes)
        owner, kind = (
            (drawn.placement, "instances") if is_per_instance else (drawn.placement.geometry, "vertices")
        )
        buffer = resources.buffer(node, f"{drawn.scene}/{owner.name}/{kind} {number}", packed)
        for attribute, offset in zip(attributes, offsets, strict=True):
            entry = {"buffer": buffer, "format": attribute.format_name, "offset": offset}
            layout = {"stride": packed.shape[1], "step": "perInstance" if is_per_instance else "perVertex"}
            entries[attribute.name] = made(attribute.node, entry | layout)
    return entries


def _encoded(stack: Stack, vertex_format: VertexFormat) -> NDArray[np.uint8]:
    """Missing components come from (0, 0, 0, 1), as in Metal. Raises ValueError."""
    numbers: NDArray[Any] = np.tile([0.0, 0.0, 0.0, 1.0], (len(stack), 1))
    numbers[:, : stack.shape[1]] = stack
    numbers = numbers[:, : vertex_format.components]
    dtype = np.dtype(vertex_format.dtype)
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    if dtype.kind != "f":
        numbers = np.rint(np.nan_to_num(numbers) * (limits.max if vertex_format.is_normalized else 1))
    if (np.isfinite(numbers) & ((numbers < limits.min) | (numbers > limits.max))).any():
        name = _FORMAT_NAMES[vertex_format]
        raise ValueError(f"values from {stack.min():g} to {stack.max():g} do not fit {name}")
    return numbers.astype(dtype, order="C").view(np.uint8)


def _interleaved(attributes: list[_Attribute]) -> tuple[NDArray[np.uint8], list[int]]:
    offsets, end, stride = [], 0, 0
    used = np.zeros(_MAX_STRIDE_BYTES, bool)
    for attribute in attributes:
        offset = _aligned(end) if attribute.keys.offset is None else attribute.keys.offset
        end = offset + attribute.data.shape[1]
        if end > _MAX_STRIDE_BYTES or used[offset:end].any():
            raise attribute.node["offset"].error(
                f"it overlaps another, or ends after byte {_MAX_STRIDE_BYTES:,}"
            )
        used[offset:end] = True
        offsets.append(offset)
        stride = max(stride, _aligned(end))
    for attribute in attributes:
        if attribute.keys.stride is not None:
            if not stride <= attribute.keys.stride <= _MAX_STRIDE_BYTES:
                raise attribute.node["stride"].error(f"expected {stride} to {_MAX_STRIDE_BYTES:,} bytes")
            stride = attribute.keys.stride
    packed = np.zeros((len(attributes[0].data), stride), np.uint8)
    for attribute, offset in zip(attributes, offsets, strict=True):
        packed[:, offset : offset + attribute.data.shape[1]] = attribute.data
    return packed, offsets


def _aligned(offset_bytes: int) -> int:
    return -(-offset_bytes // _ALIGNMENT_BYTES) * _ALIGNMENT_BYTES
