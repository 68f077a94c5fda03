from collections import Counter

import numpy as np
import pytest

from hwmodels.operations import OperationClass
from scenarios.model.metal import TextureType, TextureUsage
from sim.errors import ExecutionError
from sim.execute.scripted.stand_ins import run_stand_in
from sim.trace import Access, Statistic
from sim.workload.arguments import BufferArgument
from sim.workload.passes import StandIn, StandInAccess
from tests.textures.bench import blocks, counted, memory_of, tallied, texture

PLAIN = TextureUsage.UNKNOWN


def stand_in(threads, threadgroup, *accesses, operations=None):
    return StandIn("upscale", threads, threadgroup, operations or {}, 48, 1024, accesses, "test:1")


def test_every_thread_runs_the_declared_operations():
    declared = {OperationClass.F32: 201, OperationClass.EXPONENTIAL: 1}
    stage = run_stand_in(stand_in((100, 10, 1), (16, 8, 1), operations=declared), memory_of())
    (program,), recording = stage.trace.programs, stage.trace.recording
    assert Counter(member for operation in program.operations for member in operation.cost) == declared
    assert (program.peak_half_registers, stage.trace.simdgroups, stage.trace.tile_bytes) == (96, 4, 1024)
    entries = recording.path_entries[recording.paths["first"][recording.stretches["path"]]]
    assert (len(recording.workgroups), entries["active_lanes"].sum()) == (14, 1000)
    assert entries["visits"].sum() == 6 * 4 + 1 + 6 + 1
    assert counted(stage, Statistic.KERNEL_INVOCATIONS) == 1000


def test_the_grid_is_stretched_over_its_textures():
    memory = memory_of(*(texture("rgba8Unorm", size=(size, size), usage=PLAIN) for size in (64, 128)))
    small, large = map(memory.textures.whole, range(2))
    accesses = StandInAccess(small, False, 4.5), StandInAccess(large, True, 1)
    stage = run_stand_in(stand_in((128, 128, 1), (16, 16, 1), *accesses), memory)
    assert blocks(stage, 0, Access.TEXTURE) == list(range(256))
    assert blocks(stage, 1, Access.EMIT) == list(range(1024))
    assert (tallied(stage, "texture_passes"), tallied(stage, "texture_write_quads")) == (4096 * 4.5, 4096)


def test_a_small_grid_reads_a_small_level_of_every_face():
    memory = memory_of(
        texture("rgba8Unorm", size=(256, 256), kind=TextureType.CUBE, slices=6, levels=9, usage=PLAIN)
    )
    stage = run_stand_in(
        stand_in((32, 32, 1), (8, 8, 1), StandInAccess(memory.textures.whole(0), False, 1)), memory
    )
    assert len(set(blocks(stage, 0, Access.TEXTURE))) == 6 * 16 * 16 * 4 // 64


@pytest.mark.parametrize("each_bytes", [0.5, 16, 100, 1000])
def test_a_buffer_moves_the_declared_bytes_and_is_never_overrun(each_bytes):
    access = StandInAccess(BufferArgument(0, 384), False, each_bytes)
    memory = memory_of(buffers=[np.zeros(16_384, np.uint8)])
    stage = run_stand_in(stand_in((1000, 1, 1), (64, 1, 1), access), memory)
    assert tallied(stage, "loaded_bytes") == 1000 * each_bytes
    assert max(blocks(stage, 0, Access.LOAD)) < 16_000 // 64


def test_too_many_threadgroups_are_refused():
    with pytest.raises(ExecutionError, match=r"test:1: a stand-in can have 2,097,152 threadgroups"):
        run_stand_in(stand_in((1 << 20, 1 << 20, 1), (8, 8, 1)), memory_of())


def test_bytes_that_would_take_hours_to_record_are_refused():
    access = StandInAccess(BufferArgument(0, 0), False, 1 << 19)
    with pytest.raises(ExecutionError, match=r"test:1: .* this moves 512\. .* for each thread"):
        run_stand_in(stand_in((1024, 1024, 1), (8, 8, 1), access), memory_of(buffers=[np.zeros(4)]))


def test_threadgroup_memory_and_barriers_are_tallied():
    declared = {
        OperationClass.THREADGROUP_LOAD: 3,
        OperationClass.THREADGROUP_ATOMIC: 2,
        OperationClass.BARRIER: 5,
    }
    stage = run_stand_in(stand_in((128, 1, 1), (64, 1, 1), operations=declared), memory_of())
    assert [tallied(stage, name) for name in ("tile_passes", "tile_atomic_passes", "barriers")] == [12, 8, 10]
