// Probes of launch rate, the L1's ports and memory latency.
#include <metal_stdlib>
using namespace metal;

kernel void nothing() {}

#define STRIDED                                                                                  \
    device volatile uint* words, device uint* results, constant uint& stride, constant uint& trips, \
    uint lane [[thread_index_in_simdgroup]], uint index [[thread_position_in_grid]]

// Every SIMD group uses the same few lines, eight accesses at a time.
kernel void strided_load(STRIDED) {
    uint seen = 0;
    for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
        for (uint i = 0; i < 8; i++) seen += words[lane * stride];
    }
    results[index] = seen;
}

kernel void strided_store(STRIDED) {
    for (uint trip = 0; trip < trips; trip++) {
#pragma unroll
        for (uint i = 0; i < 8; i++) words[lane * stride] = lane;
    }
}

// Each word holds its own index. An odd number of lines a hop visits every line once before any again.
kernel void chase(device const uint* words, device uint* last, constant uint& count) {
    uint at = 0;
    for (uint hop = 0; hop < count / 32; hop++) at = (words[at] + 32 * 40503) & (count - 1);
    *last = at;
}
