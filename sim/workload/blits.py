"""Blit commands, checked as Metal's validation does."""

from dataclasses import replace

from scenarios.files.views import can_reinterpret
from scenarios.model import scenario as written
from scenarios.model.formats import PixelFormat
from scenarios.model.metal import Size
from sim.errors import BindingError
from sim.workload import passes
from sim.workload.attachments import overlap
from sim.workload.bindings import Binder
from sim.workload.passes import BufferRange, TextureRegion


class BlitBinder:
    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._textures = binder.textures

    def blit(self, source: written.Blit) -> passes.Blit:
        try:
            return self._blit(source)
        except ValueError as error:
            raise BindingError(f"{source.place}: blit '{source.label}': {error}") from None

    def _blit(self, source: written.Blit) -> passes.Blit:
        subject = source.subject.resource
        for end in (source.subject, source.destination):
            if end is not None and isinstance(end.resource, written.TextureSlice):
                self._textures.check_in_memory(end.resource, "used by a blit")
        if source.destination is not None:
            return self._copy(source, source.subject, source.destination)
        if isinstance(subject, written.BufferSlice):
            size_bytes = self._bytes_left(subject) if source.size is None else source.size[0]
            return passes.Fill(
                source.label, self._range(subject, size_bytes).start, size_bytes, source.value, source.place
            )
        view = self._textures.view(subject)
        if source.operation == "optimize_for_gpu_access":
            return passes.OptimizeForGpuAccess(source.label, view.texture, source.place)
        if view.levels == 1:
            raise ValueError(f"'{subject.texture}' has one level; give it `mipmaps: true`")
        if not (view.format.is_color and view.format.is_renderable and view.format.is_filterable):
            raise ValueError(
                f"mipmaps need a filterable, renderable colour format, which {view.format.name} is not"
            )
        return passes.GenerateMipmaps(source.label, view, source.place)

    def _copy(self, source: written.Blit, first: written.BlitEnd, second: written.BlitEnd) -> passes.Copy:
        ends: tuple[BufferRange | TextureRegion, BufferRange | TextureRegion]
        read, written_to = first.resource, second.resource
        if isinstance(read, written.BufferSlice) and isinstance(written_to, written.BufferSlice):
            size = source.size or (self._bytes_left(read), 1, 1)
            if size[1:] != (1, 1):
                raise ValueError("between buffers, `size` is one number of bytes")
            ends = self._range(read, size[0]), self._range(written_to, size[0])
            if (
                read.buffer == written_to.buffer
                and abs(read.offset_bytes - written_to.offset_bytes) < size[0]
            ):
                raise ValueError("the source and the destination overlap")
        elif isinstance(read, written.TextureSlice) and isinstance(written_to, written.TextureSlice):
            size = source.size or self._texels_left(read, first.origin)
            ends = self._between_textures(
                read, first.origin, written_to, second.origin, size, source.size is None
            )
        else:
            linear, tiled = (first, second) if isinstance(read, written.BufferSlice) else (second, first)
            assert isinstance(tiled.resource, written.TextureSlice)
            if self._textures.source(tiled.resource).samples > 1:
                raise ValueError(
                    "a multisample texture cannot be copied to or from a buffer; resolve it first"
                )
            size = source.size or self._texels_left(tiled.resource, tiled.origin)
            region = self._region(replace(tiled.resource, levels=1), tiled.origin, size)
            rows = self._rows(linear, region.view.format, size, region.view.slices)
            ends = (rows, region) if linear is first else (region, rows)
        return passes.Copy(source.label, ends[0], ends[1], size, source.place)

    def _between_textures(
        self,
        first: written.TextureSlice,
        start: Size,
        second: written.TextureSlice,
        origin: Size,
        size: Size,
        is_whole: bool,
    ) -> tuple[TextureRegion, TextureRegion]:
        names = f"'{first.texture}' and '{second.texture}'"
        if (
            not can_reinterpret(first.format, second.format)
            or first.format.is_color != second.format.is_color
        ):
            raise ValueError(
                f"a copy converts nothing, but {names} are {first.format.name} and {second.format.name}"
            )
        if self._textures.source(first).samples != self._textures.source(second).samples:
            raise ValueError(
                f"{names} differ in their sample counts; a render pass resolves, and a copy does not"
            )
        if first.slices != second.slices:
            raise ValueError(f"{names} have {first.slices} and {second.slices} slices; give each a `slice`")
        is_whole = is_whole and size == self._textures.size(first) == self._textures.size(second)
        levels = min(first.levels, second.levels) if is_whole else 1
        read = self._region(replace(first, levels=levels), start, size)
        written_to = self._region(replace(second, levels=levels), origin, size)
        if overlap(read.view, written_to.view) and all(
            abs(a - b) < side for a, b, side in zip(start, origin, size, strict=True)
        ):
            raise ValueError("the source and the destination overlap")
        return read, written_to

    def _bytes_left(self, part: written.BufferSlice) -> int:
        return self._binder.buffer(part)[1].size_bytes - part.offset_bytes

    def _texels_left(self, part: written.TextureSlice, origin: Size) -> Size:
        width, height, depth = (
            max(side - start, 1) for side, start in zip(self._textures.size(part), origin, strict=True)
        )
        return width, height, depth

    def _range(self, part: written.BufferSlice, size_bytes: int) -> BufferRange:
        left = self._bytes_left(part)
        if not 0 < size_bytes <= left:
            after = f" after offset {part.offset_bytes:,}" if part.offset_bytes else ""
            raise ValueError(
                f"it covers {size_bytes:,} bytes, but buffer '{part.buffer}'{after} has {left:,}"
            )
        return BufferRange(self._binder.buffer(part)[0])

    def _region(self, part: written.TextureSlice, origin: Size, size: Size) -> TextureRegion:
        sides, blocks = self._textures.size(part), (part.format.block_width, part.format.block_height, 1)
        region = f"the region of size {list(size)} at {list(origin)}"
        for start, extent, side, block in zip(origin, size, sides, blocks, strict=True):
            if extent == 0 or start + extent > side:
                raise ValueError(f"{region} is empty, or outside '{part.texture}', of size {list(sides)}")
            if start % block or (extent % block and start + extent != side):
                raise ValueError(f"{region} cuts through the blocks of {part.format.name}")
        return TextureRegion(self._textures.view(part), origin)

    def _rows(self, end: written.BlitEnd, pixel_format: PixelFormat, size: Size, slices: int) -> BufferRange:
        assert isinstance(end.resource, written.BufferSlice)
        # Of a format that holds both depth and stencil, a copy moves one plane.
        block_bytes = pixel_format.block_bytes if pixel_format.is_color else pixel_format.texel_bytes
        used_bytes = -(-size[0] // pixel_format.block_width) * block_bytes
        rows = -(-size[1] // pixel_format.block_height)
        row_bytes = end.row_bytes or used_bytes
        image_bytes = end.image_bytes or rows * row_bytes
        if row_bytes < used_bytes or image_bytes < rows * row_bytes:
            raise ValueError(
                f"bytes_per_row must be at least {used_bytes:,}, and bytes_per_image at least {rows:,} rows"
            )
        if any(number % block_bytes for number in (end.resource.offset_bytes, row_bytes, image_bytes)):
            raise ValueError(f"offset, bytes_per_row and bytes_per_image must be multiples of {block_bytes}")
        size_bytes = (size[2] * slices - 1) * image_bytes + (rows - 1) * row_bytes + used_bytes
        return BufferRange(self._range(end.resource, size_bytes).start, row_bytes, image_bytes)
