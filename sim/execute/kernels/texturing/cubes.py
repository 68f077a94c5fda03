"""Cube maps: which face a direction meets, and filtering across the edges of faces."""

from sim.execute.kernels.lanes import absolute, f32, i32, select, splat_f32, splat_i32
from sim.execute.kernels.raw import lowest_bit, peek_f32, peek_i32, poke_32, poke_f32
from sim.execute.kernels.texturing.state import (
    COORDINATES,
    CORNER_SLICE,
    CORNER_WEIGHT,
    CORNER_X,
    CORNER_Y,
    ROW,
    SLICE,
    WIDTH,
)
from sim.execute.kernels.texturing.texels import put
from sim.jit import inlined_kernel, inner_kernel


@inner_kernel
def project_onto_faces(work: int, has_gradients: bool) -> None:
    """Turns COORDINATES, and their gradients, into those within a face, and adds the face to SLICE."""
    rows = work + COORDINATES
    x, y, z = absolute(f32(rows)), absolute(f32(rows + ROW)), absolute(f32(rows + 2 * ROW))
    is_z = ~((z < x) | (z < y))
    is_y = ~is_z & ~(y < x)
    major = select(is_z, f32(rows + 2 * ROW), select(is_y, f32(rows + ROW), f32(rows)))
    sign = select(major < 0, splat_f32(-1), splat_f32(1))
    face = select(is_z, splat_i32(4), select(is_y, splat_i32(2), splat_i32(0)))
    put(work + SLICE, i32(work + SLICE) + select(major < 0, face + 1, face))
    s = t = splat_f32(0)
    for vector in range(3 if has_gradients else 1):
        x, y, z = f32(rows), f32(rows + ROW), f32(rows + 2 * ROW)
        across = select(is_z, x * sign, select(is_y, x, z * sign * -1)) / absolute(major)
        down = select(is_y, z * sign, y * -1) / absolute(major)
        if vector == 0:
            s, t = across, down
            put(rows, s * 0.5 + 0.5)
            put(rows + ROW, t * 0.5 + 0.5)
        else:
            outward = select(is_z, z, select(is_y, y, x)) / major
            put(rows, (across - s * outward) * 0.5)
            put(rows + ROW, (down - t * outward) * 0.5)
        rows += 3 * ROW


@inlined_kernel
def _fold(face: int, x: int, y: int, size: int) -> tuple[int, int, int]:
    """The texel that is one step over an edge. It works in half texels from the cube's centre."""
    s, t, sign = 2 * x + 1 - size, 2 * y + 1 - size, 1 - 2 * (face & 1)
    s, t, major = max(min(s, size), -size), max(min(t, size), -size), sign * (size - 1)
    if face < 2:
        along_x, along_y, along_z = major, -t, -sign * s
    elif face < 4:
        along_x, along_y, along_z = s, major, sign * t
    else:
        along_x, along_y, along_z = sign * s, -t, major
    if abs(along_x) == size:
        face, s, t = int(along_x < 0), along_z if along_x < 0 else -along_z, -along_y
    elif abs(along_y) == size:
        face, s, t = 2 + (along_y < 0), along_x, -along_z if along_y < 0 else along_z
    else:
        face, s, t = 4 + (along_z < 0), -along_x if along_z < 0 else along_x, -along_y
    return face, (s + size - 1) >> 1, (t + size - 1) >> 1


@inner_kernel
def cross_edges(work: int, mask: int) -> None:
    """Moves corners that are off their face to the next. At a vertex, three share the fourth's weight."""
    for corner in range(4):
        row, last = work + corner * ROW, i32(work + WIDTH) - 1
        off_x = (i32(row + CORNER_X) < 0) | (i32(row + CORNER_X) > last)
        off_y = (i32(row + CORNER_Y) < 0) | (i32(row + CORNER_Y) > last)
        waiting = (off_x | off_y) & mask
        while waiting:
            lane = lowest_bit(waiting)
            waiting &= waiting - 1
            place, size = row + 4 * lane, peek_i32(work + WIDTH + 4 * lane)
            x, y, slice_index = (
                peek_i32(place + CORNER_X),
                peek_i32(place + CORNER_Y),
                peek_i32(place + CORNER_SLICE),
            )
            if (off_x & off_y) >> lane & 1:
                y, third = max(min(y, size - 1), 0), peek_f32(place + CORNER_WEIGHT) / 3
                for other in range(4):
                    weight = work + CORNER_WEIGHT + other * ROW + 4 * lane
                    poke_f32(weight, 0.0 if other == corner else peek_f32(weight) + third)
            face, x, y = _fold(slice_index % 6, x, y, size)
            poke_32(place + CORNER_X, x)
            poke_32(place + CORNER_Y, y)
            poke_32(place + CORNER_SLICE, slice_index - slice_index % 6 + face)
