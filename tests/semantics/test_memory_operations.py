import numpy as np
import pytest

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
