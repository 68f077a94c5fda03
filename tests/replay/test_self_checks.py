"""A run's checks of itself can fail. Each test breaks one part of the model."""

import pytest

from hwmodels import cache_kernels
from hwmodels.core import Core
from sim.replay.gpu import ReplayError
from tests.replay.work import one_dispatch
from tests.support import floats, time_on


@pytest.fixture(scope="module")
def trace():
    return one_dispatch("copy", {"in": floats(4096), "out": floats(4096)}, {}, 4096)


def change_threadgroups(monkeypatch, change):
    accept = Core.accept

    def accept_changed(core, threadgroup):
        change(threadgroup)
        accept(core, threadgroup)

    monkeypatch.setattr(Core, "accept", accept_changed)


def test_work_that_never_retires(monkeypatch, trace):
    change_threadgroups(monkeypatch, lambda threadgroup: setattr(threadgroup, "on_retired", lambda: None))
    with pytest.raises(ReplayError, match="encoder 'test' never finished"):
        time_on(trace)


def test_work_that_is_issued_twice(monkeypatch, trace):
    def double(threadgroup):
        stretches = threadgroup.stretches
        threadgroup.stretches = lambda core: iter([*stretches(core)] * 2)

    change_threadgroups(monkeypatch, double)
    with pytest.raises(ReplayError, match="did not issue a compute stage's instructions exactly once"):
        time_on(trace)


def test_time_that_is_not_accounted_for(monkeypatch, trace):
    monkeypatch.setattr(Core, "account_for_idling", lambda core: None)
    with pytest.raises(ReplayError, match="busy, stalled and idle time of core 0 do not add up"):
        time_on(trace)


def test_a_dirty_line_that_is_lost(monkeypatch, trace):
    access = cache_kernels.access_shared

    def forgetful(requests, entries, *rest):
        count = access(requests, entries, *rest)
        entries.fill(0)
        return count

    monkeypatch.setattr(cache_kernels, "access_shared", forgetful)
    with pytest.raises(ReplayError, match="a dirty line was lost"):
        time_on(trace)
