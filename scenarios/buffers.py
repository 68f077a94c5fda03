"""The `buffers` of a scenario, with the files and arrays that fill them."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.expressions import Scope
from scenarios.model import Buffer, Data, Fill, Literal, Pattern, Uniform, Values
from scenarios.syntax import BufferKeys
from scenarios.values import read, read_literal, to_number, to_value
from tilesim_yaml import Node, parse_choice

MAX_DATA_FILE_BYTES = 16 * 2**30

# A sweep loads a large file once. A small one could be rewritten within one tick of its time stamp.
_REMEMBERED_FROM_BYTES = 16 * 2**20


def read_buffers(declared: Node, replacements: Node, root: Path, scope: Scope) -> tuple[Buffer, ...]:
    nodes, arrays = declared.entries(), replacements.entries()
    for name in arrays:
        if name not in nodes:
            raise replacements.unknown("buffer", name, nodes)
    return tuple(_buffer(name, node, arrays.get(name), root, scope) for name, node in nodes.items())


def _buffer(name: str, node: Node, replacement: Node | None, root: Path, scope: Scope) -> Buffer:
    if isinstance(node.value, np.ndarray):
        return Buffer(name, None, None, _given_array(replacement or node), False, node.place)
    keys = node.validate(BufferKeys, scope)
    if replacement is not None:
        return Buffer(name, keys.type, None, _given_array(replacement), keys.output, node.place)

    contents: Fill | Values | Data
    if keys.file is not None:
        contents = _file(node["file"], root / keys.file)
    elif isinstance(keys.values, np.ndarray):
        contents = _given_array(node["values"])
    elif keys.type is None:
        raise node["type"].error("a value is required, such as float, half4 or a shader's struct")
    elif keys.values is not None:
        contents = Values(tuple(read_literal(item, scope) for item in node["values"].items()))
    elif keys.count is None:
        raise node["count"].error("a value is required, unless the buffer has values or a file")
    else:
        contents = Fill(0 if keys.fill is None else _fill(node["fill"], scope))
    return Buffer(name, keys.type, keys.count, contents, keys.output, node.place)


def _fill(node: Node, scope: Scope) -> Literal:
    if isinstance(node.value, list):
        return tuple(_fill(item, scope) for item in node.items())
    if isinstance(node.value, dict):
        if list(node.value) == ["uniform"]:
            return _uniform(node["uniform"], scope)
        return {name: _fill(child, scope) for name, child in node.entries().items()}
    value = read(node, to_value, scope)
    if not isinstance(value, str):
        return value
    if not value.isalpha() or value in scope:
        return read(node, to_number, scope)
    try:
        return Pattern(parse_choice(value, [pattern.value for pattern in Pattern]))
    except ValueError as error:
        raise node.error(error) from None


def _uniform(node: Node, scope: Scope) -> Uniform:
    bounds = [read(item, to_number, scope) for item in node.items()]
    if len(bounds) != 2 or not -np.inf < bounds[0] < bounds[1] < np.inf:
        raise node.error("expected [low, high], with low less than high")
    return Uniform(*bounds)


def _given_array(node: Node) -> Data:
    try:
        # A copy, so that the caller's later changes cannot part the scenario from its digest.
        return _data(np.array(node.value, order="C"))
    except ValueError as error:
        raise node.error(error) from None


def _file(node: Node, path: Path) -> Data:
    try:
        status = path.stat()
        if not path.is_file():
            raise node.error(f"{path} is not a file")
        if status.st_size > MAX_DATA_FILE_BYTES:
            raise node.error(f"{path} is larger than the limit of {MAX_DATA_FILE_BYTES // 2**30} GiB")
        if status.st_size < _REMEMBERED_FROM_BYTES:
            return _load(path)
        return _load_once(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except FileNotFoundError:
        raise node.unknown("file", path.name, sorted(other.name for other in path.parent.glob("*"))) from None
    except OSError as error:
        raise node.error(f"{path} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise node.error(f"{path} cannot be used: {error}") from None


@functools.lru_cache(maxsize=4)
def _load_once(path: Path, version: tuple[int, ...]) -> Data:
    return _load(path)


def _load(path: Path) -> Data:
    suffix = path.suffix.lower()
    if suffix in (".npz", ".csv", ".tsv", ".json"):
        raise ValueError("it would be taken as raw bytes; save one array with numpy.save, as .npy")
    if suffix != ".npy":
        return Data(np.frombuffer(path.read_bytes(), np.uint8), is_raw=True)
    # Mapping the file checks its header against its size before any memory is taken.
    return _data(np.array(np.lib.format.open_memmap(path, mode="r"), order="C"))


def _data(array: NDArray[Any]) -> Data:
    if array.dtype.hasobject or array.dtype.kind not in "biufcV":
        raise ValueError(f"expected an array of numbers, not of {array.dtype}")
    array = np.atleast_1d(array).astype(array.dtype.newbyteorder("<"), copy=False)
    array.flags.writeable = False
    return Data(array)
