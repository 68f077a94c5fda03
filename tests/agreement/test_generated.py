"""The default run gives what `--exact` gives. `benchmarks/agreement.py` has the same work, far larger."""

from collections import Counter

import pytest

from tests.agreement.generated import IRREGULAR, KINDS, SHADER, compare
from tests.support import dispatch, floats, time_on, traced

# On two cores with small caches, and with short windows, small work is past where every shortcut begins.
SMALL_CHIP = {"cores": 2, "simdgroups_per_core": 32, "llc_kib": 32, "slc_mib": 0.125}
JUMPS = ("stream", "update", "total", "stencil", "transpose", "multiply", "tiled", "chain")


@pytest.fixture(autouse=True)
def short_windows(monkeypatch):
    monkeypatch.setattr("sim.replay.fast_forward.steady_state.WINDOW_ACCESSES", 50_000)


@pytest.mark.parametrize("kind", KINDS)
def test_time_and_misses_agree(kind):
    differences = [
        compare(kind, seed, 0.01 if kind in IRREGULAR else 0.12, **SMALL_CHIP) for seed in range(3)
    ]
    for difference in differences:
        assert abs(difference.time_percent) < 3
        assert abs(difference.miss_points) < 3
    if kind in IRREGULAR:
        assert {(each.time_percent, each.miss_points) for each in differences} == {(0, 0)}
    if kind in (*JUMPS, "ping_pong", "layers"):
        assert min(each.share_replayed for each in differences) < 0.9


class Patient:
    """A cache that keeps a line from its eighth use on."""

    def __init__(self, chip):
        self._uses = Counter()

    def access(self, lines, writes):
        self._uses.update(lines.tolist())
        return [self._uses[line] > 8 for line in lines.tolist()], []

    def flush(self):
        return []


@pytest.mark.parametrize("hardware", [{"memory_levels": {"llc": Patient}}, {"llc_policy": "fifo"}])
def test_a_loop_runs_in_full_on_caches_whose_past_matters(hardware):
    buffers = {"a": floats(2**14), "b": floats(2**14)}
    loop = [dispatch({"a": "a", "b": "b", "n": 2**14, "k": 0}, 2**14, 256, "stream", repeat=30)]
    default, exact = (
        time_on(traced(f'#include "{SHADER}"', buffers, loop, exact, caches="cold"), **SMALL_CHIP, **hardware)
        for exact in (False, True)
    )
    assert default.tables["command_counters"] == exact.tables["command_counters"]


def test_a_loop_whose_steps_differ_by_turns_is_still_skipped():
    difference = compare("ping_pong", 5, 1)
    assert difference.share_replayed < 0.3
    assert abs(difference.time_percent) < 1
