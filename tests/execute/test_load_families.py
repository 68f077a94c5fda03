"""Loads that are checked and counted as a family give what they would give one by one."""

import pytest

from sim.errors import ExecutionError
from sim.execute import execute
from sim.execute.machine import encoding
from tests.native.seen import all_that_is_seen, kernel_of
from tests.support import uints

SOURCE = """
#define KERNEL(name, T) kernel void name(device uint *a, uint i [[thread_position_in_grid]], \\
                                         uint own [[thread_index_in_threadgroup]]) { \\
    threadgroup T tile[512]; \\
    for (uint k = own; k < 512; k += 64) tile[k] = T(a[k] + i); \\
    threadgroup_barrier(mem_flags::mem_threadgroup);
#define SUM(p) (p[0] + 3 * p[64] + 5 * p[-32] + 7 * p[35])
KERNEL(conflicting, uint) a[i] = SUM((tile + 32 + own * 4)); }
KERNEL(uniform, uint) a[i] = SUM((tile + 32 + i / 64)); }
KERNEL(some_lanes, uint) if (i % 3 == 0 || i > 700) a[i] = SUM((tile + 32 + own * 2)); }
KERNEL(scattered, uint) a[i] = SUM((tile + 32 + a[i] * a[i] % 300)); }
KERNEL(bytes, uchar) a[i] = SUM((tile + 32 + own % 2 * 125 + i / 64 * 4)); }
KERNEL(vectors, uint2) uint2 sum = SUM((tile + 32 + own)); a[i] = sum.x ^ sum.y; }
KERNEL(changed, uint)
    threadgroup uint *p = tile + own;
    uint before = p[64];
    tile[128 + (own ^ a[0] & 1)] = i;
    a[i] = before + p[128];
}
KERNEL(unrelated, uint)
    a[i] = SUM((tile + 32 + own)) + 11 * tile[own ^ 1] + 13 * tile[own ^ 2] + 17 * tile[own ^ 3];
}
KERNEL(past_the_end, uint) a[i] = SUM((tile + 32 + own + i / 64 * 32)); }
KERNEL(before_the_start, uint) a[i] = SUM((tile + 40 + own - i / 64)); }
"""


def together_and_apart(function, work, monkeypatch):
    workload = kernel_of(SOURCE, {"a": uints(1024, "index")}, 1024, function=function)
    assert encoding.encode(workload.pipelines[0].program).sites["followers"].any()
    together = work(workload)
    monkeypatch.setattr(encoding, "link_families", lambda *_: None)
    return together, work(workload)


@pytest.mark.parametrize(
    "function",
    ["conflicting", "uniform", "some_lanes", "scattered", "bytes", "vectors", "changed", "unrelated"],
)
def test_results(function, monkeypatch):
    together, apart = together_and_apart(function, all_that_is_seen, monkeypatch)
    assert together == apart


@pytest.mark.parametrize("function", ["past_the_end", "before_the_start"])
def test_a_follower_out_of_bounds_faults(function, monkeypatch):
    def message(workload):
        with pytest.raises(ExecutionError, match="out-of-bounds read") as caught:
            execute(workload, exact=True)
        return str(caught.value)

    together, apart = together_and_apart(function, message, monkeypatch)
    assert together == apart
