// A sky, and polished shapes that mirror it. Every pixel samples the cube map once.
#include "scenery.h"

constexpr sampler smooth(filter::linear, mip_filter::linear);

vertex Surface place(Vertex in [[stage_in]],
                     constant Instance* instances [[buffer(1)]],
                     constant float4x4& view_projection [[buffer(2)]],
                     uint instance [[instance_id]])
{
    return placed(in, instances[instance], view_projection);
}

fragment float4 mirror(Surface in [[stage_in]],
                       constant float3& eye [[buffer(0)]],
                       constant float3& tint [[buffer(1)]],
                       texturecube<float> environment [[texture(0)]])
{
    const float3 ray = normalize(in.world - eye);
    const float3 normal = normalize(in.normal);
    const float3 fresnel = mix(tint, 1.0f, powr(saturate(1 + dot(ray, normal)), 5.0f));
    return float4(tone_mapped(fresnel * environment.sample(smooth, reflect(ray, normal)).rgb), 1);
}

vertex Screen far_plane(uint index [[vertex_id]])
{
    return screen_corner(index, 1);
}

fragment float4 sky(Screen in [[stage_in]],
                    constant float4x4& unprojection [[buffer(0)]],
                    texturecube<float> environment [[texture(0)]])
{
    return float4(tone_mapped(environment.sample(smooth, view_ray(in.texcoord, unprojection)).rgb), 1);
}
