// Functions across the lanes of a SIMD group or a quad.
inline uint __ts_lane() { return __ts_thread_input(__TS_THREADINPUT_THREAD_INDEX_IN_SIMDGROUP, 0); }

template <class T> concept __ts_shareable = __ts_number<T> || __ts_components<T> > 0;

// Data moves 32 bits at a time, so a pair of halves goes at once.
template <int Kind, int Width, class T> T __ts_move(T data, uint lane) {
  if constexpr (__ts_components<T> > 0 && (sizeof(T) > 4 || __ts_components<T> == 3)) {
    __TS_EACH(__ts_components<T>, data[i] = __ts_move<Kind, Width>(data[i], lane)) return data;
  } else if constexpr (sizeof(T) == 8) {
    ulong low = __ts_shuffle(uint(data), lane, Kind, Width), high = __ts_shuffle(ulong(data) >> 32, lane, Kind, Width);
    return high << 32 | low;
  } else {
    typedef metal::conditional_t<sizeof(T) == 4, uint, metal::conditional_t<sizeof(T) == 2, ushort, uchar>> Bits;
    return as_type<T>(Bits(__ts_shuffle(as_type<Bits>(data), lane, Kind, Width)));
  }
}

template <int Combine, int Scan, int Width, class T> T __ts_combine(T data) {
  if constexpr (__ts_components<T> > 0) {
    __TS_EACH(__ts_components<T>, data[i] = __ts_combine<Combine, Scan, Width>(data[i])) return data;
  } else if constexpr (__ts_real<T>) {
    return T(as_type<float>(__ts_reduce(as_type<uint>(float(data)), Combine, __TS_NUMBER_F32, Scan, Width)));
  } else {
    static_assert(sizeof(T) <= 4, "Metal has no SIMD reductions of 64-bit integers");
    return T(__ts_reduce(data, Combine, __is_signed(T) ? __TS_NUMBER_SIGNED : __TS_NUMBER_UNSIGNED, Scan, Width));
  }
}

// Shifts `data` by `delta` within groups of `modulo` lanes, with `filling` shifted in behind it.
template <bool Up, int Width, class T> T __ts_move_and_fill(T data, T filling, uint delta, uint modulo) {
  uint lane = __ts_lane() % Width, within = lane & (modulo - 1), source = Up ? within - delta : within + delta;
  uint from = lane - within + (source & (modulo - 1));
  T moved = __ts_move<__TS_SHUFFLE_INDEX, Width>(data, from), filled = __ts_move<__TS_SHUFFLE_INDEX, Width>(filling, from);
  return source < modulo ? moved : filled;
}

template <int Width> uint __ts_votes(bool condition) {
  uint votes = __ts_ballot(condition);
  return Width == 32 ? votes : votes >> (__ts_lane() & 28) & 15;
}

namespace metal {
// Not in the specification, but libraries use it.
template <class T, class = void> struct __is_valid_simdgroup_type
    : bool_constant<__ts_shareable<T> && sizeof(make_scalar_t<T>) < 8 && !__is_same(make_scalar_t<T>, bfloat)> {};

#define __TS_SHUFFLE(name, kind, width)                               \
  template <__ts_shareable T> T name(T data, ushort lane) {           \
    return __ts_move<__TS_SHUFFLE_##kind, width>(data, lane);         \
  }
#define __TS_REDUCTION(name, combine, scan, width)                                \
  template <__ts_shareable T> T name(T data) {                                    \
    return __ts_combine<__TS_COMBINE_##combine, __TS_SCAN_##scan, width>(data);   \
  }
#define __TS_GROUP_FUNCTIONS(group, width, Vote)                                                            \
  __TS_SHUFFLE(group##_shuffle, INDEX, width)                                                               \
  __TS_SHUFFLE(group##_broadcast, INDEX, width)                                                             \
  __TS_SHUFFLE(group##_shuffle_up, UP, width)                                                               \
  __TS_SHUFFLE(group##_shuffle_down, DOWN, width)                                                           \
  __TS_SHUFFLE(group##_shuffle_xor, XOR, width)                                                             \
  __TS_SHUFFLE(group##_shuffle_rotate_up, ROTATE_UP, width)                                                 \
  __TS_SHUFFLE(group##_shuffle_rotate_down, ROTATE_DOWN, width)                                             \
  __TS_REDUCTION(group##_sum, ADD, TOTAL, width)                                                            \
  __TS_REDUCTION(group##_product, MULTIPLY, TOTAL, width)                                                   \
  __TS_REDUCTION(group##_min, MIN, TOTAL, width)                                                            \
  __TS_REDUCTION(group##_max, MAX, TOTAL, width)                                                            \
  __TS_REDUCTION(group##_and, AND, TOTAL, width)                                                            \
  __TS_REDUCTION(group##_or, OR, TOTAL, width)                                                              \
  __TS_REDUCTION(group##_xor, XOR, TOTAL, width)                                                            \
  __TS_REDUCTION(group##_prefix_inclusive_sum, ADD, INCLUSIVE, width)                                       \
  __TS_REDUCTION(group##_prefix_exclusive_sum, ADD, EXCLUSIVE, width)                                       \
  __TS_REDUCTION(group##_prefix_inclusive_product, MULTIPLY, INCLUSIVE, width)                              \
  __TS_REDUCTION(group##_prefix_exclusive_product, MULTIPLY, EXCLUSIVE, width)                              \
  template <__ts_shareable T> T group##_broadcast_first(T data) {                                           \
    return __ts_move<__TS_SHUFFLE_FIRST_ACTIVE, width>(data, 0);                                            \
  }                                                                                                         \
  template <__ts_shareable T> T group##_shuffle_and_fill_up(T data, T filling, ushort delta, ushort modulo = width) { \
    return __ts_move_and_fill<true, width>(data, filling, delta, modulo);                                   \
  }                                                                                                         \
  template <__ts_shareable T> T group##_shuffle_and_fill_down(T data, T filling, ushort delta, ushort modulo = width) { \
    return __ts_move_and_fill<false, width>(data, filling, delta, modulo);                                  \
  }                                                                                                         \
  struct group##_vote {                                                                                     \
    typedef Vote vote_t;                                                                                    \
    vote_t __votes;                                                                                         \
    constexpr explicit group##_vote(vote_t votes = 0) : __votes(votes) {}                                   \
    constexpr explicit operator vote_t() const { return __votes; }                                          \
    constexpr bool all() const { return uint(~__votes << (32 - width)) == 0; }                              \
    constexpr bool any() const { return uint(__votes << (32 - width)) != 0; }                               \
  };                                                                                                        \
  inline group##_vote group##_ballot(bool condition) { return group##_vote(__ts_votes<width>(condition)); } \
  inline group##_vote group##_active_threads_mask() { return group##_ballot(true); }                        \
  inline bool group##_any(bool condition) { return __ts_votes<width>(condition) != 0; }                     \
  inline bool group##_all(bool condition) { return __ts_votes<width>(!condition) == 0; }                    \
  inline bool group##_is_first() { return metal::ctz(__ts_votes<width>(true)) == __ts_lane() % width; }     \
  inline bool group##_is_helper_thread() { return __ts_stage_input__helper(0); }

__TS_GROUP_FUNCTIONS(simd, 32, ulong)
__TS_GROUP_FUNCTIONS(quad, 4, ushort)
}  // namespace metal
