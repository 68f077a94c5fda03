// Bloom: what is bright in a scene is blurred down a chain of ever smaller images, and added back up it.
#include "scenery.h"

struct Material {
    float3 color;
    float3 emissive;
};

constant float threshold = 1;
constexpr sampler bilinear(filter::linear);

vertex Surface place(Vertex in [[stage_in]],
                     constant Instance* instances [[buffer(1)]],
                     constant float4x4& view_projection [[buffer(2)]],
                     uint instance [[instance_id]])
{
    return placed(in, instances[instance], view_projection);
}

// One warm light stands for all that glows at the middle of the scene.
fragment float4 shade(Surface in [[stage_in]],
                      constant Material& material [[buffer(0)]],
                      constant float3& eye [[buffer(1)]],
                      texture2d<float> pattern [[texture(0)]])
{
    constexpr sampler smooth(filter::linear, mip_filter::linear, address::repeat);
    const float3 albedo = material.color * pattern.sample(smooth, in.texcoord).rgb;
    const float3 to_light = float3(0, 2, 0) - in.world;
    const float3 light = float3(5, 3, 2) / (1 + length_squared(to_light));
    const float3 share = reflected(albedo, 60, normalize(in.normal), normalize(eye - in.world), normalize(to_light));
    return float4(material.emissive + light * share + 0.01f * albedo, 1);
}

vertex Screen full_screen(uint index [[vertex_id]])
{
    return screen_corner(index, 0);
}

// The mean of four bilinear samples, each this many texels away along a diagonal.
static half3 blurred(texture2d<half> source, float2 texcoord, float texels)
{
    const float2 step = texels / float2(source.get_width(), source.get_height());
    return 0.25h * (source.sample(bilinear, texcoord + step).rgb
                    + source.sample(bilinear, texcoord - step).rgb
                    + source.sample(bilinear, texcoord + float2(step.x, -step.y)).rgb
                    + source.sample(bilinear, texcoord - float2(step.x, -step.y)).rgb);
}

fragment half4 keep_bright(Screen in [[stage_in]], texture2d<half> source [[texture(0)]])
{
    const half3 color = blurred(source, in.texcoord, 1);
    const half brightness = max3(color.r, color.g, color.b);
    return half4(color * saturate(1 - half(threshold) / max(brightness, 0.001h)), 1);
}

fragment half4 blur(Screen in [[stage_in]], texture2d<half> source [[texture(0)]])
{
    return half4(blurred(source, in.texcoord, 1), 1);
}

fragment float4 combine(Screen in [[stage_in]],
                        constant float& strength [[buffer(0)]],
                        texture2d<float> scene [[texture(0)]],
                        texture2d<float> glow [[texture(1)]])
{
    const float3 sharp = scene.read(uint2(in.position.xy)).rgb;
    return float4(tone_mapped(sharp + strength * glow.sample(bilinear, in.texcoord).rgb), 1);
}
