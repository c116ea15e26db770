/* The plain folds of elements that are narrower than the integers which they are combined as. */
#include <string.h>

#include "cpu/math/scalar.h"
#include "cpu/math/vector.h"
#include "cpu/plain_folds.h"

/* Sums of bools, which are counted in bytes as far as those can hold them. The loops over a round
 * become vectors. */
enum { ROUND = 16, MOST_IN_A_BYTE = 255 };

static void count_rows(char *totals, const char *init, tni_plain_rows input, int64_t count,
                       int64_t width) {
  for (int64_t row = 0; row < count; row++, input.data += input.step) {
    int64_t total = *(const int64_t *)init, at = 0;
    while (at + ROUND <= width) {
      uint8_t counts[ROUND] = {0};
      for (int i = 0; i < MOST_IN_A_BYTE && at + ROUND <= width; i++, at += ROUND)
        for (int lane = 0; lane < ROUND; lane++)
          counts[lane] += input.data[at + lane] != 0;
      uint16_t sum = 0;
      for (int lane = 0; lane < ROUND; lane++)
        sum += counts[lane];
      total += sum;
    }
    for (; at < width; at++)
      total += input.data[at] != 0;
    ((int64_t *)totals)[row] = total;
  }
}

static void count_columns(char *memory, const char *init, tni_plain_rows input, int64_t count,
                          int64_t width) {
  int64_t *totals = (int64_t *)memory;
  for (int64_t column = 0; column < width; column += ROUND) {
    uint8_t counts[ROUND] = {0};
    const char *from = input.data + column;
    for (int64_t row = 0; row < count; row++, from += input.step)
      if (column + ROUND <= width)
        for (int lane = 0; lane < ROUND; lane++)
          counts[lane] += from[lane] != 0;
      else
        for (int lane = 0; lane < width - column; lane++)
          counts[lane] += from[lane] != 0;
    if (init) memcpy(totals + column, init, ROUND * sizeof *totals);
    for (int lane = 0; lane < ROUND; lane++)
      totals[column + lane] += counts[lane];
  }
}

_Static_assert(+ROUND == TNI_INTEGER_LANES && +TNI_MOST_PLAIN_ROWS <= MOST_IN_A_BYTE, "counts fit");

/* Extremes. */

#define WORD uint8_t
#define NAMED(name) name##_1
#include "cpu/plain_extremes.inc"
#define WORD uint16_t
#define NAMED(name) name##_2
#include "cpu/plain_extremes.inc"

TNI_INLINE unsigned flip_for(tn_dtype stored, bool smallest) {
  unsigned sign = stored == TN_INT16 ? 0x8000 : stored == TN_INT8 ? 0x80 : 0;
  return smallest ? ~sign : sign;
}

TNI_INLINE i32 extreme_of(bool smallest, i32 a, i32 b) {
  return smallest ? i32_minimum(a, b) : i32_maximum(a, b);
}

TNI_INLINE void extreme_rows(tn_dtype stored, bool smallest, i32 *totals, const i32 *init,
                             tni_plain_rows input, int64_t count, int64_t width) {
  unsigned flip = flip_for(stored, smallest);
  for (int64_t row = 0; row < count; row++, input.data += input.step) {
    unsigned bits = stored == TN_INT16
                        ? largest_in_row_2((const uint16_t *)input.data, width, (uint16_t)flip)
                        : largest_in_row_1((const uint8_t *)input.data, width, (uint8_t)flip);
    i32 found = stored == TN_INT16 ? (int16_t)bits : stored == TN_INT8 ? (int8_t)bits : (i32)bits;
    totals[row] = extreme_of(smallest, *init, found);
  }
}

TNI_INLINE void extreme_columns(tn_dtype stored, bool smallest, i32 *totals, const i32 *init,
                                tni_plain_rows input, int64_t count, int64_t width) {
  _Alignas(i32) uint16_t found[TNI_PART_BYTES / 2];
  unsigned flip = flip_for(stored, smallest);
  int64_t step = stored == TN_INT16 ? TNI_PART_BYTES / 2 : TNI_PART_BYTES;
  for (int64_t column = 0; column < width; column += step, input.data += TNI_PART_BYTES) {
    int64_t columns = width - column < step ? width - column : step;
    if (stored == TN_INT16)
      largest_in_columns_2(found, input, count, columns, (uint16_t)flip);
    else
      largest_in_columns_1((uint8_t *)found, input, count, columns, (uint8_t)flip);
    /* The totals have room for whole rounds, of which this is a part. */
    for (int64_t first = 0; first < columns; first += ROUND / 2) {
      i32 *to = totals + column + first;
      const i32 *before = init ? init : to;
      TNI_INDEPENDENT for (int lane = 0; lane < ROUND / 2; lane++) {
        i32 element = i32_load_as((const i32 *)found, first + lane, stored);
        to[lane] = extreme_of(smallest, before[lane], element);
      }
    }
  }
}

#define EACH_EXTREME(X)                                                                            \
  X(UINT8, MAXIMUM)                                                                                \
  X(UINT8, MINIMUM) X(INT8, MAXIMUM) X(INT8, MINIMUM) X(INT16, MAXIMUM) X(INT16, MINIMUM)

#define DEFINE(way, stored, combine)                                                               \
  static void way##_##stored##_##combine(char *totals, const char *init, tni_plain_rows input,     \
                                         int64_t count, int64_t width) {                           \
    extreme_##way(TN_##stored, TNI_PLAIN_##combine == TNI_PLAIN_MINIMUM, (i32 *)totals,            \
                  (const i32 *)init, input, count, width);                                         \
  }
#define DEFINE_BOTH(...) DEFINE(rows, __VA_ARGS__) DEFINE(columns, __VA_ARGS__)
EACH_EXTREME(DEFINE_BOTH)

#define LIST(stored, combine)                                                                      \
  [TN_##stored][TNI_PLAIN_##combine] = {rows_##stored##_##combine,                                 \
                                        .reduce_columns = columns_##stored##_##combine},

const tni_plain_integer_table TNI_PER_ISA(tni_plain_integer_folds) = {
    [TN_BOOL][TNI_PLAIN_SUM] = {count_rows, .reduce_columns = count_columns}, EACH_EXTREME(LIST)};
