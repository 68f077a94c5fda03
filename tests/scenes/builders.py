"""Small glTF files, and scenarios that draw them."""

import base64
import io
import json
import struct
from pathlib import Path

import numpy as np
import PIL.Image

SAMPLES = Path(__file__).parents[3] / "shared" / "gltf"

TRIANGLE = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], np.float32)
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)  # in a fan's order
SQUARE_TEXCOORDS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], np.float32)
FAN = 6

_COMPONENT_TYPES = {
    "int8": 5120,
    "uint8": 5121,
    "int16": 5122,
    "uint16": 5123,
    "uint32": 5125,
    "float32": 5126,
}


def png(pixels):
    file = io.BytesIO()
    PIL.Image.fromarray(np.array(pixels, np.uint8)).save(file, "PNG")
    return file.getvalue()


class Gltf:
    def __init__(self, **keys):
        self.json = {"asset": {"version": "2.0"}, **keys}
        self.data = b""

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def view(self, data, **keys):
        index = self.add(
            "bufferViews", {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **keys}
        )
        self.data += data + bytes(-len(data) % 4)
        return index

    def accessor(self, values, **keys):
        kind = "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}"
        form = {"componentType": _COMPONENT_TYPES[values.dtype.name], "count": len(values), "type": kind}
        return self.add("accessors", {"bufferView": self.view(values.tobytes()), **form, **keys})

    def texture(self, pixels, **sampler):
        image = self.add("images", {"bufferView": self.view(png(pixels)), "mimeType": "image/png"})
        return {"index": self.add("textures", {"source": image, "sampler": self.add("samplers", sampler)})}

    def mesh(self, positions=TRIANGLE, attributes=None, material=None, **primitive):
        named = {"POSITION": positions, **(attributes or {})}
        accessors = {
            name: each if isinstance(each, int) else self.accessor(each) for name, each in named.items()
        }
        if material is not None:
            primitive["material"] = self.add("materials", material)
        return self.add("meshes", {"primitives": [{"attributes": accessors, **primitive}]})

    def node(self, **keys):
        return self.add("nodes", keys)

    def save(self, path, uri=None):
        buffer = {"byteLength": len(self.data)}
        if path.suffix == ".gltf":
            buffer["uri"] = (
                uri or f"data:application/octet-stream;base64,{base64.b64encode(self.data).decode()}"
            )
        text = json.dumps({**self.json, "buffers": [buffer]}).encode()
        if path.suffix == ".glb":
            text += b" " * (-len(text) % 4)
            chunks = struct.pack("<I4s", len(text), b"JSON") + text
            chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
            text = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
        path.write_bytes(text)
        return path
