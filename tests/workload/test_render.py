import re
import struct

import numpy as np
import pytest

from scenarios.errors import ScenarioError
from scenarios.files.load import load_scenario
from scenarios.model import metal
from scenarios.model.metal import BlendFactor, LoadAction, StoreAction, TextureUsage
from scenarios.model.state import Blend, ColorState, RenderState, Sampler, StencilState, VertexFormat
from sim.compiler.samplers import pack
from sim.errors import BindingError, MetalLimitError
from sim.workload import prepare
from sim.workload.arguments import BufferArgument, BytesArgument
from sim.workload.passes import Indices, VertexAttribute
from tests.workload.frames import SHADER, TARGET, dispatch, draw, first_encoder, frame, produce, render

DEPTH = TARGET | {"format": "depth32Float"}
TEXTURES = {
    "depth": DEPTH,
    "both": TARGET | {"format": "depth32Float_stencil8"},
    "stencil": TARGET | {"format": "stencil8"},
    "tile": TARGET | {"storage": "memoryless"},
    "small": TARGET | {"size": [8, 8]},
    "msaa": TARGET | {"samples": 4},
    "half": TARGET | {"format": "rgba16Float"},
    "ids": TARGET | {"format": "rgba8Uint"},
    "astc": TARGET | {"format": "astc_4x4_ldr"},
    "cube": TARGET | {"type": "cube", "size": 16, "mipmaps": True},
    "for_reading": TARGET | {"usage": "shaderRead"},
}
MESH = {
    "positions": {"type": "float3", "count": 4},
    "uvs": {"type": "half2", "count": 4},
    "quad": {"type": "ushort", "values": [0, 1, 2, 2, 1, 3]},
    "strip": {"type": "ushort", "values": [0, 1, 2, 65535, 1, 2, 3]},
}
ATTRIBUTES = {"position": "positions", "uv": "uvs"}


def one_draw(*arguments, **keys):
    encoder = render(draw(*arguments, **keys), depth="both", stencil="both")
    return first_encoder(encoder, buffers=MESH, textures=TEXTURES).draws[0]


def mesh(**keys):
    return draw(vertex="mesh", **{"attributes": ATTRIBUTES} | keys)


def test_defaults():
    encoder = first_encoder(
        render(draw(), depth="depth"), textures={"depth": DEPTH | {"storage": "memoryless"}}
    )
    assert (encoder.width, encoder.height, encoder.samples, encoder.stencil) == (16, 8, 1, None)
    (color,), depth, (only,) = encoder.colors, encoder.depth, encoder.draws
    assert (color.load, color.store, color.clear) == (LoadAction.CLEAR, StoreAction.STORE, (0, 0, 0, 0))
    assert (depth.load, depth.store, depth.clear[0]) == (LoadAction.CLEAR, StoreAction.DONT_CARE, 1)
    assert (only.state, only.primitive) == (RenderState(), metal.PrimitiveType.TRIANGLE)
    assert (only.viewport, only.scissor) == ((0, 0, 16, 8, 0, 1), (0, 0, 16, 8))
    assert (only.first_vertex, only.count, only.first_instance, only.instances) == (0, 3, 0, 1)


def test_attachments():
    color = [{"texture": "cube", "level": 1, "slice": 3, "load": "MTLLoadActionDontCare"}, None, "small"]
    encoder = first_encoder(render(color=color), textures=TEXTURES)
    view = encoder.colors[0].view
    assert (encoder.width, encoder.height, encoder.colors[1], encoder.draws) == (8, 8, None, ())
    assert (view.type.name, view.first_level, view.levels, view.first_slice, view.slices) == (
        "TYPE_2D",
        1,
        1,
        3,
        1,
    )

    encoder = first_encoder(
        render(color={"texture": "msaa", "resolve": "y", "clear": [1, 0.5]}), textures=TEXTURES
    )
    (color,) = encoder.colors
    assert (encoder.samples, color.store, color.resolve.texture) == (4, StoreAction.MULTISAMPLE_RESOLVE, 1)
    assert color.clear == (1, 0.5, 0, 1)


def test_passes_ping_pong():
    swapping = draw("fetch", bind={"image": {"cycle": ["y", "x"]}})
    workload = frame(render(swapping, color={"texture": {"cycle": ["x", "y"]}}, repeat=3))
    passes = workload.command_buffers[0].encoders
    turns = [(each.draws[0].fragment_arguments[0].texture, each.colors[0].view.texture) for each in passes]
    assert turns == [(1, 0), (0, 1), (1, 0)]


def test_state_in_any_spelling():
    state = one_draw(
        cull="MTLCullModeBack",
        front_facing="counter_clockwise",
        depth_compare=".lessEqual",
        depth_write="yes",
        depth_bias=[1, 2],
        blend={"source": "SourceAlpha", "source_alpha": "zero", "operation": "BlendOperationMax"},
        write_mask="rb",
        color=[
            {},
            {"blend": "none"},
            {"blend": "additive", "write_mask": ["green", "MTLColorWriteMaskAlpha"]},
        ],
        stencil={"compare": "EQUAL", "depth_stencil_pass": "incrementWrap"},
        back_stencil={"read_mask": "0x0F"},
        stencil_reference=3,
    ).state
    most, one = metal.BlendOperation.MAX, BlendFactor.ONE
    general = Blend(
        BlendFactor.SOURCE_ALPHA, BlendFactor.ZERO, most, BlendFactor.ZERO, BlendFactor.ZERO, most
    )
    additive = Blend(one, one, source_alpha=one, destination_alpha=one)
    assert state == RenderState(
        colors=(
            ColorState(general, 5),
            ColorState(None, 5),
            ColorState(additive, 10),
            *[ColorState(general, 5)] * 5,
        ),
        cull=metal.CullMode.BACK,
        front_facing=metal.Winding.COUNTER_CLOCKWISE,
        depth_compare=metal.CompareFunction.LESS_EQUAL,
        depth_write=True,
        depth_bias=(1, 2, 0),
        front_stencil=StencilState(
            metal.CompareFunction.EQUAL, depth_stencil_pass=metal.StencilOperation.INCREMENT_WRAP
        ),
        back_stencil=StencilState(read_mask=15),
        stencil_reference=3,
    )


def test_a_draw_overrides_its_pipeline_for_itself_alone():
    pipelines = {"p": {"vertex": "mesh", "cull": "back", "blend": "alpha", "attributes": ATTRIBUTES}}
    plain = {"pipeline": "p", "vertices": 3}
    changed = plain | {"cull": "none", "attributes": {1: "positions"}}
    draws = first_encoder(render(changed, plain), pipelines=pipelines, buffers=MESH).draws
    assert [(d.label, d.state.cull.name, d.fragment) for d in draws] == [
        ("p", "NONE", None),
        ("p", "BACK", None),
    ]
    assert [[a.source.buffer for a in d.attributes] for d in draws] == [[3, 3], [3, 4]]
    assert draws[0].state.colors == draws[1].state.colors != RenderState().colors


def test_bind_serves_both_stages_unless_one_overrides_it():
    both = one_draw("looked_up", "pulled", bind={"data": "a"})
    assert both.vertex_arguments == both.fragment_arguments == (BufferArgument(0, 0),)
    split = one_draw("looked_up", "pulled", bind={"data": "a"}, fragment_bind={"data": 0.5})
    assert (split.vertex_arguments, split.fragment_arguments) == (
        both.vertex_arguments,
        (BytesArgument(struct.pack("<f", 0.5)),),
    )


def test_a_parameter_that_a_constant_switches_off_may_be_bound():
    assert not any(one_draw("switched", constants={"tinted": False}, bind={"tint": 1}).fragment_arguments)


def test_samplers_and_arrays_of_textures():
    samplers = {
        "s": {"filter": "linear", "mag_filter": "nearest", "address": "mirror_repeat", "max_anisotropy": 4}
    }
    draws = draw("sampled", bind={"image": "y", "how": "s"}), draw("layered", bind={"maps": ["z", "y"]})
    sampling, layering = first_encoder(render(*draws), samplers=samplers).draws
    modes = dict.fromkeys(("s_address", "t_address", "r_address"), metal.AddressMode.MIRROR_REPEAT)
    expected = pack(Sampler(min_filter=metal.Filter.LINEAR, max_anisotropy=4, **modes))
    assert sampling.fragment_arguments[1] == BytesArgument(struct.pack("<Q", expected))
    assert [view.texture for view in layering.fragment_arguments] == [2, 1]


def test_usage_is_what_the_commands_need():
    textures = {
        "w": TARGET,
        "bits": {"view": "w", "format": "r32Float"},
        "srgb": {"view": "x", "format": "rgba8Unorm_srgb"},
    }
    workload = frame(
        render(),
        render(draw("layered", bind={"maps": ["srgb", "bits"]}), color="y"),
        {"dispatches": dispatch("paint", image="z")},
        textures=textures,
    )
    assert [texture.usage for texture in workload.textures] == [
        TextureUsage.RENDER_TARGET | TextureUsage.SHADER_READ,
        TextureUsage.RENDER_TARGET,
        TextureUsage.SHADER_WRITE,
        TextureUsage.SHADER_READ | TextureUsage.PIXEL_FORMAT_VIEW,
    ]


def test_attributes_follow_their_buffers():
    bound = one_draw(vertex="mesh", attributes=ATTRIBUTES, indices={"buffer": "quad", "offset": 6})
    assert bound.attributes == (
        VertexAttribute(0, VertexFormat("f4", 3), BufferArgument(3, 0), 16),
        VertexAttribute(1, VertexFormat("f2", 2), BufferArgument(4, 0), 4),
    )
    assert (bound.indices, bound.count) == (Indices(BufferArgument(5, 6), 2), 3)


def test_interleaved_attributes_through_a_slot():
    attributes = [
        {"buffer": "slot"},
        {"buffer": "slot", "offset": 12, "format": "MTLVertexFormatUChar2Normalized"},
    ]
    bind = {"slot": {"buffer": "b", "offset": 32}}
    packed = one_draw(vertex="mesh", attributes=attributes, bind=bind)
    assert packed.attributes[1] == VertexAttribute(1, VertexFormat("u1", 2, True), BufferArgument(1, 44), 14)
    layouts = {"slot": {"stride": 16, "step": "per_instance", "step_rate": 2}}
    stepped = one_draw(vertex="mesh", attributes=attributes, layouts=layouts, bind=bind)
    assert {(a.stride_bytes, a.step.name, a.step_rate) for a in stepped.attributes} == {
        (16, "PER_INSTANCE", 2)
    }


def test_a_row_of_several_vectors_is_one_vertex_only_if_its_attributes_say_so():
    def stride_bytes(attributes):
        encoder = render(draw(vertex="mesh", attributes=attributes))
        bound = first_encoder(encoder, buffers={"rows": np.zeros((4, 2, 3), np.float32)}).draws[0]
        return bound.attributes[0].stride_bytes

    assert stride_bytes(["rows", {"buffer": "rows", "offset": 12}]) == 24
    assert stride_bytes([{"buffer": "rows", "stride": 12}, "a"]) == 12
    with pytest.raises(BindingError, match="one vertex or 2: give a `stride` of 24 or of 12"):
        stride_bytes(["rows", "a"])


def test_attributes_from_an_array_and_from_a_literal():
    encoder = render(mesh(bind={"uvs": [[0, 1], [2, 3], [4, 5]]}))
    position, uv = (
        first_encoder(encoder, buffers={"positions": np.zeros((3, 2), np.float32)}).draws[0].attributes
    )
    assert (position.format, position.stride_bytes) == (VertexFormat("f4", 2), 8)
    assert (uv.source, uv.stride_bytes) == (BytesArgument(struct.pack("<6f", *range(6))), 8)


def test_indices_that_cannot_be_judged_pass():
    restarting = first_encoder(render(mesh(indices="strip", primitive="triangleStrip")), buffers=MESH)
    assert restarting.draws[0].count == 7
    filling = {"blit": "zero", "commands": {"fill": "strip"}}
    assert len(frame(filling, render(mesh(indices="strip")), buffers=MESH).schedule.order) == 2


def test_draws_repeat_and_empty_ones_are_dropped():
    group = {"repeat": 3, "as": "i", "draws": [draw(label="d$i", instances="$i")]}
    barrier = {"barrier": ["buffers", "textures"], "after": "vertex", "before": "fragment"}
    draws = first_encoder(render(group, barrier, draw(repeat=2, label="same"))).draws
    assert [(d.label, d.instances) for d in draws] == [("d1", 1), ("d2", 2), ("same", 1), ("same", 1)]


def fetching(image, function="fetch"):
    return render(draw(function, bind={"image": image}))


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (render(color={"texture": "tile", "load": "load"}), "'tile' is memoryless, so it cannot be loaded"),
        (render(color={"texture": "tile", "store": "store"}), "'tile' is memoryless, so it cannot be stored"),
        (fetching("tile"), "'tile' is memoryless, so it cannot be sampled"),
        (render(color=["x", "small"]), "'small' is 8 x 8 and 'x' is 16 x 8"),
        (render(color="msaa", depth="depth"), "'depth' has 1 and 'msaa' has 4"),
        (render(color=["x", "x"]), "already that of color[0]"),
        (render(color=None), "has no attachment"),
        (render(color="depth"), "depth32Float, which this attachment cannot be"),
        (render(color="astc"), "astc_4x4_ldr, which this attachment cannot be"),
        (render(depth="y"), "rgba8Unorm, which this attachment cannot be"),
        (render(depth="both", stencil="stencil"), "must be the same texture"),
        (render(depth={"texture": "depth", "clear": 2}), "from 0 to 1, not 2"),
        (render(color={"texture": "ids", "clear": 0.5}), "whole numbers from 0 to 255"),
        (render(color="for_reading"), "lacks renderTarget"),
        (render(color={"texture": "x", "resolve": "y"}), "nothing to resolve"),
        (render(color={"texture": "msaa", "resolve": "half"}), "a resolve keeps the format"),
        (render(color={"texture": "msaa", "resolve": "small"}), "a resolve keeps the size"),
        (render(color={"texture": "msaa", "resolve": "tile"}), "cannot be resolved into"),
        (render(color={"texture": "msaa", "store": "multisampleResolve"}), "needs a `resolve` texture"),
        (render(color={"texture": "msaa", "store": "store", "resolve": "x"}), "does not use the `resolve`"),
        (
            render(draw(color={"format": "bgra8Unorm"})),
            "declares bgra8Unorm for color[0], but pass 'pass' has rgba8",
        ),
        (
            render(draw(depth_format="depth16Unorm")),
            "declares depth16Unorm for depth, but pass 'pass' has none",
        ),
        (render(draw(samples=4)), "declares 4 samples"),
        (render(draw(depth_compare="less")), "has no depth attachment"),
        (render(draw(stencil={"compare": "equal"})), "has no stencil attachment"),
        (render(draw("numbered", blend="alpha"), color="ids"), "rgba8Uint is an integer format"),
        (render(draw("numbered")), "writes color[0] as uint4, but in pass 'pass' that is rgba8Unorm"),
        (render(draw("blended")), "reads color[1], but pass 'pass' has no such attachment"),
        (render(draw("deep")), "writes depth, but pass 'pass' has no such attachment"),
        (render(draw("lit")), "which cover does not write"),
        (render(draw("coarse")), "but cover writes it as float2"),
        (render(draw("cover")), "is a vertex function, not a fragment function"),
        (render(draw("whit")), "did you mean 'white'"),
        (render(draw(scissor=[8, 0, 9, 8])), "reaches outside the pass"),
        (render(draw("fetch", bind={"imag": "y"})), "did you mean 'image'"),
        (render(draw("fetch", vertex_bind={"image": "y"})), "unknown parameter 'image'"),
        (render(draw("fetch")), "`bind` has no 'image'"),
        (render(draw("sampled", bind={"image": "y"})), "`bind` has no 'how'"),
        (render(draw("layered", bind={"maps": ["y"]})), "`bind` has no 'maps[1]'"),
        (render(draw("looked_up", bind={"data": "y"})), "does not take a texture"),
        (fetching("a"), "it takes a texture's name"),
        (fetching("cube"), "'cube' is a cube texture"),
        (fetching("ids"), "which holds uint values"),
        (fetching("y", "shadowed"), "not a depth format"),
        (fetching("x"), "the texture that this pass renders to as color[0]"),
        ({"dispatches": dispatch("paint", image="for_reading")}, "lacks shaderWrite"),
        ({"dispatches": dispatch("paint", image="astc")}, "which a shader cannot write"),
        (render(mesh(attributes={0: "positions"})), "missing vertex attribute: mesh takes attribute 1, 'uv'"),
        (render(mesh(attributes={0: "positions", 1: "uv"})), "did you mean 'uvs'"),
        (render(mesh(vertices=5)), "vertex 4 is out of range: buffer 'positions' holds 4"),
        (render(mesh(indices="strip")), "index 65,535 is out of range"),
        (render(mesh(indices="quad", base_vertex=1)), "index 3, with base vertex 1, is out of range"),
        (render(mesh(indices="quad", base_vertex=-1)), "index 0, with base vertex -1, is out of range"),
        (render(mesh(instances=5, layouts={"uvs": {"step": "perInstance"}})), "instance 4 is out of range"),
        (
            render(mesh(indices={"buffer": "quad", "count": 9})),
            "reads 9 indices, but buffer 'quad' has only 6",
        ),
        (render(mesh(indices="a")), "indices are ushort or uint"),
    ],
)
def test_what_metal_refuses(encoder, message):
    with pytest.raises(BindingError, match=r"^scenario: command_buffers\[0\].*" + re.escape(message)):
        frame(encoder, buffers=MESH, textures=TEXTURES)


def test_another_level_of_an_attachment_may_be_sampled():
    reading = draw("fetch", bind={"image": {"texture": "x", "level": 0}})
    encoder = render(reading, color={"texture": "x", "level": 1})
    assert first_encoder(encoder, textures={"x": TARGET | {"mipmaps": 2}}).width == 8


def test_bytes_a_pixel():
    wide = {name: TARGET | {"format": "rgba32Float", "samples": 4} for name in "xyz"}
    assert first_encoder(render(color=["x", "y"]), textures=wide).samples == 4
    with pytest.raises(MetalLimitError, match="has 192 bytes a pixel"):
        frame(render(color=["x", "y", "z"]), textures=wide)
    with pytest.raises(MetalLimitError, match="has 9 colour attachments"):
        frame(render(color=["x"] * 9))


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (render({"pipeline": "p", "vertices": 3}), "unknown pipeline 'p'"),
        (render({"vertices": 3}), "pipeline: a value is required"),
        (render(draw(vertices=None)), "give either `vertices`"),
        (render(draw(cul="back", repeat=0)), "did you mean 'cull'"),
        (render(draw(blend="alfa")), "did you mean 'alpha'"),
        (render(draw(viewport=[0, 0, 8])), "expected [x, y, width, height]"),
        (render(draw(indices="x")), "'x' is a texture, not a buffer"),
        (render(draw(layouts={"a": {"stride": 4}})), "unknown buffer of an attribute 'a'"),
        (render(color={"texture": "x", "level": 1}), "there is no level 1"),
        (render(color={"texture": "x", "store": "dont_car"}), "did you mean 'dontCare'"),
        (fetching({"texture": "y", "levl": 0}), "did you mean 'level'"),
        (
            render({"barrier": "textures", "after": "fragment", "before": "fragment"}),
            "no memory barrier after",
        ),
        (produce(update_fence={"fence": "f", "after": "vertex"}), "only a render encoder has stages"),
    ],
)
def test_mistakes(encoder, message):
    with pytest.raises(ScenarioError, match=re.escape(message)):
        frame(encoder)


def test_a_refusal_names_the_line(tmp_path):
    path = tmp_path / "s.yaml"
    path.write_text(f"""\
shaders: [{SHADER}]
textures:
  depth: {{format: depth32Float, size: [8, 8], storage: memoryless}}
command_buffers:
  - encoders:
      - render: main
        depth: {{texture: depth, load: load}}
""")
    with pytest.raises(
        BindingError, match=r"s\.yaml:7: render pass 'main', depth: texture 'depth' is memoryless"
    ):
        prepare(load_scenario(path))


def test_the_digest_covers_the_frame():
    sampling = render(draw("sampled", bind={"image": "y", "how": "s"}))
    signal = {"signal_event": "e"}
    stand_in = {"stand_in": "s", "threads": 8}
    workloads = [
        *(
            frame(render(draw(**keys)))
            for keys in ({}, {"cull": "back"}, {"instances": 2}, {"scissor": [0, 0, 1, 1]})
        ),
        *(
            frame(render(draw("switched", constants={"tinted": on}, bind={"tint": 1})))
            for on in (True, False)
        ),
        *(frame(render(color={"texture": "x", "clear": clear})) for clear in (0, 1)),
        *(frame(sampling, samplers={"s": {"filter": name}}) for name in ("linear", "nearest")),
        *(
            frame(render(), textures={"y": TARGET | keys})
            for keys in (
                {"fill": "noise"},
                {"storage": "shared"},
                {"hazard_tracking": "untracked"},
                {"values": np.zeros((8, 16))},
                {"values": np.ones((8, 16))},
            )
        ),
        frame(render(), frames_in_flight=2),
        frame(render(), buffers={"a": {"type": "float", "count": 64, "hazard_tracking": "untracked"}}),
        frame(render(update_fence="f")),
        frame(render(), signal),
        frame(signal, render()),
        frame(command_buffers={"queue": "other", "encoders": render()}),
        *(frame({"commands": {"fill": "a", "value": value}}) for value in (0, 1)),
        *(frame(stand_in | {"operations": {"f32": count}}) for count in (1, 2)),
    ]
    assert len({workload.digest for workload in workloads}) == len(workloads)
    assert frame(render(draw(cull="MTLCullModeNone"))).digest == workloads[0].digest


def test_a_texture_may_be_unbound_where_the_shaders_ask(tmp_path):
    (tmp_path / "null.metal").write_text("""
        #include <metal_stdlib>
        using namespace metal;
        kernel void k(texture2d<float> image, device float* data) {
            data[0] = is_null_texture(image) ? 1 : image.read(uint2(0)).r;
        }""")
    encoder = first_encoder({"dispatches": dispatch("k", data="a")}, shaders=[tmp_path / "null.metal"])
    assert encoder.dispatches[0].arguments == (None, BufferArgument(0, 0))
