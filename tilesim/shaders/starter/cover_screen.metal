// Stands in for the vertex function that goes with $fragment. It covers the screen with one triangle.
#include <metal_stdlib>
using namespace metal;

struct CoverScreenVaryings {
    float4 cover_position [[position]];
$fields};

vertex CoverScreenVaryings cover_screen(uint corner [[vertex_id]]) {
    float2 uv = corner < 3 ? float2(corner & 1, corner >> 1) * 2 : float2(0);
    float4 ramp = float4(uv, 0.5, 1);
    CoverScreenVaryings out = {};
    out.cover_position = float4(2 * uv.x - 1, 1 - 2 * uv.y, 0.5, 1);
$assignments    return out;
}
