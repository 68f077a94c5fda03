// Work that loads one stage each: a chain of integer multiply-adds whose result is masked away at run time.
#include "screen.h"

struct Chain {
    uint steps, zero;
};

static uint run(uint seed, constant Chain& chain) {
    uint state = seed | 1;
    for (uint step = 0; step < chain.steps; step++) state = 1664525u * state + 1013904223u;
    return state;
}

vertex Pixel cover(uint corner [[vertex_id]]) { return {screen_corner(corner, 0.5f)}; }

fragment float4 busy_pixel(Pixel in [[stage_in]], constant Chain& chain) {
    const uint2 pixel = uint2(in.position.xy);
    return pixel_noise(pixel, 0, 255) / 255 + float(run(4099 * pixel.x + pixel.y, chain) & chain.zero);
}

fragment float4 wide_pixel(Pixel in [[stage_in]]) { return pixel_noise(uint2(in.position.xy), 0, 1023) / 1024; }

struct Corner {
    float4 position [[position]];
    uint triangle [[flat]];
};

vertex Corner busy_corner(uint index [[vertex_id]], constant Chain& chain) {
    const uint triangle = index / 3;
    float4 position = small_triangle_corner(4 + 8 * uint2(triangle % 256, triangle / 256), index % 3);
    position.x += float(run(index, chain) & chain.zero);
    return {position, triangle};
}

fragment float4 tint(Corner in [[stage_in]]) { return color_of_bytes(pixel_hash(uint2(in.triangle, 7), 9)); }

kernel void busy_thread(device uint* results, constant Chain& chain, uint index [[thread_position_in_grid]]) {
    results[index] = run(index, chain) + (index & chain.zero);
}
