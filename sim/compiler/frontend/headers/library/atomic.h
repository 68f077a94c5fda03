// Atomics and barriers. The executor's memory is always coherent, so orders and scopes change nothing.
namespace metal {
enum memory_order {
  memory_order_relaxed, memory_order_acquire, memory_order_release, memory_order_acq_rel, memory_order_seq_cst
};
enum thread_scope { thread_scope_thread, thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device };
enum class mem_flags {
  mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4, mem_threadgroup_imageblock = 8,
  mem_object_data = 16
};
constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }

inline void threadgroup_barrier(mem_flags) { __ts_barrier(); }
inline void simdgroup_barrier(mem_flags) { __ts_order_memory(); }
inline void atomic_thread_fence(mem_flags, memory_order, thread_scope = thread_scope_device) { __ts_order_memory(); }

template <class T> struct atomic {
  typedef T __type;
  T __value;
};
template <class T> using _atomic = atomic<T>;
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
typedef atomic<bool> atomic_bool;
typedef atomic<ulong> atomic_ulong;
typedef atomic<float> atomic_float;

template <int Combine, class A, class T> T __update(A* object, T value, T expected = T()) {
  constexpr int number = __is_same(T, float) ? __TS_NUMBER_F32 : __is_signed(T) ? __TS_NUMBER_SIGNED : __TS_NUMBER_UNSIGNED;
  static_assert(sizeof(T) == 4, "this atomic operation is supported only on int, uint and float");
  uint bits = as_type<uint>(value), expected_bits = as_type<uint>(expected);
  if constexpr (__is_convertible(A*, volatile __TS_THREADGROUP void*))
    return as_type<T>(__ts_atomic__threadgroup(object, bits, expected_bits, Combine, number));
  else
    return as_type<T>(__ts_atomic__device((volatile __TS_DEVICE void*)object, bits, expected_bits, Combine, number));
}

#define __TS_ATOMIC(name, combine)                                                                          \
  template <class A> typename A::__type atomic_##name##_explicit(A* object, typename A::__type value, memory_order) { \
    return __update<__TS_COMBINE_##combine>(object, value);                                                 \
  }
__TS_ATOMIC(fetch_add, ADD) __TS_ATOMIC(fetch_sub, SUBTRACT) __TS_ATOMIC(fetch_min, MIN) __TS_ATOMIC(fetch_max, MAX)
__TS_ATOMIC(fetch_and, AND) __TS_ATOMIC(fetch_or, OR) __TS_ATOMIC(fetch_xor, XOR) __TS_ATOMIC(exchange, EXCHANGE)

template <class A> typename A::__type atomic_load_explicit(A* object, memory_order) {
  volatile A* shared = object;
  return shared->__value;
}
template <class A> void atomic_store_explicit(A* object, typename A::__type value, memory_order) {
  volatile A* shared = object;
  shared->__value = value;
}
template <class A, class T = typename A::__type>
bool atomic_compare_exchange_weak_explicit(A* object, __ts_given<T>* expected, __ts_given<T> desired, memory_order, memory_order) {
  T wanted = *expected;
  *expected = __update<__TS_COMBINE_COMPARE_EXCHANGE>(object, desired, wanted);
  return as_type<uint>(*expected) == as_type<uint>(wanted);
}
inline void atomic_min_explicit(volatile __TS_DEVICE atomic_ulong* object, ulong value, memory_order) {
  __ts_atomic__wide(object, value, 0, __TS_COMBINE_MIN, __TS_NUMBER_UNSIGNED_64);
}
inline void atomic_max_explicit(volatile __TS_DEVICE atomic_ulong* object, ulong value, memory_order) {
  __ts_atomic__wide(object, value, 0, __TS_COMBINE_MAX, __TS_NUMBER_UNSIGNED_64);
}
}  // namespace metal
