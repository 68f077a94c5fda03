// c = a b for row-major matrices, with x along a row of c.
#include <metal_stdlib>
using namespace metal;

struct Shape {
    uint rows, columns, depth;
};

#define OPERANDS device const float* a, device const float* b, device float* c, constant Shape& shape

kernel void direct(OPERANDS, uint2 at [[thread_position_in_grid]]) {
    if (at.x >= shape.columns || at.y >= shape.rows) return;
    float sum = 0;
    for (uint k = 0; k < shape.depth; k++) sum += a[at.y * shape.depth + k] * b[k * shape.columns + at.x];
    c[at.y * shape.columns + at.x] = sum;
}

kernel void staged(OPERANDS, uint2 group [[threadgroup_position_in_grid]],
                   uint2 local [[thread_position_in_threadgroup]]) {
    threadgroup float a_tile[SIDE][SIDE], b_tile[SIDE][SIDE];
    const uint2 at = SIDE * group + local;
    uint a_index = at.y * shape.depth + local.x, b_index = local.y * shape.columns + at.x;
    float sum = 0;
    for (uint done = 0; done < shape.depth; done += SIDE, a_index += SIDE, b_index += SIDE * shape.columns) {
        a_tile[local.y][local.x] = a[a_index];
        b_tile[local.y][local.x] = b[b_index];
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (int k = 0; k < SIDE; k++) sum += a_tile[local.y][k] * b_tile[k][local.x];
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    c[at.y * shape.columns + at.x] = sum;
}

// Sixteen scalar loads, each with a 32-bit index of its own.
static float4x4 block_of(device const float* matrix, uint width, uint top, uint left) {
    float4x4 block;
    for (uint y = 0; y < 4; y++)
        for (uint x = 0; x < 4; x++) block[x][y] = matrix[(top + y) * width + left + x];
    return block;
}

// A thread keeps COUNT blocks of 4 x 4, one above another, in registers.
template <uint COUNT>
static void blocks(OPERANDS, uint2 at) {
    const uint top = 4 * COUNT * at.y, left = 4 * at.x;
    if (left >= shape.columns || top >= shape.rows) return;
    float4x4 sums[COUNT];
#pragma unroll
    for (uint i = 0; i < COUNT; i++) sums[i] = float4x4(0);
    for (uint k = 0; k < shape.depth; k += 4) {
        const float4x4 from_b = block_of(b, shape.columns, k, left);
#pragma unroll
        for (uint i = 0; i < COUNT; i++) sums[i] += block_of(a, shape.depth, top + 4 * i, k) * from_b;
    }
#pragma unroll
    for (uint i = 0; i < COUNT; i++)
        for (uint y = 0; y < 4; y++)
            for (uint x = 0; x < 4; x++) c[(top + 4 * i + y) * shape.columns + left + x] = sums[i][x][y];
}

kernel void blocks_4x4(OPERANDS, uint2 at [[thread_position_in_grid]]) { blocks<1>(a, b, c, shape, at); }

kernel void blocks_8x4(OPERANDS, uint2 at [[thread_position_in_grid]]) { blocks<2>(a, b, c, shape, at); }
