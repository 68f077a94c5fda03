import pytest

from tests.lowering.shaders import find, issued, lowered, lowered_source, opcodes

TYPES = """
struct Vertex { float3 position [[attribute(0)]]; float2 uv [[attribute(1)]]; float far [[attribute(2)]]; };
struct Between { float4 position [[position]]; float2 uv; half4 tint; float fade; };
struct Pair { half4 first [[color(0)]]; float second [[color(1)]]; float depth [[depth(any)]]; };
"""


def fragment(body, parameters="", result="half4"):
    inputs = f"Between in [[stage_in]], texture2d<half> t, sampler s{parameters and ', '}{parameters}"
    return lowered_source(f"{TYPES} fragment {result} k({inputs}) {{ {body} }}")


def test_each_used_attribute_is_one_load_and_each_output_word_a_store():
    program = lowered_source(f"""{TYPES} vertex Between k(Vertex v [[stage_in]]) {{
        return {{float4(v.position, 1), v.uv, half4(1), 0}};
    }}""")
    assert issued(program) == {"DEVICE_LOAD": 2, "VERTEX_STORE": 11}
    assert len(find(program, "STAGE_INPUT")) == 5


def test_what_a_vertex_function_outputs_steers():
    program = lowered_source("""vertex float4 k(device const float4* p, uint n [[vertex_id]]) {
        return p[n];
    }""")
    assert program.data_flow.steering == {0}


def test_half_varyings_texels_and_colours_convert_for_free():
    program = fragment("return t.sample(s, in.uv) * in.tint;")
    assert issued(program) == {"INTERPOLATE": 6, "TEXTURE_READ": 1, "F16": 4, "IMAGEBLOCK_STORE": 1}


def test_a_sample_keeps_its_unused_results():
    [sample] = find(fragment("return t.sample(s, in.uv).g;"), "TEXTURE_SAMPLE")
    assert (len(set(sample.results)), len(sample.sources), sample.register_sources) == (4, 16, 2)


def test_each_colour_is_one_access_to_tile_memory():
    program = fragment("return {old, in.fade, in.fade};", "half4 old [[color(0)]]", "Pair")
    assert issued(program) == {"IMAGEBLOCK_LOAD": 1, "INTERPOLATE": 1, "IMAGEBLOCK_STORE": 2, "INTEGER": 1}


def test_a_textures_size_is_uniform_unless_its_level_varies():
    def query(level):
        [found] = find(fragment(f"return half(t.get_width({level}));"), "TEXTURE_QUERY")
        return len(found.cost)

    assert (query("0"), query("uint(in.fade)")) == (0, 1)


@pytest.mark.parametrize(
    ("lookup", "is_hoisted"),
    [("t.sample(s, uv)", True), ("half(dfdx(uv.x))", True), ("t.sample(s, uv, level(0))", False)],
)
def test_the_whole_quad_computes_coordinates_that_set_a_level_of_detail(lookup, is_hoisted):
    body = f"float2 uv = in.uv * scale; if (in.fade > 0) return {lookup}; return 0;"
    entry = opcodes(fragment(body, "constant float& scale").blocks[0])
    assert ("F32_MULTIPLY" in entry) == is_hoisted
    assert not {"TEXTURE_SAMPLE", "DERIVATIVE"} & set(entry)


def test_a_load_that_a_branch_guards_is_not_hoisted():
    body = "if (in.fade > 0) return t.sample(s, in.uv * scales[9]); return 0;"
    assert "F32_MULTIPLY" not in opcodes(fragment(body, "constant float* scales").blocks[0])


def test_a_sample_does_not_sink_into_the_branch_that_uses_it():
    body = "half4 c = t.sample(s, in.uv); if (in.fade > 0) { out[0] = c.x; } return 0;"
    assert "TEXTURE_SAMPLE" in opcodes(fragment(body, "device half* out").blocks[0])


def test_a_store_does_not_move_below_a_discard():
    program = fragment("out->x = 1; discard_fragment(); out->y = 2; return 0;", "device float2* out")
    assert [name for name in opcodes(program.operations) if name in ("STORE", "DISCARD")] == [
        "STORE",
        "DISCARD",
        "STORE",
    ]


def test_texture_coordinates_steer_and_texels_do_not():
    parameters = "texture2d<uint> places, texture2d<float> colours, texture2d<float, access::write> out"
    flow = lowered(parameters, "out.write(colours.read(places.read(uint2(i)).xy), uint2(i));").data_flow
    assert (flow.read, flow.written, flow.steering) == ({0, 1}, {2}, {0})


def test_a_texture_is_read_again_after_a_write():
    body = "t.write(t.read(uint2(0)) + 1, uint2(0)); t.write(t.read(uint2(0)) + 1, uint2(i));"
    assert issued(lowered("texture2d<float, access::read_write> t", body))["TEXTURE_READ"] == 2
