import json

import pytest

from scenarios.files.load import load_scenario
from sim.workload import prepare

# One library serves most tests, so that it is compiled once.
SHADER = """\
#include <metal_stdlib>
using namespace metal;
struct Light { float3 position; half radius; uchar2 flags; int ids[2]; };
constant bool doubled [[function_constant(0)]];
kernel void copy(device const float* x, device float* y, device float* unused) { y[0] = x[0]; }
kernel void lit(constant Light& light, device float* y) { y[0] = light.radius; }
kernel void wide(device const float4* x, device float4* y) { y[0] = x[0]; }
kernel void scaled(device float* y) { y[0] *= doubled ? 2.0f : 3.0f; }
[[max_total_threads_per_threadgroup(64)]] kernel void narrow(device float* y) { y[0] = 1; }
kernel void staged(device float* y, threadgroup float* scratch, uint i [[thread_position_in_grid]]) {
    threadgroup float fixed[4096];
    fixed[i] = scratch[i] = y[i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    y[i] = fixed[i ^ 1] + scratch[i ^ 2];
}
kernel void sized(texture2d<float> image, device float* y) { y[0] = image.get_width(); }
"""


@pytest.fixture
def prepared(tmp_path):
    """The workload of one encoder. Buffer `a` is on line 3, and dispatches start on line 8."""

    def prepared(*dispatches, a=None, arrays=None, shader=SHADER, encoder="serial", settings="", folder="."):
        defaults = {"function": "copy", "threads": 1, "threadgroup": 1, "bind": {"x": "a", "y": "b"}}
        items = [item if "barrier" in item else defaults | item for item in dispatches or [{}]]
        lines = [
            "shaders: [k.metal]",
            "buffers:",
            f"  a: {json.dumps(a or {'type': 'float', 'count': 16})}",
            "  b: {type: float, count: 16}",
            "command_buffers:",
            "- encoders:",
            "  - dispatches:",
            *(f"    - {json.dumps(item)}" for item in items),
            f"    dispatch_type: {encoder}",
            settings,
        ]
        root = tmp_path / folder
        root.mkdir(exist_ok=True)
        (root / "k.metal").write_text(shader)
        (root / "s.yaml").write_text("\n".join(lines))
        return prepare(load_scenario(root / "s.yaml", buffers=arrays))

    prepared.shader = SHADER
    return prepared
