#include "cpu/plain_folds.h"

#include "base/left_out.h"
#include "cpu/math/narrow.h"
#include "cpu/tuning.h"

#define UNROLLED _Pragma("GCC unroll 4")

/* Columns are reduced this many rows at a time, and scans go in squares of this side. */
enum { SIDE = TNI_SCANNED_ROWS };

typedef double running_totals __attribute__((vector_size(8 * SIDE), aligned(8), may_alias));

TNI_INLINE void transpose_square(running_totals *rows) {
  running_totals top_even = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6);
  running_totals top_odd = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7);
  running_totals bottom_even = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6);
  running_totals bottom_odd = __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
  rows[0] = __builtin_shufflevector(top_even, bottom_even, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(top_odd, bottom_odd, 0, 1, 4, 5);
  rows[2] = __builtin_shufflevector(top_even, bottom_even, 2, 3, 6, 7);
  rows[3] = __builtin_shufflevector(top_odd, bottom_odd, 2, 3, 6, 7);
}

/* What is constant in a reduction's loop. */
typedef struct method {
  tni_plain_combine combine;
  tn_dtype stored;
} method;

TNI_INLINE bool adds(method how) {
  return how.combine == TNI_PLAIN_SUM || how.combine == TNI_PLAIN_SUM_OF_NUMBERS;
}

/* The first `count` elements, of which there is at least one, and any others. */
TNI_INLINE f32 load_narrow(tn_dtype stored, const uint16_t *from, int64_t count) {
  uint16_t room[F32_LANES];
  if (count < F32_LANES) from = memcpy(memset(room, 0, sizeof room), from, 2 * (size_t)count);
  return stored == TN_BFLOAT16 ? f32_load_bfloat16(from) : f32_load_float16(from);
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/partial.inc"
#include "cpu/plain_reductions.inc"
#include "cpu/plain_scans.inc"
#undef T

#define T f64
#include "cpu/kernels/partial.inc"
#include "cpu/plain_reductions.inc"
#include "cpu/plain_scans.inc"

/* Complex sums are real ones in double precision, whose lanes hold the two parts in turn. */

TNI_INLINE f64 load_parts(tn_dtype stored, const char *row, int64_t at, int64_t count) {
  if (stored == TN_COMPLEX128) return f64_read((const double *)row + at, count, 0);
  const float *from = (const float *)row + at;
  if (count < F64_LANES) return f64_widen(f32_load_first(from, count, 0).low);
  return f64_widen(*(const f32_part_unaligned *)from);
}

TNI_INLINE void complex_reduce_rows(method how, char *totals, const char *init,
                                    tni_plain_rows input, int64_t count, int64_t width) {
  for (int64_t row = 0; row < count; row++, input.data += input.step) {
    f64 even = f64_splat(0), odd = even;
    int64_t at = 0;
    for (; at + 2 * F64_LANES <= 2 * width; at += 2 * F64_LANES) {
      even = f64_add(even, load_parts(how.stored, input.data, at, F64_LANES));
      odd = f64_add(odd, load_parts(how.stored, input.data, at + F64_LANES, F64_LANES));
    }
    for (; at < 2 * width; at += F64_LANES)
      even = f64_add(even, load_parts(how.stored, input.data, at, 2 * width - at));
    even = f64_add(even, odd);
    f64_part part = even.low + even.high;
    f64_short_run sum = *(const f64_short_run *)init;
    UNROLLED for (int run = 0; run < TNI_PART_BYTES / 16; run++) {
      sum += ((const f64_short_run *)&part)[run];
    }
    ((f64_short_run *)totals)[row] = sum;
  }
}

TNI_INLINE void complex_reduce_columns(method how, char *totals, const char *init,
                                       tni_plain_rows input, int64_t count, int64_t width) {
  for (int64_t column = 0; init && column < width; column++)
    ((f64_short_run *)totals)[column] = *(const f64_short_run *)init;
  for (int64_t first = 0; first < count; first += SIDE)
    for (int64_t at = 0, rest = 2 * width; rest > 0; at += F64_LANES, rest -= F64_LANES) {
      f64 sum = f64_read((double *)totals + at, rest, 0);
      for (int64_t row = first; row < first + SIDE && row < count; row++)
        sum = f64_add(sum, load_parts(how.stored, input.data + row * input.step, at, rest));
      f64_write((double *)totals + at, sum, rest);
    }
}

#define REDUCTION(name, loop, stored, combine)                                                     \
  static void name(char *totals, const char *init, tni_plain_rows input, int64_t count,            \
                   int64_t width) {                                                                \
    loop((method){TNI_PLAIN_##combine, TN_##stored}, totals, init, input, count, width);           \
  }
#define SCAN(name, loop, combine)                                                                  \
  static void name(double *totals, tni_plain_rows output, tni_plain_rows input, int64_t count,     \
                   int64_t width) {                                                                \
    loop(TNI_PLAIN_##combine == TNI_PLAIN_PRODUCT, totals, output, input, count, width);           \
  }

/* X(the vector type, the dtype in memory, the combine). */
/* clang-format off */
#define EACH_SCAN(X)                                                                               \
  X(f32, FLOAT32, SUM) X(f32, FLOAT32, PRODUCT) X(f64, FLOAT64, SUM) X(f64, FLOAT64, PRODUCT)
#define EACH_REDUCTION(X)                                                                          \
  EACH_SCAN(X) X(f32, FLOAT16, SUM) X(f32, BFLOAT16, SUM)                                          \
  X(f32, FLOAT32, SUM_OF_NUMBERS) X(f64, FLOAT64, SUM_OF_NUMBERS)                                  \
  X(complex, COMPLEX64, SUM) X(complex, COMPLEX128, SUM)                                           \
  X(f32, FLOAT32, MAXIMUM) X(f32, FLOAT32, MINIMUM) X(f64, FLOAT64, MAXIMUM) X(f64, FLOAT64, MINIMUM)
/* clang-format on */

#define DEFINE_REDUCTIONS(type, stored, combine)                                                   \
  REDUCTION(reduce_rows_##stored##_##combine, type##_reduce_rows, stored, combine)                 \
  REDUCTION(reduce_columns_##stored##_##combine, type##_reduce_columns, stored, combine)
#define DEFINE_SCANS(type, stored, combine)                                                        \
  SCAN(scan_rows_##stored##_##combine, type##_scan_rows, combine)                                  \
  SCAN(scan_columns_##stored##_##combine, type##_scan_columns, combine)

EACH_REDUCTION(DEFINE_REDUCTIONS)
EACH_SCAN(DEFINE_SCANS)

#define LIST(loop, stored, combine)                                                                \
  [TN_##stored - TN_FLOAT16][TNI_PLAIN_##combine].loop =                                           \
      !TNI_IS_BUILT(TN_##stored)                                                                   \
          ? NULL                                                                                   \
          : TNI_TUNED_ITEM(TN_##stored <= TN_FLOAT32, loop##_##stored##_##combine),
#define LIST_REDUCTIONS(type, ...) LIST(reduce_rows, __VA_ARGS__) LIST(reduce_columns, __VA_ARGS__)
#define LIST_SCANS(type, ...) LIST(scan_rows, __VA_ARGS__) LIST(scan_columns, __VA_ARGS__)

const tni_plain_fold_table TNI_PER_ISA(tni_plain_folds) = {EACH_REDUCTION(LIST_REDUCTIONS)
                                                               EACH_SCAN(LIST_SCANS)};
