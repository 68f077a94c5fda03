"""Requests that an earlier replay has kept are those that a later one would have expanded."""

import pytest

from sim.replay.addresses import kept
from tests.support import dispatch, time_on, traced, uints

SOURCE = """
kernel void main0(device uint *a, device uint *b, uint i [[thread_position_in_grid]]) {
    uint sum = a[i * i * 2654435761u >> 14];
    for (uint k = 0; k < TRIPS; k++) sum += a[i + 4096 * k];
    b[i] = sum;
}
"""
CHIPS = [{}, {"cores": 3}, {"llc_kib": 64}, {"llc_line_bytes": 64}, {"llc_line_bytes": 64, "cores": 5}, {}]


@pytest.mark.parametrize(("trips", "all_fit"), [(0, True), (63, False)])
def test_they_change_no_result(monkeypatch, trips, all_fit):
    source = SOURCE.replace("TRIPS", str(trips)).replace("for (", '_Pragma("nounroll") for (')
    buffers = {"a": uints(1 << 18), "b": uints(4096)}
    trace = traced(source, buffers, [dispatch({"a": "a", "b": "b"}, 4096, 64)])
    expected = [time_on(trace, **chip).tables for chip in CHIPS]

    monkeypatch.setattr(kept, "_LEAST_STREAMS", 1)
    for number, chip in enumerate(CHIPS):
        assert time_on(trace, **chip).tables == expected[number]
        if number == 1:
            is_kept = kept.kept_of(trace.stages[0], 128).spans[:, 0] != kept.NOT_KEPT
            assert is_kept.any()
            assert is_kept.all() == all_fit
