// Operations of an array library, each with the design of its counterpart in MLX.
#include <metal_stdlib>
using namespace metal;

#ifndef HAS_BIAS
#define HAS_BIAS 0
#endif
#ifndef EACH
#define EACH 1
#endif

constant bool takes_maximum [[function_constant(0)]];

#define PLACE                                                                                    \
    uint local [[thread_index_in_threadgroup]], uint lane [[thread_index_in_simdgroup]],         \
    uint simd [[simdgroup_index_in_threadgroup]], uint2 group [[threadgroup_position_in_grid]],  \
    uint2 size [[threads_per_threadgroup]]

// Four SIMD groups compute 64 x 64 elements from padded slices 16 deep. Each has every other matrix of 8 x 8.
kernel void multiply(device const float* a, device const float* b, device const float* bias, device float* c,
                     constant int& columns, constant int& depth, PLACE) {
    constexpr int A_PITCH = 16 + 4, B_PITCH = 64 + 4;
    threadgroup float4 a_slice[64 * A_PITCH / 4], b_slice[16 * B_PITCH / 4];
    const int top = 8 * (simd / 2), left = 8 * (simd % 2);
    a += (size_t(64) * group.y + local / 2) * depth + 8 * (local % 2);
    b += size_t(local / 8) * columns + 64 * group.x + 8 * (local % 8);
    c += (size_t(64) * group.y + top) * columns + 64 * group.x + left;
    threadgroup float4* a_part = a_slice + local / 2 * (A_PITCH / 4) + 2 * (local % 2);
    threadgroup float4* b_part = b_slice + local / 8 * (B_PITCH / 4) + 2 * (local % 8);

    simdgroup_float8x8 sums[16], from_a[4], from_b[4];
#pragma unroll
    for (int i = 0; i < 16; i++) {
        if (HAS_BIAS) simdgroup_load(sums[i], bias + 64 * group.x + left + 16 * (i % 4), 0);
        else sums[i] = simdgroup_float8x8(0);
    }
    for (int done = 0; done < depth; done += 16, a += 16, b += 16 * columns) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (int i = 0; i < 2; i++) {
            a_part[i] = reinterpret_cast<device const float4*>(a)[i];
            b_part[i] = reinterpret_cast<device const float4*>(b)[i];
        }
        threadgroup_barrier(mem_flags::mem_threadgroup);
#pragma unroll
        for (int k = 0; k < 16; k += 8) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                simdgroup_load(from_a[i], (threadgroup float*)a_slice + (top + 16 * i) * A_PITCH + k, A_PITCH);
                simdgroup_load(from_b[i], (threadgroup float*)b_slice + k * B_PITCH + left + 16 * i, B_PITCH);
            }
#pragma unroll
            for (int i = 0; i < 16; i++) simdgroup_multiply_accumulate(sums[i], from_a[i / 4], from_b[i % 4], sums[i]);
        }
    }
#pragma unroll
    for (int i = 0; i < 16; i++) simdgroup_store(sums[i], c + 16 * (i / 4) * columns + 16 * (i % 4), columns);
}

// A threadgroup reduces one stretch of `length` values, each thread four neighbours at a time.
kernel void reduce(device const float* values, device float* results, constant long& count,
                   constant long& length, PLACE) {
    threadgroup float shared[32];
    const float neutral = takes_maximum ? -FLT_MAX : 0;
    const long start = group.x * length;
    long left = min(length, count - start) - 4 * long(local);
    values += start + 4 * local;
    float result = neutral;
    for (; left >= 4; left -= 4 * size.x, values += 4 * size.x)
        for (int i = 0; i < 4; i++) result = takes_maximum ? max(result, values[i]) : result + values[i];
    for (int i = 0; i < left; i++) result = takes_maximum ? max(result, values[i]) : result + values[i];

    result = takes_maximum ? simd_max(result) : simd_sum(result);
    if (lane == 0) shared[simd] = result;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    result = local < size.x / 32 ? shared[local] : neutral;
    result = takes_maximum ? simd_max(result) : simd_sum(result);
    if (local == 0) results[group.x] = result;
}

template <bool IS_MAXIMUM>
static float over_threadgroup(float value, threadgroup float* shared, uint lane, uint simd) {
    value = IS_MAXIMUM ? simd_max(value) : simd_sum(value);
    if (lane == 0) shared[simd] = value;
    threadgroup_barrier(mem_flags::mem_threadgroup);
    if (simd == 0) {
        value = IS_MAXIMUM ? simd_max(shared[lane]) : simd_sum(shared[lane]);
        if (lane == 0) shared[0] = value;
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    return shared[0];
}

// A threadgroup holds one row in registers, four values a thread.
kernel void softmax(device const packed_float4* x, device packed_float4* y, PLACE) {
    threadgroup float maxima[32], sums[32];
    const size_t at = size_t(group.x) * size.x + local;
    float4 values = x[at];
    if (simd == 0) {
        maxima[lane] = -FLT_MAX;
        sums[lane] = 0;
    }
    threadgroup_barrier(mem_flags::mem_threadgroup);
    const float largest = max(max(values.x, values.y), max(values.z, values.w));
    values = fast::exp(values - over_threadgroup<true>(largest, maxima, lane, simd));
    y[at] = values * (1 / over_threadgroup<false>(values.x + values.y + values.z + values.w, sums, lane, simd));
}

static float logistic(float value) {
    const float small = 1 / (1 + exp(abs(value)));
    return value < 0 ? small : 1 - small;
}

#define ELEMENTWISE(name, result)                                                         \
    kernel void name(device const float* x, device const float* scalar, device float* y,  \
                     uint index [[thread_position_in_grid]]) {                            \
        for (uint i = 0; i < EACH; i++) {                                                 \
            const float value = x[EACH * index + i];                                      \
            y[EACH * index + i] = result;                                                 \
        }                                                                                 \
    }

ELEMENTWISE(sigmoid, logistic(value))
ELEMENTWISE(exponential, exp(value))
ELEMENTWISE(less_scalar, value - *scalar)
ELEMENTWISE(over_scalar, value / *scalar)

kernel void copy_strided(device const float* x, device float* y, constant int2& strides,
                         uint index [[thread_position_in_grid]]) {
    y[int(index) * strides.y] = x[int(index) * strides.x];
}
