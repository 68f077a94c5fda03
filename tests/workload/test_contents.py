import hashlib
import pickle
import struct
import tracemalloc

import numpy as np
import pytest

from sim.errors import BindingError


@pytest.fixture
def contents(prepared):
    def contents(array=None, **keys):
        workload = prepared(a=keys, arrays=None if array is None else {"a": array})
        buffer = workload.buffers[0]
        made = buffer.contents.make()
        assert (made.dtype, made.shape, made.flags.writeable) == (np.uint8, (buffer.size_bytes,), True)
        return np.ndarray(buffer.shape, buffer.dtype, made)

    return contents


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"type": "float", "count": 2}, [0, 0]),
        ({"type": "half", "count": 2, "fill": 1.5}, [1.5, 1.5]),
        ({"type": "bfloat", "count": 1, "fill": 1.01171875}, [0x3F82]),
        ({"type": "ulong", "count": 1, "fill": 2**64 - 1}, [2**64 - 1]),
        ({"type": "float3", "count": 2, "fill": "index"}, [[0, 1, 2, 0], [3, 4, 5, 0]]),
        ({"type": "packed_float3", "count": 1, "fill": [1, 2, 3]}, [[1, 2, 3]]),
        ({"type": "uchar", "count": 258, "fill": "index"}, [*range(256), 0, 1]),
        ({"type": "atomic_uint", "count": 1, "fill": 7}, [7]),
        ({"type": "short", "values": [-1, 2]}, [-1, 2]),
        ({"type": "int2", "values": [1, 2, 3, 4]}, [[1, 2], [3, 4]]),
        ({"type": "float2x2", "values": [[1, 2], [3, 4]]}, [[[1, 2], [3, 4]]]),
        ({"type": "half2x2", "values": [[1, 2, 3, 4], [5, 6, 7, 8]]}, [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]),
        ({"type": "float2x2", "values": [[[1, 2], [3, 4]]]}, [[[1, 2], [3, 4]]]),
    ],
)
def test_fills_and_values(contents, keys, expected):
    assert contents(**keys).tolist() == expected


def test_index_runs_on_across_chunks(contents):
    assert np.array_equal(contents(type="uint2", count=100_001, fill="index").ravel(), np.arange(200_002))


@pytest.mark.parametrize(
    ("type_name", "fill", "low", "high"),
    [
        ("float", "random", 0, 1),
        ("half", "random", 0, 1),
        ("uchar", "random", 0, 256),
        ("short", "random", -32768, 32768),
        ("float", {"uniform": [-3, 5]}, -3, 5),
        ("int", {"uniform": [-3, 5]}, -3, 5),
        ("long", {"uniform": [-(10**12), 10**12]}, -(10**12), 10**12),
    ],
)
def test_random_values_are_even(contents, type_name, fill, low, high):
    values = contents(type=type_name, count=80_000, fill=fill).astype(np.float64)
    assert low <= values.min()
    assert values.max() < high
    assert np.histogram(values, 8, (low, high))[0] == pytest.approx([10_000] * 8, rel=0.05)


def test_random_values_follow_from_the_name_alone(contents):
    seed = int(hashlib.sha256(hashlib.sha256(b"a").digest()).hexdigest(), 16)
    words = np.random.PCG64(seed).random_raw(50_001).view(np.uint32)[:100_001]
    assert np.array_equal(contents(type="float", count=100_001, fill="random"), (words >> 8) / 2**24)


def test_a_struct_is_filled_by_field(contents):
    lights = contents(
        type="Light", count=50, fill={"position": {"uniform": [-3, -2]}, "radius": 2, "ids": "index"}
    )
    assert lights.dtype.itemsize == 32
    assert np.all(np.abs(lights["position"][:, :3] + 2.5) <= 0.5)
    assert len(np.unique(lights["position"])) == 151
    assert lights["radius"].tolist() == [2] * 50
    assert lights["ids"].ravel().tolist() == list(range(100))
    assert not lights["flags"].any()


def test_large_contents_are_small_until_made_and_need_no_large_temporary(prepared):
    workload = prepared(a={"type": "float", "count": 2**23, "fill": {"uniform": [1, 2]}})
    assert len(pickle.dumps(workload.buffers)) < 2000
    tracemalloc.start()
    workload.buffers[0].contents.make()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 1.1 * 4 * 2**23


@pytest.mark.parametrize(
    ("array", "type_name", "expected"),
    [
        (np.array([[1, 2], [3, 4]], np.int16), None, np.array([[1, 2], [3, 4]], np.int16)),
        (np.array([0.1, np.inf]), "float", np.array([0.1, np.inf], np.float32)),
        (np.array([1.0, 2.0]), "uint", np.array([1, 2], np.uint32)),
        (np.array([[1, 2, 3]]), "float3", np.array([[1, 2, 3, 0]], np.float32)),
        (np.arange(4.0), "half2", np.array([[0, 1], [2, 3]], np.float16)),
        (np.array([1 + 2j], np.complex64), None, np.array([[1, 2]], np.float32)),
    ],
)
def test_arrays(contents, array, type_name, expected):
    np.testing.assert_array_equal(contents(array, type=type_name), expected, strict=True)


def test_a_structured_array_is_laid_out_as_the_shaders_struct(contents):
    fields = [("radius", "f8"), ("ids", "i8", 2), ("position", "f8", 3), ("flags", "u1", 2)]
    records = np.array([(0.5, [6, 7], [1, 2, 3], [4, 5])], fields)
    expected = struct.pack("<3f4xe2B2i4x", 1, 2, 3, 0.5, 4, 5, 6, 7)
    assert contents(records, type="Light").view(np.uint8).tobytes() == expected
    assert contents(records, type=None).tobytes() == records.tobytes()


def test_a_raw_file_is_not_converted_and_travels_with_the_workload(prepared, tmp_path):
    (tmp_path / "w.bin").write_bytes(struct.pack("<2f", 1, 2))
    packed = pickle.dumps(prepared(a={"type": "float", "file": "w.bin"}))
    (tmp_path / "w.bin").unlink()
    buffer = pickle.loads(packed).buffers[0]
    buffer.contents.make()[:] = 0
    assert (buffer.shape, buffer.contents.make().view(np.float32).tolist()) == ((2,), [1, 2])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type": "flaot", "count": 1}, "flaot.*'float'"),
        ({"type": "Ligth", "count": 1}, "Ligth"),
        ({"type": "uchar", "count": 1, "fill": 256}, "256 does not fit uchar"),
        ({"type": "int", "count": 1, "fill": 0.5}, "0.5 does not fit int"),
        ({"type": "half", "count": 1, "fill": 1e5}, "too large for a half"),
        ({"type": "half", "count": 10**5, "fill": "index"}, "too large for a half"),
        ({"type": "uint", "count": 1, "fill": {"uniform": [-1, 1]}}, "-1 does not fit uint"),
        ({"type": "float", "count": 1, "fill": {"unifrom": [0, 1]}}, "did you mean 'uniform'"),
        ({"type": "Light", "count": 1, "fill": {"radus": 1}}, "did you mean 'radius'"),
        ({"type": "float", "count": 3, "values": [1, 2]}, "count of 3, but its contents make 2"),
        ({"type": "float2", "values": [1, 2, 3]}, "3 numbers do not make a whole number of float2"),
        ({"array": np.zeros(2), "type": None}, "Metal has no float64"),
        ({"array": np.array([-1]), "type": "uint"}, "-1 does not fit uint"),
        ({"array": np.array([0, 0.5, 1]), "type": "int"}, "fractions"),
        ({"array": np.zeros((4, 3)), "type": "float4"}, "does not end in whole float4"),
        ({"array": np.zeros(8), "type": "Light"}, "give a structured array"),
        ({"array": np.zeros(33, np.uint8), "type": "Light"}, "33 bytes are not a whole number of Light"),
    ],
)
def test_mistakes(contents, keys, message):
    with pytest.raises(BindingError, match=rf"(?s)s\.yaml:3: buffer 'a'.*{message}"):
        contents(**keys)
