// c = alpha a b + beta c for row-major matrices, in seven steps of tuning. Sizes are known only at run time.
#include <metal_stdlib>
using namespace metal;

struct Product {
    uint rows, columns, depth;
    float alpha, beta;
};

#define OPERANDS device const float* a, device const float* b, device float* c, constant Product& p
#define TILES threadgroup float* a_tile, threadgroup float* b_tile
#define PLACE uint2 group [[threadgroup_position_in_grid]], uint2 local [[thread_position_in_threadgroup]]

static void update(device float& element, float sum, constant Product& p) {
    element = p.alpha * sum + p.beta * element;
}

static void one_element(OPERANDS, uint row, uint column) {
    if (row >= p.rows || column >= p.columns) return;
    float sum = 0;
    for (uint k = 0; k < p.depth; k++) sum += a[row * p.depth + k] * b[k * p.columns + column];
    update(c[row * p.columns + column], sum, p);
}

// Neighbouring lanes take neighbouring rows, so each reads a line of its own.
kernel void lanes_down(OPERANDS, uint2 position [[thread_position_in_grid]]) {
    one_element(a, b, c, p, position.x, position.y);
}

kernel void lanes_across(OPERANDS, PLACE) {
    one_element(a, b, c, p, 32 * group.x + local.x / 32, 32 * group.y + local.x % 32);
}

// A threadgroup computes SIDE x SIDE elements, a thread HIGH x WIDE of them, from slices DEEP deep.
template <uint SIDE, uint DEEP, uint HIGH, uint WIDE>
static void staged(OPERANDS, TILES, uint block_row, uint block_column, uint index) {
    constexpr uint THREADS = SIDE * SIDE / (HIGH * WIDE), COPIES = SIDE * DEEP / THREADS;
    const uint top = index / (SIDE / WIDE) * HIGH, left = index % (SIDE / WIDE) * WIDE;
    a += block_row * SIDE * p.depth;
    b += block_column * SIDE;
    c += block_row * SIDE * p.columns + block_column * SIDE;

    float sums[HIGH][WIDE] = {};
    for (uint done = 0; done < p.depth; done += DEEP, a += DEEP, b += DEEP * p.columns) {
        for (uint copy = 0; copy < COPIES; copy++) {
            const uint row = index / DEEP + copy * (THREADS / DEEP);
            a_tile[row * DEEP + index % DEEP] = a[row * p.depth + index % DEEP];
        }
        for (uint copy = 0; copy < COPIES; copy++) {
            const uint row = index / SIDE + copy * (THREADS / SIDE);
            b_tile[row * SIDE + index % SIDE] = b[row * p.columns + index % SIDE];
        }
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (uint k = 0; k < DEEP; k++) {
            float from_a[HIGH], from_b[WIDE];
            for (uint y = 0; y < HIGH; y++) from_a[y] = a_tile[(top + y) * DEEP + k];
            for (uint x = 0; x < WIDE; x++) from_b[x] = b_tile[k * SIDE + left + x];
            for (uint y = 0; y < HIGH; y++)
                for (uint x = 0; x < WIDE; x++) sums[y][x] += from_a[y] * from_b[x];
        }
        threadgroup_barrier(mem_flags::mem_threadgroup);
    }
    for (uint y = 0; y < HIGH; y++)
        for (uint x = 0; x < WIDE; x++) update(c[(top + y) * p.columns + left + x], sums[y][x], p);
}

kernel void staged_1x1(OPERANDS, TILES, PLACE) {
    staged<32, 32, 1, 1>(a, b, c, p, a_tile, b_tile, group.x, group.y, local.x);
}

kernel void staged_8x1(OPERANDS, TILES, PLACE) {
    staged<64, 8, 8, 1>(a, b, c, p, a_tile, b_tile, group.y, group.x, local.x);
}

kernel void staged_4x4(OPERANDS, TILES, PLACE) {
    staged<64, 8, 4, 4>(a, b, c, p, a_tile, b_tile, group.y, group.x, local.x);
}

// A SIMD group computes COUNT x COUNT matrices of 8 x 8, straight from device memory. It ignores alpha and beta.
template <uint COUNT>
static void matrices(OPERANDS, uint block_row, uint block_column) {
    a += block_row * 8 * COUNT * p.depth;
    b += block_column * 8 * COUNT;
    c += block_row * 8 * COUNT * p.columns + block_column * 8 * COUNT;

    simdgroup_float8x8 sums[COUNT * COUNT], from_a[COUNT], from_b[COUNT];
#pragma unroll
    for (uint i = 0; i < COUNT * COUNT; i++) sums[i] = simdgroup_float8x8(0);
    for (uint k = 0; k < p.depth; k += 8) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
        for (uint i = 0; i < COUNT; i++) {
            simdgroup_load(from_a[i], a + k + 8 * i * p.depth, p.depth);
            simdgroup_load(from_b[i], b + 8 * i + k * p.columns, p.columns);
        }
#pragma unroll
        for (uint i = 0; i < COUNT * COUNT; i++)
            simdgroup_multiply_accumulate(sums[i], from_a[i % COUNT], from_b[i / COUNT], sums[i]);
    }
#pragma unroll
    for (uint i = 0; i < COUNT * COUNT; i++)
        simdgroup_store(sums[i], c + 8 * (i / COUNT) + 8 * (i % COUNT) * p.columns, p.columns);
}

kernel void matrices_1x1(OPERANDS, PLACE) { matrices<1>(a, b, c, p, group.x, group.y); }

kernel void matrices_4x4(OPERANDS, PLACE) { matrices<4>(a, b, c, p, group.x, 2 * group.y + local.y); }
