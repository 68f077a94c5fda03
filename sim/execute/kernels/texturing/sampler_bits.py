"""Reads the fields of a packed sampler."""

from typing import Any

from sim.compiler.samplers import FIELDS, LOD_STEPS
from sim.jit import inlined_kernel


def _reader(name: str) -> Any:
    shift, width = FIELDS[name]

    @inlined_kernel
    def read(sampler: int) -> int:
        return sampler >> shift & ((1 << width) - 1)

    return read


min_filter, mag_filter, mip_filter = map(_reader, ("min_filter", "mag_filter", "mip_filter"))
s_address, t_address, r_address = map(_reader, ("s_address", "t_address", "r_address"))
border_color, compare_function = map(_reader, ("border_color", "compare"))
is_normalized, max_anisotropy = map(_reader, ("normalized_coordinates", "max_anisotropy"))


@inlined_kernel
def detail_range(sampler: int) -> tuple[float, float]:
    return (sampler >> 32 & 0xFFFF) / LOD_STEPS, (sampler >> 48 & 0xFFFF) / LOD_STEPS
