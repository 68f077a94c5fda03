// Deferred shading, with the G-buffer in textures or in tile memory. The two give the same picture.
#include "scenery.h"

struct Frame {
    float4x4 view_projection;
    float4x4 unprojection;
    float3 eye;
    uint light_count;
};

struct Material {
    float3 color;
    float shininess;
};

struct Light {
    float3 position;
    float3 color;
    float reach;
};

struct GBuffer {
    half4 albedo [[color(0)]];
    half4 normal_shininess [[color(1)]];
    float distance [[color(2)]];  // from the eye
};

struct WholeTile {
    half4 albedo [[color(0)]];
    half4 normal_shininess [[color(1)]];
    float distance [[color(2)]];
    half4 color [[color(3)]];
};

struct Shaded {
    half4 color [[color(3)]];
};

vertex Surface place(Vertex in [[stage_in]],
                     constant Instance* instances [[buffer(1)]],
                     constant Frame& frame [[buffer(2)]],
                     uint instance [[instance_id]])
{
    return placed(in, instances[instance], frame.view_projection);
}

static GBuffer described(Surface in, float3 eye, Material material, texture2d<half> pattern)
{
    constexpr sampler smooth(filter::linear, mip_filter::linear, address::repeat);
    return {half4(half3(material.color) * pattern.sample(smooth, in.texcoord).rgb, 1),
            half4(half3(normalize(in.normal)), material.shininess),
            distance(in.world, eye)};
}

fragment GBuffer fill_gbuffer(Surface in [[stage_in]],
                              constant Frame& frame [[buffer(0)]],
                              constant Material& material [[buffer(1)]],
                              texture2d<half> pattern [[texture(0)]])
{
    return described(in, frame.eye, material, pattern);
}

// It writes the final colour too: a fragment that leaves an attachment alone cannot hide those under it.
fragment WholeTile fill_tile(Surface in [[stage_in]],
                             constant Frame& frame [[buffer(0)]],
                             constant Material& material [[buffer(1)]],
                             texture2d<half> pattern [[texture(0)]])
{
    const GBuffer surface = described(in, frame.eye, material, pattern);
    return {surface.albedo, surface.normal_shininess, surface.distance, half4(0)};
}

vertex Screen full_screen(uint index [[vertex_id]])
{
    return screen_corner(index, 0);
}

static half4 lit(GBuffer surface, float2 texcoord, constant Frame& frame, constant Light* lights)
{
    const float3 ray = view_ray(texcoord, frame.unprojection);
    const float3 world = frame.eye + ray * surface.distance;
    const float3 albedo = float3(surface.albedo.rgb);
    const float3 normal = float3(surface.normal_shininess.xyz);

    float3 radiance = albedo * float3(0.012f, 0.016f, 0.03f) * (1.2f + normal.y);
    for (uint i = 0; i < frame.light_count; i++) {
        const float3 to_light = lights[i].position - world;
        const float fading = 1 - length_squared(to_light) / (lights[i].reach * lights[i].reach);
        if (fading > 0) {
            // Cubing a random colour makes it a vivid one.
            const float3 color = normalize(lights[i].color * lights[i].color * lights[i].color);
            const float strength = 3 * fading * fading / (0.5f + length_squared(to_light));
            radiance += strength * color
                        * reflected(albedo, surface.normal_shininess.w, normal, -ray, normalize(to_light));
        }
    }
    return half4(half3(tone_mapped(radiance)), 1);
}

fragment half4 light_from_textures(Screen in [[stage_in]],
                                   constant Frame& frame [[buffer(0)]],
                                   constant Light* lights [[buffer(1)]],
                                   texture2d<half> albedo [[texture(0)]],
                                   texture2d<half> normal_shininess [[texture(1)]],
                                   texture2d<float> distance [[texture(2)]])
{
    const uint2 pixel = uint2(in.position.xy);
    const GBuffer surface = {albedo.read(pixel), normal_shininess.read(pixel), distance.read(pixel).r};
    return lit(surface, in.texcoord, frame, lights);
}

// Programmable blending: `surface` is what earlier draws of this pass left in the tile.
fragment Shaded light_from_tile(Screen in [[stage_in]],
                                GBuffer surface,
                                constant Frame& frame [[buffer(0)]],
                                constant Light* lights [[buffer(1)]])
{
    return {lit(surface, in.texcoord, frame, lights)};
}
