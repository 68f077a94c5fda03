// Triangles of six pixels at random places, made from the vertex's number alone.
#include "screen.h"
#include "varyings.h"

struct Varyings {
    float4 position [[position]];
    uint triangle [[flat]];
    EACH_VARYING(DECLARE_VARYING)
};

static uint scramble(uint bits) { return fold(3266489917u * fold(2246822519u * fold(bits, 16), 13), 16); }

vertex Varyings place(uint index [[vertex_id]]) {
    const uint triangle = index / 3, bits = scramble(triangle);
    const uint2 pixel = 4 + uint2(bits, bits >> 11) % 2048 % 2040;
#define VALUE(k) float4(scramble(16 * triangle + k) % 1024, k, triangle % 1024, 1),
    return {small_triangle_corner(pixel, index % 3), triangle, EACH_VARYING(VALUE)};
}

static float4 shade(Varyings in, uint zero) {
    float sum = 0;
#define ADD(k) sum += in.varying##k.x + in.varying##k.y * in.varying##k.z;
    EACH_VARYING(ADD)
    return color_of_bytes(scramble(in.triangle + 12345)) + float(as_type<uint>(sum) & zero);
}

fragment float4 one_target(Varyings in [[stage_in]], constant uint& zero) { return shade(in, zero); }

struct Targets {
    float4 first [[color(0)]];
    float4 second [[color(1)]];
    float4 third [[color(2)]];
    float4 fourth [[color(3)]];
};

fragment Targets four_targets(Varyings in [[stage_in]], constant uint& zero) {
    const float4 color = shade(in, zero);
    return {color, color.gbar, color.barg, color.argb};
}
