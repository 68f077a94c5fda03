#include <metal_stdlib>
using namespace metal;

// Every thread adds to the histogram in device memory. With few bins, they queue for the same addresses.
kernel void histogram_device(device const uint* samples [[buffer(0)]],
                             device atomic_uint* counts [[buffer(1)]],
                             constant uint& count [[buffer(2)]],
                             uint position [[thread_position_in_grid]],
                             uint grid_size [[threads_per_grid]])
{
    for (uint i = position; i < count; i += grid_size) {
        atomic_fetch_add_explicit(&counts[samples[i]], 1u, memory_order_relaxed);
    }
}

#ifndef BINS
#define BINS 256
#endif

// Each threadgroup counts in its own memory, and adds to device memory once for each bin.
kernel void histogram_threadgroup(device const uint* samples [[buffer(0)]],
                                  device atomic_uint* counts [[buffer(1)]],
                                  constant uint& count [[buffer(2)]],
                                  uint position [[thread_position_in_grid]],
                                  uint grid_size [[threads_per_grid]],
                                  uint local [[thread_position_in_threadgroup]],
                                  uint group_size [[threads_per_threadgroup]])
{
    threadgroup atomic_uint local_counts[BINS];

    for (uint bin = local; bin < BINS; bin += group_size) {
        atomic_store_explicit(&local_counts[bin], 0u, memory_order_relaxed);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    for (uint i = position; i < count; i += grid_size) {
        atomic_fetch_add_explicit(&local_counts[samples[i]], 1u, memory_order_relaxed);
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);

    for (uint bin = local; bin < BINS; bin += group_size) {
        const uint local_count = atomic_load_explicit(&local_counts[bin], memory_order_relaxed);
        atomic_fetch_add_explicit(&counts[bin], local_count, memory_order_relaxed);
    }
}
