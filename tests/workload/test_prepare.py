import struct

import numpy as np
import pytest

from scenarios.files.load import load_scenario
from sim.errors import BindingError, MetalLimitError, ShaderError
from sim.workload import prepare
from sim.workload.arguments import BufferArgument, BytesArgument, ThreadgroupArgument


def dispatches_of(workload):
    return workload.command_buffers[0].encoders[0].dispatches


def copy(x, y="b"):
    return {"bind": {"x": x, "y": y}}


def lit(light):
    return {"function": "lit", "bind": {"light": light, "y": "b"}}


def wide(x):
    return {"function": "wide"} | copy(x)


def staged(scratch):
    return {"function": "staged", "bind": {"y": "b", "scratch": scratch}}


def scaled(**constants):
    return {"function": "scaled", "bind": {"y": "b"}, "constants": constants}


def test_arguments_follow_the_signature(prepared):
    workload = prepared(
        {"bind": {"y": {"buffer": "b", "offset": 8}, "x": "a"}}, staged({"threadgroup_bytes": 20})
    )
    assert [dispatch.arguments for dispatch in dispatches_of(workload)] == [
        (BufferArgument(0, 0), BufferArgument(1, 8), None),
        (BufferArgument(1, 0), ThreadgroupArgument(20)),
    ]
    assert (workload.sources, workload.warnings) == ({"k.metal": prepared.shader}, ())


LIGHT = struct.pack("<3f4xe2B2i4x", 1, 2, 3, 0.5, 4, 4, -6, 7)


@pytest.mark.parametrize(
    ("dispatch", "data"),
    [
        (copy(2), struct.pack("<f", 2)),
        (copy(-0.0), struct.pack("<f", -0.0)),
        (copy([1, 2, 3]), struct.pack("<3f", 1, 2, 3)),
        (wide([1, 2, 3, 4]), struct.pack("<4f", 1, 2, 3, 4)),
        (wide([[1, 2, 3, 4], 5]), struct.pack("<8f", 1, 2, 3, 4, 5, 5, 5, 5)),
        (lit({"ids": [-6, 7], "position": [1, 2, 3], "radius": 0.5, "flags": 4}), LIGHT),
        (lit([[1, 2, 3], 0.5, [4, 4], [-6, 7]]), LIGHT),
    ],
)
def test_literals(prepared, dispatch, data):
    workload = prepared(dispatch)
    assert (dispatches_of(workload)[0].arguments[0], workload.warnings) == (BytesArgument(data), ())


def test_fields_left_out_are_zero_with_one_warning(prepared, tmp_path):
    workload = prepared(lit({"position": [1, 2], "radius": "$i", "flags": 0}) | {"repeat": 3, "as": "i"})
    assert dispatches_of(workload)[2].arguments[0].data == struct.pack("<2f8xe14x", 1, 2, 2)
    assert workload.warnings == (
        f"{tmp_path}/s.yaml:8: no value is given for light.position[2] onward, light.ids; zero is used",
    )


def test_a_buffer_of_another_type_gets_a_warning(prepared):
    (warning,) = prepared(a={"type": "int", "count": 4, "fill": "index"}).warnings
    assert "buffer 'a' holds int, but 'x' (device float*, k.metal:5)" in warning
    assert prepared(a={"type": "uchar", "count": 4, "fill": "random"}).warnings == ()


def test_one_pipeline_for_each_set_of_constants(prepared):
    workload = prepared(scaled(doubled=True), scaled(doubled=False), scaled(doubled=True))
    assert [pipeline.label for pipeline in workload.pipelines] == [
        "scaled(doubled=true)",
        "scaled(doubled=false)",
    ]
    assert [dispatch.pipeline for dispatch in dispatches_of(workload)] == [0, 1, 0]
    assert workload.pipelines[0].program != workload.pipelines[1].program


@pytest.mark.parametrize(
    ("encoder", "waits"), [("serial", [True] * 4), ("concurrent", [False, False, True, False])]
)
def test_barriers(prepared, encoder, waits):
    workload = prepared({"repeat": 2}, {"barrier": "buffers"}, {"repeat": 2}, encoder=encoder)
    assert [dispatch.after_barrier for dispatch in dispatches_of(workload)] == waits


@pytest.mark.parametrize(
    ("dispatch", "message"),
    [
        ({"function": "cpy"}, "unknown function 'cpy'; did you mean 'copy'"),
        ({"bind": {"x": "a"}}, r"missing binding: copy uses 'y' \(device float\*, k.metal:5\)"),
        ({"bind": {"y": "a"}}, "missing binding: copy uses 'x'"),
        ({"function": "staged", "bind": {"y": "b"}}, "missing binding: staged uses 'scratch'"),
        ({"bind": {"x": "a", "yy": "b"}}, "unknown parameter 'yy'; did you mean 'y'"),
        (copy("a", 1), "writes to it, so it needs a buffer"),
        (copy({"buffer": "a", "offset": 2}), "misaligned.*multiple of 4"),
        (wide({"buffer": "a", "offset": 8}), "misaligned.*multiple of 16"),
        (copy({"buffer": "a", "offset": 64}), "offset 64 is outside buffer 'a', of 64 bytes"),
        (lit({"buffer": "a", "offset": 48}), "needs 32 bytes, but buffer 'a' after offset 48 has only 16"),
        (lit(3), "give a mapping of its fields"),
        (lit({"radus": 1}), "did you mean 'radius'"),
        (lit({"flags": [1, 2, 3]}), "light.flags is given 3 items"),
        (lit({"ids": [1, 2**31]}), r"light.ids\[1\]: 2147483648 does not fit int"),
        (lit({"radius": [1, 2]}), "light.radius is one half"),
        (copy([]), "makes no bytes"),
        (copy({"threadgroup_bytes": 16}), "only for parameters in the threadgroup"),
        (staged("a"), "threadgroup memory takes a size"),
    ],
)
def test_bad_bindings(prepared, dispatch, message):
    with pytest.raises(BindingError, match=rf"s\.yaml:9: .*{message}"):
        prepared({}, dispatch)


NARROW = {"function": "narrow", "bind": {"y": "b"}}


@pytest.mark.parametrize(
    ("allowed", "refused", "message"),
    [
        ({"threadgroup": [32, 32]}, {"threadgroup": [32, 33]}, "1,056 threads; Metal's limit is 1,024"),
        (NARROW | {"threadgroup": 64}, NARROW | {"threadgroup": 65}, r"threads_per_threadgroup\(64\)"),
        (staged({"threadgroup_bytes": 16384}), staged({"threadgroup_bytes": 16385}), "needs 32,784 bytes"),
        (copy([1] * 1024), copy([1] * 1025), "4,100 bytes; Metal's limit for inline data"),
        ({"threads": [1, 1]}, {"threads": [1, 0]}, "a grid of 1 x 0 x 1 has no threads"),
        ({"threadgroup": 1}, {"threadgroup": 0}, "a threadgroup of 0 x 1 x 1 has no threads"),
        ({"threads": 2**32 - 1, "threadgroup": 64}, {"threads": 2**32, "threadgroup": 64}, "too large"),
        ({"threads": 2**26}, {"threads": 2**26 + 1}, "more than 67,108,864"),
    ],
)
def test_limits_of_a_dispatch(prepared, allowed, refused, message):
    with pytest.raises(MetalLimitError, match=rf"s\.yaml:9: .*{message}"):
        prepared(allowed, refused)


@pytest.mark.parametrize(("count", "message"), [(0, "is empty"), (10**18, "TILESIM_MAX_RESOURCE_MIB")])
def test_limits_of_a_buffer(prepared, count, message):
    with pytest.raises(MetalLimitError, match=rf"s\.yaml:3: buffer 'a' .*{message}"):
        prepared(a={"type": "float", "count": count, "fill": "random"})


def test_more_than_31_buffers(prepared):
    parameters = ", ".join(f"device float* p{index}" for index in range(32))
    with pytest.raises(MetalLimitError, match=r"'p31'.*31 buffer slots"):
        prepared({"bind": {}}, shader=f"kernel void copy({parameters}) {{}}")


@pytest.mark.parametrize("type_name", ["float", "Light"])
def test_a_shader_error_keeps_its_own_place(prepared, type_name):
    with pytest.raises(ShaderError, match=r"k\.metal:5"):
        prepared(a={"type": type_name, "count": 1}, shader=prepared.shader.replace("= x[0]", "= z[0]", 1))


def test_points_share_a_library_for_each_set_of_options():
    points = [load_scenario("matmul-tiled", {"n": n, "side": side}) for n in (32, 64) for side in (5, 16)]
    libraries = {}
    assert [prepare(point, libraries).digest for point in points] == [
        prepare(point).digest for point in points
    ]
    assert len(libraries) == 2


def test_the_digest_ignores_where_things_are_written(prepared):
    assert prepared().digest == prepared(folder="elsewhere", settings="name: other # and a comment").digest


def test_the_digest_covers_all_that_decides_a_result(prepared):
    def floats(**keys):
        return prepared(a={"type": "float", "count": 16} | keys)

    workloads = [
        prepared(),
        prepared(shader=prepared.shader.replace("3.0f", "4.0f")),
        prepared(settings="compile: {defines: {unused: spare}}"),
        prepared(settings="compile: {fast_math: false}"),
        prepared(settings="frames: 2"),
        prepared(settings="caches: cold"),
        prepared(settings="    compute: labelled"),
        prepared(settings="  label: labelled"),
        prepared(encoder="concurrent"),
        *map(prepared, [{"label": "x"}, {"threads": 2}, {"threadgroup": 2}, {"repeat": 2}]),
        *map(prepared, [copy("b"), copy(1), copy(2), copy({"buffer": "a", "offset": 4})]),
        *map(prepared, [scaled(doubled=True), scaled(doubled=False)]),
        *(floats(fill=fill) for fill in (1, "random", "index", {"uniform": [0, 2]}, {"uniform": [0, 3]})),
        *(floats(values=[value] * 16) for value in (1, 2)),
        floats(count=17),
        floats(type="int"),
        floats(output=True),
        *(prepared(arrays={"a": array}) for array in (np.ones(4), np.zeros(4), np.ones((2, 2)))),
    ]
    assert len({workload.digest for workload in workloads}) == len(workloads)


def test_a_texture_that_is_only_measured_must_be_bound(prepared):
    with pytest.raises(BindingError, match="missing binding: sized uses 'image'"):
        prepared({"function": "sized", "bind": {"y": "b"}})
