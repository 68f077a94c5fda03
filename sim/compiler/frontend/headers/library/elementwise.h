// Macros that extend a function of scalars to vectors, and the functions that all kinds of number share.
// `space` qualifies the call, so that a user's function of the same name is never picked up.

#define __TS_VECTORS_1(space, name, R) \
  template <__TS_ANY_VECTOR> constexpr vec<R, N> name(__TS_VECTOR a) { __TS_BUILD(R, N, space::name(a[i])) }
#define __TS_VECTORS_2(space, name, R)                                                     \
  template <__TS_ANY_VECTOR> constexpr vec<R, N> name(__TS_VECTOR a, __TS_LIKE_VECTOR b) { \
    __TS_BUILD(R, N, space::name(a[i], b[i]))                                              \
  }                                                                                        \
  template <__TS_ANY_VECTOR, __ts_number S> constexpr vec<R, N> name(S a, __TS_VECTOR b) { \
    return space::name(vec<T, N>(a), b);                                                   \
  }
#define __TS_VECTORS_3(space, name)                                                                            \
  template <__TS_ANY_VECTOR> constexpr vec<T, N> name(__TS_VECTOR a, __TS_LIKE_VECTOR b, __TS_LIKE_VECTOR c) { \
    __TS_BUILD(T, N, space::name(a[i], b[i], c[i]))                                                            \
  }                                                                                                            \
  template <__TS_ANY_VECTOR, __ts_number S> constexpr vec<T, N> name(S a, __TS_VECTOR b, __TS_LIKE_VECTOR c) { \
    return space::name(vec<T, N>(a), b, c);                                                                    \
  }                                                                                                            \
  template <__TS_ANY_VECTOR, __ts_number S, __ts_number U> constexpr vec<T, N> name(S a, U b, __TS_VECTOR c) { \
    return space::name(vec<T, N>(a), b, c);                                                                    \
  }

// Scalar functions are plain overloads, as Metal's are, so that mixed arguments resolve as they do there.
#define __TS_SCALAR_1(U, name, ...) constexpr U name(U x) { typedef U T; return T(__VA_ARGS__); }
#define __TS_SCALAR_2(U, name, ...) constexpr U name(U x, U y) { typedef U T; return T(__VA_ARGS__); }
#define __TS_SCALAR_3(U, name, ...) constexpr U name(U x, U y, U z) { typedef U T; return T(__VA_ARGS__); }
#define __TS_FOR_REALS(define, ...) define(float, __VA_ARGS__) define(half, __VA_ARGS__)
#define __TS_FOR_INTEGERS(define, ...)                                                                    \
  define(char, __VA_ARGS__) define(int8_t, __VA_ARGS__) define(uchar, __VA_ARGS__) define(short, __VA_ARGS__) \
  define(ushort, __VA_ARGS__) define(int, __VA_ARGS__) define(uint, __VA_ARGS__) define(long, __VA_ARGS__)    \
  define(ulong, __VA_ARGS__)

namespace metal {
constexpr bool all(bool x) { return x; }
constexpr bool any(bool x) { return x; }
template <int N, bool P> constexpr bool all(__ts_vector<bool, N, P> x) {
  bool result = true;
  __TS_EACH(N, result &= x[i]) return result;
}
template <int N, bool P> constexpr bool any(__ts_vector<bool, N, P> x) {
  bool result = false;
  __TS_EACH(N, result |= x[i]) return result;
}

#define __TS_SELECT(T, name) constexpr T name(T a, T b, bool condition) { return condition ? b : a; }
__TS_FOR_REALS(__TS_SELECT, select) __TS_FOR_INTEGERS(__TS_SELECT, select) __TS_SELECT(bool, select)
template <class T> requires(__is_same(T, bfloat)) __TS_SELECT(T, select)
template <__TS_ANY_VECTOR>
constexpr vec<T, N> select(__TS_VECTOR a, __TS_LIKE_VECTOR b, __ts_given<vec<bool, N>> condition) {
  __TS_BUILD(T, N, condition[i] ? b[i] : a[i])
}
template <__TS_ANY_VECTOR, __ts_number S>
constexpr vec<T, N> select(S a, __TS_VECTOR b, __ts_given<vec<bool, N>> condition) {
  return metal::select(vec<T, N>(a), b, condition);
}
template <__ts_number T, int N> constexpr vec<T, N> select(T a, T b, vec<bool, N> condition) {
  return metal::select(vec<T, N>(a), b, condition);
}
}  // namespace metal
