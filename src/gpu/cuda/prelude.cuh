// What the kernel language has built in. It includes nothing, since NVRTC has no headers.
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

struct function;
template <class Space, class T> using ptr = T *;

template <class T, int N> struct array {
  T items[N];
  array() = default;
  template <class... Rest>
  __host__ __device__ constexpr array(T first, Rest... rest) : items{first, T(rest)...} {}
  __device__ constexpr T &operator[](i64 i) { return items[i]; }
  __device__ constexpr const T &operator[](i64 i) const { return items[i]; }
};

template <class To, class From> __device__ inline To bitcast(From x) {
  static_assert(sizeof(To) == sizeof(From));
  To y;
  memcpy(&y, &x, sizeof y);
  return y;
}

template <class T> __device__ inline T *global_array(u64 address) {
  T *first = (T *)address;
  __builtin_assume(__isGlobal(first));
  return first;
}

namespace tenon {
template <class A, class B> __device__ constexpr auto select(A no, B yes, bool condition) {
  return condition ? yes : no;
}
template <class A, class B> __device__ constexpr auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> __device__ constexpr auto max(A a, B b) { return a < b ? b : a; }
template <class T> __device__ constexpr T abs(T x) { return x < 0 ? -x : x; }
template <class T, class L, class H> __device__ constexpr auto clamp(T x, L low, H high) {
  return min(max(x, low), high);
}
__device__ inline u32 countLeadingZeros(u32 x) { return __clz(x); }
__device__ inline void workgroupBarrier() { __syncthreads(); }

// So many neighbouring lanes can swap values without workgroup memory.
constexpr i32 WARP_LANES = 32;
template <class T> __device__ inline T from_warp(T x, i32 apart) {
  return __shfl_xor_sync(~0u, x, apart);
}

// Between f32 and the bits of the 16-bit floats, rounding to the nearest.
#ifdef __CUDA_ARCH__
__device__ inline f32 widen_f16(unsigned short bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
__device__ inline unsigned short narrow_to_f16(f32 x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#else
inline f32 widen_f16(unsigned short bits) { return bitcast<_Float16>(bits); }
inline unsigned short narrow_to_f16(f32 x) { return bitcast<unsigned short>(_Float16(x)); }
#endif

__device__ inline unsigned short narrow_to_bf16(f32 x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  u32 bits = bitcast<u32>(x);
  return x != x ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}
} // namespace tenon
