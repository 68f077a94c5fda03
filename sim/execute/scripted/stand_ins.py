"""A pass that is declared rather than run: threadgroups with its operations, registers and traffic."""

from collections import Counter
from math import ceil, log2, prod

import numpy as np
from numpy.typing import NDArray

from hwmodels.operations import OperationClass
from sim.compiler.opcodes import Cost, Opcode
from sim.compiler.program import DataFlow, Operation, Program, Region, RegionKind
from sim.compiler.source import Location
from sim.errors import ExecutionError
from sim.execute.kernels.state import LANES
from sim.execute.machine.encoding import encode
from sim.execute.machine.memory import Memory
from sim.execute.scripted.scripts import Script
from sim.trace import Access, Stage, StageKind, Statistic
from sim.workload.arguments import BufferArgument
from sim.workload.passes import StandIn, StandInAccess
from sim.workload.textures import TextureView

_MOST_THREADGROUPS = 1 << 21
_MOST_BUFFER_BYTES = 1 << 36
# Assumed: each class of arithmetic is two chains that do not wait for each other, a load or a store moves a
# vector of four floats, and a sample brings in no more texels than its own square of 4x4.
_CHAINS = 2
_MOST_AWAITED = 256  # further loads are not waited for: so many are bound by their rate
_ACCESS_BYTES = 16
_TEXELS_A_SAMPLE = 16
_AWAITED = (OperationClass.DEVICE_LOAD, OperationClass.TEXTURE_READ)
_IN_TILE_MEMORY = (OperationClass.THREADGROUP_LOAD, OperationClass.THREADGROUP_STORE)


def run_stand_in(stand_in: StandIn, memory: Memory) -> Stage:
    grid, size = np.array(stand_in.threads), np.array(stand_in.threadgroup)
    counts = -(-grid // size)
    _check_size(stand_in, prod(counts.tolist()))
    starts = np.indices(counts[::-1]).reshape(3, -1)[::-1].T * size
    ends = np.minimum(starts + size, grid)
    threads, operations = (ends - starts).prod(axis=1), _count_operations(stand_in)
    script = Script(memory, stand_in.place)
    script.add_workgroups(
        len(threads),
        threads=threads,
        barriers=operations[OperationClass.BARRIER],
        tile_passes=-(-threads // LANES) * sum(operations[member] for member in _IN_TILE_MEMORY),
        tile_atomic_passes=-(-threads // LANES) * operations[OperationClass.THREADGROUP_ATOMIC],
    )
    for access in sorted(stand_in.accesses, key=lambda access: access.is_write):
        if isinstance(access.resource, TextureView):
            _add_texture_steps(script, access, access.resource, threads, starts / grid, ends / grid)
        else:
            _add_buffer_steps(script, access, access.resource, threads)
    machine = script.record(StageKind.COMPUTE, encode(_program(stand_in, operations)))
    _count(machine.statistics[0], stand_in)
    return machine.stage(ceil(size.prod() / LANES), stand_in.threadgroup_bytes)


def _check_size(stand_in: StandIn, threadgroups: int) -> None:
    if threadgroups > _MOST_THREADGROUPS:
        raise ExecutionError(
            f"{stand_in.place}: a stand-in can have {_MOST_THREADGROUPS:,} threadgroups, and this has "
            f"{threadgroups:,}. Make them larger, or declare more work for fewer threads"
        )
    each_bytes = sum(a.per_thread for a in stand_in.accesses if isinstance(a.resource, BufferArgument))
    if (total_bytes := each_bytes * prod(stand_in.threads)) > _MOST_BUFFER_BYTES:
        raise ExecutionError(
            f"{stand_in.place}: a stand-in can move {_MOST_BUFFER_BYTES >> 30} GiB of buffers, and this "
            f"moves {total_bytes / 2**30:,.0f}. `reads` and `writes` are bytes for each thread"
        )


def _count(statistics: NDArray[np.int64], stand_in: StandIn) -> None:
    threads = statistics[Statistic.KERNEL_INVOCATIONS] = prod(stand_in.threads)
    for access in stand_in.accesses:
        if isinstance(access.resource, TextureView):
            which = Statistic.TEXTURE_WRITES if access.is_write else Statistic.TEXTURE_SAMPLES
            statistics[which] += round(threads * access.per_thread)


def _count_operations(stand_in: StandIn) -> Counter[OperationClass]:
    counts = Counter({member: round(count) for member, count in stand_in.operations.items()})
    for access in stand_in.accesses:
        if isinstance(access.resource, TextureView):
            member = OperationClass.TEXTURE_WRITE if access.is_write else OperationClass.TEXTURE_READ
            counts[member] += ceil(access.per_thread)
        else:
            member = OperationClass.DEVICE_STORE if access.is_write else OperationClass.DEVICE_LOAD
            counts[member] += ceil(access.per_thread / _ACCESS_BYTES)
    return counts


def _program(stand_in: StandIn, counts: Counter[OperationClass]) -> Program:
    """One block, which is priced and never run."""
    location = Location(stand_in.label, 0, 0, stand_in.label)

    def operation(opcode: Opcode, cost: Cost) -> Operation:
        return Operation(opcode, (0,), (0,), (), location, cost, (), 1, 2 * stand_in.registers)

    block = []
    for member, count in counts.items():
        chains = min(count, _MOST_AWAITED if member in _AWAITED else _CHAINS)
        block += [operation(Opcode.MOVE, (member,) * ((count + i) // chains)) for i in range(chains)]
    block.append(operation(Opcode.RETURN, ()))
    flow = DataFlow(frozenset(), frozenset(), frozenset(), steered_by_atomics=False)
    return Program(stand_in.label, (tuple(block),), 1, (), (Region(RegionKind.NULL, "null"),), flow)


def _shares(threads: NDArray[np.int64], each: float) -> NDArray[np.int64]:
    """Whole numbers whose total is right even if `each` is a fraction."""
    return np.asarray(np.diff(np.rint(threads.cumsum() * each), prepend=0), np.int64)


def _add_buffer_steps(
    script: Script, access: StandInAccess, buffer: BufferArgument, threads: NDArray[np.int64]
) -> None:
    room_bytes = script.memory.size_bytes(buffer.buffer) - buffer.offset_bytes
    passes, rest_bytes = np.divmod(_shares(threads, access.per_thread), room_bytes)
    places = (threads.cumsum() - threads) / threads.sum() * room_bytes
    starts = np.minimum(np.rint(places), room_bytes - rest_bytes)
    kind = Access.STORE if access.is_write else Access.LOAD
    script.add_steps(buffer, kind, x=0, width=room_bytes, height=passes)
    script.add_steps(buffer, kind, x=starts, width=rest_bytes, height=1)


def _add_texture_steps(
    script: Script,
    access: StandInAccess,
    view: TextureView,
    threads: NDArray[np.int64],
    starts: NDArray[np.float64],
    ends: NDArray[np.float64],
) -> None:
    """`starts` and `ends` are each threadgroup's corners, as fractions of the grid."""
    store, level = script.memory.textures, 0
    if not access.is_write:
        slices, _, height, width, _ = store.texels(view).shape
        level = int(np.clip(log2(slices * height * width / threads.sum()) / 2, 0, view.levels - 1))
    slices, samples, height, width, _ = store.texels(view, level).shape
    size = np.array([width, height, slices])
    low = np.minimum(np.rint(starts * size), size - 1).astype(np.int64)
    extent = np.maximum(np.rint(ends * size).astype(np.int64) - low, 1)
    reach = threads * access.per_thread * (1 if access.is_write else _TEXELS_A_SAMPLE)
    rows = np.ceil(extent[:, 1] * np.minimum(reach / extent.prod(axis=1), 1))
    quads = _shares(threads, access.per_thread / 4)
    for layer in range(extent[:, 2].max()):
        work = {"quads" if access.is_write or samples > 1 else "passes": quads * (layer == 0)}
        script.add_steps(
            view,
            Access.EMIT if access.is_write else Access.TEXTURE,
            level=level,
            slice=low[:, 2] + layer,
            x=low[:, 0],
            y=low[:, 1],
            width=extent[:, 0] * (layer < extent[:, 2]),
            height=rows,
            **work,
        )
