// What lets the host's C++ compiler take a kernel. It follows hooks.h and, to be quick, includes
// nothing.
extern "C" __attribute__((visibility("protected"))) stand_in_kernel stand_in;

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(threads)
#define __shared__ __attribute__((section("tenon_shared")))
#define threadIdx stand_in.thread
#define blockIdx stand_in.block
#define gridDim stand_in.grid
#define __builtin_assume(condition)
#define memcpy __builtin_memcpy
#define signbit __builtin_signbit
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define isfinite __builtin_isfinite

// A barrier or a shuffle is known by where the prelude's function was called from, which an optimiser
// blurs.
#ifdef __OPTIMIZE__
#define STAND_IN_SITE nullptr
#else
#define STAND_IN_SITE __builtin_return_address(0)
#endif
#define __syncthreads() stand_in.barrier(STAND_IN_SITE)
#define __shfl_xor_sync(lanes, x, apart) shuffled(lanes, x, apart, STAND_IN_SITE)

template <class T> T shuffled(unsigned lanes, T x, int apart, const void *site) {
  if (lanes != ~0u) stand_in.fail("a shuffle is of a whole warp");
  unsigned long long bits = 0;
  memcpy(&bits, &x, sizeof x);
  bits = stand_in.shuffle(bits, apart, site);
  memcpy(&x, &bits, sizeof x);
  return x;
}

inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }

// CUDA's functions are overloaded, and libm's are not.
#define UNARY(name) float name(float) asm(#name "f"); double name(double) asm(#name);
#define BINARY(name) float name(float, float) asm(#name "f"); double name(double, double) asm(#name);
UNARY(fabs) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(nearbyint) UNARY(round)
UNARY(sqrt) UNARY(cbrt) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1)
UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
BINARY(copysign) BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder)
BINARY(nextafter) BINARY(fmin) BINARY(fmax)
#undef UNARY
#undef BINARY
float fma(float, float, float) asm("fmaf");
double fma(double, double, double) asm("fma");
float scalbn(float, int) asm("scalbnf");
double scalbn(double, int) asm("scalbn");
int ilogb(float) asm("ilogbf");
int ilogb(double) asm("ilogb");

// What libm lacks is worked out slowly, in a wider type.
typedef long double widest;
constexpr widest ROOT_PI = 1.772453850905516027298L, ROOT_TWO = 1.414213562373095048802L;

template <class T> T rsqrt(T x) { return 1 / __builtin_sqrtl(x); }
template <class T> T normcdf(T x) { return __builtin_erfcl(-x / ROOT_TWO) / 2; }

template <class T> T sinpi(T x) {
  widest r = __builtin_remainderl(x, 2);
  if (r == 1 || r == -1) return 0 * x;
  return __builtin_sinl(3.141592653589793238463L * (r > 0.5 ? 1 - r : r < -0.5 ? -1 - r : r));
}

template <class T> T erfcx(T x) {
  if (!(x > 100)) return __builtin_expl((widest)x * x) * __builtin_erfcl(x);
  widest u = 1 / (2.0L * x * x);
  return (1 - u * (1 - 3 * u * (1 - 5 * u * (1 - 7 * u)))) / (x * ROOT_PI);
}

// By Newton's method, the x whose erf is `y`. `tail` is 1 - |y|, without its rounding.
template <class T> widest inverse_of_erf(T y, widest tail) {
  if (!(tail > 0)) return tail == 0 ? y * __builtin_infl() : __builtin_nanl("");
  widest x = tail > 0.5 ? 0 : __builtin_sqrtl(-__builtin_logl(tail));
  for (int round = 0; round < 8; round++) {
    widest rest = __builtin_erfcl(x);
    widest miss = tail > 0.5 ? __builtin_fabsl(y) - __builtin_erfl(x) : rest * __builtin_logl(rest / tail);
    x += miss * ROOT_PI / 2 * __builtin_expl(x * x);
  }
  return __builtin_copysignl(x, y);
}

template <class T> T erfinv(T y) { return inverse_of_erf(y, 1 - __builtin_fabsl(y)); }

template <class T> T normcdfinv(T p) {
  return ROOT_TWO * inverse_of_erf(2.0L * p - 1, 2 * (p < 0.5 ? p : 1.0L - p));
}

// The compiler calls these where C++, and so CUDA, leaves the result undefined.
#define UNDEFINED(check, what)                                                                     \
  extern "C" void __ubsan_handle_##check(void *site, void *, void *) {              \
    stand_in.fail("%s in line %u of %s", what, ((unsigned *)site)[2], *(const char **)site);       \
  }
UNDEFINED(add_overflow, "a signed sum overflows")
UNDEFINED(sub_overflow, "a signed difference overflows")
UNDEFINED(mul_overflow, "a signed product overflows")
UNDEFINED(divrem_overflow, "an integer division has no result")
UNDEFINED(shift_out_of_bounds, "a shift is too long")
#undef UNDEFINED
extern "C" void __ubsan_handle_negate_overflow(void *, void *) {
  stand_in.fail("the least integer is negated");
}

// Kernels are in this namespace, so they find these before the prelude's own.
template <class T, int N> struct array;

namespace tenon {
template <class T> struct global_array {
  unsigned long long address;
  explicit global_array(unsigned long long first) : address(first) {}
  T &operator[](long long at) const { return *(T *)stand_in.reach(address, at, sizeof(T)); }
};

template <class T, int N> struct array : ::array<T, N> {
  using ::array<T, N>::array;
  using is_array = void;
  constexpr T &operator[](long long i) const {
    if (i < 0 || i >= N) stand_in.fail("subscript %lld is outside an array of %d", i, N);
    T &element = const_cast<T &>(this->items[i]);
    if constexpr (!requires { typename T::is_array; })
      if (!__builtin_is_constant_evaluated() && (char *)&element >= stand_in.shared_start &&
          (char *)&element < stand_in.shared_end)
        stand_in.touch_shared((char *)&element, sizeof element);
    return element;
  }
};
} // namespace tenon

#define STAND_IN_ENDING                                                                            \
  __shared__ char shared_is_never_empty;                                                           \
  extern char __start_tenon_shared[], __stop_tenon_shared[];                        \
  static void run(const void *given) { tenon_main(*(const tenon::kernel::Kernel *)given); }        \
  stand_in_kernel stand_in = {run, sizeof(tenon::kernel::Kernel), __start_tenon_shared,            \
                              __stop_tenon_shared};
