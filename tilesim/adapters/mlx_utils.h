// The names that MLX declares before a custom kernel, as far as such kernels commonly use them.
// Functions have no debug information, so that their cost lands on the line that calls them.
#include <metal_stdlib>
using namespace metal;

using float16_t = half;
using bfloat16_t = bfloat;

#define MLX_MTL_PRAGMA_UNROLL _Pragma("clang loop unroll(full)")
#define TILESIM_HELPER __attribute__((nodebug)) inline

template <typename T>
struct Limits {
    using Range = numeric_limits<T>;
    static constexpr constant T finite_max = Range::max();
    static constexpr constant T finite_min = Range::lowest();
    static constexpr constant T max = Range::has_infinity ? Range::infinity() : Range::max();
    static constexpr constant T min = Range::has_infinity ? T(-Range::infinity()) : Range::lowest();
};

// Where the element of this number, counted in row order, lies in a strided array.
template <typename Index = int64_t>
TILESIM_HELPER Index elem_to_loc(Index number, constant int* shape, constant int64_t* strides, int axes) {
    Index place = 0;
    while (axes-- > 0 && number > 0) {
        Index outer = number / shape[axes];
        place += (number - outer * shape[axes]) * Index(strides[axes]);
        number = outer;
    }
    return place;
}

// The same where x and y are the last two axes, and z counts through the others.
template <typename Index = int64_t>
TILESIM_HELPER Index elem_to_loc(uint3 at, constant int* shape, constant int64_t* strides, int axes) {
    Index in_matrix = Index(strides[axes - 2]) * at.y + Index(strides[axes - 1]) * at.x;
    return elem_to_loc<Index>(Index(at.z), shape, strides, axes - 2) + in_matrix;
}

template <typename T, typename U>
TILESIM_HELPER T ceildiv(T total, U part) { return (total + (part - 1)) / part; }

// The ratio undoes the rounding of the sum (Goldberg, 1991).
TILESIM_HELPER float log1p(float x) {
    float sum = 1 + x;
    return sum == 1 || sum == INFINITY ? x : log(sum) * (x / (sum - 1));
}

TILESIM_HELPER uint16_t bfloat16_to_uint16(bfloat value) { return as_type<uint16_t>(value); }
TILESIM_HELPER bfloat uint16_to_bfloat16(uint16_t bits) { return as_type<bfloat>(bits); }
