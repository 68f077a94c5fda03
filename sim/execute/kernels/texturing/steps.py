"""Records work whose traffic is known in advance: that of blits and stand-ins."""

from typing import Any

from sim.execute.kernels.recorder import (
    begin_stretch,
    end_stretch,
    end_turn,
    end_workgroup,
    note_visit,
    record_range,
    tally,
)
from sim.execute.kernels.records import record_of
from sim.execute.kernels.rows import region_at
from sim.execute.kernels.state import LANES, Space
from sim.execute.kernels.texturing.accounts import record_footprint, tally_passes, tally_unfiltered, view_of
from sim.execute.kernels.texturing.footprint import begin_footprint, cell_of, note_cells
from sim.jit import entry_kernel, inlined_kernel
from sim.trace import FIXED_FUNCTION, Access, Table, Tally

# A rectangle of a texture, or `height` rows of `width` bytes of a buffer from `x` on. `passes` and `quads`
# are its filtered and unfiltered work. A plain one is taken as it was before compression.
STEP = record_of("workgroup region access level slice x y width height row_bytes passes quads is_plain")
# Its threads each run the program's first block once.
WORKGROUP = record_of("threads barriers tile_passes tile_atomic_passes")

_PIECE = 16  # cells along each side of what is recorded at once: a page


@inlined_kernel
def _record_rectangle(machine: Any, step: Any) -> None:
    view, is_write = view_of(machine, step.region), step.access == Access.EMIT
    lossless_levels = view.lossless_levels
    view.lossless_levels = 0 if step.is_plain else lossless_levels
    left, top = cell_of(view, step.x, step.y)
    right, bottom = cell_of(view, step.x + step.width - 1, step.y + step.height - 1)
    for y in range(top - top % _PIECE, bottom + 1, _PIECE):
        for x in range(left - left % _PIECE, right + 1, _PIECE):
            last = min(x + _PIECE - 1, right), min(y + _PIECE - 1, bottom)
            begin_footprint(view)
            note_cells(view, step.level, step.slice, (max(x, left), max(y, top)), last)
            record_footprint(machine, FIXED_FUNCTION, step.region, is_write)
    view.lossless_levels = lossless_levels
    tally_passes(machine, view, step.passes)
    tally_unfiltered(machine, view, is_write, step.quads)


@entry_kernel()
def record_steps(states: Table, workgroups: Table, steps: Table) -> None:
    """The steps are in the order of their workgroups."""
    machine, position = states[0], 0
    for number in range(len(workgroups)):
        workgroup = workgroups[number]
        begin_stretch(machine, 0)
        while position < len(steps) and steps[position].workgroup == number:
            step = steps[position]
            position += 1
            if region_at(machine.regions, step.region).space == Space.TEXTURE:
                _record_rectangle(machine, step)
                continue
            for row in range(step.height):
                record_range(machine, step.region, step.access, step.x + row * step.row_bytes, step.width)
        for first in range(0, workgroup.threads, LANES):
            machine.visit_count, machine.turn_operations = 0, 1
            note_visit(machine, 0, min(workgroup.threads - first, LANES))
            end_turn(machine)
        tally(machine, Tally.BARRIERS, workgroup.barriers)
        tally(machine, Tally.TILE_PASSES, workgroup.tile_passes)
        tally(machine, Tally.TILE_ATOMIC_PASSES, workgroup.tile_atomic_passes)
        end_stretch(machine)
        end_workgroup(machine)
