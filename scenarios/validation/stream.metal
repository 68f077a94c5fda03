// Kernels that pass once over long arrays.
#include <metal_stdlib>
using namespace metal;

#define ARRAYS device const float* x, device float* y, device const uint& count
#define PLACE uint index [[thread_position_in_grid]], uint threads [[threads_per_grid]]

kernel void copy(ARRAYS, PLACE) {
    if (index < count) y[index] = x[index];
}

// The factor is in writable device memory, so it is read again after each store.
kernel void saxpy(ARRAYS, device float& factor, PLACE) {
    for (uint i = index; i < count; i += threads) y[i] += factor * x[i];
}
