// The names that shaders share with host code.
#pragma once

#define __TS_SHARED_VECTORS(T)                       \
  typedef T##2 vector_##T##2, simd_##T##2;           \
  typedef T##3 vector_##T##3, simd_##T##3;           \
  typedef T##4 vector_##T##4, simd_##T##4;           \
  typedef packed_##T##2 simd_packed_##T##2;          \
  typedef packed_##T##4 simd_packed_##T##4;          \
  namespace simd { using ::T##2; using ::T##3; using ::T##4; }
#define __TS_SHARED_MATRIX(name)                     \
  typedef metal::name matrix_##name, simd_##name;    \
  namespace simd { using metal::name; }
#define __TS_SHARED_MATRICES(T) __TS_SHARED_MATRIX(T##x2) __TS_SHARED_MATRIX(T##x3) __TS_SHARED_MATRIX(T##x4)

__TS_SHARED_VECTORS(char) __TS_SHARED_VECTORS(uchar) __TS_SHARED_VECTORS(short) __TS_SHARED_VECTORS(ushort)
__TS_SHARED_VECTORS(int) __TS_SHARED_VECTORS(uint) __TS_SHARED_VECTORS(long) __TS_SHARED_VECTORS(ulong)
__TS_SHARED_VECTORS(half) __TS_SHARED_VECTORS(float)
__TS_SHARED_MATRICES(half2) __TS_SHARED_MATRICES(half3) __TS_SHARED_MATRICES(half4)
__TS_SHARED_MATRICES(float2) __TS_SHARED_MATRICES(float3) __TS_SHARED_MATRICES(float4)
namespace simd { using namespace metal; }
