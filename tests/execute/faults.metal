#include <metal_stdlib>
using namespace metal;

#define THREAD uint i [[thread_position_in_grid]]

kernel void copy(device const float *source, device float *target, constant int &shift, THREAD) {
    float value = source[int(i) + shift];  // the read
    target[i] = value;  // the write
}

kernel void grid(device float *target, constant uint &width, uint2 p [[thread_position_in_grid]]) {
    target[p.y * width + p.x] = 1;
}

kernel void vectors(device const float4 *source, device float4 *target, THREAD) { target[i] = source[i]; }

kernel void count(device atomic_uint *bins, THREAD) {
    atomic_fetch_add_explicit(bins + i, 1, memory_order_relaxed);  // the atomic
}

kernel void declared(device float *target, THREAD) {
    threadgroup float shared[40];
    shared[i] = i;  // the declared array
    threadgroup_barrier(mem_flags::mem_threadgroup);
    target[i] = shared[(i + 1) % 40];
}

kernel void bound(device float *target, threadgroup float *first, threadgroup float *second, THREAD) {
    first[i] = i;  // the bound array
    second[i] = 2 * i;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    target[i] = first[i ^ 1] + second[i ^ 1];
}

kernel void private_array(device float *target, device const uint *indices, THREAD) {
    float own[100];
    for (uint j = 0; j < 100; j++) own[j] = target[j];
    target[i] = own[indices[i]];  // the private array
}

static float fetch(device const float *source, uint index) {
    return source[index];  // the callee
}

kernel void nested(device const float *source, device float *target, THREAD) {
    target[i] = fetch(source, i);  // the caller
}

kernel void skip(device float *target, constant uint &leavers, THREAD) {
    if (i < leavers) {
        target[i] = 1;
        threadgroup_barrier(mem_flags::mem_device);  // the skipped barrier
    }
    target[i] += target[0];
    threadgroup_barrier(mem_flags::mem_device);
}

kernel void leave(device float *target, constant uint &stayers, THREAD) {
    threadgroup float shared[128];
    if (i >= stayers) {
        target[i] = -1;
        return;
    }
    shared[i] = i;
    threadgroup_barrier(mem_flags::mem_threadgroup);  // the barrier
    const float other = shared[stayers - 1 - i];
    threadgroup_barrier(mem_flags::mem_threadgroup);
    target[i] = other;
}

kernel void spin(device atomic_uint *flag) {
    while (atomic_load_explicit(flag, memory_order_relaxed) == 0) {}  // the spin
}

kernel void overshoot(device uint *target, constant uint &end, THREAD) {
    for (uint j = 0; j != end; j += 2) target[i] += j;  // the overshoot
}

kernel void spin_in_step(device atomic_uint *flag) {
    while (atomic_load_explicit(flag, memory_order_relaxed) == 0) threadgroup_barrier(mem_flags::mem_device);  // in step
}

kernel void scatter(device uint *target, constant uint &trips, THREAD) {
    for (uint j = 0; j < trips; j++) target[(i * j * j * 2654435761u) >> 16] = j;
}
