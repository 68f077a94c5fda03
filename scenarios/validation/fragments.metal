// Passes whose work is in the fragments of full-screen layers.
#include "screen.h"

struct Layer {
    float depth;
    uint index, steps;
    uint zero;  // known only at run time, so that work whose result is masked with it still has to be done
};

vertex Pixel cover(uint corner [[vertex_id]], constant Layer& layer) { return {screen_corner(corner, layer.depth)}; }

static float4 shade(Pixel in, constant Layer& layer, thread uint& nothing) {
    const uint2 pixel = uint2(in.position.xy);
    float2 state = 0.001f * float2(pixel % 1024) + float2(0.5f, layer.index);
    for (uint step = 0; step < layer.steps; step++) {
        state.x = fma(state.x, 0.999f, 0.001f * state.y);
        state.y = fma(state.y, 0.998f, 0.002f * state.x);
    }
    nothing = as_type<uint>(state.x + state.y) & layer.zero;
    const float3 color = pixel_noise(pixel, 4 * layer.index, 255).rgb / 255;
    return float4(color.r + nothing, color.gb, 1.0f - nothing);
}

fragment float4 plain(Pixel in [[stage_in]], constant Layer& layer) {
    uint nothing;
    return shade(in, layer, nothing);
}

fragment float4 discarding(Pixel in [[stage_in]], constant Layer& layer) {
    uint nothing;
    const float4 color = shade(in, layer, nothing);
    if (nothing != 0) discard_fragment();
    return color;
}

struct Noise {
    uint mask;
    float scale;
};

fragment float4 noise(Pixel in [[stage_in]], constant Noise& noise) {
    return pixel_noise(uint2(in.position.xy), 0, noise.mask) * noise.scale;
}

// Leaves one pixel in four as it was, so the attachment has to be loaded.
fragment float4 noise_with_holes(Pixel in [[stage_in]], constant Noise& noise) {
    const uint2 pixel = uint2(in.position.xy);
    if ((pixel.x | pixel.y) % 2 == 0) discard_fragment();
    return pixel_noise(pixel, 16, noise.mask) * noise.scale;
}

struct Depth {
    float depth [[depth(any)]];
};

fragment Depth noise_in_depth(Pixel in [[stage_in]]) {
    return {float(pixel_hash(uint2(in.position.xy), 0) % (1 << 24)) / (1 << 24)};
}

// Eight bilinear samples at fixed distances from a place that is random for each pixel.
fragment float4 scatter(Pixel in [[stage_in]], texture2d<float> image, constant float2& size) {
    constexpr sampler wrapped(filter::linear, address::repeat);
    const float2 pixel = floor(in.position.xy);
    float3 mixed = fract(pixel.xyx * float3(0.1171f, 0.0913f, 0.1087f));
    mixed += dot(mixed, mixed.zxy + 29.71f);
    const float2 start = fract((mixed.xy + mixed.zx) * mixed.yz) + 0.1f * pixel / size;
    float4 sum = image.sample(wrapped, start);
#pragma unroll
    for (int i = 1; i < 8; i++) sum += image.sample(wrapped, start + 0.1f * float2(i, i < 6 ? i + 4 : i - 5));
    return 0.001f * saturate(sum / 8);
}
