// Indexed meshes with next to no shading.
#include "screen.h"

struct Point {
    float2 position [[attribute(0)]];
};

vertex Pixel flat(Point in [[stage_in]]) { return {float4(in.position, 0.5f, 1)}; }

fragment half4 white() { return 1; }

struct Disc {
    float4 position [[position]];
    float2 from_centre;
};

// One instance in each cell of a square grid, column by column.
vertex Disc disc(uint index [[vertex_id]], uint instance [[instance_id]], device const float2* outline,
                 constant uint& side_bits) {
    const float2 cell = float2(instance >> side_bits, instance & ((1 << side_bits) - 1));
    const float2 at = (cell + 0.5f * outline[index] + 0.5f) / float(1 << side_bits);
    return {float4(1.9f * at - 0.95f, 0, 1), outline[index]};
}

fragment float4 fade(Disc in [[stage_in]]) { return 1 - length(in.from_centre); }
