// Integer functions. The vector forms of those that floats share are in math.h.
template <class T> constexpr int __ts_width = 8 * sizeof(T);
template <class T> constexpr auto __ts_unsigned(T x) { return (__make_unsigned(T))x; }

template <class T> constexpr T __ts_high_product(T x, T y) {
  if constexpr (sizeof(T) < 4) {
    return T(__is_signed(T) ? int(x) * int(y) >> __ts_width<T> : uint(x) * uint(y) >> __ts_width<T>);
  } else if constexpr (sizeof(T) == 4) {
    return __ts_multiply_high(x, y, __is_signed(T) ? __TS_NUMBER_SIGNED : __TS_NUMBER_UNSIGNED);
  } else {
    ulong x_low = uint(x), x_high = ulong(x) >> 32, y_low = uint(y), y_high = ulong(y) >> 32;
    ulong middle = x_high * y_low + __ts_high_product(uint(x), uint(y));
    ulong high = x_high * y_high + (middle >> 32) + ((x_low * y_high + uint(middle)) >> 32);
    return high - (x < 0 ? y : 0) - (y < 0 ? x : 0);
  }
}

template <class T> constexpr T __ts_saturated_multiply_add(T x, T y, T z) {
  typedef __make_unsigned(T) U;
  U low = U(ulong(x) * ulong(y)), sum = low + U(z);
  T high = T(U(__ts_high_product(x, y)) + U(sum < low) - U(z < 0));
  if (high == (T(sum) < 0 ? T(-1) : T(0))) return T(sum);
  return high < 0 ? metal::numeric_limits<T>::min() : metal::numeric_limits<T>::max();
}

template <class T> constexpr T __ts_low_bits(uint count) {
  typedef metal::conditional_t<sizeof(T) == 8, ulong, uint> U;
  return count >= __ts_width<T> ? T(-1) : T((U(1) << count) - 1);
}

namespace metal {
#define __TS_INTEGER_1(name, ...) __TS_FOR_INTEGERS(__TS_SCALAR_1, name, __VA_ARGS__)
#define __TS_INTEGER_2(name, ...) __TS_FOR_INTEGERS(__TS_SCALAR_2, name, __VA_ARGS__)
#define __TS_INTEGER_3(name, ...) __TS_FOR_INTEGERS(__TS_SCALAR_3, name, __VA_ARGS__)
__TS_INTEGER_1(abs, x < 0 ? -__ts_unsigned(x) : __ts_unsigned(x))
__TS_INTEGER_2(min, y < x ? y : x)
__TS_INTEGER_2(max, x < y ? y : x)
__TS_INTEGER_3(clamp, min(max(x, y), z))
__TS_INTEGER_3(min3, min(min(x, y), z))
__TS_INTEGER_3(max3, max(max(x, y), z))
__TS_INTEGER_3(median3, max(min(x, y), min(max(x, y), z)))

// The rest are templates, which cost nothing to compile until they are used.
#define __TS_BITS_1(name, ...) \
  template <__ts_integer T> constexpr T name(T x) { return T(__VA_ARGS__); } __TS_VECTORS_1(metal, name, T)
#define __TS_BITS_2(name, ...)                                                              \
  template <__ts_integer T> constexpr T name(T x, __ts_given<T> y) { return T(__VA_ARGS__); } \
  __TS_VECTORS_2(metal, name, T)
#define __TS_BITS_3(name, ...)                                                                               \
  template <__ts_integer T> constexpr T name(T x, __ts_given<T> y, __ts_given<T> z) { return T(__VA_ARGS__); } \
  __TS_VECTORS_3(metal, name)
__TS_BITS_1(clz, __builtin_clzg(__ts_unsigned(x), __ts_width<T>))
__TS_BITS_1(ctz, __builtin_ctzg(__ts_unsigned(x), __ts_width<T>))
__TS_BITS_1(popcount, __builtin_popcountg(__ts_unsigned(x)))
__TS_BITS_1(reverse_bits, __builtin_elementwise_bitreverse(__ts_unsigned(x)))
__TS_BITS_2(addsat, __builtin_elementwise_add_sat(x, y))
__TS_BITS_2(subsat, __builtin_elementwise_sub_sat(x, y))
__TS_BITS_2(hadd, (x & y) + ((x ^ y) >> 1))
__TS_BITS_2(rhadd, (x | y) - ((x ^ y) >> 1))
__TS_BITS_2(mulhi, __ts_high_product(x, y))
__TS_BITS_2(mul24, __ts_unsigned(x) * __ts_unsigned(y))
__TS_BITS_2(rotate, __ts_unsigned(x) << (y & (__ts_width<T> - 1)) |
                        __ts_unsigned(x) >> (-__ts_unsigned(y) & (__ts_width<T> - 1)))
__TS_BITS_3(madhi, __ts_unsigned(__ts_high_product(x, y)) + __ts_unsigned(z))
__TS_BITS_3(mad24, __ts_unsigned(x) * __ts_unsigned(y) + __ts_unsigned(z))
__TS_BITS_3(madsat, __ts_saturated_multiply_add(x, y, z))

template <__ts_integer T> constexpr auto absdiff(T x, __ts_given<T> y) {
  return __ts_unsigned(T(__ts_unsigned(max(x, y)) - __ts_unsigned(min(x, y))));
}
__TS_VECTORS_2(metal, absdiff, make_unsigned_t<T>)

template <__ts_integer T> constexpr T extract_bits(T x, uint offset, uint bits) {
  if (bits == 0) return 0;
  if constexpr (__is_signed(T))
    return T(__ts_unsigned(x) << (__ts_width<T> - offset - bits)) >> (__ts_width<T> - bits);
  return (x >> offset) & __ts_low_bits<T>(bits);
}
template <__ts_integer T> constexpr T insert_bits(T base, __ts_given<T> insert, uint offset, uint bits) {
  if (bits == 0) return base;
  T mask = T(__ts_unsigned(__ts_low_bits<T>(bits)) << offset);
  return (base & ~mask) | (T(__ts_unsigned(insert) << offset) & mask);
}
template <__TS_ANY_VECTOR> constexpr vec<T, N> extract_bits(__TS_VECTOR x, uint offset, uint bits) {
  __TS_BUILD(T, N, metal::extract_bits(x[i], offset, bits))
}
template <__TS_ANY_VECTOR>
constexpr vec<T, N> insert_bits(__TS_VECTOR base, __TS_LIKE_VECTOR insert, uint offset, uint bits) {
  __TS_BUILD(T, N, metal::insert_bits(base[i], insert[i], offset, bits))
}
}  // namespace metal
