// A dot product in two passes: a sum for each threadgroup, then one threadgroup adds those.
#include <metal_stdlib>
using namespace metal;

// Half of the remaining threads drop out at each step.
static float by_halving(float value, threadgroup float* shared, uint local, uint size, uint width) {
    shared[local] = value;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    for (uint remaining = size / 2; remaining > 0; remaining /= 2) {
        if (local < remaining) shared[local] += shared[local + remaining];
        if (remaining < width) simdgroup_barrier(mem_flags::mem_threadgroup);
        else threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    return local == 0 ? shared[0] : 0;
}

static float by_simd_sum(float value, threadgroup float* shared, uint local, uint, uint) {
    if (local < 32) shared[local] = 0;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    value = simd_sum(value);
    if (local % 32 == 0) shared[local / 32] = value;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    return local < 32 ? simd_sum(shared[local]) : 0;
}

#define REST                                                                                           \
    device float* sums, device const uint& count, threadgroup float* shared,                           \
    uint index [[thread_position_in_grid]], uint threads [[threads_per_grid]],                         \
    uint local [[thread_position_in_threadgroup]], uint size [[threads_per_threadgroup]],              \
    uint group [[threadgroup_position_in_grid]], uint width [[threads_per_simdgroup]]

kernel void add_products(device const float* x, device const float* y, REST) {
    float sum = 0;
    for (size_t i = index; i < count; i += threads) sum += x[i] * y[i];
    sum = REDUCE(sum, shared, local, size, width);
    if (local == 0) sums[group] = sum;
}

kernel void add_sums(device const float* x, REST) {
    float sum = 0;
    for (size_t i = local; i < count; i += size) sum += x[i];
    sum = REDUCE(sum, shared, local, size, width);
    if (local == 0) sums[0] = sum;
}
