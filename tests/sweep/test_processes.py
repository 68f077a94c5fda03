"""The worker processes that `run`, `validate` and `tune` share."""

import gc
import operator
import os
import threading
import weakref

import pytest

import sim.replay
import tilesim
from sim.sweep import processes
from tests.sweep.project import sweep, wait_until

QUERY = (
    "SELECT chip, gpu_time_us, alu_limiter FROM runs JOIN encoder_counters USING (run_id, chip) ORDER BY ALL"
)


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def stop_at_once(*given):
    raise SystemExit


@pytest.mark.parametrize(("receive", "is_shared"), [(processes._receive, True), (stop_at_once, False)])
def test_the_results_are_those_of_one_process_even_if_the_others_die(
    monkeypatch, tmp_path, receive, is_shared
):
    def results(folder):
        return tilesim.run("saxpy", "m3*", params={"n": 4096}, out=tmp_path / folder).sql(QUERY)

    alone = results("alone")
    replayed_here, replay = [], sim.replay.replay
    monkeypatch.setattr(sim.replay, "replay", lambda *given: replayed_here.append(1) or replay(*given))
    monkeypatch.setattr(processes, "SECONDS_WORTH_A_PROCESS", 1e-9)
    monkeypatch.setattr(processes, "_receive", receive)
    monkeypatch.setenv("TILESIM_THREADS", "2")
    assert results("shared") == alone
    assert (len(replayed_here) < len(alone)) == is_shared


def test_quick_or_unportable_work_stays_in_this_process(monkeypatch):
    monkeypatch.setenv("TILESIM_THREADS", "2")
    here = dict.fromkeys(range(6), os.getpid())
    assert dict(processes.share_out(os.getpid, (), [()] * 6)) == here

    monkeypatch.setattr(processes, "SECONDS_WORTH_A_PROCESS", 1e-12)
    assert dict(processes.share_out(os.getpid, (), [()] * 6, is_portable=False)) == here
    assert dict(processes.share_out(os.getpid, (), [()] * 6)) != here


def test_workers_serve_several_calls_and_end_with_their_owner():
    workers = processes.Workers(2)
    pids = {pid for _ in range(3) for _, pid in workers.map(os.getpid, [()] * 4)}

    assert len(pids) <= 2
    assert os.getpid() not in pids
    assert dict(workers.map(pow, [(2, 3), (3, 2), (4, 2)])) == {0: 8, 1: 9, 2: 16}
    del workers
    wait_until(lambda: not any(map(is_alive, pids)), 60)


def test_a_lost_worker_is_an_error_and_is_replaced():
    workers = processes.Workers(2)
    with pytest.raises(tilesim.RunError, match="a worker was lost"):
        list(workers.map(os._exit, [(1,), (1,)]))

    assert dict(workers.map(abs, [(-1,), (-2,)])) == {0: 1, 1: 2}


def test_quick_work_that_suits_threads_runs_side_by_side(monkeypatch):
    monkeypatch.setenv("TILESIM_THREADS", "2")
    meeting = threading.Barrier(2, timeout=60)
    jobs = [(int,), (meeting.wait,), (meeting.wait,)]

    found = dict(processes.share_out(operator.call, (), jobs, suits_threads=True))

    assert (found[0], {found[1], found[2]}) == (0, {0, 1})


def test_a_sweep_in_this_process_lets_go_of_each_chip(project, monkeypatch):
    replay, chips, kept = sim.replay.replay, [], []

    def counting(trace, chip, *more):
        gc.collect()
        chips.append(weakref.ref(chip))
        kept.append(sum(each() is not None for each in chips))
        return replay(trace, chip, *more)

    monkeypatch.setenv("TILESIM_THREADS", "1")
    monkeypatch.setattr(sim.replay, "replay", counting)
    sweep(overrides={"cores": range(1, 13)})

    assert len(kept) == 12
    assert max(kept) <= 3
