#include <metal_stdlib>
using namespace metal;

// c = a b, for row-major n x n matrices. Each thread reads a whole row and column from device memory.
kernel void matmul_naive(device const float* a [[buffer(0)]],
                         device const float* b [[buffer(1)]],
                         device float* c [[buffer(2)]],
                         constant uint& n [[buffer(3)]],
                         uint2 position [[thread_position_in_grid]])
{
    const uint row = position.y;
    const uint column = position.x;
    float sum = 0.0f;
    for (uint k = 0; k < n; ++k) {
        sum += a[row * n + k] * b[k * n + column];
    }
    c[row * n + column] = sum;
}
