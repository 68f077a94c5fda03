// Packing of normalised values into integers. The first component goes in the lowest bits.
template <bool Signed, int... Bits, class T, int N> uint __ts_pack(vec<T, N> values) {
  constexpr int widths[] = {Bits...};
  uint packed = 0, offset = 0;
  __TS_EACH(N, {
    float unit = Signed ? metal::clamp(float(values[i]), -1.0f, 1.0f) : __ts_saturate(values[i]);
    int level = int(metal::rint(unit * ((1 << (widths[i] - Signed)) - 1)));
    packed |= (level & ((1 << widths[i]) - 1)) << offset;
    offset += widths[i];
  })
  return packed;
}

template <class T, bool Signed, int... Bits> auto __ts_unpack(uint packed) {
  constexpr int widths[] = {Bits...}, N = sizeof...(Bits);
  vec<T, N> values;
  uint offset = 0;
  __TS_EACH(N, {
    float level = metal::extract_bits(metal::conditional_t<Signed, int, uint>(packed), offset, widths[i]);
    float unit = level * (1.0f / ((1 << (widths[i] - Signed)) - 1));
    values[i] = T(Signed ? metal::fmax(unit, -1.0f) : unit);
    offset += widths[i];
  })
  return values;
}

template <class T> T __ts_to_srgb(T linear) {
  float x = __ts_saturate(linear);
  return T(x <= 0.0031308f ? 12.92f * x : 1.055f * __ts_fast_powr(x, 1 / 2.4f) - 0.055f);
}
template <class T> T __ts_from_srgb(T x) {
  return T(x <= 0.04045f ? x / 12.92f : __ts_fast_powr((x + 0.055f) / 1.055f, 2.4f));
}

// These are templates only so that they cost nothing to compile until they are used.
namespace metal {
#define __TS_PACKING(U, format, Packed, N, ...)                                                               \
  template <class T = U> Packed pack_##U##_to_##format(__ts_given<vec<T, N>> x) { return __ts_pack<__VA_ARGS__>(x); } \
  template <class T = U> vec<T, N> unpack_##format##_to_##U(Packed x) { return __ts_unpack<T, __VA_ARGS__>(x); }
__TS_FOR_REALS(__TS_PACKING, unorm4x8, uint, 4, false, 8, 8, 8, 8)
__TS_FOR_REALS(__TS_PACKING, snorm4x8, uint, 4, true, 8, 8, 8, 8)
__TS_FOR_REALS(__TS_PACKING, unorm2x16, uint, 2, false, 16, 16)
__TS_FOR_REALS(__TS_PACKING, snorm2x16, uint, 2, true, 16, 16)
__TS_FOR_REALS(__TS_PACKING, unorm10a2, uint, 4, false, 10, 10, 10, 2)
__TS_FOR_REALS(__TS_PACKING, unorm565, ushort, 3, false, 5, 6, 5)

#define __TS_SRGB_PACKING(U, format)                                                                      \
  template <class T = U> uint pack_##U##_to_srgb_##format(__ts_given<vec<T, 4>> x) {                      \
    return pack_##U##_to_##format<T>({__ts_to_srgb(x.r), __ts_to_srgb(x.g), __ts_to_srgb(x.b), x.a});     \
  }                                                                                                       \
  template <class T = U> vec<T, 4> unpack_##format##_srgb_to_##U(uint packed) {                           \
    vec<T, 4> x = unpack_##format##_to_##U<T>(packed);                                                    \
    return {__ts_from_srgb(x.r), __ts_from_srgb(x.g), __ts_from_srgb(x.b), x.a};                          \
  }
__TS_FOR_REALS(__TS_SRGB_PACKING, unorm4x8)
}  // namespace metal
