"""When Metal compresses a texture losslessly, on Apple9."""

from scenarios.metal import StorageMode, TextureType, TextureUsage
from sim.execute.kernels.texturing.state import COMPRESSION_TILE
from sim.workload.textures import Texture


def why_never_lossless(texture: Texture) -> str | None:
    obstacles = {
        "it is memoryless": texture.storage is StorageMode.MEMORYLESS,
        "its format is block-compressed": texture.format.is_block_compressed,
        "its format is not renderable": not texture.format.is_renderable,
        "it is backed by a buffer": texture.type is TextureType.TEXTURE_BUFFER,
        "it is smaller than 16x16": min(texture.size[:2]) < COMPRESSION_TILE,
        "allow_gpu_optimized_contents is off": not texture.allow_gpu_optimized_contents,
        "its usage is unknown": texture.usage == TextureUsage.UNKNOWN,
        "its usage has shaderWrite": TextureUsage.SHADER_WRITE in texture.usage,
        "its usage has pixelFormatView": TextureUsage.PIXEL_FORMAT_VIEW in texture.usage,
    }
    return next((reason for reason, applies in obstacles.items() if applies), None)


def why_not_lossless(texture: Texture, is_optimized: bool) -> str | None:
    awaits_blit = texture.storage is StorageMode.SHARED and not is_optimized
    return why_never_lossless(texture) or (
        "it is shared, and no blit has optimised it for GPU access" if awaits_blit else None
    )
