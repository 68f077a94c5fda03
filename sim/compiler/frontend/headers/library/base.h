// Scalar types, and what rewritten source refers to.
#define __TS_DEVICE __attribute__((address_space(1)))
#define __TS_THREADGROUP __attribute__((address_space(3)))
#define __TS_CONSTANT const __attribute__((address_space(4)))
#define __TS_OBJECT_DATA __attribute__((address_space(5)))
#define __TS_IGNORE(...)
#define __TS_FOLD(...) (__builtin_constant_p(__VA_ARGS__) ? long(__VA_ARGS__) : -1L)

typedef _Float16 half;
typedef __bf16 bfloat;
typedef signed char int8_t;
typedef unsigned char uchar, uint8_t;
typedef short int16_t;
typedef unsigned short ushort, uint16_t;
typedef int int32_t;
typedef unsigned int uint, uint32_t;
typedef long int64_t, ptrdiff_t, intptr_t;
typedef unsigned long ulong, uint64_t, size_t, uintptr_t;

template <class T> struct __ts_same { typedef T type; };
template <class T> struct __ts_spaceless : __ts_same<T> {};
template <class T> struct __ts_spaceless<__TS_DEVICE T> : __ts_same<T> {};
template <class T> struct __ts_spaceless<__TS_THREADGROUP T> : __ts_same<T> {};
template <class T> struct __ts_spaceless<__TS_OBJECT_DATA T> : __ts_same<T> {};
template <class T> struct __ts_spaceless<__attribute__((address_space(4))) T> : __ts_same<T> {};
template <class T> using __ts_plain = __remove_cv(typename __ts_spaceless<__remove_reference_t(T)>::type);
// A parameter of this type takes no part in deduction, so its argument may be converted.
template <class T> using __ts_given = typename __ts_same<T>::type;

template <class Given, class Wanted> concept __ts_object_of = __is_convertible(Given*, Wanted*);

// Puts a type and a number into debug information, for reflection.
template <class T, long Number> struct __ts_constant_probe { char complete[sizeof(T) > 0]; };

constexpr long __ts_packed_size(long x, long y = 1, long z = 1) { return x | y << 16 | z << 32; }

template <long... Numbers> struct __ts_numbers;

template <class T> concept __ts_real = __is_same(T, float) || __is_same(T, half) || __is_same(T, bfloat);
template <class T> concept __ts_integer = __is_integral(T);
template <class T> concept __ts_number = __ts_real<T> || __ts_integer<T>;
