#include <metal_stdlib>
using namespace metal;

#define THREAD uint i [[thread_position_in_grid]]

kernel void banks(device float *out, constant uint &stride, THREAD) {
    threadgroup float shared[2048];
    shared[i] = i;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    out[i] = shared[i * stride];
}

kernel void read(device const float *in, device float *out, constant uint &stride, constant uint &first, THREAD) {
    out[i] = in[first + i * stride];
}

kernel void permuted(device const float *in, device float *out, THREAD) { out[i] = in[i * 5 % 32]; }

kernel void split(device float *a, device float *b, THREAD) {
    float x = a[i];
    if (i % 4 == 0)
        b[i] = x;  // a quarter
    float z = x * x;  // all
    a[i] = z;
}

kernel void ragged(device float *a, THREAD) {
    float x = a[i];
    #pragma clang loop unroll(disable)
    for (uint trip = 0; trip <= i; trip++)
        x = fma(x, x, x);  // each trip
    a[i] = x;
}

static float square(float x) {
    return x * x;  // the callee
}

kernel void calls(device float *a, device float *b, THREAD) {
    a[i] = square(a[i]);  // by all
    if (i < 8)
        b[i] = square(b[i]);  // by eight
}
