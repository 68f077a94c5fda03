#include <metal_stdlib>
using namespace metal;

#define THREAD uint i [[thread_position_in_grid]]
#define TIMES(count) _Pragma("clang loop unroll(full)") for (uint step = 0; step < count; step++)

kernel void idle() {}

kernel void copy(device const float *in, device float *out, THREAD) { out[i] = in[i]; }

kernel void saxpy(device const float *x, device float *y, constant float &a, THREAD) { y[i] += a * x[i]; }

kernel void strided(device const float *in, device float *out, constant uint &stride, THREAD) {
    out[i] = in[i * stride];
}

// The grid reads `n` floats round and round, and writes one line.
kernel void reread(device const float4 *in, device float4 *out, constant uint &n, THREAD) {
    float4 sum = 0;
    TIMES(8) sum += in[(i / 32 * 256 + step * 32 + i % 32) % (n / 4)];
    out[i % 8] = sum;
}

kernel void chains(device float4 *out, constant uint &trips, THREAD) {
    float4 x = out[i];  // the load
    for (uint trip = 0; trip < trips; trip++) {
        TIMES(32) x = fma(x, x, 0.1f);  // the chains
    }
    out[i] = x;
}

// Lanes take the first arm where `i & mask` is 0.
kernel void arms(device float *out, constant uint &mask, THREAD) {
    float x = out[i];
    if (i & mask) {
        TIMES(400) x = fma(x, x, 0.1f);
    } else {
        TIMES(400) x = fma(x, -x, 0.7f);
    }
    out[i] = x;
}

// Each load waits for the one before. `scratch` only takes up room.
kernel void chase(device const uint *next, device uint *out, threadgroup uint *scratch, constant uint &hops,
                  THREAD) {
    uint place = i;
    for (uint hop = 0; hop < hops; hop++)
        place = next[place];  // the hop
    scratch[0] = place;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = place + scratch[1];
}

kernel void banked(device float *out, constant uint &stride, uint local [[thread_index_in_threadgroup]], THREAD) {
    threadgroup float shared[1280];
    shared[local] = i;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    float sum = 0;
    TIMES(64) sum += shared[local % 32 * stride + 3 * step];
    out[i] = sum;
}

kernel void count(device atomic_uint *bins, constant uint &mask, THREAD) {
    atomic_fetch_add_explicit(bins + (i & mask), 1, memory_order_relaxed);
}

// Holds LIVE values through a loop of `heavy` trips, and then few through one of `light`.
template <uint LIVE>
static void pressure(device float *out, uint heavy, uint light, uint i) {
    float values[LIVE];
    TIMES(LIVE) values[step] = out[i] + step;
    for (uint trip = 0; trip < heavy; trip++) {
        TIMES(LIVE) values[step] = fma(values[step], values[step], 0.1f);
    }
    float x = 0;
    TIMES(LIVE) x = fma(x, x, values[step]);
    for (uint trip = 0; trip < light; trip++) x = fma(x, x, 0.1f);
    out[i] = x;
}

kernel void hold_80(device float *out, constant uint &heavy, constant uint &light, THREAD) {
    pressure<80>(out, heavy, light, i);
}

kernel void hold_128(device float *out, constant uint &heavy, constant uint &light, THREAD) {
    pressure<128>(out, heavy, light, i);
}

// One threadgroup in `period` is long.
kernel void uneven(device float *out, constant uint &period, uint group [[threadgroup_position_in_grid]], THREAD) {
    float x = out[i];
    for (uint trip = group % period ? 10 : 1000; trip > 0; trip--) x = fma(x, x, 0.1f);
    out[i] = x;
}
