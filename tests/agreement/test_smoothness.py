"""Time does not leap where a shortcut begins, or where the work changes a little."""

import numpy as np
import pytest

from scenarios.files.chips import load_chip
from sim.execute import execute
from sim.replay import replay
from tests.agreement.generated import SHADER
from tests.support import dispatch, floats, time_on, workload_of

SOURCE = f'#include "{SHADER}"'


def trace_of(function, threads, size, n, k, count, exact=False, **buffers):
    bind = {"a": "a", "b": "b", "n": n, "k": k} | {name: name for name in buffers}
    encoders = [{"compute": "test", "dispatches": [dispatch(bind, threads, size, function)]}]
    return execute(
        workload_of(SOURCE, {"a": floats(count), "b": floats(count)} | buffers, encoders), exact
    ).trace


def test_a_stream_grows_evenly_through_sampling_and_jumping(monkeypatch):
    monkeypatch.setattr("sim.replay.fast_forward.steady_state.WINDOW_ACCESSES", 50_000)
    chip, paces, skipped = {"cores": 1, "llc_kib": 32, "slc_mib": 0.125}, [], []
    for threadgroups in np.geomspace(2000, 40_000, 12).astype(int).tolist():
        threads = 256 * threadgroups
        trace = trace_of("stream", threads, 256, threads, 0, threads)
        paces.append(time_on(trace, **chip).gpu_time_us / threadgroups)
        skipped.append(replay(trace, load_chip("m3", chip)).stretches < threadgroups)
    assert (skipped[0], skipped[-1]) == (False, True)
    np.testing.assert_allclose(paces[1:], paces[:-1], rtol=0.01)


def test_one_row_fewer_of_a_ragged_matrix_changes_nothing_much():
    lengths = np.ceil(np.random.default_rng(0).lognormal(3.5, 2, 30_000))
    starts = np.append(0, lengths.cumsum()).astype("u4")
    whole, less = (
        time_on(
            trace_of("ragged", 64 * rows, 64, 0, 64, int(starts[-1]), starts=starts), "m3-max"
        ).gpu_time_us
        for rows in (30_000, 29_999)
    )
    assert less == pytest.approx(whole, rel=0.005)


def test_each_further_core_gains_what_it_gains_in_the_exact_run():
    default, exact = (trace_of("triangle", 16_384, 256, 0, 4, 16_384, exact) for exact in (False, True))
    for cores in (9, 10, 11):
        assert time_on(default, cores=cores).gpu_time_us == time_on(exact, cores=cores).gpu_time_us
