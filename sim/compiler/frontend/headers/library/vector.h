// Vectors are classes of scalars, so the IR is scalar, as Apple's GPU is.
template <class T, int N, bool Packed> struct __ts_vector;
template <class T, int N> using vec = __ts_vector<T, N, false>;
template <class T, int N> using packed_vec = __ts_vector<T, N, true>;

template <class T> constexpr int __ts_components = 0;
template <class T, int N, bool Packed> constexpr int __ts_components<__ts_vector<T, N, Packed>> = N;
// A class that converts to anything, as naga's zero does, makes a whole vector by itself.
struct __ts_anything {};
template <class S, class T>
concept __ts_scalar_for = __ts_components<S> == 0 &&
                          (__ts_number<S> || __is_enum(S) || __is_convertible(S, T) && !__is_convertible(S, __ts_anything));
template <class S, class T> constexpr int __ts_slots = __ts_scalar_for<S, T> ? 1 : __ts_components<S> ? __ts_components<S> : 99;

// Repeats a statement for each `i` below N. A loop would keep vectors in memory until it had been unrolled.
#define __TS_EACH(N, ...)                                       \
  { constexpr int i = 0; __VA_ARGS__; }                         \
  if constexpr (N > 1) { constexpr int i = 1; __VA_ARGS__; }    \
  if constexpr (N > 2) { constexpr int i = 2; __VA_ARGS__; }    \
  if constexpr (N > 3) { constexpr int i = 3; __VA_ARGS__; }    \
  if constexpr (N > 4) { _Pragma("unroll") for (int i = 4; i < N; ++i) { __VA_ARGS__; } }
#define __TS_BUILD(T, N, ...) \
  vec<T, N> result{};         \
  __TS_EACH(N, result[i] = __VA_ARGS__) return result;

// A swizzle reads as a const copy, so that a write which would be lost in the copy does not compile.
#define __TS_SWIZZLE(name, ...)                                                                      \
  constexpr const vec<T, sizeof(#name) - 1> __get_##name() const { return __gather<__VA_ARGS__>(this); } \
  constexpr vec<T, sizeof(#name) - 1> __put_##name(vec<T, sizeof(#name) - 1> value) {                \
    return __scatter<__VA_ARGS__>(this, value);                                                      \
  }                                                                                                  \
  __declspec(property(get = __get_##name, put = __put_##name)) vec<T, sizeof(#name) - 1> name;

template <class Storage> constexpr auto& __ts_element(Storage& storage, int i) {
  if constexpr (requires { storage.__values; }) {
    return storage.__values[i];
  } else {
    if consteval {
      if constexpr (requires { storage.w; }) if (i == 3) return storage.w;
      if constexpr (requires { storage.z; }) if (i == 2) return storage.z;
      if constexpr (requires { storage.y; }) if (i == 1) return storage.y;
      return storage.x;
    }
    return (&storage.x)[i];
  }
}
template <int... I, class Storage> constexpr auto __gather(const Storage* storage) {
  return vec<__ts_plain<decltype(__ts_element(*storage, 0))>, sizeof...(I)>(__ts_element(*storage, I)...);
}
template <int... I, class Storage, class V> constexpr V __scatter(Storage* storage, V value) {
  static_assert(__builtin_popcount(((1 << I) | ...)) == sizeof...(I), "a swizzle that is written repeats a component");
  int next = 0;
  ((__ts_element(*storage, I) = value[next++]), ...);
  return value;
}

#define __TS_COMPONENT(name, color, i)                                \
  constexpr T __get_##name() const { return __values[i]; }            \
  constexpr T __put_##name(T value) { return __values[i] = value; }   \
  __declspec(property(get = __get_##name, put = __put_##name)) T name, color;
template <class T, int N> struct __ts_storage {
  T __values[N];
  __TS_COMPONENT(x, r, 0) __TS_COMPONENT(y, g, 1) __TS_COMPONENT(z, b, 2) __TS_COMPONENT(w, a, 3)
  __TS_SWIZZLES_4
};
template <class T> struct __ts_storage<T, 1> {
  union { T x, r; };
};
template <class T> struct __ts_storage<T, 2> {
  union { T x, r; };
  union { T y, g; };
  __TS_SWIZZLES_2
};
template <class T> struct __ts_storage<T, 3> {
  union { T x, r; };
  union { T y, g; };
  union { T z, b; };
  __TS_SWIZZLES_3
};
template <class T> struct __ts_storage<T, 4> {
  union { T x, r; };
  union { T y, g; };
  union { T z, b; };
  union { T w, a; };
  __TS_SWIZZLES_4
};

#define __TS_COMPOUND(op)                                                       \
  template <class Self> constexpr Self& operator op##=(this Self& self, vec<T, N> other) { \
    __TS_EACH(N, self[i] = T(self[i] op other[i])) return self;                 \
  }

constexpr int __ts_padded(int n) { return n < 2 ? 1 : 2 * __ts_padded((n + 1) / 2); }

template <class T, int N, bool Packed>
struct alignas(sizeof(T) * (Packed ? 1 : __ts_padded(N))) __ts_vector : __ts_storage<T, N> {
  typedef __ts_storage<T, N> __storage;
  __ts_vector() = default;
  template <__ts_scalar_for<T> S> constexpr __ts_vector(S value) : __storage{} {
    __TS_EACH(N, (*this)[i] = __ts_cast<T>(value))
  }
  template <class U, bool P> requires(!__is_same(T, U) || P != Packed)
  constexpr explicit(!__is_same(T, U)) __ts_vector(__ts_vector<U, N, P> other) : __storage{} {
    __TS_EACH(N, (*this)[i] = __ts_cast<T>(other[i]))
  }
  // A longer vector loses its last components.
  template <class U, int M, bool P> requires(M > N) constexpr explicit __ts_vector(__ts_vector<U, M, P> other) : __storage{} {
    __TS_EACH(N, (*this)[i] = __ts_cast<T>(other[i]))
  }
  template <class... Parts> requires(sizeof...(Parts) > 1 && (__ts_slots<Parts, T> + ...) == N)
  constexpr __ts_vector(Parts... parts) : __storage{} {
    int next = 0;
    (__append(next, parts), ...);
  }
  // Unlike a call, a braced list of scalars leaves the components that it does not reach at zero.
  constexpr __ts_vector(std::initializer_list<T> list)
      __attribute__((diagnose_if(list.size() > N, "excess elements in vector initializer", "error"))) : __storage{} {
    __TS_EACH(N, if (size_t(i) < list.size()) (*this)[i] = list.begin()[i])
  }
  template <class V> requires(__is_volatile(V) && __is_same(__ts_plain<V>, __ts_vector))
  __ts_vector(V& other) { __TS_EACH(N, (*this)[i] = other[i]) }
  template <class Self> requires(__is_volatile(Self))
  void operator=(this Self& self, __ts_vector other) { __TS_EACH(N, self[i] = other[i]) }

  template <class Self> constexpr auto& operator[](this Self&& self, int i) { return __ts_element(self, i); }
  __TS_COMPOUND(+) __TS_COMPOUND(-) __TS_COMPOUND(*) __TS_COMPOUND(/) __TS_COMPOUND(%)
  __TS_COMPOUND(&) __TS_COMPOUND(|) __TS_COMPOUND(^)
  template <class Self, class Count> constexpr Self& operator<<=(this Self& self, Count n) { return self = self << n; }
  template <class Self, class Count> constexpr Self& operator>>=(this Self& self, Count n) { return self = self >> n; }
  constexpr __ts_vector& operator++() { return *this += 1; }
  constexpr __ts_vector& operator--() { return *this -= 1; }
  constexpr __ts_vector operator++(int) { __ts_vector old = *this; *this += 1; return old; }
  constexpr __ts_vector operator--(int) { __ts_vector old = *this; *this -= 1; return old; }

  template <class Part> constexpr void __append(int& next, Part part) {
    if constexpr (__ts_components<Part> == 0) {
      (*this)[next++] = __ts_cast<T>(part);
    } else {
      __TS_EACH(__ts_components<Part>, (*this)[next++] = __ts_cast<T>(part[i]))
    }
  }
};

#define __TS_ANY_VECTOR class T, int N, bool P
#define __TS_VECTOR __ts_vector<T, N, P>
#define __TS_LIKE_VECTOR __ts_given<vec<T, N>>
#define __TS_OPERATOR(op, R)                                                                           \
  template <__TS_ANY_VECTOR> constexpr vec<R, N> operator op(__TS_VECTOR a, __TS_LIKE_VECTOR b) {      \
    __TS_BUILD(R, N, R(a[i] op b[i]))                                                                  \
  }                                                                                                    \
  template <__TS_ANY_VECTOR, __ts_scalar_for<T> S> constexpr vec<R, N> operator op(S a, __TS_VECTOR b) { \
    __TS_BUILD(R, N, R(__ts_cast<T>(a) op b[i]))                                                       \
  }
__TS_OPERATOR(+, T) __TS_OPERATOR(-, T) __TS_OPERATOR(*, T) __TS_OPERATOR(/, T) __TS_OPERATOR(%, T)
__TS_OPERATOR(&, T) __TS_OPERATOR(|, T) __TS_OPERATOR(^, T) __TS_OPERATOR(&&, bool) __TS_OPERATOR(||, bool)
__TS_OPERATOR(==, bool) __TS_OPERATOR(!=, bool) __TS_OPERATOR(<, bool) __TS_OPERATOR(>, bool)
__TS_OPERATOR(<=, bool) __TS_OPERATOR(>=, bool)

// A count may have any integer type, and wraps at the element's width.
#define __TS_SHIFT(op)                                                                                   \
  template <__TS_ANY_VECTOR, class Count> requires(__is_constructible(vec<T, N>, Count) && __ts_components<Count> <= N) \
  constexpr vec<T, N> operator op(__TS_VECTOR a, Count count) {                                          \
    vec<T, N> counts(count);                                                                             \
    __TS_BUILD(T, N, T(a[i] op (counts[i] & (8 * sizeof(T) - 1))))                                       \
  }                                                                                                      \
  template <__TS_ANY_VECTOR, __ts_integer S> constexpr vec<T, N> operator op(S a, __TS_VECTOR counts) {  \
    return vec<T, N>(a) op counts;                                                                       \
  }
__TS_SHIFT(<<) __TS_SHIFT(>>)

template <__TS_ANY_VECTOR> constexpr vec<T, N> operator+(__TS_VECTOR a) { return a; }
template <__TS_ANY_VECTOR> constexpr vec<T, N> operator-(__TS_VECTOR a) { __TS_BUILD(T, N, T(-a[i])) }
template <__TS_ANY_VECTOR> constexpr vec<T, N> operator~(__TS_VECTOR a) {
  __TS_BUILD(T, N, __is_same(T, bool) ? T(!a[i]) : T(~a[i]))
}
template <__TS_ANY_VECTOR> constexpr vec<bool, N> operator!(__TS_VECTOR a) { __TS_BUILD(bool, N, !a[i]) }

// A built-in input at program scope.
template <class Declared, int Input, bool IsOfLanes> Declared __ts_input() {
  typedef __ts_plain<Declared> V;
  constexpr int N = __ts_components<V>;
  static_assert(N <= (Input <= __TS_THREADINPUT_GRID_SIZE ? 3 : 0), "this built-in input has fewer components");
  if constexpr (N == 0) {
    return IsOfLanes ? __ts_thread_input(Input, 0) : __ts_thread_input__grouped(Input, 0);
  } else {
    V result;
    __TS_EACH(N, result[i] = __ts_thread_input__grouped(Input, i)) return result;
  }
}

#define __TS_NAME_VECTOR(T, N)          \
  typedef vec<T, N> T##N;               \
  typedef packed_vec<T, N> packed_##T##N; \
  namespace metal { using ::T##N, ::packed_##T##N; }
#define __TS_NAME_VECTORS(T) __TS_NAME_VECTOR(T, 2) __TS_NAME_VECTOR(T, 3) __TS_NAME_VECTOR(T, 4)
__TS_NAME_VECTORS(bool) __TS_NAME_VECTORS(char) __TS_NAME_VECTORS(uchar) __TS_NAME_VECTORS(short)
__TS_NAME_VECTORS(ushort) __TS_NAME_VECTORS(int) __TS_NAME_VECTORS(uint) __TS_NAME_VECTORS(long)
__TS_NAME_VECTORS(ulong) __TS_NAME_VECTORS(half) __TS_NAME_VECTORS(bfloat) __TS_NAME_VECTORS(float)

namespace metal {
using ::vec, ::packed_vec;
__TS_TRANSFORM(make_scalar, T)
template <__TS_ANY_VECTOR> struct make_scalar<__TS_VECTOR> : __ts_same<T> {};
template <__TS_ANY_VECTOR> struct make_signed<__TS_VECTOR> : __ts_same<vec<__make_signed(T), N>> {};
template <__TS_ANY_VECTOR> struct make_unsigned<__TS_VECTOR> : __ts_same<vec<__make_unsigned(T), N>> {};
template <class T> struct vec_elements : integral_constant<int, __ts_components<T> ? __ts_components<T> : 1> {};
template <__TS_ANY_VECTOR> struct _numeric_limits_impl<__TS_VECTOR> : _numeric_limits_impl<T> {};
template <__TS_ANY_VECTOR> struct is_integral<__TS_VECTOR> : is_integral<T> {};
template <__TS_ANY_VECTOR> struct is_floating_point<__TS_VECTOR> : is_floating_point<T> {};
__TS_PREDICATE(is_vector, __ts_components<T> > 0)
}  // namespace metal
