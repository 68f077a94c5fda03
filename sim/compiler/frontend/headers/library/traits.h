// Type traits, numeric limits and `array`. Libraries define `is_empty` and `void_t` themselves, so we must not.
template <class T> constexpr T __ts_copy(T value) { return value; }

// Clang does not convert between its two 16-bit floating-point types.
template <class To, class From> constexpr To __ts_cast(From&& value) {
  if constexpr (__ts_real<__ts_plain<To>> && __ts_real<__ts_plain<From>> && sizeof(To) == sizeof(From) &&
                !__is_same(__ts_plain<To>, __ts_plain<From>))
    return To(float(value));
  else
    return static_cast<To>(static_cast<From&&>(value));
}

// A reference that a method returns has lost its address space, and only a C-style cast gives one back.
template <class To, class From> To __ts_reinterpret(From* pointer) { return (To)pointer; }

template <class To, class From> constexpr To as_type(From value) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs two types of the same size");
  return __builtin_bit_cast(To, value);
}

// Stands between a shift's operands: see shifts.py.
struct __ts_wrap {
  template <class Count> Count operator=(Count count) const { return count; }
};
template <class T> struct __ts_shifted {
  T value;
  template <class Count> static constexpr auto wrapped(Count count) {
    if constexpr (__is_scalar(T) && __is_scalar(Count)) return int(count) & (sizeof(T) == 8 ? 63 : 31); else return count;
  }
  template <class Count> constexpr auto operator<<(Count n) const { return value << wrapped(n); }
  template <class Count> constexpr auto operator>>(Count n) const { return value >> wrapped(n); }
};
template <class T> constexpr __ts_shifted<T> operator<<(T value, __ts_wrap) { return {value}; }
template <class T> constexpr __ts_shifted<T> operator>>(T value, __ts_wrap) { return {value}; }

// Each thread assigns a threadgroup array its initialiser.
template <class T> struct __ts_values : __ts_same<__ts_plain<T>> {};
template <class T, size_t N> struct __ts_values<T[N]> : __ts_same<typename __ts_values<T>::type[N]> {};
template <class T, size_t N> void __ts_fill(T (&target)[N], const typename __ts_values<T[N]>::type& values) {
  _Pragma("unroll") for (size_t i = 0; i < N; ++i)
    if constexpr (__is_array(T)) __ts_fill(target[i], values[i]); else target[i] = values[i];
}

// Which component element `i` of a swizzle is.
template <int... Components> constexpr int __ts_pick(int i) {
  int packed = 0, shift = 0;
  ((packed |= Components << shift, shift += 2), ...);
  return packed >> 2 * i & 3;
}

// Clang builds braced lists only into a class of this name and shape.
namespace std {
template <class T> class initializer_list {
  const T* __first;
  size_t __count;

 public:
  constexpr size_t size() const { return __count; }
  constexpr const T* begin() const { return __first; }
  constexpr const T* end() const { return __first + __count; }
};
}  // namespace std

namespace metal {
using std::initializer_list;
using ::as_type, ::half, ::bfloat, ::uchar, ::ushort, ::uint, ::ulong, ::size_t, ::ptrdiff_t;
using ::int8_t, ::uint8_t, ::int16_t, ::uint16_t, ::int32_t, ::uint32_t, ::int64_t, ::uint64_t;
typedef decltype(nullptr) nullptr_t;

template <class T, T Value> struct integral_constant {
  static constexpr T value = Value;
  typedef T value_type;
  typedef integral_constant type;
  constexpr operator T() const { return Value; }
  constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : __ts_same<T> {};
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;
template <bool, class T, class F> struct conditional : __ts_same<T> {};
template <class T, class F> struct conditional<false, T, F> : __ts_same<F> {};
template <bool Condition, class T, class F> using conditional_t = typename conditional<Condition, T, F>::type;
template <class T> T&& declval();

#define __TS_PREDICATE(name, ...)                                  \
  template <class T> struct name : bool_constant<(__VA_ARGS__)> {}; \
  template <class T> constexpr bool name##_v = name<T>::value;
#define __TS_RELATION(name)                                                     \
  template <class A, class B> struct name : bool_constant<__##name(A, B)> {};   \
  template <class A, class B> constexpr bool name##_v = name<A, B>::value;
#define __TS_TRANSFORM(name, ...)                              \
  template <class T> struct name : __ts_same<__VA_ARGS__> {};  \
  template <class T> using name##_t = typename name<T>::type;

__TS_PREDICATE(is_integral, __is_integral(T))
__TS_PREDICATE(is_floating_point, __ts_real<__remove_cv(T)>)
__TS_PREDICATE(is_arithmetic, __ts_number<__remove_cv(T)>)
__TS_PREDICATE(is_signed, __is_signed(T) || __ts_real<__remove_cv(T)>)
__TS_PREDICATE(is_unsigned, __is_unsigned(T))
__TS_PREDICATE(is_scalar, __is_scalar(T))
__TS_PREDICATE(is_void, __is_void(T))
__TS_PREDICATE(is_const, __is_const(T))
__TS_PREDICATE(is_volatile, __is_volatile(T))
__TS_PREDICATE(is_pointer, __is_pointer(T))
__TS_PREDICATE(is_reference, __is_reference(T))
__TS_PREDICATE(is_array, __is_array(T))
__TS_PREDICATE(is_enum, __is_enum(T))
__TS_PREDICATE(is_class, __is_class(T))
__TS_RELATION(is_same)
__TS_RELATION(is_convertible)
__TS_RELATION(is_base_of)
__TS_TRANSFORM(remove_const, __remove_const(T))
__TS_TRANSFORM(remove_volatile, __remove_volatile(T))
__TS_TRANSFORM(remove_cv, __remove_cv(T))
__TS_TRANSFORM(remove_reference, __remove_reference_t(T))
__TS_TRANSFORM(remove_pointer, __remove_pointer(T))
__TS_TRANSFORM(remove_extent, __remove_extent(T))
__TS_TRANSFORM(remove_addrspace, typename __ts_spaceless<T>::type)
__TS_TRANSFORM(add_const, const T)
__TS_TRANSFORM(decay, __decay(T))
__TS_TRANSFORM(make_signed, __make_signed(T))
__TS_TRANSFORM(make_unsigned, __make_unsigned(T))
__TS_TRANSFORM(underlying_type, __underlying_type(T))
template <class... T> struct conjunction : bool_constant<(T::value && ...)> {};
template <class... T> struct disjunction : bool_constant<(T::value || ...)> {};
template <class... T> constexpr bool conjunction_v = conjunction<T...>::value;
template <class... T> constexpr bool disjunction_v = disjunction<T...>::value;
template <class... T> using _disjunction = disjunction<T...>;
__TS_PREDICATE(negation, !T::value)

template <class T, class = void> struct _numeric_limits_impl { static constexpr bool is_specialized = false; };
template <__ts_integer T> struct _numeric_limits_impl<T> {
  static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_signed = __is_signed(T);
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int digits = __is_same(T, bool) ? 1 : 8 * sizeof(T) - is_signed, radix = 2;
  static constexpr T max() { return T(~0UL >> (64 - digits)); }
  static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return 0; }
  static constexpr T infinity() { return 0; }
  static constexpr T quiet_NaN() { return 0; }
};
template <__ts_real T> struct _numeric_limits_impl<T> {
  static constexpr bool is_specialized = true, is_integer = false, is_exact = false, is_signed = true;
  static constexpr bool has_infinity = true, has_quiet_NaN = true;
  static constexpr int digits = __is_same(T, float) ? 24 : __is_same(T, half) ? 11 : 8, radix = 2;
  static constexpr int max_exponent = __is_same(T, half) ? 16 : 128, min_exponent = 3 - max_exponent;
  static constexpr T epsilon() { return T(1.0f / (1 << (digits - 1))); }
  static constexpr T max() { return T((2 - float(epsilon())) * (__is_same(T, half) ? 0x1p15f : 0x1p127f)); }
  static constexpr T min() { return T(__is_same(T, half) ? 0x1p-14f : 0x1p-126f); }
  static constexpr T lowest() { return -max(); }
  static constexpr T denorm_min() { return T(float(min()) * float(epsilon())); }
  static constexpr T round_error() { return T(0.5f); }
  static constexpr T infinity() { return T(__builtin_inff()); }
  static constexpr T quiet_NaN() { return T(__builtin_nanf("")); }
  static constexpr T signaling_NaN() { return T(__builtin_nansf("")); }
};
template <class T> struct numeric_limits : _numeric_limits_impl<__ts_plain<T>> {};

template <class T, size_t N> struct array {
  typedef T value_type;
  T __elements[N ? N : 1];
  static constexpr size_t size() { return N; }
  static constexpr bool empty() { return N == 0; }
  template <class Self> constexpr auto& operator[](this Self&& self, size_t i) { return self.__elements[i]; }
  template <class Self> constexpr auto& front(this Self&& self) { return self.__elements[0]; }
  template <class Self> constexpr auto& back(this Self&& self) { return self.__elements[N - 1]; }
  template <class Self> constexpr auto* data(this Self&& self) { return &self.__elements[0]; }
  template <class Self> constexpr auto* begin(this Self&& self) { return &self.__elements[0]; }
  template <class Self> constexpr auto* end(this Self&& self) { return &self.__elements[0] + N; }
};

template <class T> constexpr void swap(T& a, T& b) {
  __ts_plain<T> first = a;
  a = b;
  b = first;
}
template <class T> using uniform = T;
template <class T> constexpr T make_uniform(T value) { return value; }
}  // namespace metal
