// The maths, common and relational functions, in `metal`, `metal::fast` and `metal::precise`.
// Fast forms are expanded as the language specification describes them, from the few that the hardware has.

template <__TS_ANY_VECTOR> constexpr T __ts_dot(__TS_VECTOR x, __TS_LIKE_VECTOR y) {
  T sum = x[0] * y[0];
  if constexpr (N > 1) { __TS_EACH(N - 1, sum += x[i + 1] * y[i + 1]) }
  return sum;
}

// It compares bits, since a subnormal number compares as zero.
template <class T> constexpr T __ts_next_after(T x, T y) {
  typedef metal::conditional_t<sizeof(T) == 4, int, short> Bits;
  constexpr int size = metal::numeric_limits<Bits>::max();
  if (x != x || y != y) return x + y;
  int from = as_type<Bits>(x), to = as_type<Bits>(y);
  int start = from < 0 ? -(from & size) : from, end = to < 0 ? -(to & size) : to;
  if (start == end) return y;
  if (start == 0) return as_type<T>(Bits(to & ~size | 1));
  return as_type<T>(Bits(from + ((start < end) == (start > 0) ? 1 : -1)));
}

constexpr float __ts_fast_powr(float x, float y) {
  if (__builtin_constant_p(y) && y == 2) return x < 0 ? __builtin_nanf("") : x * x;
  return __ts_exp2(y * __ts_log2(x));
}

// Unlike `powr`, it raises a negative number to a whole power.
constexpr float __ts_fast_pow(float x, float y) {
  typedef float T;
  if (__builtin_constant_p(y) && y == 2) return x * x;
  bool flips = (x < 0) & (__TS_ROUNDED(trunc, y) == y), is_odd = __TS_ROUNDED(trunc, 0.5f * y) != 0.5f * y;
  float size = __ts_fast_powr(flips ? -x : x, y);
  return flips & is_odd ? -size : size;
}

// The subtraction rounds to 1 for a small negative number.
template <class T> constexpr T __ts_below_one(T x) {
  return x >= 1 ? T(1 - 0.5f * metal::numeric_limits<T>::epsilon()) : x;
}

// NaN once `t` has overflowed, as on the GPU.
constexpr float __ts_fast_tanh(float x) {
  float t = __ts_exp2(x * 2.88539008178f);
  return __ts_fast_divide(t - 1, t + 1);
}

// The sine or cosine of pi * x, which is reduced exactly before it is multiplied.
template <bool Fast> constexpr float __ts_sin_pi(float x, bool is_cosine) {
#pragma clang fp reassociate(off)
  typedef float T;
  float turn = x - 2 * __TS_ROUNDED(rint, 0.5f * x), size = __builtin_fabsf(turn);
  float angle = is_cosine ? 0.5f - size : __builtin_copysignf(__builtin_fminf(size, 1 - size), turn);
  return Fast ? __ts_fast_sin(angle * 3.14159265359f) : __ts_precise_sin(angle * 3.14159265359f);
}

#define __TS_REAL_1(name, ...) __TS_FOR_REALS(__TS_SCALAR_1, name, __VA_ARGS__) __TS_VECTORS_1(__TS_SPACE, name, T)
#define __TS_REAL_2(name, ...) __TS_FOR_REALS(__TS_SCALAR_2, name, __VA_ARGS__) __TS_VECTORS_2(__TS_SPACE, name, T)
#define __TS_REAL_3(name, ...) __TS_FOR_REALS(__TS_SCALAR_3, name, __VA_ARGS__) __TS_VECTORS_3(__TS_SPACE, name)

#define __TS_SPACE metal
#define __TS_FAST __TS_FAST_FUNCTIONS
#define __TS_ROUGH (__TS_FAST && sizeof(T) == 4)
namespace metal {
#include "math_functions.h"
}
#undef __TS_SPACE
#undef __TS_FAST
#undef __TS_ROUGH
#define __TS_ROUGH __TS_FAST

#define __TS_SPACE metal::fast
#define __TS_FAST 1
namespace metal::fast {
#include "math_functions.h"
}
#undef __TS_SPACE
#undef __TS_FAST

#define __TS_SPACE metal::precise
#define __TS_FAST 0
namespace metal::precise {
#include "math_functions.h"
}
#undef __TS_SPACE
#undef __TS_FAST

namespace metal {
// Other functions take a bfloat as a float. For these, the integer forms would be as good a match.
template <class T> concept __bfloat = __is_same(T, bfloat);
template <__bfloat T> T abs(T x) { return T(fabs(float(x))); }
template <__bfloat T> T min(T x, T y) { return T(fmin(float(x), float(y))); }
template <__bfloat T> T max(T x, T y) { return T(fmax(float(x), float(y))); }
template <__bfloat T> T clamp(T x, T low, T high) { return metal::min(metal::max(x, low), high); }

#define __TS_TEST(T, name, ...) constexpr bool name(T x) { return __VA_ARGS__; }
#define __TS_TESTS(name, ...) __TS_FOR_REALS(__TS_TEST, name, __VA_ARGS__) __TS_VECTORS_1(metal, name, bool)
__TS_TESTS(isnan, x != x)
__TS_TESTS(isinf, __builtin_fabsf(x) == __builtin_inff())
__TS_TESTS(isfinite, __builtin_fabsf(x) < __builtin_inff())
__TS_TESTS(isnormal, isfinite(x) && __builtin_fabsf(x) >= numeric_limits<decltype(x)>::min())
__TS_TESTS(signbit, as_type<int>(float(x)) < 0)
constexpr bool isunordered(float x, float y) { return x != x || y != y; }
constexpr bool isordered(float x, float y) { return x == x && y == y; }
__TS_VECTORS_2(metal, isunordered, bool)
__TS_VECTORS_2(metal, isordered, bool)
}  // namespace metal
