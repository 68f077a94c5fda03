// Geometric functions. `length`, `distance` and `normalize` are with the maths functions.
namespace metal {
template <__TS_ANY_VECTOR> constexpr T dot(__TS_VECTOR x, __TS_LIKE_VECTOR y) { return __ts_dot(x, y); }
template <__TS_ANY_VECTOR, __ts_number S> constexpr T dot(S x, __TS_VECTOR y) { return __ts_dot(y, x); }
template <__TS_ANY_VECTOR> constexpr T length_squared(__TS_VECTOR x) { return __ts_dot(x, x); }
template <__TS_ANY_VECTOR> constexpr T distance_squared(__TS_VECTOR x, __TS_LIKE_VECTOR y) {
  return metal::length_squared(x - y);
}
template <class T, bool P> constexpr vec<T, 3> cross(__ts_vector<T, 3, P> a, __ts_given<vec<T, 3>> b) {
  return vec<T, 3>(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
template <__TS_ANY_VECTOR>
constexpr vec<T, N> faceforward(__TS_VECTOR normal, __TS_LIKE_VECTOR incident, __TS_LIKE_VECTOR reference) {
  return metal::select(-normal, normal, __ts_dot(reference, incident) < 0);
}
template <__TS_ANY_VECTOR> constexpr vec<T, N> reflect(__TS_VECTOR incident, __TS_LIKE_VECTOR normal) {
  return incident - T(2) * __ts_dot(normal, incident) * normal;
}
template <__TS_ANY_VECTOR>
constexpr vec<T, N> refract(__TS_VECTOR incident, __TS_LIKE_VECTOR normal, __ts_given<T> eta) {
  T cosine = __ts_dot(normal, incident), k = T(1) - eta * eta * (T(1) - cosine * cosine);
  return metal::select(eta * incident - (eta * cosine + metal::sqrt(k)) * normal, 0, k < 0);
}
}  // namespace metal
