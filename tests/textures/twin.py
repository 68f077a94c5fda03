"""Metal's and Vulkan's rules for textures, one sample at a time and in double precision."""

from itertools import product
from math import ceil, floor, log2

import numpy as np

from scenarios.model.formats import Encoding
from scenarios.model.metal import AddressMode, BorderColor, Filter, MipFilter

BORDERS = {
    BorderColor.TRANSPARENT_BLACK: (0, 0, 0, 0),
    BorderColor.OPAQUE_BLACK: (0, 0, 0, 1),
    BorderColor.OPAQUE_WHITE: (1, 1, 1, 1),
}
# For each face of a cube: the directions of s, of t, and out of it.
FACES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ]
)


def to_linear(encoded):
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def to_srgb(linear):
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def rounded(pixel_format, values):
    """What a shader reads back after writing finite `values`, [texel, 4]."""
    values, encoding = values.astype(np.float64), pixel_format.encoding
    out = np.zeros_like(values) + np.array([0, 0, 0, 1])
    for channel, bits in enumerate(pixel_format.bits):
        x, top = values[:, channel], 2**bits - 1
        if bits == 0:
            continue
        if encoding is Encoding.SRGB and channel < 3:
            x = to_linear(np.rint(to_srgb(x.clip(0, 1)) * top) / top)
        elif encoding in (Encoding.UNORM, Encoding.SRGB):
            x = np.rint(x.clip(0, 1) * top) / top
        elif encoding is Encoding.SNORM:
            x = np.rint(x.clip(-1, 1) * (top // 2)) / (top // 2)
        elif encoding is Encoding.UINT:
            x = x.clip(0, top)
        elif encoding is Encoding.SINT:
            x = x.clip(-(top // 2) - 1, top // 2)
        elif encoding is Encoding.SHARED_EXPONENT:
            greatest = values[:, :3].clip(2.0**-16, 65408).max(axis=1)
            step = 2 ** (np.floor(np.log2(greatest)) - 8)
            step *= 1 + (np.floor(greatest / step + 0.5) == 512)
            x = np.floor(x.clip(0, 65408) / step + 0.5) * step
        elif bits < 16:
            x = x.clip(0, 2**16 - 2 ** (20 - bits))
            step = 2 ** (np.floor(np.log2(np.maximum(x, 2.0**-14))) - (bits - 5))
            x = np.rint(x / step) * step
        else:
            x = x.astype(f"f{bits // 8}")
        out[:, channel] = x
    return out


def wrap(index, size, mode):
    """None for the border."""
    if mode is AddressMode.REPEAT:
        return index % size
    if mode is AddressMode.MIRROR_REPEAT:
        return index % size if index // size % 2 == 0 else size - 1 - index % size
    if mode is AddressMode.MIRROR_CLAMP_TO_EDGE:
        return min(index if index >= 0 else -1 - index, size - 1)
    if mode is AddressMode.CLAMP_TO_EDGE:
        return min(max(index, 0), size - 1)
    return index if 0 <= index < size else None


def neighbours(position, is_linear):
    if not is_linear:
        return [(floor(position), 1)]
    low = floor(position - 0.5)
    return [(low, low + 1.5 - position), (low + 1, position - 0.5 - low)]


def texel(image, indices, sampler):
    """`image` has its axes in the opposite order to `indices`, and then channels."""
    modes = (sampler.s_address, sampler.t_address, sampler.r_address)[: len(indices)]
    places = [wrap(*each) for each in zip(indices, image.shape[-2::-1], modes, strict=True)]
    if None in places:
        has_color = AddressMode.CLAMP_TO_BORDER_COLOR in modes
        return np.array(BORDERS[sampler.border_color] if has_color else (0, 0, 0, 0))[: image.shape[-1]]
    return image[tuple(places[::-1])]


def filter_image(image, place, sampler, is_linear, offset=0, convert=lambda value: value):
    scale = np.array(image.shape[-2::-1]) if sampler.normalized_coordinates else 1
    total = 0
    for corner in product(*(neighbours(position, is_linear) for position in place * scale + offset)):
        indices, weights = zip(*corner, strict=True)
        total = total + np.prod(weights) * convert(texel(image, indices, sampler))
    return total


def project(direction, face=None):
    face = int(np.argmax(FACES[:, 2] @ direction)) if face is None else face
    s, t, major = FACES[face] @ direction
    return face, np.array([s, t]) / major / 2 + 0.5


def filter_cube(faces, face, place, is_linear):
    size, corners = faces.shape[1], []
    for (x, x_weight), (y, y_weight) in product(*(neighbours(p * size, is_linear) for p in place)):
        other, moved = project(np.array([(2 * x + 1) / size - 1, (2 * y + 1) / size - 1, 1]) @ FACES[face])
        exists = 0 <= x < size or 0 <= y < size
        value = faces[other, int(moved[1] * size), int(moved[0] * size)] if exists else None
        corners.append((x_weight * y_weight, value))
    mean = np.mean([value for _, value in corners if value is not None], axis=0)
    return sum(weight * (mean if value is None else value) for weight, value in corners)


def footprint(size, x_gradient, y_gradient, sampler):
    """The level of detail, and the offset of each tap."""
    across, down = (np.linalg.norm(gradient * size) for gradient in (x_gradient, y_gradient))
    longer, line = (across, x_gradient) if across > down else (down, y_gradient)
    ratio = np.clip(longer / max(min(across, down), 1), 1, sampler.max_anisotropy)
    taps = ceil(ratio - 1 / 16)
    return log2(longer / ratio), [line * (tap / (taps + 1) - 0.5) for tap in range(1, taps + 1)]


def filter_levels(levels, detail, sampler, filter_one):
    detail = min(max(detail, sampler.lod_min_clamp), sampler.lod_max_clamp)
    is_linear = (sampler.min_filter if detail > 0 else sampler.mag_filter) is Filter.LINEAR
    detail = 0 if sampler.mip_filter is MipFilter.NOT_MIPMAPPED else min(detail, len(levels) - 1)
    if sampler.mip_filter is not MipFilter.LINEAR:
        return filter_one(levels[ceil(detail + 0.5) - 1], is_linear)
    finer, coarser = (filter_one(levels[end(detail)], is_linear) for end in (floor, ceil))
    return finer + (coarser - finer) * (detail % 1)
