"""The `textures` of a scenario."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from scenarios.files import fields, images
from scenarios.files.data_files import as_data
from scenarios.files.expressions import Scope
from scenarios.files.fields import Count, Flag, Keys, Nested, metal_name
from scenarios.files.heaps import Heaps
from scenarios.files.syntax import ResourceKeys
from scenarios.files.values import read, to_count, to_flag, to_value
from scenarios.files.yaml import Node
from scenarios.model.formats import PixelFormat
from scenarios.model.metal import Size, StorageMode, TextureType
from scenarios.model.scenario import Data, Painting, Texture
from tilesim.errors import InputError

CUBES = (TextureType.CUBE, TextureType.CUBE_ARRAY)
_LINES = (TextureType.TYPE_1D, TextureType.TYPE_1D_ARRAY, TextureType.TEXTURE_BUFFER)
MULTISAMPLED = (TextureType.TYPE_2D_MULTISAMPLE, TextureType.TYPE_2D_MULTISAMPLE_ARRAY)
ARRAYS = (
    TextureType.TYPE_1D_ARRAY,
    TextureType.TYPE_2D_ARRAY,
    TextureType.CUBE_ARRAY,
    TextureType.TYPE_2D_MULTISAMPLE_ARRAY,
)
_PATTERNS = ("random", "mosaic", "gradient", "checker", "noise", "sky")
_MOST_CELLS = 256  # of noise in three dimensions, whose lattice grows with their cube


class TextureKeys(ResourceKeys):
    type: fields.TextureType | None = None
    format: fields.PixelFormat | None = None
    size: fields.Dimensions | None = None
    array_length: fields.Positive | None = None
    mipmaps: Nested = None
    mipmap_files: Nested = None
    samples: Count = 1
    usage: fields.TextureUsage | None = None
    allow_gpu_optimized_contents: Flag = True


class _PatternKeys(Keys):
    pattern: Annotated[str, fields.choice(*_PATTERNS)]
    colors: tuple[fields.Color, fields.Color] | None = None
    cells: Annotated[fields.Positive, Field(le=_MOST_CELLS**2 // 16)] = 8


def read_texture(
    name: str, node: Node, replacement: Node | None, heaps: Heaps, root: Path, scope: Scope
) -> Texture:
    is_array = isinstance(node.value, np.ndarray)
    keys = TextureKeys() if is_array else node.validate(TextureKeys, scope)
    source, image, own_levels = node["fill"] if not is_array else node, None, None
    if replacement is not None or is_array or keys.values is not None:
        source = replacement or (node if is_array else node["values"])
        image = images.read_image_values(source, keys.type, scope)
    elif keys.file is not None:
        source = node["file"]
        picture = images.read_image_files(source, keys.type, root, scope)
        image, own_levels = picture.texels, picture.levels
        keys = keys.model_copy(
            update={
                "format": keys.format or picture.format,
                "type": picture.type if keys.type is None else keys.type,
            }
        )
    if replacement is not None:
        keys = keys.model_copy(update={"size": None, "array_length": None})

    kind = _type(keys, image)
    size, slices = _extent(node, keys, kind, image)
    pixel_format = keys.format or (None if image is None else images.own_format(image))
    if pixel_format is None:
        raise node.error("a `format` is required, such as rgba8Unorm")
    texture = Texture(
        name=name,
        type=kind,
        format=pixel_format,
        size=size,
        slices=slices,
        levels=(own_levels or 1) if keys.mipmaps is None else _levels(node["mipmaps"], size, scope),
        samples=keys.samples,
        usage=keys.usage,
        allow_gpu_optimized_contents=keys.allow_gpu_optimized_contents,
        contents=_contents(source, image, kind, pixel_format, scope),
        is_output=keys.output,
        allocation=heaps.allocation(node, keys),
        place=node.place,
    )
    if (problem := _shape_problem(texture) or _memoryless_problem(texture)) is not None:
        raise node.error(problem)
    return texture if is_array or replacement is not None else _with_mipmaps(texture, node, root, scope)


def with_new_contents(texture: Texture, node: Node, root: Path, scope: Scope) -> Texture:
    """From the `fill`, `values` or `file` of a host's write."""
    source, image = node["fill"], None
    if node["values"].value is not None:
        image = images.read_image_values(source := node["values"], texture.type, scope)
    elif node["file"].value is not None:
        image = images.read_image_files(source := node["file"], texture.type, root, scope).texels
    if image is not None:
        _check_fits(source, image, texture, 0)
    contents = _contents(source, image, texture.type, texture.format, scope)
    texture = replace(texture, contents=contents, place=node.place)
    if (problem := _memoryless_problem(texture)) is not None:
        raise node.error(problem)
    return _with_mipmaps(texture, node, root, scope)


def _check_fits(source: Node, image: NDArray[Any], texture: Texture, level: int) -> None:
    width, height, depth = (max(side >> level, 1) for side in texture.size)
    if image.shape[:3] != (shape := (depth * texture.slices, height, width)):
        given, held = (
            " x ".join(map(str, each[2::-1])).removesuffix(" x 1") for each in (image.shape, shape)
        )
        part = f"level {level} of " * (level > 0)
        raise source.error(f"the contents are {given}, but {part}texture '{texture.name}' is {held}")


def _with_mipmaps(texture: Texture, node: Node, root: Path, scope: Scope) -> Texture:
    if (files := node["mipmap_files"]).value is None:
        return texture
    if not isinstance(texture.contents, Data):
        raise files.error("the first level needs a `file` or `values` too")
    if len(files.items()) != texture.levels - 1:
        raise files.error(f"give one for each level after the first: the texture has {texture.levels} in all")
    levels = []
    for level, item in enumerate(files.items(), 1):
        image = images.read_image_files(item, texture.type, root, scope).texels
        _check_fits(item, image, texture, level)
        contents = _contents(item, image, texture.type, texture.format, scope)
        assert isinstance(contents, Data)
        levels.append(contents)
    return replace(texture, mipmap_contents=tuple(levels))


def _contents(
    source: Node, image: NDArray[Any] | None, kind: TextureType, pixel_format: PixelFormat, scope: Scope
) -> Painting | Data | None:
    try:
        if image is None:
            return _painting(source, kind, pixel_format, scope)
        return as_data(images.for_format(image, pixel_format))
    except ValueError as error:
        raise source.error(error) from None


def _type(keys: TextureKeys, image: NDArray[Any] | None) -> TextureType:
    is_array = keys.array_length is not None or (image is not None and len(image) > 1)
    # So that one parameter can switch multisampling on and off.
    if keys.type in (None, TextureType.TYPE_2D, TextureType.TYPE_2D_MULTISAMPLE):
        if keys.type is None and keys.size is not None and keys.size[2] > 1:
            return TextureType.TYPE_3D
        if keys.type is None and is_array:
            return TextureType.TYPE_2D_MULTISAMPLE_ARRAY if keys.samples > 1 else TextureType.TYPE_2D_ARRAY
        return TextureType.TYPE_2D_MULTISAMPLE if keys.samples > 1 else TextureType.TYPE_2D
    assert keys.type is not None
    return keys.type


def _extent(node: Node, keys: TextureKeys, kind: TextureType, image: NDArray[Any] | None) -> tuple[Size, int]:
    """The size of the first level, and the number of slices."""
    faces = 6 if kind in CUBES else 1
    size = keys.size
    if size is not None and kind in CUBES and len(node["size"].items()) == 1 and size[1] == 1:
        size = (size[0], size[0], size[2])
    if image is None:
        if size is None:
            raise node["size"].error("a value is required, unless the texture has values or a file")
        return size, faces * (keys.array_length or 1)
    layers, height, width, _ = image.shape
    depth, slices = (layers, 1) if kind is TextureType.TYPE_3D else (1, layers)
    if size not in (None, (width, height, depth)):
        raise node["size"].error(
            f"the contents are {width} x {height}" + (f" x {depth}" if depth > 1 else "")
        )
    if slices % faces:
        raise node.error(f"a cube has six faces (+x, -x, +y, -y, +z, -z), but the contents have {slices}")
    if keys.array_length not in (None, slices // faces):
        raise node["array_length"].error(f"the contents have {slices // faces}")
    return (width, height, depth), slices


def _levels(node: Node, size: Size, scope: Scope) -> int:
    most = max(*size, 1).bit_length()
    if isinstance(read(node, to_value, scope), bool | str):
        return most if read(node, to_flag, scope) else 1
    levels = read(node, to_count, scope)
    if not 1 <= levels <= most:
        raise node.error(f"expected true, false, or a number of levels from 1 to {most}, not {levels}")
    return levels


def _painting(node: Node, kind: TextureType, target: PixelFormat, scope: Scope) -> Painting | None:
    if node.value is None:
        return None
    if isinstance(node.value, dict):
        keys = node.validate(_PatternKeys, scope)
        if keys.pattern == "noise" and kind in (*CUBES, TextureType.TYPE_3D) and keys.cells > _MOST_CELLS:
            raise node["cells"].error(f"a cube or a 3d texture takes at most {_MOST_CELLS}")
        painting = Painting(keys.pattern, keys.colors or (), keys.cells)
    else:
        try:
            painting = Painting("solid", (read(node, fields.to_color, scope),))
        except InputError:
            text = read(node, to_value, scope) if isinstance(node.value, str) else None
            if not (isinstance(text, str) and text.isalpha()):
                raise
            painting = Painting(read(node, fields.one_of({name: name for name in _PATTERNS}), scope))
    if painting.pattern == "sky" and (kind not in CUBES or target.shader_type != "float" or painting.colors):
        raise node.error("a sky is for a cube whose format is read as floats, and has colours of its own")
    if target.shader_type != "float" and painting.colors:
        images.for_format(np.array(painting.colors), target)
    return painting


def _shape_problem(texture: Texture) -> str | None:
    kind, (width, height, depth) = texture.type, texture.size
    what, pixel_format = f"a {metal_name(kind)} texture", texture.format
    if depth != 1 and kind is not TextureType.TYPE_3D:
        return f"{what} has no depth; for layers, give `array_length`"
    if height != 1 and kind in _LINES:
        return f"{what} has a height of 1, not {height}"
    if width != height and kind in CUBES:
        return f"a cube's faces are square, not {width} x {height}"
    if kind not in ARRAYS and texture.slices > (6 if kind in CUBES else 1):
        return f"{what} has no layers; give it an array's `type`"
    if (texture.samples > 1) != (kind in MULTISAMPLED):
        return f"{what} cannot have {texture.samples} samples"
    if texture.levels > 1 and kind in (*_LINES, *MULTISAMPLED):
        return f"{what} cannot have mipmaps"
    if (
        (kind in MULTISAMPLED and not pixel_format.is_renderable)
        or (kind in _LINES and pixel_format.is_block_compressed)
        or (kind in (*_LINES, TextureType.TYPE_3D) and not pixel_format.is_color)
    ):
        return f"{what} cannot have the format {pixel_format.name}"
    if pixel_format.name == "x32_stencil8":
        return "x32_stencil8 is only for a view of depth32Float_stencil8"
    return None


def _memoryless_problem(texture: Texture) -> str | None:
    if texture.allocation.storage is not StorageMode.MEMORYLESS:
        return None
    why = "a memoryless texture exists only during a render pass, so it cannot"
    if texture.contents is not None:
        return f"{why} be given contents"
    if texture.is_output:
        return f"{why} be an output"
    if texture.levels > 1 or texture.type not in (TextureType.TYPE_2D, TextureType.TYPE_2D_MULTISAMPLE):
        return "a memoryless texture is 2d or 2dMultisample, with no mipmaps"
    return None
