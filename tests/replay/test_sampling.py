"""A sampled run agrees with an exact one."""

from pathlib import Path

import pytest

from sim.execute import execute
from tests.support import FREE_LAUNCHES, dispatch, floats, time_on, workload_of

SOURCE = Path(__file__).with_name("sampling.metal").read_text()
LLC_KIB, SLC_KIB = 256, 4096
# Cores so fast, and an LLC so near to its usual bytes a second, that only memory takes time.
MEMORY_BOUND = FREE_LAUNCHES | {
    "dispatch_launch_ns": 1,
    "clock_mhz": 100_000,
    "llc_bytes_per_cycle": 6,
    "llc_kib": LLC_KIB,
    "slc_mib": SLC_KIB / 1024,
    "l1_borrowed_kib": 0,
}
MISS_RATES = ("last_level_cache_miss_rate", "system_level_cache_miss_rate")


def exact_and_sampled(buffers, command, **overrides):
    """The first encoder's time and counters in each, and the share of a dispatch that was sampled."""
    # Dispatches share the sampling budget, so idle ones make the sample small while the test stays quick.
    encoders = [
        {"compute": "work", "dispatches": [command]},
        {"compute": "idle", "dispatches": [dispatch({}, 1, 1, "idle", repeat=160)]},
    ]
    workload = workload_of(SOURCE, buffers, encoders)
    results = [time_on(execute(workload, exact).trace, **overrides) for exact in (True, False)]
    exact, sampled = (result.encoders[0] | result.tables["encoder_counters"][0] for result in results)
    return exact, sampled, results[1].sampled_fraction * command.get("repeat", 1)


@pytest.mark.parametrize("kib", [LLC_KIB // 2, LLC_KIB * 2, SLC_KIB // 2, SLC_KIB * 2])
@pytest.mark.parametrize("style", ["stream", "loop", "modulo", "gather", "skewed"])
def test_working_sets_of_half_and_twice_each_cache(style, kib):
    n = kib * 256
    threads = {"stream": n, "loop": n // 4, "modulo": 2 * n}.get(style, 2**19)
    bind = {"data": "data", "out": "out", "n": n, "trips": 80_000_000 // threads}
    command = dispatch(bind, threads, min(threads // 256, 1024), style, repeat=1 + (style == "stream"))
    buffers = {"data": floats(n), "out": floats(32)}
    exact, sampled, share = exact_and_sampled(buffers, command, **MEMORY_BOUND)
    assert share < 0.25
    assert (exact["last_level_cache_miss_rate"] > 5) == (kib > LLC_KIB)
    assert ((exact["system_level_cache_miss_rate"] or 0) > 5) == (kib > SLC_KIB)
    assert sampled["gpu_time_us"] == pytest.approx(exact["gpu_time_us"], rel=0.05)
    for rate in MISS_RATES:
        assert (sampled[rate] or 0) == pytest.approx(exact[rate] or 0, abs=5)


@pytest.mark.parametrize("style", ["early_exit", "ramp", "periodic", "scrambled", "divergent"])
def test_unequal_work(style):
    command = dispatch({"out": "out"}, 2**20, 256, style)
    exact, sampled, share = exact_and_sampled({"out": floats(2**20)}, command)
    assert share < 0.4
    assert sampled["gpu_time_us"] == pytest.approx(exact["gpu_time_us"], rel=0.03)
    assert sampled["kernel_simd_instructions"] == pytest.approx(exact["kernel_simd_instructions"], rel=0.03)
