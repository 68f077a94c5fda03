// What the bundled frames have in common: meshes, full-screen passes and simple lighting.
#pragma once
#include <metal_stdlib>
using namespace metal;

struct Vertex {
    float3 position [[attribute(0)]];
    float3 normal [[attribute(1)]];
    float2 texcoord [[attribute(2)]];
};

struct Instance {
    float4x4 model;
    float3x3 normal_matrix;
};

struct Surface {
    float4 position [[position]];
    float3 world;
    float3 normal;
    float2 texcoord;
};

struct Screen {
    float4 position [[position]];
    float2 texcoord;
};

inline Surface placed(Vertex in, Instance instance, float4x4 view_projection)
{
    const float4 world = instance.model * float4(in.position, 1);
    return {view_projection * world, world.xyz, instance.normal_matrix * in.normal, in.texcoord};
}

// Three vertices make one triangle that covers the screen.
inline Screen screen_corner(uint index, float depth)
{
    const float2 texcoord = float2(index & 2, (index << 1) & 2);
    return {float4(texcoord * float2(2, -2) + float2(-1, 1), depth, 1), texcoord};
}

// From the eye through a point of the screen. `unprojection` undoes the camera's projection and its turn.
inline float3 view_ray(float2 texcoord, float4x4 unprojection)
{
    return normalize((unprojection * float4(texcoord * float2(2, -2) + float2(-1, 1), 0, 1)).xyz);
}

// The share of one light that a surface sends to the eye: Lambert, and a Blinn-Phong highlight.
inline float3 reflected(float3 albedo, float shininess, float3 normal, float3 to_eye, float3 to_light)
{
    const float highlight = powr(saturate(dot(normal, normalize(to_eye + to_light))), shininess);
    return (albedo + highlight * shininess * 0.015f) * saturate(dot(normal, to_light));
}

inline float3 tone_mapped(float3 radiance)
{
    return 1 - exp2(-1.6f * radiance);
}
