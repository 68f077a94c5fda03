"""The default run gives what `--exact` gives. `benchmarks/agreement.py` has the same work, far larger."""

import pytest

from tests.agreement.generated import IRREGULAR, KINDS, compare

# On two cores with small caches, and with short windows, small work is past where every shortcut begins.
SMALL_CHIP = {"cores": 2, "simdgroups_per_core": 32, "llc_kib": 32, "slc_mib": 0.125}
JUMPS = ("stream", "update", "total", "stencil", "transpose", "multiply", "tiled", "chain")


@pytest.fixture(autouse=True)
def short_windows(monkeypatch):
    monkeypatch.setattr("sim.replay.fast_forward.steady_state.WINDOW_ACCESSES", 50_000)


@pytest.mark.parametrize("kind", KINDS)
def test_time_and_misses_agree(kind):
    differences = [
        compare(kind, seed, 0.01 if kind in IRREGULAR else 0.12, **SMALL_CHIP) for seed in range(2)
    ]
    for difference in differences:
        assert abs(difference.time_percent) < 3
        assert abs(difference.miss_points) < 3
    if kind in IRREGULAR:
        assert {(each.time_percent, each.miss_points) for each in differences} == {(0, 0)}
    if kind in (*JUMPS, "ping_pong", "layers"):
        assert min(each.share_replayed for each in differences) < 0.9
