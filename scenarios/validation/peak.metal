// The peak rate of one unit at a time, on values of WIDTH components of SCALAR.
#include <metal_stdlib>
using namespace metal;

#if WIDTH == 1
using Value = SCALAR;
static Value ramp(float start) { return Value(start); }
static float total(Value value) { return value; }
#else
using Value = vec<SCALAR, 4>;
static Value ramp(float start) { return Value(start + float4(0, 1, 2, 3)); }
static float total(Value value) { return value.x + value.y + value.z + value.w; }
#endif

#define ARGUMENTS                                                                                 \
    device const Value* values, device float* results, constant float& seed,                      \
    uint index [[thread_position_in_grid]], uint local [[thread_position_in_threadgroup]],        \
    uint group [[threadgroup_position_in_grid]], uint size [[threads_per_threadgroup]]

// 2048 multiply-adds a thread, in one dependent chain for each component.
kernel void multiply_add(ARGUMENTS) {
    Value value = ramp(seed);
    const Value addend = Value(SCALAR(local));
    for (int trip = 0; trip < 128 / WIDTH; trip++) {
#pragma unroll
        for (int step = 0; step < 16; step++) value = fma(value, value, addend);
    }
    results[index] = total(value);
}

// 4096 products of half matrices a SIMD group, into 16 float accumulators. A threadgroup is one SIMD group.
kernel void multiply_matrices(ARGUMENTS) {
    threadgroup half operands[2][64];
    threadgroup float finished[64];
    for (uint i = 0; i < 4; i++) operands[i / 2][2 * local + i % 2] = half(seed + 0.002f * (i + 1) * local);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    simdgroup_half8x8 left, right;
    simdgroup_load(left, operands[0], 8);
    simdgroup_load(right, operands[1], 8);

    // Each starts from another value, or a compiler could keep one for all.
    simdgroup_float8x8 sums[16];
#pragma unroll
    for (int i = 0; i < 16; i++) sums[i] = simdgroup_float8x8(float(i));
    for (int trip = 0; trip < 256; trip++) {
#pragma unroll
        for (int i = 0; i < 16; i++) simdgroup_multiply_accumulate(sums[i], left, right, sums[i]);
    }
    float2 mine = 0;
#pragma unroll
    for (int i = 0; i < 16; i++) {
        simdgroup_store(sums[i], finished, 8);
        threadgroup_barrier(mem_flags::mem_threadgroup);
        mine += float2(finished[2 * local], finished[2 * local + 1]);
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    results[2 * index] = mine.x;
    results[2 * index + 1] = mine.y;
}

// 16 loads a thread, from a stretch that belongs to its threadgroup.
kernel void read_device(ARGUMENTS) {
    Value sum = 0;
    uint at = 16 * size * group + local;
    for (int load = 0; load < 16; load++, at += size) sum += values[at];
    results[index] = total(sum);
}

// 64 times, each thread takes its neighbour's value through threadgroup memory.
kernel void pass_round(ARGUMENTS) {
    threadgroup Value ring[256];
    const uint neighbour = (local + 1) % size;
    Value value = ramp(index);
    for (int turn = 0; turn < 64; turn++) {
        ring[local] = value;
        threadgroup_barrier(mem_flags::mem_threadgroup);
        value = ring[neighbour];
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    results[index] = total(value);
}
