#include <metal_stdlib>
using namespace metal;

// Each threadgroup writes the sum of its share of the values. Run again as one threadgroup, on those
// sums, it gives the total.
kernel void reduce_sum(device const float* values [[buffer(0)]],
                       device float* sums [[buffer(1)]],
                       constant uint& count [[buffer(2)]],
                       threadgroup float* simdgroup_sums [[threadgroup(0)]],
                       uint position [[thread_position_in_grid]],
                       uint grid_size [[threads_per_grid]],
                       uint group [[threadgroup_position_in_grid]],
                       uint lane [[thread_index_in_simdgroup]],
                       uint simdgroup [[simdgroup_index_in_threadgroup]],
                       uint simdgroups [[simdgroups_per_threadgroup]])
{
    // Striding by the whole grid keeps neighbouring lanes on neighbouring addresses.
    float sum = 0.0f;
    for (uint i = position; i < count; i += grid_size) {
        sum += values[i];
    }

    sum = simd_sum(sum);
    if (lane == 0) {
        simdgroup_sums[simdgroup] = sum;
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    // A threadgroup has at most 32 SIMD groups, so one of them can finish the job.
    if (simdgroup == 0) {
        sum = simd_sum(lane < simdgroups ? simdgroup_sums[lane] : 0.0f);
        if (lane == 0) {
            sums[group] = sum;
        }
    }
}
