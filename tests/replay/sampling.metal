#include <metal_stdlib>
using namespace metal;

static uint scramble(uint x) {
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

static float churn(float x, uint trips) {
    for (uint trip = 0; trip < trips; trip++) x = fma(x, x, 0.1f);
    return x;
}

kernel void idle() {}

// Each of these reads `n` floats in its own way. They write one line, to leave the caches to the reads.
#define READER(name, value) \
    kernel void name(device const float *data, device float *out, constant uint &n, constant uint &trips, \
                     uint i [[thread_position_in_grid]], uint threads [[threads_per_grid]]) { \
        out[i % 32] = churn(value, trips); \
    }

static float sweep(device const float *data, uint first, uint step, uint n) {
    float sum = 0;
    for (uint j = first; j < n; j += step) sum += data[j];
    return sum;
}

READER(stream, data[i])
READER(loop, sweep(data, i, threads, n))
READER(modulo, data[i % n])
READER(gather, data[scramble(i) % n])
// Three reads in four go to the first sixty-fourth.
READER(skewed, data[scramble(i) % (i % 4 ? n / 64 : n)])

// Each of these gives its threads unequal work.
#define WORKER(name, trips) \
    kernel void name(device float *out, uint i [[thread_position_in_grid]], uint threads [[threads_per_grid]], \
                     uint group [[threadgroup_position_in_grid]]) { \
        if (uint count = trips) out[i] = churn(out[i], count); \
    }

WORKER(early_exit, i < threads / 3 ? 600 : 0)
WORKER(ramp, i / (threads / 400))
WORKER(periodic, group % 4 ? 100 : 500)
WORKER(scrambled, 100 + scramble(group) % 200)
WORKER(divergent, scramble(i) % 200)
