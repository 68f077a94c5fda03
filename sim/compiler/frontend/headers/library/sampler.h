// Samplers, packed as samplers.py describes, and the options of a single sample.
namespace metal {
enum class coord { pixel, normalized };
#define __TS_FILTER(name) enum class name { nearest = __TS_FILTER_NEAREST, linear = __TS_FILTER_LINEAR };
__TS_FILTER(filter) __TS_FILTER(min_filter) __TS_FILTER(mag_filter)
enum class mip_filter {
  none = __TS_MIPFILTER_NOT_MIPMAPPED, nearest = __TS_MIPFILTER_NEAREST, linear = __TS_MIPFILTER_LINEAR
};
#define __TS_ADDRESS(name)                                                                            \
  enum class name {                                                                                   \
    clamp_to_zero = __TS_ADDRESSMODE_CLAMP_TO_ZERO, clamp_to_edge = __TS_ADDRESSMODE_CLAMP_TO_EDGE,   \
    repeat = __TS_ADDRESSMODE_REPEAT, mirrored_repeat = __TS_ADDRESSMODE_MIRROR_REPEAT,               \
    clamp_to_border = __TS_ADDRESSMODE_CLAMP_TO_BORDER_COLOR                                          \
  };
__TS_ADDRESS(address) __TS_ADDRESS(s_address) __TS_ADDRESS(t_address) __TS_ADDRESS(r_address)
enum class compare_func {
  none = __TS_COMPAREFUNCTION_NEVER, never = __TS_COMPAREFUNCTION_NEVER, always = __TS_COMPAREFUNCTION_ALWAYS,
  less = __TS_COMPAREFUNCTION_LESS, less_equal = __TS_COMPAREFUNCTION_LESS_EQUAL,
  greater = __TS_COMPAREFUNCTION_GREATER, greater_equal = __TS_COMPAREFUNCTION_GREATER_EQUAL,
  equal = __TS_COMPAREFUNCTION_EQUAL, not_equal = __TS_COMPAREFUNCTION_NOT_EQUAL
};
enum class border_color {
  transparent_black = __TS_BORDERCOLOR_TRANSPARENT_BLACK, opaque_black = __TS_BORDERCOLOR_OPAQUE_BLACK,
  opaque_white = __TS_BORDERCOLOR_OPAQUE_WHITE
};
struct max_anisotropy {
  int __most;
  constexpr max_anisotropy(int most) : __most(most) {}
};
struct lod_clamp {
  float __least, __most;
  constexpr lod_clamp(float least, float most) : __least(least), __most(most) {}
};

struct sampler {
  uint __handle_low = uint(__TS_DEFAULT_SAMPLER), __handle_high = __TS_DEFAULT_SAMPLER >> 32;

  template <class... Options> requires(!__is_same(Options, sampler) && ...) constexpr sampler(Options... options) {
    (__set(options), ...);
  }

  template <class Value> constexpr void __put(int shift, int bits, Value value) {
    __handle_low = (__handle_low & ~(((1u << bits) - 1) << shift)) | uint(value) << shift;
  }
  static constexpr uint __steps(float level) {
    float steps = level * __TS_LOD_STEPS + 0.5f;
    return steps < 0 ? 0 : steps > 0xffff ? 0xffff : uint(steps);
  }
#define __TS_SETTING(Option, field) constexpr void __set(Option value) { __put(__TS_FIELD_##field, value); }
  __TS_SETTING(min_filter, min_filter) __TS_SETTING(mag_filter, mag_filter) __TS_SETTING(mip_filter, mip_filter)
  __TS_SETTING(s_address, s_address) __TS_SETTING(t_address, t_address) __TS_SETTING(r_address, r_address)
  __TS_SETTING(border_color, border_color) __TS_SETTING(compare_func, compare)
  __TS_SETTING(coord, normalized_coordinates)
  constexpr void __set(filter both) { __set(min_filter(both)), __set(mag_filter(both)); }
  constexpr void __set(address all) { __set(s_address(all)), __set(t_address(all)), __set(r_address(all)); }
  constexpr void __set(max_anisotropy value) { __put(__TS_FIELD_max_anisotropy, value.__most); }
  constexpr void __set(lod_clamp range) { __handle_high = __steps(range.__least) | __steps(range.__most) << 16; }
};

#define __TS_LEVEL_OPTION(name) \
  struct name { float __value; constexpr name(float value) : __value(value) {} };
__TS_LEVEL_OPTION(bias) __TS_LEVEL_OPTION(level) __TS_LEVEL_OPTION(min_lod_clamp)
template <int N> struct __gradient {
  vec<float, N> __x, __y;
  constexpr __gradient(vec<float, N> x, vec<float, N> y) : __x(x), __y(y) {}
};
typedef __gradient<2> gradient2d;
typedef __gradient<3> gradient3d, gradientcube;
enum class component { x, y, z, w };
}  // namespace metal
