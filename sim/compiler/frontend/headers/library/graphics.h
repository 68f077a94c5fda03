// Textures, samplers, logging and fragment functions are declared so that a file which uses them compiles and its
// other kernels run. A kernel that reaches one is refused. Reflection knows a resource by its `__handle`.
namespace metal {
enum class access { sample, read, write, read_write };
enum class coord { normalized, pixel };
enum class filter { nearest, linear, bicubic };
enum class min_filter { nearest, linear, bicubic };
enum class mag_filter { nearest, linear, bicubic };
enum class mip_filter { none, nearest, linear };
enum class address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class s_address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class t_address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class r_address { clamp_to_zero, clamp_to_edge, repeat, mirrored_repeat, clamp_to_border };
enum class compare_func { none, less, less_equal, greater, greater_equal, equal, not_equal, always, never };
enum class border_color { transparent_black, opaque_black, opaque_white };
enum class component { x, y, z, w };
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };

struct sampler {
  ulong __handle;
  template <class... Options> constexpr sampler(Options...) : __handle(0) {}
};

#define __TS_OPTION(name) struct name { template <class... Values> constexpr name(Values...) {} };
__TS_OPTION(max_anisotropy) __TS_OPTION(lod_clamp) __TS_OPTION(bias) __TS_OPTION(level) __TS_OPTION(min_lod_clamp)
__TS_OPTION(gradient2d) __TS_OPTION(gradient3d) __TS_OPTION(gradientcube)

template <class T, class Texel> struct __texture {
  typedef vec<T, 4> __four;
  ulong __handle;
#define __TS_METHOD(Result, name) template <class Place = float2, class... Rest> Result name(sampler, Place, Rest...) const;
  __TS_METHOD(Texel, sample) __TS_METHOD(T, sample_compare)
  __TS_METHOD(__four, gather) __TS_METHOD(__four, gather_compare)
  __TS_METHOD(float, calculate_clamped_lod) __TS_METHOD(float, calculate_unclamped_lod)
  template <class Place = uint2, class... Rest> Texel read(Place, Rest...) const;
  template <class Place = uint2, class... Rest> void write(Texel, Place, Rest...) const;
  uint get_width(uint level = 0) const, get_height(uint level = 0) const, get_depth(uint level = 0) const;
  uint get_num_mip_levels() const, get_num_samples() const, get_array_size() const;
  #define __TS_TEXEL_ATOMIC(name) template <class... Arguments> Texel atomic_##name(Arguments...) const;
  __TS_TEXEL_ATOMIC(load) __TS_TEXEL_ATOMIC(store) __TS_TEXEL_ATOMIC(exchange) __TS_TEXEL_ATOMIC(fetch_add)
  __TS_TEXEL_ATOMIC(fetch_sub) __TS_TEXEL_ATOMIC(fetch_min) __TS_TEXEL_ATOMIC(fetch_max) __TS_TEXEL_ATOMIC(fetch_and)
  __TS_TEXEL_ATOMIC(fetch_or) __TS_TEXEL_ATOMIC(fetch_xor) __TS_TEXEL_ATOMIC(min) __TS_TEXEL_ATOMIC(max)
  template <class... Arguments> bool atomic_compare_exchange_weak(Arguments...) const;
  void fence() const;
};
template <class T, class Texel> bool is_null_texture(__texture<T, Texel>);

#define __TS_TEXTURE(name, ...) \
  template <class T, access = access::sample, memory_coherence = memory_coherence_threadgroup> \
  struct name : __texture<T, __VA_ARGS__> {};
#define __TS_COLOR_AND_DEPTH(shape) __TS_TEXTURE(texture##shape, vec<T, 4>) __TS_TEXTURE(depth##shape, T)
__TS_TEXTURE(texture1d, vec<T, 4>) __TS_TEXTURE(texture1d_array, vec<T, 4>)
__TS_TEXTURE(texture3d, vec<T, 4>) __TS_TEXTURE(texture_buffer, vec<T, 4>)
__TS_COLOR_AND_DEPTH(2d) __TS_COLOR_AND_DEPTH(2d_array) __TS_COLOR_AND_DEPTH(2d_ms)
__TS_COLOR_AND_DEPTH(2d_ms_array) __TS_COLOR_AND_DEPTH(cube) __TS_COLOR_AND_DEPTH(cube_array)

template <class T> struct patch_control_point {
  ulong __handle;
  size_t size() const;
  const T& operator[](size_t) const;
};
struct MTLQuadTessellationFactorsHalf { half edgeTessellationFactor[4], insideTessellationFactor[2]; };
struct MTLTriangleTessellationFactorsHalf { half edgeTessellationFactor[3], insideTessellationFactor; };

template <class T> T dfdx(T);
template <class T> T dfdy(T);
template <class T> T fwidth(T);
struct os_log {
  template <class... Names> constexpr os_log(Names...) {}
#define __TS_LOG(name) template <class... Arguments> void name(Arguments...) const;
  __TS_LOG(log) __TS_LOG(log_debug) __TS_LOG(log_info) __TS_LOG(log_error) __TS_LOG(log_fault)
};
constexpr os_log os_log_default;

void discard_fragment();
uint get_num_samples();
vec<float, 2> get_sample_position(uint);
}  // namespace metal
