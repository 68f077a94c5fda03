import numpy as np
import pytest

from sim.errors import ExecutionError
from tests.support import run_kernel

THREADS, ROW = 32, 512
BYTES = np.random.default_rng(2).integers(0, 256, (THREADS, ROW)).astype(np.uint8)


def run(body, before=""):
    """Each thread has a row of bytes, at `p`."""
    source = f"""{before}
    kernel void k(device uchar* rows, uint i [[thread_position_in_grid]]) {{
        device uchar* p = rows + i * {ROW};
        {body}
    }}"""
    return run_kernel(source, {"rows": BYTES.reshape(-1).copy()}, THREADS, THREADS)["rows"].reshape(
        BYTES.shape
    )


@pytest.mark.parametrize("size", ["0", "3", "8", "37", "300", "i", "i * 4"])
@pytest.mark.parametrize(("target", "origin"), [(1, 4), (8, 4)])
def test_overlapping_copies(size, target, origin):
    expected = BYTES.copy()
    for i, row in enumerate(expected):
        count = eval(size, {"i": i})
        row[target : target + count] = BYTES[i, origin : origin + count]
    np.testing.assert_array_equal(run(f"__builtin_memmove(p + {target}, p + {origin}, {size});"), expected)


@pytest.mark.parametrize("size", ["12", "400", "i * 4"])
def test_filling(size):
    expected = BYTES.copy()
    for i, row in enumerate(expected):
        row[4 : 4 + eval(size, {"i": i})] = i + 200
    np.testing.assert_array_equal(run(f"__builtin_memset((device uint*)p + 1, i + 200, {size});"), expected)


@pytest.mark.parametrize(
    ("member", "size"),
    [("uchar v[3]", 3), ("uchar v[8]", 8), ("short v[3]", 6), ("float v[2]", 8), ("ulong v[20]", 160)],
)
def test_swapping_structs(member, size):
    found = run(
        "device S* s = (device S*)p; S t = s[1]; s[1] = s[2]; s[2] = t;", f"struct S {{ {member}; }};"
    )
    first, second, third, rest = np.split(BYTES, [size, 2 * size, 3 * size], axis=1)
    np.testing.assert_array_equal(found, np.hstack([first, third, second, rest]))


def test_walking_a_pointer_backward_and_through_an_integer():
    body = """device uchar* end = (device uchar*)((ulong(p) + i) & ~3ul);
        for (device uchar* q = p + 40; q > end; q -= 2) *q = q - p;"""
    expected = BYTES.copy()
    for i, row in enumerate(expected):
        places = np.arange(40, i & ~3, -2)
        row[places] = places
    np.testing.assert_array_equal(run(body), expected)


def test_a_table_of_pointers_to_tables():
    before = "constant uchar a[] = {1, 2, 3}, b[] = {4, 5}; constant uchar* constant t[] = {a + 1, b, a};"
    found = run("p[0] = t[i % 3][i & 1];", before)
    assert found[:, 0].tolist() == [[[2, 3], [4, 5], [1, 2]][i % 3][i & 1] for i in range(THREADS)]


@pytest.mark.parametrize(
    "index",
    ["i", "0", "i / 8", "i % 8", "i % 8 + i / 8 * 64", "i / 8 * 3 + (i == 31)", "i % 8 + (i == 9)", "31 - i"],
)
@pytest.mark.parametrize("active", ["true", "i % 3 == 1"])
def test_a_pattern_of_lanes_that_repeats_from_trip_to_trip(index, active):
    source = f"""
    kernel void main0(device const uint *in, device uint *out, constant uint &trips,
                      uint i [[thread_position_in_grid]]) {{
        for (uint trip = 0; trip < trips && {active}; trip++) out[trip * 32 + i] = in[trip * 5 + {index}];
    }}"""
    numbers, trips = np.arange(300, dtype=np.uint32) * 7 + 1, 6
    out = run_kernel(source, {"in": numbers, "out": np.zeros(32 * trips, np.uint32), "trips": trips}, 32)[
        "out"
    ]
    lanes = {"i": np.arange(32), "true": True}
    places = np.arange(trips)[:, None] * 5 + eval(index.replace("/", "//"), lanes)
    np.testing.assert_array_equal(
        out.reshape(trips, 32), np.broadcast_to(numbers[places] * eval(active, lanes), (trips, 32))
    )


def test_a_repeated_pattern_whose_index_wraps_in_some_lanes_is_out_of_bounds():
    # By their distance from the first lane, all the lanes would seem to be inside the buffer.
    source = """
    kernel void main0(device const uint *in, device uint *out, constant uint &trips,
                      uint i [[thread_position_in_grid]]) {
        device const uint *middle = in + in[0];
        for (uint trip = 0; trip < trips; trip++) out[i] += middle[36 - trip - i];
    }"""
    arguments = {"in": np.full(256, 128, np.uint32), "out": np.zeros(32, np.uint32)}
    assert run_kernel(source, arguments | {"trips": 6}, 32)["out"].tolist() == [6 * 128] * 32
    with pytest.raises(ExecutionError, match=r"out-of-bounds read: thread \(31, 0, 0\)"):
        run_kernel(source, arguments | {"trips": 7}, 32)


@pytest.mark.parametrize("space", ["threadgroup", "device"])
def test_a_simdgroup_barrier_orders_one_lanes_load_after_anothers_store(space):
    """Unrolled, the last two steps load neighbours on one line, which look like one vector."""
    source = f"""kernel void k(device float* sums, {space} float* s, ushort i [[thread_position_in_grid]]) {{
        s[i] = i, s[i + 32] = 0;
        simdgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
        for (int step = 16; step; step /= 2) {{
            s[i] += s[i + step];
            simdgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
        }}
        sums[i] = s[i];
    }}"""
    scratch = np.zeros(64, np.float32) if space == "device" else {"threadgroup_bytes": 256}
    sums = run_kernel(source, {"sums": np.zeros(32, np.float32), "s": scratch}, 32)["sums"]
    assert sums.tolist() == [sum(range(lane, 32)) for lane in range(32)]
