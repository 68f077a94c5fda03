"""A scenario's textures, and the usage that its commands need of each."""

from collections.abc import Sequence
from dataclasses import replace

from scenarios.files.fields import metal_name
from scenarios.files.views import differ_only_in_srgb
from scenarios.model import scenario as written
from scenarios.model.metal import StorageMode, TextureUsage
from sim.cache import digest
from sim.workload.images import GivenImage, PaintedImage
from sim.workload.limits import check_texture
from sim.workload.textures import Image, Texture, TextureView


class TextureTable:
    """Its checks raise ValueError, to which the caller adds the place."""

    def __init__(self, textures: Sequence[written.Texture]) -> None:
        for texture in textures:
            check_texture(texture)
        self._sources = {texture.name: texture for texture in textures}
        self._positions = {texture.name: position for position, texture in enumerate(textures)}
        self._needed = dict.fromkeys(self._sources, TextureUsage.UNKNOWN)

    def source(self, part: written.TextureSlice) -> written.Texture:
        return self._sources[part.texture]

    def size(self, part: written.TextureSlice) -> written.Size:
        """Of its first level."""
        width, height, depth = (max(side >> part.first_level, 1) for side in self.source(part).size)
        return width, height, depth

    def has_layers(self, view: TextureView) -> bool:
        source = list(self._sources.values())[view.texture]
        return source.slices > 1 or source.size[2] > 1

    def is_memoryless(self, part: written.TextureSlice) -> bool:
        return self.source(part).allocation.storage is StorageMode.MEMORYLESS

    def check_in_memory(self, part: written.TextureSlice, what: str) -> None:
        if self.is_memoryless(part):
            raise ValueError(
                f"texture '{part.texture}' is memoryless, so it cannot be {what}: "
                "it exists only in tile memory, during one pass"
            )

    def view(self, part: written.TextureSlice, usage: TextureUsage = TextureUsage.UNKNOWN) -> TextureView:
        source = self.source(part)
        if not differ_only_in_srgb(source.format, part.format):
            usage |= TextureUsage.PIXEL_FORMAT_VIEW
        # Metal's `unknown` allows every use.
        if source.usage and (missing := usage & ~source.usage):
            names = " and ".join(map(metal_name, missing))
            raise ValueError(f"the usage of texture '{source.name}' ({source.place}) lacks {names}")
        self._needed[source.name] |= usage
        position = self._positions[source.name]
        return TextureView(
            position, part.type, part.format, part.first_level, part.levels, part.first_slice, part.slices
        )

    def textures(self) -> tuple[Texture, ...]:
        """To be called once every command has asked for its views."""
        return tuple(
            Texture(
                name=source.name,
                type=source.type,
                format=source.format,
                size=source.size,
                slices=source.slices,
                levels=source.levels,
                samples=source.samples,
                storage=source.allocation.storage,
                usage=(self._needed[source.name] or TextureUsage.SHADER_READ)
                if source.usage is None
                else source.usage,
                allow_gpu_optimized_contents=source.allow_gpu_optimized_contents,
                image=_image(source),
                is_output=source.is_output,
                needed_usage=self._needed[source.name],
            )
            for source in self._sources.values()
        )

    def digest(self) -> str:
        return digest(*map(_identity, self._sources.values()))


def _image(source: written.Texture) -> Image | None:
    if isinstance(source.contents, written.Painting):
        return PaintedImage(
            source.contents, source.type, source.format, source.size, source.slices, source.name
        )
    return None if source.contents is None else GivenImage(source.contents.array)


def _identity(source: written.Texture) -> str:
    contents = source.contents.digest if isinstance(source.contents, written.Data) else source.contents
    return repr((replace(source, contents=None, place=""), contents))
