"""Replay against the model written plainly in SimPy: a process for each threadgroup, a container for each
core's tile memory, and a resource for each unit, the LLC among them."""

import numpy as np
import pytest
import simpy

from hwmodels.activity import Unit
from hwmodels.gpu import Gpu
from hwmodels.memory.arrivals import close_batch
from hwmodels.memory.requests import Traffic
from scenarios.files.chips import load_chip
from sim.replay import replay
from sim.replay.addresses.feed import AddressFeed, look_up
from sim.replay.stages import StageRunner
from sim.replay.stretch_kernels import price
from tests.support import dispatch, floats, traced

SOURCE = """
kernel void main0(device const float *a, device float *b, uint i [[thread_position_in_grid]],
                  uint g [[threadgroup_position_in_grid]], uint t [[thread_index_in_threadgroup]]) {
    threadgroup float shared[5000];
    float sum = 0;
    for (uint trip = 0; trip < 20 + g * 2654435761u % 201; trip++) sum += a[(i + trip * 977) * 8 % 100000];
    shared[t * 31] = sum;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    b[i] = shared[t * 37];
}
"""


def plain_time_ps(trace, chip):
    [stage] = trace.stages
    gpu = Gpu(chip, None, {}, look_up)  # for its caches and prices alone
    runner = StageRunner(gpu)
    runner.price([stage])
    work = runner.work[stage.trace]
    feed, env, held_bytes = AddressFeed(work, stage, gpu), simpy.Environment(), stage.trace.tile_bytes
    tile_memories = [simpy.Container(env, init=chip.tile_memory_kib * 1024) for _ in range(chip.cores)]
    shared = {unit: simpy.Resource(env) for unit in Unit if unit.is_shared}
    units = [{unit: simpy.Resource(env) for unit in Unit} | shared for _ in range(chip.cores)]

    fetches = [env.timeout(0)]

    def use(resource, time_ps):
        with resource.request() as turn:
            yield turn
            yield env.timeout(time_ps)

    def threadgroup(number, core):
        yield from use(units[core][Unit.COMPUTE_LAUNCH], work.launch_ps)
        for stretch in range(*work.workgroup_stretches[number]):
            feed.feed_in_python(number, range(stretch, stretch + 1), core)
            demands_ps = np.zeros(len(Unit))
            chain_ps = sum(price(gpu.memory_costs, work.loads_of(stretch), feed.log.recent, demands_ps))
            uses = {
                unit: env.process(use(units[core][unit], int(demands_ps[unit] + 0.5)))
                for unit in Unit
                if demands_ps[unit]
            }
            # A fetch's number stands for its time.
            own = len(fetches) if feed.log.recent[Traffic.SLC_MISSES] else 0
            fetches.append(uses.get(Unit.DRAM))
            shared_fetch = fetches[close_batch(gpu.memory.states_for(0).arrivals, own)]
            feed.log.recent[:] = 0
            yield env.all_of([env.timeout(int(chain_ps)), *uses.values(), shared_fetch])
        yield tile_memories[core].put(held_bytes)

    def distribute():
        running = []
        for number in range(stage.trace.workgroups):
            while max(levels := [memory.level for memory in tile_memories]) < held_bytes:
                yield env.any_of([process for process in running if process.is_alive])
            core = levels.index(max(levels))
            yield tile_memories[core].get(held_bytes)
            running.append(env.process(threadgroup(number, core)))

    env.process(distribute())
    env.run()
    return env.now


@pytest.mark.parametrize(
    ("overrides", "busiest"),
    [
        ({"cores": 3, "llc_bytes_per_cycle": 16}, Unit.LLC),
        ({"cores": 5, "llc_kib": 64, "slc_mib": 0.125}, Unit.DRAM),
        ({"cores": 1, "tile_memory_kib": 32}, Unit.L1_FILL),
    ],
)
def test_the_times_are_the_same(overrides, busiest):
    buffers = {"a": floats(100_000), "b": floats(128 * 120)}
    trace = traced(SOURCE, buffers, [dispatch({"a": "a", "b": "b"}, 128 * 120, 128)], caches="cold")
    chip = load_chip("m1", overrides)
    [[timed]] = replay(trace, chip).encoders

    assert timed.occupancy_limit == "threadgroup_memory"
    assert (
        timed.outcome.busy_ps / [1 if unit.is_shared else chip.cores for unit in Unit]
    ).argmax() == busiest
    assert plain_time_ps(trace, chip) == timed.end_ps - timed.launch_ps
