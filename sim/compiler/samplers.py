"""A sampler is 64 bits, whether the shader declares it or a scenario binds it.

The low word holds the fields below. The high word holds the least and the greatest level of detail, as 16-bit
numbers with eight fractional bits.
"""

from dataclasses import asdict

from scenarios.model.state import Sampler

# The name of each field of `Sampler`, with its lowest bit and its width. Values are those of
# `scenarios.model.metal`.
FIELDS = {
    "min_filter": (0, 1),
    "mag_filter": (1, 1),
    "mip_filter": (2, 2),
    "s_address": (4, 3),
    "t_address": (7, 3),
    "r_address": (10, 3),
    "border_color": (13, 2),
    "compare": (15, 3),
    "normalized_coordinates": (18, 1),
    "max_anisotropy": (19, 5),
}
LOD_STEPS = 256


def pack(sampler: Sampler) -> int:
    values = asdict(sampler)
    low, high = (min(max(round(values[f"lod_{end}_clamp"] * LOD_STEPS), 0), 0xFFFF) for end in ("min", "max"))
    return sum(int(values[name]) << shift for name, (shift, _) in FIELDS.items()) | low << 32 | high << 48
