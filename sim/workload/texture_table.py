"""A scenario's textures, and the usage that its commands need of each."""

import itertools
from dataclasses import replace

from scenarios.files.fields import metal_name
from scenarios.files.views import differ_only_in_srgb
from scenarios.model import scenario as written
from scenarios.model.metal import Size, StorageMode, TextureUsage
from sim.workload.images import GivenImage, PaintedImage
from sim.workload.limits import check_texture
from sim.workload.textures import Image, Texture, TextureView

# Either one rules out lossless compression, and so changes how a texture is laid out.
_PLAIN_LAYOUT = TextureUsage.SHADER_WRITE | TextureUsage.PIXEL_FORMAT_VIEW


class TextureTable:
    """Its checks raise ValueError, to which the caller adds the place."""

    def __init__(self) -> None:
        self._sources: dict[str, written.Texture] = {}
        self._positions: dict[str, int] = {}
        self.by_position: dict[int, written.Texture] = {}
        self._count = itertools.count()
        self._settled: dict[str, TextureUsage] = {}  # what the work that is already committed needs
        self.needed: dict[str, TextureUsage] = {}  # by the work that is being bound

    def add(self, source: written.Texture) -> int:
        check_texture(source)
        position = self._positions[source.name] = next(self._count)
        self._sources[source.name] = self.by_position[position] = source
        return position

    def drop_contents(self, position: int) -> None:
        source = replace(self.by_position[position], contents=None, mipmap_contents=())
        self._sources[source.name] = self.by_position[position] = source

    def remove(self, name: str) -> None:
        del self._sources[name], self.by_position[self._positions.pop(name)]
        self._settled.pop(name, None)

    def position_of(self, name: str) -> int:
        return self._positions[name]

    def settle(self) -> list[int]:
        """Commits the work that was being bound. Gives the textures whose usage that has changed."""
        changed = {name: usage for name, usage in self.needed.items() if usage != self._settled.get(name)}
        self._settled |= changed
        self.needed.clear()
        return [self._positions[name] for name in changed]

    def source(self, part: written.TextureSlice) -> written.Texture:
        return self._sources[part.texture]

    def size(self, part: written.TextureSlice) -> Size:
        """Of its first level."""
        width, height, depth = (max(side >> part.first_level, 1) for side in self.source(part).size)
        return width, height, depth

    def has_layers(self, view: TextureView) -> bool:
        source = self.by_position[view.texture]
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
        if part.swizzle and usage & (TextureUsage.SHADER_WRITE | TextureUsage.RENDER_TARGET):
            raise ValueError(f"this view of '{source.name}' has a swizzle, so it can only be read")
        # Metal's `unknown` allows every use.
        if source.usage and (missing := usage & ~source.usage):
            names = " and ".join(map(metal_name, missing))
            raise ValueError(f"the usage of texture '{source.name}' ({source.place}) lacks {names}")
        before = self._settled.get(source.name)
        if (
            source.usage is None
            and before is not None
            and usage & _PLAIN_LAYOUT
            and not before & _PLAIN_LAYOUT
        ):
            names = " and ".join(map(metal_name, usage & _PLAIN_LAYOUT))
            raise ValueError(
                f"earlier work has used texture '{source.name}' ({source.place}) as one that may be "
                f"compressed; give it a `usage` that has {names}"
            )
        self.needed[source.name] = self.needed.get(source.name, before or TextureUsage.UNKNOWN) | usage
        position = self._positions[source.name]
        images = part.first_level, part.levels, part.first_slice, part.slices
        return TextureView(position, part.type, part.format, *images, part.swizzle)

    def texture(self, position: int) -> Texture:
        source = self.by_position[position]
        needed = self._settled.get(source.name, TextureUsage.UNKNOWN)
        return Texture(
            name=source.name,
            type=source.type,
            format=source.format,
            size=source.size,
            slices=source.slices,
            levels=source.levels,
            samples=source.samples,
            storage=source.allocation.storage,
            usage=(needed or TextureUsage.SHADER_READ) if source.usage is None else source.usage,
            allow_gpu_optimized_contents=source.allow_gpu_optimized_contents,
            image=image_of(source),
            is_output=source.is_output,
            needed_usage=needed,
        )


def image_of(source: written.Texture) -> Image | None:
    if isinstance(source.contents, written.Painting):
        return PaintedImage(
            source.contents, source.type, source.format, source.size, source.slices, source.name
        )
    mipmaps = tuple(each.array for each in source.mipmap_contents)
    return None if source.contents is None else GivenImage(source.contents.array, mipmaps)


def texture_identity(source: written.Texture) -> str:
    contents = source.contents.digest if isinstance(source.contents, written.Data) else source.contents
    mipmaps = [each.digest for each in source.mipmap_contents]
    return repr((replace(source, contents=None, mipmap_contents=(), place=""), contents, mipmaps))
