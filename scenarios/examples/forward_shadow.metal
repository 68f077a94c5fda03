#include "scenery.h"

struct Position {
    float3 position [[attribute(0)]];
};

struct Frame {
    float4x4 view_projection;
    float4x4 to_shadow_map;  // from the world to the map's texture coordinates and depth
    float3 eye;
    float3 to_sun;
};

struct Material {
    float3 color;
    float shininess;
};

constant float3 sunlight = float3(2.3f, 1.85f, 1.3f);
constant float3 skylight = float3(0.2f, 0.27f, 0.42f);
constant float3 bounced_light = float3(0.17f, 0.14f, 0.11f);
constant float3 haze = float3(0.85f, 0.9f, 1.0f);
constant float3 zenith = float3(0.06f, 0.2f, 0.65f);

vertex float4 cast_shadow(Position in [[stage_in]],
                          constant float4x4* to_sun_clip [[buffer(1)]],
                          uint instance [[instance_id]])
{
    return to_sun_clip[instance] * float4(in.position, 1);
}

vertex Surface place(Vertex in [[stage_in]],
                     constant Instance* instances [[buffer(2)]],
                     constant Frame& frame [[buffer(3)]],
                     uint instance [[instance_id]])
{
    return placed(in, instances[instance], frame.view_projection);
}

// Four filtered comparisons soften the edge. The map's border is as far as can be, so what lies outside is lit.
static float sunlit_share(depth2d<float> shadow_map, float3 place)
{
    constexpr sampler nearer(filter::linear, compare_func::less_equal,
                             address::clamp_to_border, border_color::opaque_white);
    const float3 probe = float3(place.xy, min(place.z, 1.0f));
    return 0.25f * (shadow_map.sample_compare(nearer, probe.xy, probe.z, int2(-1, 0))
                    + shadow_map.sample_compare(nearer, probe.xy, probe.z, int2(1, 0))
                    + shadow_map.sample_compare(nearer, probe.xy, probe.z, int2(0, -1))
                    + shadow_map.sample_compare(nearer, probe.xy, probe.z, int2(0, 1)));
}

fragment float4 shade(Surface in [[stage_in]],
                      constant Frame& frame [[buffer(0)]],
                      constant Material& material [[buffer(1)]],
                      texture2d<float> pattern [[texture(0)]],
                      depth2d<float> shadow_map [[texture(1)]])
{
    constexpr sampler smooth(filter::linear, mip_filter::linear, address::repeat, max_anisotropy(4));
    const float3 albedo = material.color * pattern.sample(smooth, in.texcoord).rgb;
    const float3 normal = normalize(in.normal);
    const float3 to_eye = frame.eye - in.world;

    // Probing a little above the surface keeps it from shadowing itself.
    const float3 place = (frame.to_shadow_map * float4(in.world + 0.03f * normal, 1)).xyz;
    const float3 direct = reflected(albedo, material.shininess, normal, normalize(to_eye), frame.to_sun);
    const float3 ambient = albedo * mix(bounced_light, skylight, 0.5f + 0.5f * normal.y);
    const float3 radiance = ambient + direct * sunlight * sunlit_share(shadow_map, place);
    return float4(tone_mapped(mix(radiance, haze, smoothstep(12.0f, 60.0f, length(to_eye)))), 1);
}

vertex Screen far_plane(uint index [[vertex_id]])
{
    return screen_corner(index, 1);
}

fragment float4 sky(Screen in [[stage_in]], constant float4x4& unprojection [[buffer(0)]])
{
    const float height = saturate(view_ray(in.texcoord, unprojection).y);
    return float4(tone_mapped(mix(zenith, haze, exp2(-10 * height))), 1);
}
