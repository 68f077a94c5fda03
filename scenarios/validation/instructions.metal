// COUNT instructions of one kind, unrolled. Each needs the result of the one CHAINS before it.
#include <metal_stdlib>
using namespace metal;

constexpr constant int LIVE = 12;

static float step_fma(float old, float last, float earlier) { return fma(old, last, earlier); }
static float step_exp2(float, float last, float) { return exp2(last); }
static float step_divide(float old, float last, float) { return old / last; }
static float step_sqrt(float, float last, float) { return sqrt(last); }
static float step_sin(float, float last, float) { return sin(last); }
static float step_mulhi(float old, float last, float) {
    return as_type<float>(mulhi(as_type<uint>(old), as_type<uint>(last)));
}

// `ballast` is there to limit how many threadgroups a core holds.
kernel void chain(device const float4* inputs, device float4* outputs, threadgroup float* ballast,
                  ushort lane [[thread_index_in_simdgroup]], ushort simd [[simdgroup_index_in_threadgroup]]) {
    threadgroup_barrier(mem_flags::mem_none);
    float ring[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++) ring[i] = inputs[i / 4][i % 4] + ballast[lane];
#pragma unroll
    for (int i = LIVE; i < LIVE + COUNT; i++)
        ring[i % LIVE] = STEP(ring[i % LIVE], ring[(i - CHAINS) % LIVE], ring[(i - 2 * CHAINS) % LIVE]);
#pragma unroll
    for (int i = 0; i < LIVE; i += 4) outputs[simd + i / 4] = float4(ring[i], ring[i + 1], ring[i + 2], ring[i + 3]);
    threadgroup_barrier(mem_flags::mem_none);
}
