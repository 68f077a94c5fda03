// Inclusive prefix sums of ints, one a thread, in levels of threadgroups.
#include <metal_stdlib>
using namespace metal;

#define PLACE                                                                              \
    device const uint& count, uint index [[thread_position_in_grid]],                      \
    uint group [[threadgroup_position_in_grid]], uint lane [[thread_index_in_simdgroup]],  \
    uint simd [[simdgroup_index_in_threadgroup]], uint simds [[simdgroups_per_threadgroup]]

static int scan_lanes(int value, uint lane) {
#pragma unroll
    for (ushort distance = 1; distance < 32; distance *= 2) {
        const int lower = simd_shuffle_up(value, distance);
        if (lane >= distance) value += lower;
    }
    return value;
}

static void clear(threadgroup int* shared, uint lane, uint simd) {
    if (simd == 0) shared[lane] = 0;
    threadgroup_barrier(mem_flags::mem_threadgroup);
}

static int scan_threadgroup(int value, threadgroup int* shared, uint lane, uint simd, uint simds) {
    value = scan_lanes(value, lane);
    if (lane == 31 && simd + 1 < simds) shared[simd + 1] = value;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (simd == 0) shared[lane] = scan_lanes(shared[lane], lane);
    threadgroup_barrier(mem_flags::mem_threadgroup);
    return simd > 0 ? value + shared[simd] : value;
}

kernel void scan_groups(device const int* values, device int* scanned, device int* totals, PLACE) {
    threadgroup int shared[32];
    clear(shared, lane, simd);
    const int sum = scan_threadgroup(index < count ? values[index] : 0, shared, lane, simd, simds);
    if (index < count) scanned[index] = sum;
    if (lane == 31 && simd + 1 == simds) totals[group] = sum;
}

kernel void add_bases(device int* scanned, device const int* totals, PLACE) {
    if (group > 0 && index < count) scanned[index] += totals[group - 1];
}

kernel void sum_groups(device const int* values, device int* totals, PLACE) {
    threadgroup int shared[32];
    clear(shared, lane, simd);
    const int sum = simd_sum(index < count ? values[index] : 0);
    if (lane == 0) shared[simd] = sum;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (simd > 0) return;
    const int total = simd_sum(shared[lane]);
    if (lane == 0) totals[group] = total;
}

kernel void scan_from_bases(device const int* values, device int* scanned, device const int* totals, PLACE) {
    threadgroup int shared[32];
    clear(shared, lane, simd);
    int value = index < count ? values[index] : 0;
    if (lane == 0 && simd == 0 && group > 0) value += totals[group - 1];
    value = scan_threadgroup(value, shared, lane, simd, simds);
    if (index < count) scanned[index] = value;
}
