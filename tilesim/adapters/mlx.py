"""A kernel's body, with the signature that MLX's `mx.fast.metal_kernel` would write for it."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from sim.compiler.opcodes import ThreadInput
from sim.workload.layouts import SCALAR_DTYPES
from tilesim.api.profile.job import (
    SOURCE_FILE,
    Array,
    Job,
    as_array,
    bundled_text,
    dtype_name,
    shaped,
    write_file,
)
from tilesim.errors import InputError

_TYPES = {dtype.name: name for name, dtype in SCALAR_DTYPES.items() if name != "bfloat"} | {
    "bfloat16": "bfloat"
}
_ATTRIBUTES = {
    member.name.lower(): "uint3" if member <= ThreadInput.GRID_SIZE else "uint" for member in ThreadInput
} | {"thread_execution_width": "uint"}
_LEAST_DEVICE_ELEMENTS = 8  # MLX passes a smaller array in the constant address space


@dataclass(frozen=True)
class Body:
    name: str
    source: str
    header: str
    input_names: Sequence[str]
    output_names: Sequence[str]
    ensure_row_contiguous: bool
    atomic_outputs: bool


@dataclass(frozen=True)
class Call:
    inputs: Sequence[Any]
    output_shapes: Sequence[Any]
    output_dtypes: Sequence[Any]
    template: Sequence[tuple[str, Any]] | Mapping[str, Any]
    init_value: float | None


def mlx_job(folder: Path, body: Body, call: Call) -> Job:
    template = dict(call.template)
    _check(body, call, list(template))
    job = Job(folder / "signature.metal", body.name)
    parameters = [
        declaration
        for name, value in zip(body.input_names, call.inputs, strict=True)
        for declaration in _add_input(job, body, name, value)
    ]
    for name, shape, dtype in zip(body.output_names, call.output_shapes, call.output_dtypes, strict=True):
        scalar, sizes = (
            _metal_type(dtype, f"output '{name}'"),
            tuple(np.atleast_1d(shape).astype(int).tolist()),
        )
        fill = np.asarray(call.init_value or 0).item()
        job.buffers[name] = {"type": scalar, "count": math.prod(sizes), "fill": fill, "output": True}
        job.bind[name], job.outputs[name] = name, shaped(sizes, scalar == "bfloat")
        parameters.append(f"device {f'atomic<{scalar}>' if body.atomic_outputs else scalar}* {name}")
    parameters += [f"{kind} {name} [[{name}]]" for name, kind in _ATTRIBUTES.items() if name in body.source]

    arguments = [_template_argument(name, value) for name, value in template.items()] or [("int", "0")]
    frame = Template(bundled_text(__package__, "mlx_kernel.metal")).substitute(
        name=body.name,
        parameters=",\n    ".join(parameters),
        template_parameters=", ".join(declared for declared, _ in arguments),
        template_values=", ".join(value for _, value in arguments),
    )
    write_file(folder, job.shader.name, frame)
    write_file(folder, SOURCE_FILE, body.source)
    write_file(folder, "header.metal", body.header)
    write_file(folder, "mlx_utils.h", bundled_text(__package__, "mlx_utils.h"))
    return job


def _check(body: Body, call: Call, template_names: Sequence[str]) -> None:
    for title, given, names in (
        ("inputs", call.inputs, body.input_names),
        ("output_shapes", call.output_shapes, body.output_names),
        ("output_dtypes", call.output_dtypes, body.output_names),
    ):
        if not isinstance(given, list | tuple) or isinstance(names, str) or len(given) != len(names):
            raise InputError(f"`{title}` must be a list with one item for each name in the list {names!r}")
    names = [*body.input_names, *body.output_names, *template_names]
    for name in (body.name, *names):
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise InputError(f"'{name}' is not a name that Metal takes")
        if names.count(name) > 1:
            raise InputError(f"the name '{name}' is given twice")


def _add_input(job: Job, body: Body, name: str, value: Any) -> list[str]:
    """Gives the parameters that it becomes."""
    array, dtype = as_array(value)
    # As `mx.array` takes them.
    if dtype == "float64" or (dtype == "int64" and not hasattr(value, "dtype")):
        dtype = dtype.replace("64", "32")
    scalar = _metal_type(dtype, f"input '{name}'")
    if not array.size:
        raise InputError(f"input '{name}' is empty")
    stored, strides = _stored(array, body.ensure_row_contiguous)
    job.buffers[name] = {"type": scalar, "values": stored}
    job.bind[name] = name
    space = "constant" if array.size < _LEAST_DEVICE_ELEMENTS else "device"
    parameters = [f"const {space} {scalar}{'*' if array.ndim else '&'} {name}"]
    for suffix, kind, literal in (
        ("_shape", "int*", list(array.shape)),
        ("_strides", "int64_t*", strides),
        ("_ndim", "int&", array.ndim),
    ):
        if array.ndim and name + suffix in body.source:
            parameters.append(f"const constant {kind} {name}{suffix}")
            job.bind[name + suffix] = literal
    return parameters


def _stored(array: Array, is_packed: bool) -> tuple[Array, list[int]]:
    """The memory that an array spans, and its strides in elements. No shader may read before a binding."""
    if is_packed or any(stride < 0 or stride % array.itemsize for stride in array.strides):
        array = array.copy(order="C")
    strides = [stride // array.itemsize for stride in array.strides]
    if array.flags.c_contiguous:
        return array.reshape(-1), strides
    memory = np.zeros(np.dot(np.subtract(array.shape, 1), strides) + 1, array.dtype)
    as_strided(memory, array.shape, array.strides)[...] = array
    return memory, strides


def _template_argument(name: str, value: Any) -> tuple[str, str]:
    """Its declaration and its value."""
    if isinstance(value, bool | np.bool_):
        return f"bool {name}", str(value).lower()
    if isinstance(value, int | np.integer):
        return f"int {name}", str(value)
    if value is None or isinstance(value, float | np.floating):
        raise InputError(f"template value '{name}' must be a dtype, an int or a bool, not {value!r}")
    return f"typename {name}", _metal_type(value, f"template value '{name}'")


def _metal_type(dtype: object, what: str) -> str:
    if (name := dtype_name(dtype)) not in _TYPES:
        raise InputError(f"{what} is {name}, which is not supported; the types are {', '.join(_TYPES)}")
    return _TYPES[name]
