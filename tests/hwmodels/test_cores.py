"""Cores, which each keep their own agenda, against a plain SimPy process for each threadgroup."""

import numpy as np
import pytest
import simpy

from hwmodels.core.core import Core, Job
from hwmodels.core.occupancy import Footprint, capacity_of
from hwmodels.timing.clock import Clock
from hwmodels.timing.queues import empty_queues
from scenarios.files.chips import load_chip

CHIP = load_chip("m3", {"cores": 3})


def arrivals(seed):
    """A gap, a core and the lengths of a launch and some stretches. Such short times give many ties."""
    random = np.random.default_rng(seed)
    return [
        (
            int(random.integers(1, 4)),
            int(random.integers(3)),
            random.integers(1, 30, random.integers(1, 6)).tolist(),
        )
        for _ in range(200)
    ]


def wakes_with_a_process_each(work):
    env, wakes = simpy.Environment(), []

    def threadgroup(number, launched, lengths):
        yield launched
        wakes.append((env.now, number))
        for length in lengths:
            yield env.timeout(length)
            wakes.append((env.now, number))

    def arrive():
        for number, (gap, _, lengths) in enumerate(work):
            yield env.timeout(gap)
            env.process(threadgroup(number, env.timeout(lengths[0]), lengths[1:]))

    env.process(arrive())
    env.run()
    return wakes


def wakes_on_cores(work):
    env, queues, wakes, placed = Clock(), empty_queues(CHIP), [], {}
    cores = [Core(env, number, capacity_of(CHIP), queues, lambda *_: None) for number in range(CHIP.cores)]

    def launch(number, core, slot, now_ps):
        placed[slot] = number, iter(work[number][2][1:])
        return now_ps + work[number][2][0]

    def advance(slot, now_ps):
        number, lengths = placed[slot]
        assert env.now == now_ps
        wakes.append((now_ps, number))
        return next((now_ps + length for length in lengths), -1)

    def arrive():
        job = Job(Footprint(1, 1, 0), len(work), launch, advance)
        for number, (gap, core, _) in enumerate(work):
            yield env.timeout(gap)
            cores[core].accept(job, number, env.now)

    env.process(arrive())
    env.run()
    return wakes


@pytest.mark.parametrize("seed", range(5))
def test_stretches_end_in_the_same_order(seed):
    work = arrivals(seed)
    assert wakes_on_cores(work) == wakes_with_a_process_each(work)
