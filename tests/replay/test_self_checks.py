"""A run's checks of itself can fail. Each test breaks one part of the model."""

from dataclasses import replace

import pytest

from hwmodels.memory.set_associative import Cache
from sim.errors import SimulationError
from sim.replay.cores import RunningCores
from sim.replay.pricing.work import _Pricing
from sim.replay.stages import ReplayError
from tests.replay.work import one_dispatch
from tests.support import floats, time_on


@pytest.fixture(scope="module")
def trace():
    return one_dispatch("copy", {"in": floats(4096), "out": floats(4096)}, {}, 4096)


def test_work_that_never_retires(monkeypatch, trace):
    monkeypatch.setattr(RunningCores, "_run", lambda cores: (event for event in ()))
    with pytest.raises(ReplayError, match="encoder 'test' never finished"):
        time_on(trace)


def test_work_that_is_issued_twice(monkeypatch, trace):
    join = _Pricing.join_stretches
    monkeypatch.setattr(_Pricing, "join_stretches", lambda pricing, loads: join(pricing, 2 * loads))
    with pytest.raises(ReplayError, match="did not issue a compute stage's instructions exactly once"):
        time_on(trace)


def test_time_that_is_not_accounted_for(monkeypatch, trace):
    monkeypatch.setattr(RunningCores, "account_for_idling", lambda cores, now_ps: None)
    with pytest.raises(ReplayError, match=r"busy, stalled and idle time of core \d do not add up"):
        time_on(trace)


def test_a_dirty_line_that_is_lost(monkeypatch, trace):
    flush = Cache.flush

    def forgetful(cache, log):
        cache.entries.fill(0)
        return flush(cache, log)

    monkeypatch.setattr(Cache, "flush", forgetful)
    with pytest.raises(ReplayError, match="a dirty line was lost"):
        time_on(trace)


@pytest.mark.parametrize("field", ["llc_bytes_per_cycle", "dram_gb_s"])
def test_a_time_that_the_clock_cannot_hold_is_refused(field):
    threads = 1 << 21
    trace = one_dispatch("copy", {"in": floats(threads), "out": floats(threads)}, {}, threads)
    slowest = dict.fromkeys([field, "clock_mhz", "dram_efficiency", "dram_write_ratio"], 0.001)
    with pytest.raises(SimulationError, match="takes over 53 days"):
        time_on(trace, cores=1, slc_mib=1, **slowest)


def test_more_lines_than_a_request_can_name_are_refused(trace):
    vast = replace(trace, resources=(replace(trace.resources[0], size_bytes=1 << 36),))
    with pytest.raises(SimulationError, match="64 GiB of resources are too many lines of 16 bytes"):
        time_on(vast, llc_line_bytes=16)
