/* The vector types against long double libm, on every instruction set that this processor has. */
#include "cpu/math/scalar.h"
#include "vector_math.h"
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#ifndef SAMPLES
#define SAMPLES 16384
#endif

typedef long double wide;

/* One of the two references is set. Where `ulps` is 0, the result is the reference, rounded. */
typedef struct function {
  const char *name;
  double ulps;
  wide (*unary)(wide);
  wide (*binary)(wide, wide);
} function;

static const vector_type *type_of(tni_isa isa, bool single) {
  tni_active_isa = isa;
  return single ? TNI_FOR_ISA(f32_under_test) : TNI_FOR_ISA(f64_under_test);
}

static array_loop *loop_named(const vector_type *type, const char *name) {
  const named_loop *entry = type->loops;
  while (entry->name && strcmp(entry->name, name) != 0)
    entry++;
  assert_non_null(entry->name);
  return entry->loop;
}

static double get(bool single, const void *array, size_t at) {
  return single ? ((const float *)array)[at] : ((const double *)array)[at];
}

static void put(bool single, void *array, size_t at, double value) {
  if (single)
    ((float *)array)[at] = (float)value;
  else
    ((double *)array)[at] = value;
}

static uint64_t seed;

/* In [0, 1), from a linear congruential generator. */
static double uniform(void) {
  seed = seed * 6364136223846793005u + 1442695040888963407u;
  return (double)(seed >> 11) * 0x1p-53;
}

/* Drawn in turn from every exponent, from where functions bend or overflow, and from near 1, whole
 * numbers and multiples of pi / 2. */
static double sample(bool single) {
  double u = 2 * uniform() - 1, v = uniform();
  double significand = copysign(1 + uniform(), u);
  switch ((int)(uniform() * 10)) {
  case 0:
  case 1: return ldexp(significand, single ? (int)(v * 278) - 150 : (int)(v * 2099) - 1075);
  case 2: return ldexp(significand, (int)(v * 100) - 40);
  case 3: return u;
  case 4: return 4 * u;
  case 5: return 40 * u;
  case 6: return (single ? 155 : 1100) * u;
  case 7:
    return copysign(1, significand) + ldexp(2 * uniform() - 1, -(int)(v * (single ? 24 : 53)));
  case 8: return rint(u * 60) / 2;
  default: return rint(ldexp(u, (int)(v * 30))) * 1.5707963267948966;
  }
}

/* Every pair of edge values, then samples. */
static void fill_operands(bool single, void *a, void *b) {
  const double tiny = single ? FLT_TRUE_MIN : DBL_TRUE_MIN, small = single ? FLT_MIN : DBL_MIN;
  const double huge = single ? FLT_MAX : DBL_MAX, whole = single ? 0x1p23 : 0x1p52;
  const double edges[] = {0,
                          tiny,
                          3 * tiny,
                          small,
                          sqrt(small),
                          7 * 0x1p-12,
                          0.5,
                          1,
                          1.5,
                          2,
                          3,
                          log(huge) - 1e-5,
                          log(huge) + 0.69,
                          -log(tiny),
                          log2(huge),
                          -log2(tiny),
                          whole - 0.5,
                          whole + 1,
                          2 * whole,
                          0x1p120,
                          0x1p126,
                          sqrt(huge),
                          huge / 2,
                          huge,
                          INFINITY,
                          NAN};
  const size_t count = 2 * COUNT_OF(edges);
  seed = 1;
  for (size_t at = 0; at < SAMPLES; at++) {
    size_t i = at / count, j = at % count;
    put(single, a, at, i >= count ? sample(single) : i % 2 ? -edges[i / 2] : edges[i / 2]);
    put(single, b, at, i >= count ? sample(single) : j % 2 ? -edges[j / 2] : edges[j / 2]);
  }
}

/* NaN, exact zeros and their signs, and overflow must match outright. */
static double ulp_error(bool single, double got, wide exact) {
  double rounded = single ? (float)exact : (double)exact;
  if (isnan(got) || isnan(rounded)) return isnan(got) && isnan(rounded) ? 0 : INFINITY;
  if (!signbit(got) != !signbit(rounded)) return INFINITY;
  if (got == rounded) return 0;
  if (isinf(got) || isinf(rounded) || exact == 0) return INFINITY;
  int exponent = ilogbl(fmaxl(fabsl(exact), single ? FLT_MIN : DBL_MIN));
  return (double)ldexpl(fabsl(got - exact), (single ? 23 : 52) - exponent);
}

static double first[SAMPLES], second[SAMPLES], results[SAMPLES], moved[SAMPLES];

/* The reference of a function in `float`, for those that depend on the format. */
static bool in_float;

static int count_misses(const function *f, bool single) {
  static wide exact[SAMPLES];
  fill_operands(in_float = single, first, second);
  for (size_t at = 0; at < SAMPLES; at++) {
    if (strcmp(f->name, "scalb") == 0) put(single, second, at, rint(get(single, second, at)));
    double a = get(single, first, at), b = get(single, second, at);
    exact[at] = f->unary ? f->unary(a) : f->binary(a, b);
  }
  int misses = 0;
  for (tni_isa isa = TNI_BASELINE; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    loop_named(type_of(isa, single), f->name)(results, first, second, SAMPLES);
    for (size_t at = 0; at < SAMPLES; at++) {
      double error = ulp_error(single, get(single, results, at), exact[at]);
      if (error > f->ulps && misses++ < 4)
        print_error("%s f%d %s(%a, %a) = %a, not %La: %.2f ULP\n", tni_isa_name(isa),
                    single ? 32 : 64, f->name, get(single, first, at), get(single, second, at),
                    get(single, results, at), exact[at], error);
    }
  }
  return misses;
}

static void check_functions(const function *functions, size_t count) {
  int misses = 0;
  for (size_t k = 0; k < count; k++)
    misses += count_misses(&functions[k], true) + count_misses(&functions[k], false);
  assert_int_equal(misses, 0);
}

#define REFERENCE(name, result)                                                                    \
  static wide name##_reference(wide a, __attribute__((unused)) wide b) {                           \
    return result;                                                                                 \
  }

/* Arithmetic is done in double, since a long double would round twice. */
REFERENCE(add, (double)a + (double)b)
REFERENCE(sub, (double)a - (double)b)
REFERENCE(mul, (double)a *(double)b)
REFERENCE(div, (double)a / (double)b)
REFERENCE(fma, (double)b - (double)a)
REFERENCE(sqrt, sqrt((double)a))
REFERENCE(neg, -a)
REFERENCE(eq, a == b)
REFERENCE(ne, a != b)
REFERENCE(lt, a < b)
REFERENCE(le, a <= b)
REFERENCE(signbit, signbit(a) != 0)
REFERENCE(maximum, isnan(a) || a > b ? a : b)
REFERENCE(minimum, isnan(a) || a < b ? a : b)
REFERENCE(nextafter, in_float ? nextafterf((float)a, (float)b) : nextafter((double)a, (double)b))
REFERENCE(scalb, a *exp2l(isfinite(b) ? fmaxl(-3000, fminl(b, 3000)) : b))

/* Even a long double rounds x / sqrt(2) too much in the far tail, so the slope of erfc puts back
 * what is lost, which 2 t^2 - x^2 measures. */
static wide ndtr_reference(wide x) {
  wide t = -x / sqrtl(2), value = erfcl(t) / 2;
  if (!(t > 1 && t < 100)) return value;
  wide excess = fmal(2 * t, t, -(x * x)) - fmal(x, x, -(x * x));
  return value * (1 + excess / 2);
}

static wide sinpi_reference(wide x) {
  wide whole = rintl(x), sine = sinl(acosl(-1) * (x - whole));
  return sine == 0 ? copysignl(0, x) : fmodl(whole, 2) == 0 ? sine : -sine;
}

#define UNARY(name, ulps)                                                                          \
  { #name, ulps, name##l, NULL }
#define BINARY(name, ulps)                                                                         \
  { #name, ulps, NULL, name##l }
#define EXACT(name)                                                                                \
  { #name, 0, NULL, name##_reference }

static void exact_operations_are_exact(void **state) {
  (void)state;
  static const function functions[] = {EXACT(add),
                                       EXACT(sub),
                                       EXACT(mul),
                                       EXACT(div),
                                       EXACT(fma),
                                       EXACT(sqrt),
                                       EXACT(neg),
                                       EXACT(eq),
                                       EXACT(ne),
                                       EXACT(lt),
                                       EXACT(le),
                                       EXACT(signbit),
                                       EXACT(maximum),
                                       EXACT(minimum),
                                       EXACT(nextafter),
                                       EXACT(scalb),
                                       UNARY(floor, 0),
                                       UNARY(ceil, 0),
                                       UNARY(trunc, 0),
                                       UNARY(rint, 0),
                                       BINARY(copysign, 0),
                                       BINARY(fmod, 0),
                                       {"abs", 0, fabsl, NULL}};
  check_functions(functions, COUNT_OF(functions));
}

static void elementary_functions_are_within_two_ulp(void **state) {
  (void)state;
  static const function functions[] = {
      UNARY(exp, 2),   UNARY(exp2, 2),   UNARY(expm1, 2),  UNARY(log, 2),
      UNARY(log2, 2),  UNARY(log10, 2),  UNARY(log1p, 2),  UNARY(sin, 2),
      UNARY(cos, 2),   UNARY(tan, 2),    UNARY(asin, 2),   UNARY(acos, 2),
      UNARY(atan, 2),  UNARY(sinh, 2),   UNARY(cosh, 2),   UNARY(tanh, 2),
      UNARY(asinh, 2), UNARY(acosh, 2),  UNARY(atanh, 2),  UNARY(erf, 2),
      BINARY(pow, 2),  BINARY(hypot, 2), BINARY(atan2, 2), {"sinpi", 2, sinpi_reference, NULL}};
  check_functions(functions, COUNT_OF(functions));
}

/* test_special.c checks the scalar functions themselves. */
REFERENCE(erfcx, r64_erfcx((double)a))
REFERENCE(erfinv, r64_erfinv((double)a))
REFERENCE(ndtri, r64_ndtri((double)a))
REFERENCE(log_ndtr, r64_log_ndtr((double)a))
REFERENCE(lgamma, r64_lgamma((double)a))
REFERENCE(digamma, r64_digamma((double)a))
REFERENCE(polygamma, r64_polygamma((double)a, (double)b))
REFERENCE(zeta, r64_zeta((double)a, (double)b))
REFERENCE(igamma, r64_igamma((double)a, (double)b))
REFERENCE(igammac, r64_igammac((double)a, (double)b))
REFERENCE(gamma_density, r64_gamma_density((double)a, (double)b))
REFERENCE(i0, r64_i0((double)a))
REFERENCE(i0e, r64_i0e((double)a))
REFERENCE(i1, r64_i1((double)a))
REFERENCE(i1e, r64_i1e((double)a))
REFERENCE(k0, r64_k0((double)a))
REFERENCE(k0e, r64_k0e((double)a))
REFERENCE(k1, r64_k1((double)a))
REFERENCE(k1e, r64_k1e((double)a))

/* A bound against a scalar function has room for that one's own error. docs/accuracy.md has the
 * errors against mpmath. */
#define NEAR_SCALAR(name, ulps)                                                                    \
  { #name, ulps, NULL, name##_reference }

static void normal_tails_keep_their_relative_accuracy(void **state) {
  (void)state;
  static const function functions[] = {UNARY(erfc, 3),
                                       {"ndtr", 3, ndtr_reference, NULL},
                                       {"quick_ndtr", 8, ndtr_reference, NULL},
                                       NEAR_SCALAR(erfcx, 6),
                                       NEAR_SCALAR(log_ndtr, 6),
                                       NEAR_SCALAR(erfinv, 6),
                                       NEAR_SCALAR(ndtri, 6)};
  check_functions(functions, COUNT_OF(functions));
}

static void special_functions_are_the_scalar_ones(void **state) {
  (void)state;
  static const function functions[] = {NEAR_SCALAR(lgamma, 0.51),
                                       NEAR_SCALAR(digamma, 0.51),
                                       NEAR_SCALAR(polygamma, 0.51),
                                       NEAR_SCALAR(zeta, 0.51),
                                       NEAR_SCALAR(igamma, 0.51),
                                       NEAR_SCALAR(igammac, 0.51),
                                       NEAR_SCALAR(gamma_density, 0.51),
                                       NEAR_SCALAR(i0, 8),
                                       NEAR_SCALAR(i0e, 8),
                                       NEAR_SCALAR(i1, 8),
                                       NEAR_SCALAR(i1e, 8),
                                       NEAR_SCALAR(k0, 8),
                                       NEAR_SCALAR(k0e, 8),
                                       NEAR_SCALAR(k1, 8),
                                       NEAR_SCALAR(k1e, 8)};
  check_functions(functions, COUNT_OF(functions));
}

static void for_each_type(void (*check)(const vector_type *, bool single)) {
  for (tni_isa isa = TNI_BASELINE; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    check(type_of(isa, true), true);
    check(type_of(isa, false), false);
  }
}

/* A sample among others must give what it gives in a vector of its own. */
static void check_independence(const vector_type *type, bool single) {
  fill_operands(single, first, second);
  for (const named_loop *entry = type->loops; entry->name; entry++) {
    entry->loop(results, first, second, SAMPLES);
    for (size_t at = 0; at < SAMPLES; at += 23) {
      double a[32], b[32];
      for (size_t lane = 0; lane < 32; lane++) {
        put(single, a, lane, get(single, first, at));
        put(single, b, lane, get(single, second, at));
      }
      entry->loop(moved, a, b, (size_t)type->lanes);
      if (ulp_error(single, get(single, moved, 0), get(single, results, at)) != 0)
        fail_msg("%s depends on other lanes at %a", entry->name, get(single, first, at));
    }
  }
}

static void lanes_are_independent(void **state) {
  (void)state;
  for_each_type(check_independence);
}

static void check_partial_values(const vector_type *type, bool single) {
  for (int count = 0; count <= type->lanes; count++) {
    /* Of just this size, so that a sanitizer sees a read past the end. */
    void *from = malloc(count ? count * type->size : 1);
    for (int lane = 0; lane < count; lane++)
      put(single, from, lane, lane + 1);
    for (int lane = 0; lane <= type->lanes; lane++)
      put(single, moved, lane, 99);
    type->copy_first(results, moved, from, count, -7);
    free(from);
    for (int lane = 0; lane < type->lanes; lane++) {
      assert_true(get(single, results, lane) == (lane < count ? lane + 1 : -7));
      assert_true(get(single, moved, lane) == (lane < count ? lane + 1 : 99));
    }
  }
}

static void partial_values_stop_at_their_count(void **state) {
  (void)state;
  for_each_type(check_partial_values);
}

static void check_reductions(const vector_type *type, bool single) {
  for (int peak = 0; peak < type->lanes; peak++) {
    double sum, max;
    for (int lane = 0; lane < type->lanes; lane++)
      put(single, first, lane, lane == peak ? -1 : -2 - lane);
    type->reduce(first, &sum, &max);
    assert_true(sum == peak + 1 - type->lanes * (type->lanes + 3) / 2.0);
    assert_true(max == -1);
    put(single, first, peak, NAN);
    type->reduce(first, &sum, &max);
    assert_true(isnan(sum) && isnan(max));
  }
}

static void reductions_see_every_lane(void **state) {
  (void)state;
  for_each_type(check_reductions);
}

static void check_masks(const vector_type *type, bool single) {
  (void)single;
  /* The last round sets a byte past the value, which must not count. */
  for (int set = 0; set <= type->lanes; set++) {
    uint8_t a[33] = {0}, b[32], out[6][32];
    a[set] = (uint8_t)(0x80 >> set % 8);
    for (int lane = 0; lane < 32; lane++)
      b[lane] = uniform() < 0.5 ? 0 : (uint8_t)(255 - lane);
    memset(out, 9, sizeof out);
    assert_int_equal(type->combine_masks(out, a, b), set < type->lanes);
    for (int lane = 0; lane < 32; lane++) {
      bool x = a[lane], y = b[lane];
      const bool expected[6] = {x && y, x || y, x != y, !x, true, false};
      for (int k = 0; k < 6; k++)
        assert_int_equal(out[k][lane], lane < type->lanes ? expected[k] : 9);
    }
  }
}

static void masks_read_any_byte_and_write_zero_or_one(void **state) {
  (void)state;
  for_each_type(check_masks);
}

static void integers_wrap_and_never_trap(void **state) {
  (void)state;
  assert_true(i64_add(INT64_MAX, 1) == INT64_MIN && i32_sub(INT32_MIN, 1) == INT32_MAX);
  assert_true(i32_mul(65537, 65537) == 131073 && i64_abs(INT64_MIN) == INT64_MIN);
  assert_true(i32_pow(3, 21) == 1870418611 && i64_pow(0, 0) == 1 && i64_pow(2, INT64_MAX) == 0);
  assert_true(i64_pow(2, -1) == 0 && i64_pow(-1, -3) == -1 && i64_pow(-1, INT64_MIN) == 1);
  assert_true(i32_shift_left(-1, 31) == INT32_MIN && i32_shift_left(1, 32) == 0);
  assert_true(i64_shift_left(1, -1) == 0 && i64_shift_right(-8, 64) == -1);
  assert_true(i32_shift_right(-8, 1) == -4 && i32_shift_right(8, -1) == 0);
  assert_true(i64_gcd(-12, 18) == 6 && i32_gcd(0, 0) == 0 && i64_gcd(INT64_MIN, 6) == 2);

  bool fault = false;
  assert_true(i64_quotient(INT64_MIN, -1, &fault) == INT64_MIN);
  assert_true(i32_residue(INT32_MIN, -1, &fault) == 0);
  assert_true(i32_quotient(-7, 2, &fault) == -3 && i64_residue(-7, 2, &fault) == -1 && !fault);
  assert_true(i32_quotient(1, 0, &fault) == 0 && fault);
  fault = false;
  assert_true(i64_residue(1, 0, &fault) == 0 && fault);
}

static void booleans_stay_zero_or_one(void **state) {
  (void)state;
  assert_int_equal(b8_load(&(uint8_t){200}), 1);
  for (b8 a = 0; a <= 1; a++) {
    assert_int_equal(b8_bit_not(a), !a);
    assert_int_equal(b8_neg(a), a);
    for (b8 b = 0; b <= 1; b++) {
      assert_int_equal(b8_add(a, b), a + b != 0);
      assert_int_equal(b8_sub(a, b), a - b != 0);
      assert_int_equal(b8_mul(a, b), a * b);
      assert_int_equal(b8_pow(a, b), pow(a, b));
      assert_int_equal(b8_shift_left(a, b), a);
      assert_int_equal(b8_shift_right(a, b), a >> b);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(exact_operations_are_exact),
      cmocka_unit_test(elementary_functions_are_within_two_ulp),
      cmocka_unit_test(normal_tails_keep_their_relative_accuracy),
      cmocka_unit_test(special_functions_are_the_scalar_ones),
      cmocka_unit_test(lanes_are_independent),
      cmocka_unit_test(partial_values_stop_at_their_count),
      cmocka_unit_test(reductions_see_every_lane),
      cmocka_unit_test(masks_read_any_byte_and_write_zero_or_one),
      cmocka_unit_test(integers_wrap_and_never_trap),
      cmocka_unit_test(booleans_stay_zero_or_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
