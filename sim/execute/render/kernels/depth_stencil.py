"""The depth and stencil tests, on 32 samples at once: a row of a tile, or a SIMD group's fragments."""

from typing import Any

from scenarios.model.metal import StencilOperation
from sim.execute.kernels.lanes import f32, select, splat_32, u32, write
from sim.execute.kernels.masks import passing_lanes
from sim.execute.render.kernels.core import round_color
from sim.execute.render.kernels.layout import FRAME, ROW_BYTES, STATE, stencil_face_at
from sim.jit import inner_kernel, separate_kernel

_LARGEST_STENCIL = 255


@inner_kernel
def _update_stencil(frame: Any, face: Any, operation: int, stencils: int, mask: int) -> None:
    if operation == StencilOperation.KEEP or mask == 0:
        return
    old = u32(stencils)
    if operation == StencilOperation.ZERO:
        new = splat_32(0)
    elif operation == StencilOperation.REPLACE:
        new = u32(frame.references)
    elif operation == StencilOperation.INVERT:
        new = old ^ _LARGEST_STENCIL
    elif operation == StencilOperation.INCREMENT_WRAP:
        new = old + 1
    elif operation == StencilOperation.DECREMENT_WRAP:
        new = old - 1
    elif operation == StencilOperation.INCREMENT_CLAMP:
        new = select(old == _LARGEST_STENCIL, old, old + 1)
    else:
        new = select(old == 0, old, old - 1)
    write(stencils, old ^ ((old ^ new) & face.write_mask & _LARGEST_STENCIL), mask)


@separate_kernel(FRAME, STATE)
def run_tests(
    frame: Any, state: Any, is_front: int, new_depths: int, depths: int, stencils: int, mask: int, writes: int
) -> int:
    """Gives the lanes that pass. The stencil's reference values are in `frame.references`."""
    if frame.coarse_depth:
        round_color(frame.coarse_depth, new_depths, ROW_BYTES)
    passed = mask & passing_lanes(state.depth_compare, f32(new_depths), f32(depths))
    if state.stencil_faces:
        face = stencil_face_at(state.stencil_faces, 0 if is_front else 1)
        read_mask = face.read_mask & _LARGEST_STENCIL
        allowed = mask & passing_lanes(
            face.compare, u32(frame.references) & read_mask, u32(stencils) & read_mask
        )
        passed &= allowed
        if writes:
            _update_stencil(frame, face, face.stencil_failure, stencils, mask ^ allowed)
            _update_stencil(frame, face, face.depth_failure, stencils, allowed ^ passed)
            _update_stencil(frame, face, face.depth_stencil_pass, stencils, passed)
    if writes and state.depth_write and passed:
        write(depths, f32(new_depths), passed)
    return passed
