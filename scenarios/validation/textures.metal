// Kernels whose work is sampling a texture.
#include "screen.h"

#ifndef SCALAR
#define SCALAR float
#endif
using Color = vec<SCALAR, 4>;

#define LINEAR_ARGUMENTS \
    texture2d<SCALAR> image, device float* results, constant uint& stride, uint index [[thread_position_in_grid]]

// 16 point samples a thread, in row order, with a division for each.
kernel void read_rows(LINEAR_ARGUMENTS) {
    constexpr sampler point(coord::pixel, filter::nearest);
    const int width = image.get_width(), texels = width * image.get_height();
    Color sum = 0;
    for (int i = 0; i < 16; i++) {
        const int texel = (int(index) + i * int(stride)) % texels;
        sum += image.sample(point, float2(texel % width, texel / width) + 0.5f);
    }
    results[index] = sum.r + sum.g + sum.b + sum.a;
}

// 16 clusters of four bilinear samples a thread. The texture's side is a power of two.
kernel void filter_rows(LINEAR_ARGUMENTS) {
    constexpr sampler bilinear(coord::pixel, filter::linear);
    const float2 cluster[] = {{0, 0}, {1.7f, 0.3f}, {0.3f, 1.7f}, {2.1f, 1.1f}};
    const uint width = image.get_width(), texels = width * image.get_height();
    Color sum = 0;
    for (uint i = 0; i < 16; i++) {
        const uint texel = (index + i * stride) & (texels - 1);
        const float2 at = float2(texel & (width - 1), texel >> ctz(width)) + float2(0.4f, 0.6f);
#pragma unroll
        for (int j = 0; j < 4; j++) sum += image.sample(bilinear, at + cluster[j]);
    }
    results[index] = sum.r + sum.g + sum.b + sum.a;
}

static uint scramble(uint bits) { return fold(0x846ca68bu * fold(0x7feb352du * fold(bits, 16), 15), 16); }

template <bool IS_SCATTERED>
static float sum_of_samples(texture2d<float> image, sampler how, uint2 at, uint samples, uint side, float offset) {
    float4 sum = 0;
    for (uint i = 0; i < samples; i++) {
        uint2 texel = at + 1024 * uint2(i % 8, i / 8);
        if (IS_SCATTERED) {
            texel.x = scramble(at.x + 2048 * at.y + 0x9E3779B1u * i + 0x1234);
            texel.y = scramble(texel.x ^ 0x68E31DA4u);
        }
        sum += image.sample(how, (float2(texel & (side - 1)) + offset) * (1.0f / side));
    }
    return dot(sum, float4(1, 2, 3, 5));
}

#define WINDOW_ARGUMENTS                                                                              \
    texture2d<float> image, sampler how, device float* results, constant uint& samples, constant uint& side, \
    constant float& offset, uint2 at [[thread_position_in_grid]], uint2 grid [[threads_per_grid]]

kernel void coherent(WINDOW_ARGUMENTS) {
    results[at.y * grid.x + at.x] = sum_of_samples<false>(image, how, at, samples, side, offset);
}

kernel void scattered(WINDOW_ARGUMENTS) {
    results[at.y * grid.x + at.x] = sum_of_samples<true>(image, how, at, samples, side, offset);
}

// The mean of 2 x 2 texels. Only the reading is timed: `limit` is set so that nothing is ever stored.
kernel void halve(texture2d<float> image, texture2d<float, access::write> smaller, constant float& limit,
                  uint2 at [[thread_position_in_grid]], uint2 grid [[threads_per_grid]]) {
    constexpr sampler bilinear(filter::linear);
    const float4 mean = image.sample(bilinear, (float2(at) + 0.5f) / float2(grid));
    if (all(mean < limit)) smaller.write(mean, at);
}
