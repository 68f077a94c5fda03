"""A glTF file's materials, with their images and samplers."""

import math
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from scenarios.files.pictures import Picture, decode_picture
from scenarios.scenes.files import Image
from scenarios.scenes.gltf_data import GltfData, GltfObject, number, numbers, reading
from scenarios.scenes.model import ALPHA_MODES, Material, TextureUse
from scenarios.scenes.transforms import Floats

_BASIS = "KHR_texture_basisu"
# Each gives a texture an image, in place of its PNG or JPEG.
IMAGE_EXTENSIONS = (_BASIS, "EXT_texture_webp", "EXT_texture_avif")

# By OpenGL's numbers. A filter that is left out is ours to choose.
_FILTERS = {
    None: ("linear", "linear"),
    9728: ("nearest", "notMipmapped"),
    9729: ("linear", "notMipmapped"),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_ADDRESS_MODES = {None: "repeat", 10497: "repeat", 33071: "clampToEdge", 33648: "mirrorRepeat"}


class GltfMaterials:
    def __init__(self, data: GltfData, not_applied: dict[str, None]) -> None:
        self._data = data
        self._not_applied = not_applied
        self._materials: dict[int | None, Material] = {None: Material(metallic=1, roughness=1)}
        self._images: dict[int, Image] = {}

    def __getitem__(self, index: int | None) -> Material:
        if index not in self._materials:
            written = self._data.item("materials", index)
            with reading(f"materials[{index}]"):
                self._materials[index] = self._material(written, str(written.name or f"material {index}"))
        return self._materials[index]

    def _material(self, written: Any, name: str) -> Material:
        pbr = written.pbrMetallicRoughness or GltfObject()
        normal, occlusion = written.normalTexture, written.occlusionTexture
        strength = written.extensions.get("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
        emissive = numbers(written.emissiveFactor, 3, "emissiveFactor")
        if written.alphaMode.lower() not in ALPHA_MODES:
            raise ValueError(f"unknown alphaMode '{written.alphaMode}'")
        textures = {
            "base_color": pbr.baseColorTexture,
            "metallic_roughness": pbr.metallicRoughnessTexture,
            "normal": normal,
            "occlusion": occlusion,
            "emissive": written.emissiveTexture,
        }
        return Material(
            name=name,
            base_color=numbers(pbr.baseColorFactor, 4, "baseColorFactor"),
            metallic=number(pbr.metallicFactor, "metallicFactor"),
            roughness=number(pbr.roughnessFactor, "roughnessFactor"),
            emissive=tuple(channel * number(strength, "emissiveStrength") for channel in emissive),
            normal_scale=number(normal.get("scale", 1), "scale") if normal else 1,
            occlusion_strength=number(occlusion.strength, "strength") if occlusion else 1,
            alpha_mode=written.alphaMode.lower(),
            alpha_cutoff=number(written.alphaCutoff, "alphaCutoff"),
            double_sided=bool(written.doubleSided),
            unlit="KHR_materials_unlit" in written.extensions,
            textures={
                slot: use for slot, info in textures.items() if info is not None and (use := self._use(info))
            },
        )

    def _use(self, info: Any) -> TextureUse | None:
        """None if only an optional extension gives the texture an image."""
        texture = self._data.item("textures", info.index)
        extensions = dict(texture.extensions)
        if _BASIS in extensions and not self._data.takes(_BASIS, texture.source is not None):
            self._not_applied[f"{_BASIS}, since other images stand in for it"] = None
            del extensions[_BASIS]
        sources = (extensions[name].get("source") for name in IMAGE_EXTENSIONS if name in extensions)
        source = next((each for each in sources if each is not None), texture.source)
        if source is None:
            return None
        sampler = GltfObject() if texture.sampler is None else self._data.item("samplers", texture.sampler)
        transform = info.extensions.get("KHR_texture_transform", {})
        texcoord = transform.get("texCoord", info.texCoord)
        return TextureUse(
            self._image(source),
            _sampler_keys(sampler),
            int(number(texcoord, "texCoord")),
            _texture_transform(transform) if transform else None,
        )

    def _image(self, index: int) -> Image:
        data, written = self._data, self._data.item("images", index)

        def load() -> Picture:
            with reading(f"images[{index}]"):
                encoded = data.fetch(written.uri) if written.uri else bytes(data.view(written.bufferView))
            return decode_picture(encoded)

        if index not in self._images:
            is_file = written.uri and not written.uri.startswith("data:")
            name = PurePosixPath(unquote(written.uri)).name if is_file else written.name or f"image {index}"
            self._images[index] = Image(str(name), data.path, load)
        return self._images[index]


def _sampler_keys(sampler: Any) -> dict[str, str]:
    if not {sampler.minFilter, sampler.magFilter} <= _FILTERS.keys():
        raise ValueError("a sampler has an unknown filter")
    if not {sampler.wrapS, sampler.wrapT} <= _ADDRESS_MODES.keys():
        raise ValueError("a sampler has an unknown wrapping mode")
    min_filter, mip_filter = _FILTERS[sampler.minFilter]
    return {
        "min_filter": min_filter,
        "mag_filter": _FILTERS[sampler.magFilter][0],
        "mip_filter": mip_filter,
        "s_address": _ADDRESS_MODES[sampler.wrapS],
        "t_address": _ADDRESS_MODES[sampler.wrapT],
    }


def _texture_transform(written: Any) -> Floats:
    x, y = numbers(written.get("offset", (0, 0)), 2, "offset")
    width, height = numbers(written.get("scale", (1, 1)), 2, "scale")
    angle = number(written.get("rotation", 0), "rotation")
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos * width, sin * height, x], [-sin * width, cos * height, y], [0, 0, 1]])
