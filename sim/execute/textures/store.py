"""Textures' current contents. Each is made when it is first needed, and held in its format's own bits."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenarios.frozen import frozen
from scenarios.model.formats import FORMATS, Encoding, PixelFormat
from scenarios.model.metal import Size, StorageMode, TextureType, TextureUsage
from sim.errors import ExecutionError
from sim.execute.kernels.texturing.compression import BEST_RATIO
from sim.execute.kernels.texturing.images import convert_texels, filter_down, measure_box
from sim.execute.kernels.texturing.state import BLOCK_BYTES, DESCRIPTOR, WORK_BYTES
from sim.execute.kernels.texturing.texels import SPARE_BYTES
from sim.execute.parallel.threads import in_threads
from sim.execute.textures import channels
from sim.execute.textures.layout import PlaneLayout, lay_out
from sim.execute.textures.lossless import why_not_lossless
from sim.host import thread_count
from sim.trace import Table
from sim.workload.model import Numbered
from sim.workload.textures import Texture, TextureView

_MOST_TEXELS = 1 << 31  # kernels number them in 32 bits
_BAND_TEXELS = 1 << 16  # converted at a time, so that no whole image is held as floats
_TEXELS_WORTH_A_THREAD = 1 << 20
_RECIPROCAL_BITS = 19  # enough to divide any coordinate by any cell's side


@frozen
class _Plane:
    layout: PlaneLayout
    data: NDArray[np.uint8]
    tile_blocks: NDArray[np.uint16]


@frozen
class _Descriptor:
    row: Table
    levels: Table
    channels: Table


class TextureStore:
    def __init__(self, textures: Numbered[Texture]) -> None:
        self.textures = textures
        self._known_layouts: dict[int, Sequence[PlaneLayout]] = {}
        self._planes: dict[int, list[_Plane]] = {}
        self._descriptors: dict[TextureView, _Descriptor] = {}
        self._optimized: set[int] = set()
        self._work = np.zeros(WORK_BYTES + BLOCK_BYTES, np.uint8)
        self._srgb_to_linear, self._linear_to_srgb = channels.srgb_to_linear(), channels.linear_to_srgb()

    def for_another_thread(self) -> "TextureStore":
        other = copy.copy(self)
        other._descriptors, other._work = {}, np.zeros(len(self._work), np.uint8)
        return other

    def load(self, index: int, image: NDArray[Any], mipmaps: Sequence[NDArray[Any]] = ()) -> None:
        """The first level, from which the others are made unless they are given."""
        whole = self.whole(index)
        # Two channels are depth and stencil, if the format has both.
        for channel, view in enumerate(self.plane_views(whole) if image.shape[-1] == 2 else [whole]):
            for level, given in enumerate((image, *mipmaps)):
                self._load(replace(view, first_level=level, levels=1), given[..., channel:])
            if mipmaps:
                self._measure(view)
            else:
                self.generate_mipmaps(view)

    def make(self, index: int) -> None:
        if index not in self._planes:
            self._create(index)

    @contextmanager
    def making(self, indices: Iterable[int]) -> Iterator[None]:
        """Other threads may make these meanwhile, so nothing must use them."""
        wanted = [i for i in indices if i not in self._planes and self.textures[i].image is not None]
        texels = sum(self._layouts(index)[0].texels for index in wanted)
        if texels < _TEXELS_WORTH_A_THREAD or thread_count() == 1:
            yield
            return
        with in_threads(lambda index: self.for_another_thread().make(index), wanted) as made:
            yield
            list(made)

    def redefine(self, index: int) -> None:
        """After its usage has changed, which may have changed its layout. Its contents stay."""
        old = self._known_layouts.get(index)
        if old and old[0].compressible_levels != lay_out(self.textures[index])[0].compressible_levels:
            planes = self._planes.get(index)
            self.release(index)
            if planes:
                self._create(index)
                for new, plane, view in zip(
                    self._planes[index], planes, self.plane_views(self.whole(index)), strict=True
                ):
                    new.data[:] = plane.data
                    self._measure(view)

    def release(self, index: int) -> None:
        self._planes.pop(index, None)
        self._known_layouts.pop(index, None)
        for view in [view for view in self._descriptors if view.texture == index]:
            del self._descriptors[view]

    def _layouts(self, index: int) -> Sequence[PlaneLayout]:
        if index not in self._known_layouts:
            self._known_layouts[index] = lay_out(self.textures[index])
        return self._known_layouts[index]

    def size_bytes(self, index: int) -> int:
        """In the GPU's memory, with padding and metadata."""
        is_memoryless = self.textures[index].storage is StorageMode.MEMORYLESS
        return 0 if is_memoryless else self._layouts(index)[-1].end_block * BLOCK_BYTES

    def compression(self, index: int) -> str:
        if self.textures[index].format.is_block_compressed:
            return "block"
        return "none" if self.why_not_lossless(index) else "lossless"

    def why_not_lossless(self, index: int) -> str | None:
        return why_not_lossless(self.textures[index], index in self._optimized)

    def whole(self, index: int) -> TextureView:
        texture = self.textures[index]
        return TextureView(index, texture.type, texture.format, 0, texture.levels, 0, texture.slices)

    def plane_views(self, view: TextureView) -> list[TextureView]:
        """The view itself, and one of its stencil if it has depth too."""
        has_both = view.format.has_depth and view.format.has_stencil
        return [view, replace(view, format=FORMATS["x32_stencil8"])] if has_both else [view]

    def describe(self, view: TextureView) -> int:
        """The address of its DESCRIPTOR, which lasts until its texture is released."""
        return int(self._descriptor(view).row.ctypes.data)

    def texels(self, view: TextureView, level: int = 0) -> NDArray[np.uint8]:
        """[slice, sample, row, column, byte] of one level. After changing them, call `measure_box`."""
        shape, size_bytes = self._descriptor(view).levels[level], view.format.texel_bytes
        sizes = (
            shape["slices"],
            self.textures[view.texture].samples,
            shape["height"],
            shape["width"],
            size_bytes,
        )
        return np.ndarray(sizes, np.uint8, self._plane(view).data.data, shape["first_texel"] * size_bytes)

    def contents(self, index: int, level: int = 0) -> NDArray[Any]:
        """[row, column, channel], after an axis for slices or depth and one for samples, if it has them."""
        texture = self.textures[index]
        planes = [self._channels(view, level) for view in self.plane_views(self.whole(index))]
        values = np.concatenate(planes, axis=-1)
        is_flat = texture.type in (
            TextureType.TYPE_1D,
            TextureType.TYPE_2D,
            TextureType.TYPE_2D_MULTISAMPLE,
            TextureType.TEXTURE_BUFFER,
        )
        return values.squeeze((0,) * is_flat + (1,) * (texture.samples == 1))

    def values(self, view: TextureView, slice_index: int, step: int) -> NDArray[Any]:
        """[row, column, channel] of every `step`th texel of its first level, as a shader reads them."""
        _, samples, height, width, _ = self.texels(view).shape
        first = int(self._descriptor(view).levels[0]["first_texel"]) + slice_index * samples * height * width
        row = np.zeros((width, 4), channels.value_type(view.format))
        values = np.empty((-(-height // step), -(-width // step), 4), row.dtype)
        descriptor, address = self.describe(view), row.ctypes.data
        for y in range(len(values)):
            convert_texels(descriptor, first + y * step * width, width, address, False)
            values[y] = row[::step]
        return values

    def generate_mipmaps(self, view: TextureView) -> None:
        for level in range(1, view.levels):
            filter_down(self.describe(view), level, view.type is TextureType.TYPE_3D)
        self._measure(view)

    def measure_box(self, view: TextureView, level: int, origin: Size, size: Size) -> None:
        """Estimates afresh the compressed size of each tile that it touches."""
        measure_box(self.describe(view), level, origin, size)

    def optimize(self, index: int) -> None:
        self._optimized.add(index)
        for view, descriptor in self._descriptors.items():
            descriptor.row["lossless_levels"] = self._lossless_levels(view)
        for view in self.plane_views(self.whole(index)):
            self._measure(view)

    def _measure(self, view: TextureView) -> None:
        for level in range(self._lossless_levels(view)):
            slices, _, height, width, _ = self.texels(view, level).shape
            self.measure_box(view, level, (0, 0, 0), (width, height, slices))

    def _lossless_levels(self, view: TextureView) -> int:
        if self.why_not_lossless(view.texture):
            return 0
        return min(max(self._layouts(view.texture)[0].compressible_levels - view.first_level, 0), view.levels)

    def _plane(self, view: TextureView) -> _Plane:
        self.make(view.texture)
        return self._planes[view.texture][0 if view.format.has_depth else -1]

    def _create(self, index: int) -> None:
        texture, layouts = self.textures[index], self._layouts(index)
        if layouts[0].texels > _MOST_TEXELS:
            raise ExecutionError(
                f"texture '{texture.name}' has {layouts[0].texels:,} texels, "
                f"and the simulator can hold {_MOST_TEXELS:,} in one texture"
            )
        self._planes[index] = [
            _Plane(
                layout,
                np.zeros(layout.texels * layout.format.texel_bytes + SPARE_BYTES, np.uint8),
                np.full(layout.tiles, max((1 << layout.tile_shift) // BEST_RATIO, 1), np.uint16),
            )
            for layout in layouts
        ]
        if texture.image is not None:
            self.load(index, texture.image.make(), texture.image.mipmaps)

    def _load(self, view: TextureView, image: NDArray[Any]) -> None:
        texels, pixel_format = self.texels(view), view.format
        slices, samples, height, width, _ = texels.shape
        image = np.broadcast_to(image, (slices, height, width, image.shape[-1]))
        if pixel_format.bits[0] == 0 and image.shape[-1] == 1:
            image = np.broadcast_to(image, (slices, height, width, 4))  # its only channel is alpha
        is_fraction = image.dtype in (np.uint8, np.uint16) and pixel_format.shader_type == "float"
        if is_fraction and pixel_format.is_srgb:
            view = replace(view, format=replace(pixel_format, encoding=Encoding.UNORM))
        is_unorm = view.format.encoding is Encoding.UNORM
        if is_fraction and is_unorm and image.dtype == channels.channel_type(view.format):
            channels.copy_fractions(image[:, None], view.format, texels.view(image.dtype))
            return
        first_texel = int(self._descriptor(view).levels[0]["first_texel"])
        band_rows = max(_BAND_TEXELS // width, 1)
        for plane in range(slices * samples):
            for top in range(0, height, band_rows):
                band = image[plane // samples, top : top + band_rows]
                values = np.zeros((*band.shape[:2], 4), channels.value_type(pixel_format))
                values[..., 3] = 1
                values[..., : band.shape[-1]] = (
                    band / np.float32(np.iinfo(band.dtype).max) if is_fraction else band
                )
                first = first_texel + (plane * height + top) * width
                convert_texels(self.describe(view), first, values.size // 4, values.ctypes.data, True)

    def _channels(self, view: TextureView, level: int) -> NDArray[Any]:
        texels, pixel_format = self.texels(view, level), view.format
        stored = channels.channel_type(pixel_format)
        if stored is not None:
            order, fields = list(channels.places(pixel_format).values()), texels.view(stored)
            return fields[..., : len(order)] if order == list(range(len(order))) else fields.take(order, -1)
        values = np.zeros((*texels.shape[:-1], 4), channels.value_type(pixel_format))
        first = int(self._descriptor(view).levels[level]["first_texel"])
        convert_texels(self.describe(view), first, values.size // 4, values.ctypes.data, False)
        return values[..., : pixel_format.channels]

    def _descriptor(self, view: TextureView) -> _Descriptor:
        plane = self._plane(view)
        if view not in self._descriptors:
            self._descriptors[view] = self._make_descriptor(view, plane)
        return self._descriptors[view]

    def _make_descriptor(self, view: TextureView, plane: _Plane) -> _Descriptor:
        texture, layout = self.textures[view.texture], plane.layout
        levels = layout.levels[view.first_level : view.first_level + view.levels].copy()
        levels["first_texel"] += view.first_slice * texture.samples * levels["width"] * levels["height"]
        levels["first_block"] += view.first_slice * levels["slice_blocks"]
        if view.type is not TextureType.TYPE_3D:
            levels["slices"] = view.slices
        table = channels.channel_table(view.format)
        fields = {
            "type": view.type,
            "levels": view.levels,
            "samples": texture.samples,
            "level_table": levels.ctypes.data,
            "host": plane.data.ctypes.data,
            "channel_table": table.ctypes.data,
            "swizzle": sum((each + 8) << 4 * channel for channel, each in enumerate(view.swizzle)),
            **_format_fields(view.format),
            **_cell_fields("x", layout.cell[0]),
            **_cell_fields("y", layout.cell[1]),
            "is_cell_wide": layout.is_cell_wide,
            "plane_block": layout.first_block,
            "lossless_levels": self._lossless_levels(view),
            "tile_shift": layout.tile_shift,
            "tile_blocks": plane.tile_blocks.ctypes.data,
            "metadata_block": layout.metadata_block,
            "srgb_to_linear": self._srgb_to_linear.ctypes.data,
            "linear_to_srgb": self._linear_to_srgb.ctypes.data,
            "work": self._work.ctypes.data + -self._work.ctypes.data % BLOCK_BYTES,
        }
        row = np.array([tuple(fields[name] for name in DESCRIPTOR.names or ())], DESCRIPTOR)
        return _Descriptor(row, levels, table)


def lossless_ratio(texture: Texture) -> float | None:
    """How many times smaller its first image would be, if its usage and storage allowed compression."""
    twin = replace(
        texture,
        storage=StorageMode.PRIVATE,
        usage=TextureUsage.SHADER_READ,
        allow_gpu_optimized_contents=True,
        levels=1,
        image=None,
    )
    if texture.image is None or not texture.format.is_color or why_not_lossless(twin, is_optimized=True):
        return None
    store = TextureStore([twin])
    store.load(0, texture.image.make())
    view = store.whole(0)
    return store.texels(view).size / (BLOCK_BYTES * int(store._plane(view).tile_blocks.sum()))


def _format_fields(pixel_format: PixelFormat) -> dict[str, int]:
    return {
        "texel_shift": pixel_format.texel_bytes.bit_length() - 1,
        "is_integer": pixel_format.shader_type != "float",
        "is_color": pixel_format.is_color,
        "one": channels.one_bits(pixel_format),
        "is_block_compressed": pixel_format.is_block_compressed,
    }


def _cell_fields(axis: str, side: int) -> dict[str, int]:
    shift = side.bit_length() - 1 if side.bit_count() == 1 else _RECIPROCAL_BITS
    return {f"cell_{axis}_multiplier": -(-(1 << shift) // side), f"cell_{axis}_shift": shift}
