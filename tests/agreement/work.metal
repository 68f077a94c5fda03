#include <metal_stdlib>
using namespace metal;
using namespace raytracing;

#define BUFFERS device const float *a, device float *b, constant uint &n, constant uint &k
#define LINE(name) kernel void name(BUFFERS, uint i [[thread_position_in_grid]])
#define PLANE(name) kernel void name(BUFFERS, uint2 p [[thread_position_in_grid]])

static uint scramble(uint x) {
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

static float churn(float x, uint trips) {
    for (uint trip = 0; trip < trips; trip++) x = fract(x * 1.7 + 0.1);
    return x;
}

// Irregular addresses.
LINE(gather) { b[i] = a[scramble(i) % n]; }
LINE(local_gather) { b[i] = a[(i + scramble(i) % k) % n]; }
LINE(skewed_gather) { b[i] = a[scramble(i) % (i % 4 ? n / k : n)]; }
PLANE(warp) {
    const float2 from = float2(p) - 0.5f * n, turn = float2(cos(0.01f * k), sin(0.01f * k));
    const float2 to = float2(from.x * turn.x - from.y * turn.y, dot(from, turn.yx)) + 0.5f * n;
    const uint2 at = uint2(clamp(to, 0.f, n - 1.f));
    b[p.y * n + p.x] = a[at.y * n + at.x];
}

// Uneven loops.
LINE(triangle) {
    float sum = 0;
    for (uint j = 0; j < i / k; j++) sum += rsqrt(a[j] + i);
    b[i] = sum;
}
LINE(heavy_tail) { b[i] = churn(a[i], k * 256 / (1 + scramble(i / 64) % 1024)); }
LINE(one_long) { b[i] = churn(a[i], i == k ? n / 16 : 2); }
LINE(few_long) { b[i] = churn(a[i], i % k == 77 ? 4000 : 2); }
kernel void ragged(BUFFERS, device const uint *starts, uint i [[thread_position_in_grid]]) {
    float sum = 0;
    for (uint at = starts[i / k] + i % k; at < starts[i / k + 1]; at += k) sum += a[at];
    b[i] = sum;
}

// Regular work.
LINE(stream) {
    if (i < n) b[i] = churn(a[i], k);
}
LINE(update) { b[i] += a[i % k]; }
LINE(mirror) { b[i] = a[i] + a[n - 1 - i]; }
LINE(echo) { b[i] = a[i] + a[min(i + k, n - 1)]; }
LINE(two_speeds) { b[i] = i < k ? churn(a[i], 12) : a[i]; }
LINE(reread) {
    float sum = 0;
    for (uint j = 0; j < 16; j++) sum += a[(i + j * k) % n];
    b[i % 32] = sum;
}
LINE(flat_transpose) { b[i] = a[i % n * n + i / n]; }
LINE(total) {
    const float sum = simd_sum(a[i]);
    if (i % k == 0) atomic_fetch_add_explicit((device atomic_float *)b, sum, memory_order_relaxed);
}
PLANE(stencil) {
    const uint at = p.y * n + p.x;
    const bool is_border = p.x == 0 || p.y == 0 || p.x == n - 1 || p.y == n - 1;
    b[at] = is_border ? a[at] : a[at - 1] + a[at + 1] + a[at - n] + a[at + n];
}
PLANE(transpose) { b[p.y * n + p.x] = a[p.x * n + p.y]; }
PLANE(multiply) {
    float sum = 0;
    for (uint j = 0; j < k; j++) sum += a[p.y * k + j] * a[n * k + j * n + p.x];
    b[p.y * n + p.x] = sum;
}
PLANE(gram) {
    if (p.x > p.y) return;
    float sum = 0;
    for (uint j = 0; j < k; j++) sum += a[j * n + p.y] * a[j * n + p.x];
    b[p.y * n + p.x] = sum;
}
kernel void tiled(BUFFERS, uint2 p [[thread_position_in_grid]], uint2 t [[thread_position_in_threadgroup]]) {
    threadgroup float left[16][16], right[16][16];
    float sum = 0;
    for (uint j = 0; j < k; j += 16) {
        left[t.y][t.x] = a[p.y * k + j + t.x];
        right[t.y][t.x] = a[n * k + (j + t.y) * n + p.x];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        sum += left[t.y][t.x ^ 1] * right[t.x][t.y];
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    b[p.y * n + p.x] = sum;
}

kernel void camera(primitive_acceleration_structure world, device float *b, constant uint &n,
                   uint2 p [[thread_position_in_grid]]) {
    const ray path(float3(0, 0, 3), normalize(float3(float2(p) / n - 0.5f, -1)), 0, INFINITY);
    b[p.y * n + p.x] = intersector<>().intersect(path, world).distance;
}

struct Varyings {
    float4 position [[position]];
    float2 uv;
};

// Triangles that crowd toward the middle of the screen, and grow with `size`.
vertex Varyings crowd(uint index [[vertex_id]], constant float &size) {
    const uint own = scramble(index / 3);
    const float2 even = float2(own & 0xFFFF, own >> 16) / 32768 - 1;
    const float2 centre = even * abs(even);
    const float2 at = centre + size * float2(index % 3 == 1, index % 3 == 2);
    return {float4(at, 0.5, 1), at};
}

fragment float4 hot_spot(Varyings in [[stage_in]], constant uint &k, texture2d<float> picture) {
    const float4 texel = picture.sample(sampler(filter::linear, address::repeat), in.uv * 3);
    return churn(texel.x, length(in.uv) < 0.3 ? k : 1);
}
