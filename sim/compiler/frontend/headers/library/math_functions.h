// Included once for each namespace, which __TS_SPACE names. __TS_FAST chooses the forms.
// __TS_ROUGH does so for those that would miss the accuracy that a `half` has in every mode.
// A `half` goes through `float` wherever the hardware has no 16-bit operation.

__TS_REAL_1(fabs, __builtin_is_constant_evaluated() ? T(__builtin_fabsf(x)) : __builtin_elementwise_abs(x))
__TS_REAL_1(abs, fabs(x))
__TS_REAL_1(floor, __TS_ROUNDED(floor, x))
__TS_REAL_1(ceil, __TS_ROUNDED(ceil, x))
__TS_REAL_1(trunc, __TS_ROUNDED(trunc, x))
__TS_REAL_1(rint, __TS_ROUNDED(rint, x))
__TS_REAL_1(round, __TS_ROUNDED(round, x))
__TS_REAL_2(copysign, __builtin_is_constant_evaluated() ? T(__builtin_copysignf(x, y)) : __builtin_elementwise_copysign(x, y))
__TS_REAL_2(fmin, __builtin_is_constant_evaluated() ? T(__builtin_fminf(x, y)) : __builtin_elementwise_min(x, y))
__TS_REAL_2(fmax, __builtin_is_constant_evaluated() ? T(__builtin_fmaxf(x, y)) : __builtin_elementwise_max(x, y))
__TS_REAL_2(min, fmin(x, y))
__TS_REAL_2(max, fmax(x, y))
__TS_REAL_3(fma, __builtin_is_constant_evaluated() ? T(double(x) * y + z) : __builtin_elementwise_fma(x, y, z))
__TS_REAL_3(fmin3, fmin(fmin(x, y), z))
__TS_REAL_3(fmax3, fmax(fmax(x, y), z))
__TS_REAL_3(fmedian3, fmax(fmin(x, y), fmin(fmax(x, y), z)))
__TS_REAL_3(min3, fmin3(x, y, z))
__TS_REAL_3(max3, fmax3(x, y, z))
__TS_REAL_3(median3, fmedian3(x, y, z))
__TS_REAL_2(fdim, x <= y ? T(0) : x - y)
__TS_REAL_1(fract, __ts_below_one(T(x - floor(x))))
__TS_REAL_2(nextafter, __ts_next_after(x, y))

__TS_REAL_1(saturate, __ts_saturate(x))
__TS_REAL_3(clamp, fmin(fmax(x, y), z))
__TS_REAL_3(mix, x + (y - x) * z)
__TS_FOR_REALS(__TS_SCALAR_1, sign, x > 0 ? T(1) : x < 0 ? T(-1) : x == x ? x : T(0))
// Shaders define their own for integers.
template <__ts_real T, int N, bool P> constexpr vec<T, N> sign(__TS_VECTOR x) { __TS_BUILD(T, N, __TS_SPACE::sign(x[i])) }
__TS_REAL_2(step, y < x ? T(0) : T(1))
template <class T> constexpr T __hermite(T t) { return t * t * (T(3) - T(2) * t); }
__TS_REAL_3(smoothstep, __hermite(saturate(T((z - x) / (y - x)))))

__TS_REAL_2(divide, __TS_FAST ? __ts_fast_divide(x, y) : __ts_precise_divide(x, y))
__TS_REAL_1(sqrt, __TS_FAST ? __ts_fast_sqrt(x) : __ts_precise_sqrt(x))
__TS_REAL_1(rsqrt, __TS_FAST ? __ts_fast_rsqrt(x) : __ts_precise_rsqrt(x))
__TS_REAL_2(fmod, __TS_ROUGH ? x - y * trunc(__ts_fast_divide(x, y)) : __ts_precise_fmod(x, y))
__TS_REAL_1(exp2, __ts_exp2(x))
__TS_REAL_1(log2, __ts_log2(x))
__TS_REAL_1(exp, __TS_FAST ? __ts_exp2(x * 1.44269504089f) : __ts_precise_exp(x))
__TS_REAL_1(exp10, __TS_FAST ? __ts_exp2(x * 3.32192809489f) : __ts_precise_exp10(x))
__TS_REAL_1(log, __TS_FAST ? __ts_log2(x) * 0.69314718056f : __ts_precise_log(x))
__TS_REAL_1(log10, __TS_FAST ? __ts_log2(x) * 0.30102999566f : __ts_precise_log10(x))
__TS_REAL_2(pow, __TS_FAST ? __ts_fast_pow(x, y) : __ts_precise_pow(x, y))
__TS_REAL_2(powr, __TS_FAST ? __ts_fast_powr(x, y) : x < 0 ? __builtin_nanf("") : __ts_precise_pow(x, y))

__TS_REAL_1(sin, __TS_FAST ? __ts_fast_sin(x) : __ts_precise_sin(x))
__TS_REAL_1(cos, __TS_FAST ? __ts_fast_cos(x) : __ts_precise_cos(x))
__TS_REAL_1(tan, __TS_FAST ? __ts_fast_divide(__ts_fast_sin(x), __ts_fast_cos(x)) : __ts_precise_tan(x))
__TS_REAL_1(sinpi, __ts_sin_pi<__TS_FAST>(x, false))
__TS_REAL_1(cospi, __ts_sin_pi<__TS_FAST>(x, true))
__TS_REAL_1(tanpi, divide(sinpi(float(x)), cospi(float(x))))
__TS_REAL_1(asin, __ts_asin(x))
__TS_REAL_1(acos, __ts_acos(x))
__TS_REAL_1(atan, __ts_atan(x))
__TS_REAL_2(atan2, __ts_atan2(x, y))
__TS_REAL_1(sinh, __TS_ROUGH ? 0.5f * (exp(float(x)) - exp(-float(x))) : __ts_sinh(x))
__TS_REAL_1(cosh, __TS_ROUGH ? 0.5f * (exp(float(x)) + exp(-float(x))) : __ts_cosh(x))
__TS_REAL_1(tanh, __TS_ROUGH ? __ts_fast_tanh(x) : __ts_tanh(x))
__TS_REAL_1(asinh, __TS_ROUGH ? log(x + sqrt(float(x) * x + 1)) : __ts_asinh(x))
__TS_REAL_1(acosh, __TS_ROUGH ? log(x + sqrt(float(x) * x - 1)) : __ts_acosh(x))
__TS_REAL_1(atanh, __TS_ROUGH ? 0.5f * log(divide(1.0f + x, 1.0f - x)) : __ts_atanh(x))

template <class T> T sincos(T x, __ts_given<T>& cosine) {
  cosine = __TS_SPACE::cos(x);
  return __TS_SPACE::sin(x);
}
template <class T> T modf(T x, __ts_given<T>& whole) {
  whole = __TS_SPACE::trunc(x);
  return __TS_SPACE::copysign(metal::select(x - whole, T(0), x == whole), x);
}
template <__ts_real T> T ldexp(T x, int exponent) { return T(__builtin_ldexpf(x, exponent)); }
template <__ts_real T> T frexp(T x, int& exponent) { return T(__builtin_frexpf(x, &exponent)); }
template <__ts_real T> int ilogb(T x) {
  int exponent;
  __builtin_frexpf(x, &exponent);
  if (x == 0 || x != x) return numeric_limits<int>::min();
  return __builtin_fabsf(x) == __builtin_inff() ? numeric_limits<int>::max() : exponent - 1;
}
template <__TS_ANY_VECTOR> vec<T, N> ldexp(__TS_VECTOR x, __ts_given<vec<int, N>> exponent) {
  __TS_BUILD(T, N, __TS_SPACE::ldexp(x[i], exponent[i]))
}
template <__TS_ANY_VECTOR> vec<T, N> frexp(__TS_VECTOR x, vec<int, N>& exponent) {
  __TS_BUILD(T, N, __TS_SPACE::frexp(x[i], exponent[i]))
}
__TS_VECTORS_1(__TS_SPACE, ilogb, int)

// The geometric functions that have fast and precise forms.
template <__TS_ANY_VECTOR> constexpr T length(__TS_VECTOR x) { return __TS_SPACE::sqrt(__ts_dot(x, x)); }
template <__TS_ANY_VECTOR> constexpr T distance(__TS_VECTOR x, __TS_LIKE_VECTOR y) { return __TS_SPACE::length(x - y); }
template <__TS_ANY_VECTOR> constexpr vec<T, N> normalize(__TS_VECTOR x) { return x * __TS_SPACE::rsqrt(__ts_dot(x, x)); }
