"""Finds loads from threadgroup memory that differ only by constant steps, as those of an unrolled tile do.

Their lanes lie alike and meet the same banks. So the first of a *family*, its leader, is checked and counted
for all, and its followers only move their data.
"""

from collections.abc import Hashable

from hwmodels.operations import OperationClass
from sim.compiler.opcodes import Opcode
from sim.compiler.program import Program
from sim.execute.kernels.state import BANK_BYTES
from sim.trace import ACCESS_OF, Table


def link_families(program: Program, sites: Table) -> None:
    """`sites` has a row for each of the program's own."""
    number = -1
    for block in program.blocks:
        leaders: dict[tuple[tuple[int, ...], Hashable], tuple[int, int]] = {}  # the site, and its offset
        for operation in block:
            number += operation.opcode in ACCESS_OF
            if operation.opcode is Opcode.LOAD and operation.cost[:1] == (OperationClass.THREADGROUP_LOAD,):
                scale, offset_bytes, is_signed, _ = operation.immediates
                kind = scale, is_signed, operation.access_shape, offset_bytes % BANK_BYTES
                leader, leaders_offset = leaders.setdefault((operation.sources, kind), (number, offset_bytes))
                if leader != number:
                    _link(sites, leader, number, offset_bytes - leaders_offset)
            # A family has to run whole, with no other SIMD group's turn in between.
            if operation.opcode in (Opcode.BARRIER, Opcode.DISCARD):
                leaders = {}
            elif leaders:
                leaders = {
                    key: each for key, each in leaders.items() if set(key[0]).isdisjoint(operation.results)
                }


def _link(sites: Table, leader: int, follower: int, step_bytes: int) -> None:
    sites["sites_after_leader"][follower], sites["step_bytes"][follower] = follower - leader, step_bytes
    row = sites[leader]
    row["followers"] += 1
    row["least_step_bytes"] = min(row["least_step_bytes"], step_bytes)
    row["most_step_bytes"] = max(row["most_step_bytes"], step_bytes)
