"""UsdPreviewSurface and its textures, as metallic-roughness materials."""

import functools
import re
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import Ar, Sdf, UsdShade

from scenarios.files.pictures import Picture, decode_picture
from scenarios.frozen import frozen
from scenarios.limits import Limit
from scenarios.scenes import transforms
from scenarios.scenes.files import Image
from scenarios.scenes.model import Material, TextureUse
from scenarios.scenes.transforms import Floats
from scenarios.scenes.usd.channels import Channel, packed
from scenarios.scenes.usd.reading import Reading, naming

_DEFAULTS = {
    "diffuseColor": (0.18, 0.18, 0.18),
    "opacity": (1,),
    "metallic": (0,),
    "roughness": (0.5,),
    "emissiveColor": (0, 0, 0),
    "normal": (0, 0, 1),
    "occlusion": (1,),
}
# The inputs in each of our textures' channels, in order.
_SLOTS = {
    "base_color": ("diffuseColor", "opacity"),
    "metallic_roughness": (None, "roughness", "metallic"),
    "normal": ("normal",),
    "occlusion": ("occlusion",),
    "emissive": ("emissiveColor",),
}
_COLORS = ("diffuseColor", "emissiveColor")
_NOT_APPLIED = ("clearcoat", "displacement", "useSpecularWorkflow")
_ADDRESS_MODES = {"clamp": "clampToEdge", "mirror": "mirrorRepeat", "black": "clampToZero"}
_FLIP = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])  # USD's texture coordinates start at the bottom


@frozen
class Look:
    """A material, and the primvars that it reads."""

    material: Material
    texcoords: tuple[str, ...] = ()
    colors: str | None = "displayColor"


@frozen
class _Input:
    factor: tuple[float, ...]
    channels: tuple[Channel | None, ...]
    texture: Any = None  # its UsdUVTexture


class UsdMaterials:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._looks = {None: Look(Material())}
        self._image = functools.cache(self._open)
        self._packed = functools.cache(packed)

    def __getitem__(self, prim: Any) -> Look:
        bound = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial(UsdShade.Tokens.preview)[0]
        key = bound.GetPath() if bound else None
        if key not in self._looks:
            with naming(key):
                self._looks[key] = self._look(bound)
        return self._looks[key]

    def _look(self, bound: Any) -> Look:
        name, surface = bound.GetPrim().GetName(), bound.ComputeSurfaceSource()[0]
        if not surface or surface.GetShaderId() != "UsdPreviewSurface":
            self._reading.not_applied["materials with no UsdPreviewSurface"] = None
            return Look(Material(name))
        for key in _NOT_APPLIED:
            if self._value(surface, key, 0) or _source(surface, key)[0]:
                self._reading.not_applied[key] = None
        reader = _source(surface, "diffuseColor")[0]
        colors = self._primvar_name(reader)
        inputs = {
            key: self._input(surface, key) for key in _DEFAULTS if not (colors and key == "diffuseColor")
        }
        inputs.setdefault("diffuseColor", _Input((1, 1, 1), (None,) * 3))
        texcoords: list[str] = []
        textures = {}
        for slot, keys in _SLOTS.items():
            parts = [inputs[key] if key else _Input((1,), (None,)) for key in keys]
            if any(part.texture for part in parts):
                textures[slot] = self._use(parts, keys[0] in _COLORS, texcoords)
        opacity, cutoff = inputs["opacity"], float(self._value(surface, "opacityThreshold", 0))
        is_clear = opacity.texture is not None or opacity.factor[0] < 1
        material = Material(
            name,
            base_color=inputs["diffuseColor"].factor + opacity.factor,
            metallic=inputs["metallic"].factor[0],
            roughness=inputs["roughness"].factor[0],
            emissive=inputs["emissiveColor"].factor,
            alpha_mode=("mask" if cutoff > 0 else "blend") if is_clear else "opaque",
            alpha_cutoff=cutoff or 0.5,
            textures=textures,
        )
        return Look(material, tuple(texcoords), colors)

    def _value(self, shader: Any, name: str, default: Any) -> Any:
        """It may come from the material's interface."""
        sources = given.GetValueProducingAttributes() if (given := shader.GetInput(name)) else ()
        value = sources[0].Get(self._reading.time) if sources else None
        return default if value is None else value

    def _numbers(self, shader: Any, name: str, default: tuple[float, ...]) -> tuple[float, ...]:
        values = np.resize(np.array(self._value(shader, name, default), float), len(default))
        if not np.isfinite(values).all():
            raise ValueError(f"its {name} is not finite")
        return tuple(values.tolist())

    def _primvar_name(self, shader: Any) -> str | None:
        is_reader = shader and shader.GetShaderId().startswith("UsdPrimvarReader")
        return str(self._value(shader, "varname", "")) or None if is_reader else None

    def _input(self, surface: Any, key: str) -> _Input:
        default = _DEFAULTS[key]
        plain = _Input(self._numbers(surface, key, default), (None,) * len(default))
        texture, output = _source(surface, key)
        if not texture:
            return plain
        if texture.GetShaderId() != "UsdUVTexture":
            self._reading.not_applied[f"{texture.GetShaderId() or 'a shader'} as {key}"] = None
            return plain
        file = self._value(texture, "file", Sdf.AssetPath())
        if not file.path or "<UDIM>" in file.path:
            self._reading.not_applied["UDIM textures" if file.path else "textures with no file"] = None
            return plain
        indices = np.resize(["rgba".index(letter) for letter in output], len(default))
        # Exporters often leave out the step from a normal map's 0..1 to -1..1, which our shaders take.
        scales = np.array(self._numbers(texture, "scale", (2 if key == "normal" else 1,) * 4))[indices]
        biases = np.array(self._numbers(texture, "bias", (-1 if key == "normal" else 0,) * 4))[indices]
        factor = np.ones(len(default))
        if key == "normal":
            scales, biases = scales / 2, (biases + 1) / 2
        elif key != "occlusion" and not biases.any():
            factor, scales = scales, factor
        space = self._value(texture, "sourceColorSpace", "auto")
        is_srgb = space == "sRGB" or (space == "auto" and key in _COLORS)
        image = self._image(file.path if not file.resolvedPath else "", file.resolvedPath)
        channels = tuple(
            Channel(image, index, is_srgb and index < 3, scale, bias)
            for index, scale, bias in zip(indices.tolist(), scales, biases, strict=True)
        )
        return _Input(tuple(factor.tolist()), channels, texture)

    def _use(self, parts: list[_Input], is_color: bool, texcoords: list[str]) -> TextureUse:
        """Adds the name of its texture coordinates to the material's."""
        textures = [part.texture for part in parts if part.texture]
        (primvar, transform), *others = map(self._coordinates, textures)
        if any(name != primvar or not np.array_equal(matrix, transform) for name, matrix in others):
            self._reading.not_applied["separate texture coordinates for opacity, or for metallic"] = None
        texcoords += [primvar] * (primvar not in texcoords)
        if len(texcoords) > 2:
            self._reading.not_applied["texture coordinates after the second set"] = None
        sampler = {"filter": "linear", "mip_filter": "linear"}
        for axis in "st":
            wrap = self._value(textures[0], f"wrap{axis.upper()}", "")
            sampler[f"{axis}_address"] = _ADDRESS_MODES.get(wrap, "repeat")
        channels = tuple(channel for part in parts for channel in part.channels)
        use = TextureUse(self._packed(channels, is_color), sampler, texcoords.index(primvar))
        return use if np.array_equal(transform, np.eye(3)) else replace(use, transform=transform)

    def _coordinates(self, texture: Any) -> tuple[str, Floats]:
        source, transform = _source(texture, "st")[0], np.eye(3)
        if source and source.GetShaderId() == "UsdTransform2d":
            turn = transforms.turning((0, 0, *self._numbers(source, "rotation", (0,))))[:2, :2]
            transform[:2, :2] = turn * self._numbers(source, "scale", (1, 1))
            transform[:2, 2] = self._numbers(source, "translation", (0, 0))
            source = _source(source, "in")[0]
        return self._primvar_name(source) or "st", _FLIP @ transform @ _FLIP

    def _open(self, missing: str, resolved: str) -> Image:
        def load() -> Picture:
            with naming("it cannot be read"):
                asset = Ar.GetResolver().OpenAsset(Ar.ResolvedPath(resolved)) if resolved else None
            if not asset:
                raise ValueError(f"{missing or resolved} is missing")
            if asset.GetSize() > Limit.DATA_FILE_MIB.most_bytes:
                raise ValueError(f"more than {Limit.DATA_FILE_MIB}")
            return decode_picture(bytes(asset.GetBuffer()))

        # A file within a package is `model.usdz[folder/file]`.
        name = re.split(r"[/\\\[]", (resolved or missing).rstrip("]"))[-1]
        return Image(name, self._reading.path, load)


def _source(shader: Any, name: str) -> tuple[Any, str]:
    """The shader and the output that an input is connected to, through any node graphs."""
    sources = given.GetValueProducingAttributes(True) if (given := shader.GetInput(name)) else ()
    return (UsdShade.Shader(sources[0].GetPrim()), sources[0].GetBaseName()) if sources else (None, "")
