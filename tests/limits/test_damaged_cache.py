"""Whatever happens to the cache folder, the results are the same."""

import os
import subprocess
import sys

import numba
import pytest

from sim.execute import trace_of
from sim.jit import entry_kernel
from tests.support import dispatch, floats, time_on, workload_of

DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "changed": lambda data: data[: len(data) // 3] + bytes(len(data) // 3) + data[len(data) // 3 * 2 :],
}
KERNEL = """
from sim.jit import entry_kernel

@entry_kernel()
def triangle(n):
    total = 0
    for step in range(n + 1):
        total += step
    return total

print(triangle(100), sum(triangle.stats.cache_hits.values()))
"""


def damage(folder, pattern, change):
    files = [path for path in folder.rglob(pattern) if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(change(path.read_bytes()))


def test_shaders_and_traces_are_made_again(monkeypatch, tmp_path):
    def time_us():
        encoders = [{"compute": "work", "dispatches": [dispatch({"a": "a"}, 256)]}]
        source = "kernel void main0(device float *a, uint i [[thread_position_in_grid]]) { a[i] += 1; }"
        return time_on(trace_of(workload_of(source, {"a": floats(256)}, encoders))).gpu_time_us

    expected = time_us()  # which also loads the kernels from the usual folder
    monkeypatch.setenv("TILESIM_CACHE_DIR", str(tmp_path))
    assert time_us() == expected
    for change in DAMAGE.values():
        damage(tmp_path, "*", change)
        assert time_us() == expected


@pytest.fixture
def run_kernel(tmp_path):
    """Gives its result, and whether it came from the cache."""
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run(cache):
        environment = os.environ | {"TILESIM_CACHE_DIR": str(cache)}
        printed = subprocess.check_output([sys.executable, tmp_path / "kernel.py"], env=environment)
        return tuple(map(int, printed.split()))

    return run


def test_a_kernel_is_compiled_again(run_kernel, tmp_path):
    cache = tmp_path / "cache"
    assert [run_kernel(cache), run_kernel(cache)] == [(5050, 0), (5050, 1)]
    damage(cache, "*.nbc", DAMAGE["changed"])
    assert [run_kernel(cache), run_kernel(cache)] == [(5050, 0), (5050, 1)]


def test_a_cache_folder_that_cannot_be_made(run_kernel, tmp_path):
    assert run_kernel(tmp_path / "kernel.py" / "cache") == (5050, 0)


def test_a_kernel_may_not_inline_one_that_is_cached_without_its_ir():
    one = entry_kernel()(lambda: 1)
    with pytest.raises(TypeError, match="cannot call an entry kernel"):
        numba.njit(lambda: one())()
