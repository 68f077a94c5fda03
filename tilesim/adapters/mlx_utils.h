// The names that MLX declares before a custom kernel, as far as such kernels commonly use them.
// Functions have no debug information, so that their cost lands on the line that calls them.
#include <metal_stdlib>
using namespace metal;

// MLX sets only the maths mode, which leaves a function without a namespace at its `fast::` form.
#pragma tilesim fast_functions

using float16_t = half;
using bfloat16_t = bfloat;

#define MLX_MTL_PRAGMA_UNROLL _Pragma("clang loop unroll(full)")
#define TILESIM_HELPER __attribute__((nodebug)) inline

// Metal's functions take a bfloat as a float, and give a float. MLX adds forms that round the result.
#define TILESIM_OF_1(f) TILESIM_HELPER bfloat f(bfloat x) { return bfloat(f(float(x))); }
#define TILESIM_OF_2(f) TILESIM_HELPER bfloat f(bfloat x, bfloat y) { return bfloat(f(float(x), float(y))); }
#define TILESIM_OF_3(f) \
    TILESIM_HELPER bfloat f(bfloat x, bfloat y, bfloat z) { return bfloat(f(float(x), float(y), float(z))); }
#define TILESIM_BFLOAT_FUNCTIONS \
    TILESIM_OF_1(abs) TILESIM_OF_1(acos) TILESIM_OF_1(acosh) TILESIM_OF_1(asin) TILESIM_OF_1(asinh) \
    TILESIM_OF_1(atan) TILESIM_OF_1(atanh) TILESIM_OF_1(ceil) TILESIM_OF_1(cos) TILESIM_OF_1(cosh) \
    TILESIM_OF_1(cospi) TILESIM_OF_1(exp) TILESIM_OF_1(exp10) TILESIM_OF_1(exp2) TILESIM_OF_1(fabs) \
    TILESIM_OF_1(floor) TILESIM_OF_1(fract) TILESIM_OF_1(log) TILESIM_OF_1(log10) TILESIM_OF_1(log2) \
    TILESIM_OF_1(rint) TILESIM_OF_1(round) TILESIM_OF_1(rsqrt) TILESIM_OF_1(sin) TILESIM_OF_1(sinh) \
    TILESIM_OF_1(sinpi) TILESIM_OF_1(sqrt) TILESIM_OF_1(tan) TILESIM_OF_1(tanh) TILESIM_OF_1(tanpi) \
    TILESIM_OF_1(trunc) \
    TILESIM_OF_2(atan2) TILESIM_OF_2(divide) TILESIM_OF_2(fdim) TILESIM_OF_2(fmax) TILESIM_OF_2(fmin) \
    TILESIM_OF_2(fmod) TILESIM_OF_2(max) TILESIM_OF_2(min) TILESIM_OF_2(nextafter) TILESIM_OF_2(pow) \
    TILESIM_OF_2(powr) \
    TILESIM_OF_3(fma) TILESIM_OF_3(fmax3) TILESIM_OF_3(fmedian3) TILESIM_OF_3(fmin3) TILESIM_OF_3(max3) \
    TILESIM_OF_3(median3) TILESIM_OF_3(min3)
namespace metal {
TILESIM_BFLOAT_FUNCTIONS
namespace fast { TILESIM_BFLOAT_FUNCTIONS }
namespace precise { TILESIM_BFLOAT_FUNCTIONS }
}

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

TILESIM_HELPER bfloat log1p(bfloat x) { return bfloat(log1p(float(x))); }

TILESIM_HELPER uint16_t bfloat16_to_uint16(bfloat value) { return as_type<uint16_t>(value); }
TILESIM_HELPER bfloat uint16_to_bfloat16(uint16_t bits) { return as_type<bfloat>(bits); }
