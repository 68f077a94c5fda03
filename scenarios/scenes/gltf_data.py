"""A glTF file's document, and the bytes and numbers behind it. Damage raises ValueError."""

import base64
import contextlib
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
from numpy.typing import NDArray

from scenarios.limits import Limit
from scenarios.scenes.files import read_file
from scenarios.scenes.gltf_compression import MESHOPT, decode_draco, decode_meshopt
from scenarios.scenes.transforms import Floats

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_COMPONENTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_DEFAULTS = {
    "alphaCutoff": 0.5,
    "alphaMode": "OPAQUE",
    "baseColorFactor": (1, 1, 1, 1),
    "byteOffset": 0,
    "emissiveFactor": (0, 0, 0),
    "metallicFactor": 1,
    "mode": 4,
    "roughnessFactor": 1,
    "strength": 1,
    "texCoord": 0,
    **dict.fromkeys(
        ("children", "extensionsRequired", "extensionsUsed", "nodes", "primitives", "targets"), ()
    ),
}


class GltfObject(dict[str, Any]):
    """Its keys are attributes too. One that is left out has glTF's default, or None."""

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):  # which NumPy asks for, of a value that should have been a number
            raise AttributeError(key)
        return self.get(key, GltfObject() if key == "extensions" else _DEFAULTS.get(key))


@contextlib.contextmanager
def reading(what: str) -> Iterator[None]:
    """Say which object a fault is in. JSON of the wrong shape shows as one of Python's own errors."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{what}: {error}") from None
    except (TypeError, AttributeError, LookupError, ArithmeticError, RecursionError, struct.error) as error:
        raise ValueError(f"{what}: a value is missing or of the wrong type ({error})") from None


def numbers(written: Any, count: int, what: str) -> tuple[float, ...]:
    values = np.asarray(written, float).reshape(-1)
    if len(values) != count or not np.isfinite(values).all():
        raise ValueError(f"{what} should be {count} numbers" if count > 1 else f"{what} should be a number")
    return tuple(values.tolist())


def number(written: Any, what: str) -> float:
    return numbers(written, 1, what)[0]


class GltfData:
    def __init__(self, path: Path) -> None:
        self.path = path
        data = read_file(path)
        is_binary = data.startswith(b"glTF") or path.suffix.lower() != ".gltf"
        text, self._blob = _chunks(data) if is_binary else (data, b"")
        self.document = _parse(text)
        self._buffers: dict[int, bytes] = {}
        self._decoded_views: dict[int, bytes] = {}
        self._decoded_accessors: dict[int, NDArray[Any]] = {}

    def takes(self, extension: str, has_plain_form: bool) -> bool:
        """A plain form needs no extra, and taking it keeps results from depending on what is installed."""
        return not has_plain_form or extension in self.document.extensionsRequired

    def decompress(self, draco: Any, accessors: dict[str, int]) -> NDArray[np.uint32] | None:
        """Fills a primitive's accessors from its Draco extension, and gives its indices."""
        attributes, indices = decode_draco(bytes(self.view(draco["bufferView"])))
        for name, unique_id in draco["attributes"].items():
            if unique_id not in attributes:
                raise ValueError(f"its Draco data has no attribute {unique_id}, for {name}")
            if name in accessors:
                self._decoded_accessors[accessors[name]] = attributes[unique_id]
        return indices

    def item(self, kind: str, index: Any) -> Any:
        items = getattr(self.document, kind) or []
        if index not in range(len(items)):
            raise ValueError(f"it refers to {kind}[{index!r}], but the file has {len(items)} {kind}")
        return items[index]

    def fetch(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(";base64,")[2], validate=True)
        parts = urlsplit(uri)
        if parts.scheme or parts.netloc:
            raise ValueError(f"'{uri}' is not fetched: a model may name only local files and data: URIs")
        return read_file(self.path.parent / unquote(uri))

    def view(self, index: Any) -> memoryview:
        view = self.item("bufferViews", index)
        for name in MESHOPT:
            if (keys := view.extensions.get(name)) is not None and self.takes(
                name, bool(self.item("buffers", view.buffer).uri)
            ):
                if index not in self._decoded_views:
                    data = self._part(index, keys["buffer"], keys.byteOffset, keys["byteLength"])
                    with reading(f"bufferViews[{index}]"):
                        self._decoded_views[index] = decode_meshopt(bytes(data), keys)
                return memoryview(self._decoded_views[index])
        return self._part(index, view.buffer, view.byteOffset, view.byteLength)

    def floats(self, index: Any, *allowed_components: int) -> Floats:
        values = self._accessor(index, allowed_components)
        if self.item("accessors", index).normalized and values.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values.astype(np.float32)

    def indices(self, index: Any) -> NDArray[np.uint32]:
        values = self._accessor(index, (1,))
        if values.dtype.kind != "u":
            raise ValueError(f"accessors[{index}] holds indices, and so should be of unsigned integers")
        return values.reshape(-1).astype(np.uint32)

    def _part(self, view: Any, buffer: Any, start: int, size_bytes: int) -> memoryview:
        data = self._buffer(buffer)
        if not 0 <= start <= start + size_bytes <= len(data):
            raise ValueError(
                f"bufferViews[{view}] takes bytes {start:,} to {start + size_bytes:,} "
                f"of a buffer of {len(data):,}"
            )
        return memoryview(data)[start : start + size_bytes]

    def _buffer(self, index: Any) -> bytes:
        buffer = self.item("buffers", index)
        if index not in self._buffers:
            with reading(f"buffers[{index}]"):
                data = self.fetch(buffer.uri) if buffer.uri else self._blob
                if len(data) < buffer.byteLength:
                    is_file = buffer.uri and not buffer.uri.startswith("data:")
                    subject = unquote(buffer.uri) if is_file else "it"
                    raise ValueError(f"{subject} has {len(data):,} bytes, not {buffer.byteLength:,}")
            self._buffers[index] = data
        return self._buffers[index]

    def _accessor(self, index: Any, allowed_components: tuple[int, ...]) -> NDArray[Any]:
        accessor = self.item("accessors", index)
        with reading(f"accessors[{index}]"):
            if _COMPONENTS.get(accessor.type) not in allowed_components:
                raise ValueError(f"its type, {accessor.type}, does not suit its use")
            if not 0 <= accessor.count <= Limit.ACCESSOR_ELEMENTS.most:
                raise ValueError(f"its count is negative, or more than {Limit.ACCESSOR_ELEMENTS}")
            components, dtype = _COMPONENTS[accessor.type], _dtype(accessor.componentType)
            if index in self._decoded_accessors:
                values = self._decoded_accessors[index].astype(dtype)
                if values.shape[1:] != (components,):
                    raise ValueError(f"its Draco data is not of its type, {accessor.type}")
            elif accessor.bufferView is None:
                values = np.zeros((accessor.count, components), dtype)
            else:
                values = self._elements(accessor, accessor.count, components, dtype)
            if (sparse := accessor.sparse) is not None:
                places = self._elements(sparse.indices, sparse.count, 1, _dtype(sparse.indices.componentType))
                if (places >= accessor.count).any():
                    raise ValueError(
                        f"a sparse index is {places.max():,}, but it has {accessor.count:,} items"
                    )
                values[places[:, 0]] = self._elements(sparse["values"], sparse.count, components, dtype)
            return values

    def _elements(self, source: Any, count: int, components: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        data, offset = self.view(source.bufferView), source.byteOffset
        element_bytes = components * dtype.itemsize
        stride = self.item("bufferViews", source.bufferView).byteStride or element_bytes
        if stride < element_bytes:
            raise ValueError(f"its elements have {element_bytes} bytes, but their stride is {stride}")
        if offset < 0 or offset + (count - 1) * stride + element_bytes > len(data):
            raise ValueError(
                f"{count:,} elements from byte {offset:,} do not fit bufferViews[{source.bufferView}], "
                f"of {len(data):,} bytes"
            )
        return np.ndarray((count, components), dtype, data, offset, (stride, dtype.itemsize)).copy()


def _dtype(component_type: Any) -> np.dtype[Any]:
    if component_type not in _DTYPES:
        raise ValueError(f"unknown componentType {component_type}")
    return np.dtype(_DTYPES[component_type])


def _chunks(data: bytes) -> tuple[bytes, bytes]:
    """A binary file's JSON, and the buffer that may follow it."""
    if data[:4] != b"glTF" or len(data) < 20:
        raise ValueError("it does not start as a binary glTF file does")
    version, length, text_bytes = struct.unpack_from("<III", data, 4)
    if version != 2:
        raise ValueError(f"it is glTF {version}, and only glTF 2 is read")
    if length > len(data):
        raise ValueError(f"it is cut short: it has {len(data):,} of its {length:,} bytes")
    end = 20 + text_bytes
    blob_bytes = int.from_bytes(data[end : end + 4], "little") if data[end + 4 : end + 8] == b"BIN\0" else 0
    return data[20:end], data[end + 8 : end + 8 + blob_bytes]


def _parse(text: bytes) -> Any:
    with reading("it is not valid glTF"):
        document = json.loads(text, object_pairs_hook=_without_nulls, parse_float=_whole_if_it_is)
        version = str(document.get("asset", {}).get("version", "2.0"))
    if not version.startswith("2"):
        raise ValueError(f"it is glTF {version}, and only glTF 2 is read")
    return document


def _without_nulls(entries: list[tuple[str, Any]]) -> GltfObject:
    """Some exporters write them for what they leave out."""
    return GltfObject(entry for entry in entries if entry[1] is not None)


def _whole_if_it_is(text: str) -> float:
    """glTF lets 1.0 stand for 1."""
    return int(value) if (value := float(text)).is_integer() else value
