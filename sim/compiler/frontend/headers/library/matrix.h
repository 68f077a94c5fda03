// A matrix is an array of C columns, each a vector of R rows.
namespace metal {
#define __TS_ANY_MATRIX class T, int C, int R
#define __TS_MATRIX matrix<T, C, R>
#define __TS_COLUMNS(count, rows, ...) \
  matrix<T, count, rows> result{};     \
  __TS_EACH(count, result[i] = __VA_ARGS__) return result;

template <class T, int C, int R = C> struct matrix {
  typedef vec<T, R> __column;
  __column columns[C];

  matrix() = default;
  template <__ts_number S> constexpr matrix(S diagonal) : columns{} {
    __TS_EACH((C < R ? C : R), columns[i][i] = T(diagonal))
  }
  constexpr matrix(__column a, __column b) requires(C == 2) : columns{a, b} {}
  constexpr matrix(__column a, __column b, __column c) requires(C == 3) : columns{a, b, c} {}
  constexpr matrix(__column a, __column b, __column c, __column d) requires(C == 4) : columns{a, b, c, d} {}
  template <__ts_number... S> requires(sizeof...(S) == C * R) constexpr matrix(S... elements) : columns{} {
    int next = 0;
    ((columns[next / R][next % R] = T(elements), ++next), ...);
  }
  template <class U> requires(!__is_same(T, U)) constexpr explicit matrix(matrix<U, C, R> other) : columns{} {
    __TS_EACH(C, columns[i] = __column(other[i]))
  }

  template <class Self> constexpr auto& operator[](this Self&& self, int i) { return self.columns[i]; }
  constexpr matrix& operator+=(matrix other) { return *this = *this + other; }
  constexpr matrix& operator-=(matrix other) { return *this = *this - other; }
  template <class Factor> constexpr matrix& operator*=(Factor factor) { return *this = *this * factor; }
  constexpr matrix& operator/=(T divisor) { return *this = *this / divisor; }
};

template <__TS_ANY_MATRIX> constexpr auto operator+(__TS_MATRIX a, __TS_MATRIX b) { __TS_COLUMNS(C, R, a[i] + b[i]) }
template <__TS_ANY_MATRIX> constexpr auto operator-(__TS_MATRIX a, __TS_MATRIX b) { __TS_COLUMNS(C, R, a[i] - b[i]) }
template <__TS_ANY_MATRIX> constexpr auto operator-(__TS_MATRIX a) { __TS_COLUMNS(C, R, -a[i]) }
template <__TS_ANY_MATRIX, __ts_number S> constexpr auto operator*(__TS_MATRIX a, S b) { __TS_COLUMNS(C, R, a[i] * b) }
template <__TS_ANY_MATRIX, __ts_number S> constexpr auto operator*(S a, __TS_MATRIX b) { return b * a; }
template <__TS_ANY_MATRIX, __ts_number S> constexpr auto operator/(__TS_MATRIX a, S b) { __TS_COLUMNS(C, R, a[i] / b) }
template <__TS_ANY_MATRIX, bool P> constexpr vec<T, R> operator*(__TS_MATRIX m, __ts_vector<T, C, P> v) {
  vec<T, R> sum = m[0] * v[0];
  __TS_EACH(C - 1, sum += m[i + 1] * v[i + 1]) return sum;
}
template <__TS_ANY_MATRIX, bool P> constexpr vec<T, C> operator*(__ts_vector<T, R, P> v, __TS_MATRIX m) {
  __TS_BUILD(T, C, __ts_dot(v, m[i]))
}
template <class T, int N, bool P> constexpr auto& operator*=(__TS_VECTOR& v, matrix<T, N, N> m) { return v = v * m; }
template <__TS_ANY_MATRIX, int K> constexpr auto operator*(matrix<T, K, R> a, matrix<T, C, K> b) {
  __TS_COLUMNS(C, R, a * b[i])
}

template <__TS_ANY_MATRIX> constexpr vec<T, C> __row(__TS_MATRIX m, int row) { __TS_BUILD(T, C, m[i][row]) }
template <__TS_ANY_MATRIX> constexpr auto transpose(__TS_MATRIX m) { __TS_COLUMNS(R, C, __row(m, i)) }

template <class T> constexpr T determinant(matrix<T, 2, 2> m) { return m[0].x * m[1].y - m[0].y * m[1].x; }
template <class T> constexpr T determinant(matrix<T, 3, 3> m) { return __ts_dot(m[0], metal::cross(m[1], m[2])); }
template <class T> constexpr T __minor(matrix<T, 4, 4> m, int column, int upper, int lower) {
  return m[column][upper] * m[column + 1][lower] - m[column][lower] * m[column + 1][upper];
}
template <class T> constexpr T determinant(matrix<T, 4, 4> m) {
  return __minor(m, 0, 0, 1) * __minor(m, 2, 2, 3) - __minor(m, 0, 0, 2) * __minor(m, 2, 1, 3) +
         __minor(m, 0, 0, 3) * __minor(m, 2, 1, 2) + __minor(m, 0, 1, 2) * __minor(m, 2, 0, 3) -
         __minor(m, 0, 1, 3) * __minor(m, 2, 0, 2) + __minor(m, 0, 2, 3) * __minor(m, 2, 0, 1);
}

#define __TS_NAME_MATRICES(T, C) \
  typedef matrix<T, C, 2> T##C##x2; typedef matrix<T, C, 3> T##C##x3; typedef matrix<T, C, 4> T##C##x4;
__TS_NAME_MATRICES(half, 2) __TS_NAME_MATRICES(half, 3) __TS_NAME_MATRICES(half, 4)
__TS_NAME_MATRICES(float, 2) __TS_NAME_MATRICES(float, 3) __TS_NAME_MATRICES(float, 4)
}  // namespace metal
