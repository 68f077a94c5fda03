#include <metal_stdlib>
using namespace metal;

#ifndef TILE
#define TILE 16
#endif

// c = a b, for row-major n x n matrices. A threadgroup of TILE x TILE threads stages one tile of each
// input in threadgroup memory, so every value that it reads from device memory is used TILE times.
kernel void matmul_tiled(device const float* a [[buffer(0)]],
                         device const float* b [[buffer(1)]],
                         device float* c [[buffer(2)]],
                         constant uint& n [[buffer(3)]],
                         uint2 position [[thread_position_in_grid]],
                         uint2 local [[thread_position_in_threadgroup]])
{
    threadgroup float a_tile[TILE][TILE];
    threadgroup float b_tile[TILE][TILE];

    const uint row = position.y;
    const uint column = position.x;
    float sum = 0.0f;
    for (uint start = 0; start < n; start += TILE) {
        // Threads beyond the matrix's edge stay, to fill their cells with zero and to reach the barriers.
        const uint a_column = start + local.x;
        const uint b_row = start + local.y;
        a_tile[local.y][local.x] = row < n && a_column < n ? a[row * n + a_column] : 0.0f;
        b_tile[local.y][local.x] = b_row < n && column < n ? b[b_row * n + column] : 0.0f;
        threadgroup_barrier(mem_flags::mem_threadgroup);

        for (uint k = 0; k < TILE; ++k) {
            sum += a_tile[local.y][k] * b_tile[k][local.x];
        }
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    if (row < n && column < n) {
        c[row * n + column] = sum;
    }
}
