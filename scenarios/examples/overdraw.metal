// Layers that each cover the screen. Layer 0 is the nearest.
#include "scenery.h"

struct Turn {
    uint index;  // of this draw
    uint count;
};

struct Layer {
    float4 position [[position]];
    float2 texcoord;
    float depth [[flat]];
};

static Layer layer_corner(uint corner, uint layer, uint count)
{
    const float depth = (layer + 0.5f) / count;
    const Screen screen = screen_corner(corner, depth);
    return {screen.position, screen.texcoord, depth};
}

vertex Layer front_to_back(uint corner [[vertex_id]], constant Turn& turn [[buffer(0)]])
{
    return layer_corner(corner, turn.index, turn.count);
}

vertex Layer back_to_front(uint corner [[vertex_id]], constant Turn& turn [[buffer(0)]])
{
    return layer_corner(corner, turn.count - 1 - turn.index, turn.count);
}

// A range of misty hills. It is clear above their ridge, which is the higher the farther they are.
fragment float4 hills(Layer in [[stage_in]], texture2d<float> noise [[texture(0)]])
{
    constexpr sampler wrapped(filter::linear, address::repeat);
    const float outline = noise.sample(wrapped, float2(in.texcoord.x * (0.5f + in.depth), in.depth)).r;
    const float below_ridge = in.texcoord.y - mix(0.85f, 0.3f, sqrt(in.depth)) - 0.3f * (outline - 0.5f);
    const float dusk = saturate(1.3f * in.texcoord.y);
    const float3 sky = mix(float3(0.06f, 0.12f, 0.35f), float3(1.0f, 0.45f, 0.2f), dusk * dusk);
    const float mist = saturate(in.depth * in.depth * (0.6f + 2 * below_ridge));
    const float3 ground = mix(float3(0.004f, 0.012f, 0.03f), float3(0.55f, 0.4f, 0.45f), mist);
    const float cover = saturate(below_ridge / fwidth(below_ridge) + 0.5f);
    const float4 sum = mix(float4(sky, 1) * 0.7f * in.depth * in.depth, float4(ground, 1) * 0.95f, cover);
    return float4(sum.rgb / sum.a, sum.a);
}
