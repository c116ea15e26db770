/* Every pair of dtypes, against conversions of one element at a time through long double. */
#include "cpu/cast.h"
#include "cpu/isa.h"
#include "cpu/transpose.h"
#include "tensor/half.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef long double wide;

typedef struct number {
  wide real, imag;
} number;

static number read_element(tn_dtype dtype, const void *at) {
  switch (dtype) {
  case TN_BOOL: return (number){*(const uint8_t *)at != 0, 0};
  case TN_UINT8: return (number){*(const uint8_t *)at, 0};
  case TN_INT8: return (number){*(const int8_t *)at, 0};
  case TN_INT16: return (number){*(const int16_t *)at, 0};
  case TN_INT32: return (number){*(const int32_t *)at, 0};
  case TN_INT64: return (number){*(const int64_t *)at, 0};
  case TN_FLOAT16: return (number){tni_float16_widen(*(const uint16_t *)at), 0};
  case TN_BFLOAT16: return (number){tni_bfloat16_widen(*(const uint16_t *)at), 0};
  case TN_FLOAT32: return (number){*(const float *)at, 0};
  case TN_FLOAT64: return (number){*(const double *)at, 0};
  case TN_COMPLEX64: return (number){((const float *)at)[0], ((const float *)at)[1]};
  default: return (number){((const double *)at)[0], ((const double *)at)[1]};
  }
}

static int64_t truncated(wide x, wide limit) {
  return (int64_t)(fabsl(x) < limit ? x : -limit);
}

/* Integers wrap. A floating value reaches the small signed types through int32. */
static void write_element(tn_dtype dtype, void *at, number x, bool from_integer) {
  int64_t whole = truncated(x.real, 0x1p63L);
  int64_t narrow = from_integer ? whole : truncated(x.real, 0x1p31L);
  switch (dtype) {
  case TN_BOOL: *(uint8_t *)at = x.real != 0 || x.imag != 0; break;
  case TN_UINT8: *(uint8_t *)at = (uint8_t)whole; break;
  case TN_INT8: *(int8_t *)at = (int8_t)narrow; break;
  case TN_INT16: *(int16_t *)at = (int16_t)narrow; break;
  case TN_INT32: *(int32_t *)at = (int32_t)narrow; break;
  case TN_INT64: *(int64_t *)at = whole; break;
  case TN_FLOAT16: *(uint16_t *)at = tni_float16_narrow((float)x.real); break;
  case TN_BFLOAT16: *(uint16_t *)at = tni_bfloat16_narrow((float)x.real); break;
  case TN_FLOAT32: *(float *)at = (float)x.real; break;
  case TN_FLOAT64: *(double *)at = (double)x.real; break;
  case TN_COMPLEX64: memcpy(at, (float[]){(float)x.real, (float)x.imag}, 8); break;
  default: memcpy(at, (double[]){(double)x.real, (double)x.imag}, 16); break;
  }
}

static bool same(wide a, wide b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void check_element(tn_dtype to, const void *result, tn_dtype from, const void *source) {
  double expected[2];
  number x = read_element(from, source);
  write_element(to, expected, x, from <= TN_INT64);
  number want = read_element(to, expected), got = read_element(to, result);
  bool canonical = to != TN_BOOL || from == TN_BOOL || *(const uint8_t *)result <= 1;
  if (!same(want.real, got.real) || !same(want.imag, got.imag) || !canonical)
    fail_msg("%s: %s %La became %s %La, not %La", tni_isa_name(tni_active_isa), tn_dtype_name(from),
             x.real, tn_dtype_name(to), got.real, want.real);
}

/* The last of these rounds differently to float if it passes through double. */
static const wide values[] = {0,           1,
                              0.5,         1.9,
                              2,           127,
                              128,         255.5,
                              256,         300,
                              32768,       65519,
                              65520,       1e-7,
                              1e-42,       1e-300,
                              0x1p31L - 1, 0x1p31L,
                              0x1p32L + 5, 0x1p53L + 1,
                              0x1p63L - 1, 0x1p63L,
                              1e300,       INFINITY,
                              NAN,         0x1p60L + 0x1p36L + 1};

static void write_sample(tn_dtype dtype, char *at, size_t index) {
  wide real = values[index / 2 % COUNT_OF(values)];
  number x = {index % 2 ? -real : real, values[index % 7]};
  write_element(dtype == TN_BOOL ? TN_UINT8 : dtype, at, x, true);
}

/* Strides are in elements. The buffers are of just the size that is used, for sanitizers. */
static void check_run(tn_dtype to, int to_stride, tn_dtype from, int from_stride, int64_t count) {
  int64_t to_size = (int64_t)tn_dtype_size(to), from_size = (int64_t)tn_dtype_size(from);
  int64_t to_span = (count - 1) * abs(to_stride) + 1,
          from_span = (count - 1) * abs(from_stride) + 1;
  char *results = malloc((size_t)(to_span * to_size));
  char *sources = malloc((size_t)(from_span * from_size));
  memset(results, 0x55, (size_t)(to_span * to_size));
  for (int64_t at = 0; at < from_span; at++)
    write_sample(from, sources + at * from_size, (size_t)(at + count));

  char *target = results + (to_stride < 0 ? to_span - 1 : 0) * to_size;
  const char *source = sources + (from_stride < 0 ? from_span - 1 : 0) * from_size;
  tni_cast_loop *loop = tni_cast_between(to, from);
  loop(target, to_stride * to_size, source, from_stride * from_size, 0);
  assert_int_equal(*target, 0x55);
  loop(target, to_stride * to_size, source, from_stride * from_size, count);

  for (int64_t at = 0; at < count; at++)
    check_element(to, target + at * to_stride * to_size, from,
                  source + at * from_stride * from_size);
  for (int64_t at = 0; at < to_span; at++)
    if (at % to_stride != 0) assert_int_equal(results[at * to_size], 0x55);
  free(results);
  free(sources);
}

static void check_every_pair(int to_stride, int from_stride) {
  static const int64_t counts[] = {1, 31, 32, 77, 256, 601};
  for (tni_active_isa = TNI_BASELINE; tni_isa_supported(tni_active_isa); tni_active_isa++)
    for (tn_dtype to = TN_BOOL; to <= TN_COMPLEX128; to++)
      for (tn_dtype from = TN_BOOL; from <= TN_COMPLEX128; from++)
        for (size_t k = 0; k < COUNT_OF(counts); k++)
          check_run(to, to_stride, from, from_stride, counts[k]);
}

static void contiguous_runs_convert(void **state) {
  (void)state;
  check_every_pair(1, 1);
}

static void strided_runs_convert_and_leave_the_gaps(void **state) {
  (void)state;
  check_every_pair(1, 3);
  check_every_pair(1, 2);
  check_every_pair(1, -1);
  check_every_pair(-2, 1);
  check_every_pair(3, -1);
}

static void one_element_fills_a_run(void **state) {
  (void)state;
  check_every_pair(1, 0);
  check_every_pair(2, 0);
}

/* Every 16-bit value widens exactly; each point halfway to the next goes to the even one of the
 * two, and the floats on either side of it go to their side. */
static void check_rounding(tn_dtype half, uint16_t infinity) {
  static uint16_t bits[65536], narrowed[3 * 32768];
  static float widened[65536], probes[3 * 32768];
  for (size_t k = 0; k < COUNT_OF(bits); k++)
    bits[k] = (uint16_t)k;
  tni_cast_between(TN_FLOAT32, half)((char *)widened, 4, (char *)bits, 2, COUNT_OF(bits));
  for (size_t k = 0; k < COUNT_OF(bits); k++)
    check_element(TN_FLOAT32, &widened[k], half, &bits[k]);

  for (size_t k = 0; k < infinity; k++) {
    float gap = k + 1 < infinity ? widened[k + 1] - widened[k] : widened[k] - widened[k - 1];
    float tie = widened[k] + gap / 2;
    memcpy(&probes[3 * k], (float[]){nextafterf(tie, 0), tie, nextafterf(tie, INFINITY)}, 12);
  }
  tni_cast_between(half, TN_FLOAT32)((char *)narrowed, 2, (char *)probes, 4, 3 * (int64_t)infinity);
  for (size_t k = 0; k < infinity; k++) {
    assert_int_equal(narrowed[3 * k], k);
    assert_int_equal(narrowed[3 * k + 1], k + k % 2);
    assert_int_equal(narrowed[3 * k + 2], k + 1);
  }
}

static void halves_round_to_nearest_even(void **state) {
  (void)state;
  for (tni_active_isa = TNI_BASELINE; tni_isa_supported(tni_active_isa); tni_active_isa++) {
    check_rounding(TN_FLOAT16, 0x7c00);
    check_rounding(TN_BFLOAT16, 0x7f80);
  }
}

/* The columns of the source have `gap` elements between them. */
static void check_transposition(int64_t size, int64_t rows, int64_t columns, int64_t gap) {
  int64_t from_step = (rows + gap) * size, to_step = (columns + 1) * size;
  size_t from_bytes = (size_t)(columns * from_step - gap * size);
  char *from = malloc(from_bytes), *to = calloc((size_t)rows, (size_t)to_step);
  for (size_t at = 0; at < from_bytes; at++)
    from[at] = (char)(1 + at % 251);
  tni_transposer_of(size)(to, to_step, from, from_step, rows, columns);
  for (int64_t row = 0; row < rows; row++) {
    for (int64_t column = 0; column < columns; column++)
      assert_memory_equal(to + row * to_step + column * size,
                          from + column * from_step + row * size, (size_t)size);
    assert_int_equal(to[row * to_step + columns * size], 0);
  }
  free(from);
  free(to);
}

static void transposing_moves_every_element_and_no_more(void **state) {
  (void)state;
  static const int64_t sides[] = {1, 2, 3, 4, 7, 8, 16, 19, 32, 45, 70};
  for (tni_active_isa = TNI_BASELINE; tni_isa_supported(tni_active_isa); tni_active_isa++)
    for (int64_t size = 1; size <= 16; size *= 2)
      for (size_t k = 0; k < 2 * COUNT_OF(sides) * COUNT_OF(sides); k++)
        check_transposition(size, sides[k / 2 % COUNT_OF(sides)], sides[k / 2 / COUNT_OF(sides)],
                            (int64_t)k % 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(contiguous_runs_convert),
      cmocka_unit_test(strided_runs_convert_and_leave_the_gaps),
      cmocka_unit_test(one_element_fills_a_run),
      cmocka_unit_test(halves_round_to_nearest_even),
      cmocka_unit_test(transposing_moves_every_element_and_no_more),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
