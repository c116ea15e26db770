/* The product of bfloat16 matrices by the instruction that multiplies them in pairs. */
#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/kernels/widened_product.h"
#include "cpu/transpose.h"

/* That instruction is AVX-512's, for which a packed panel has all of these columns. */
enum { COLUMNS = TNI_WIDENED_COLUMNS, PAIR_BYTES = 4 };

typedef uint16_t pair[2];

static const uint16_t *element_at(tni_matrix matrix, int64_t row, int64_t column) {
  return (const uint16_t *)matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

/* From the pair `begin` up to `end`, of a line that has `available` elements. */
static void gather_pairs(pair *to, int64_t to_step, const uint16_t *from, int64_t step,
                         int64_t available, int64_t begin, int64_t end) {
  for (int64_t at = begin; at < end; at++) {
    to[at * to_step][0] = from[2 * at * step];
    to[at * to_step][1] = 2 * at + 1 < available ? from[(2 * at + 1) * step] : 0;
  }
}

static void copy_row(const tni_gemm *gemm, int64_t row, int64_t first, int64_t count, void *to) {
  const uint16_t *from = element_at(gemm->left, row, 2 * first);
  int64_t step = gemm->left.column_stride, available = gemm->depth - 2 * first;
  int64_t whole = step == 1 ? tni_part_size(available / 2, 0, count) : 0;
  memcpy(to, from, (size_t)whole * PAIR_BYTES);
  gather_pairs(to, 1, from, step, available, whole, count);
}

static void interleave_rows(pair *restrict to, const uint16_t *restrict even,
                            const uint16_t *restrict odd) {
  __builtin_prefetch(even + 2 * COLUMNS - 1, 0, 2);
  __builtin_prefetch(odd + 2 * COLUMNS - 1, 0, 2);
  for (int column = 0; column < COLUMNS; column++) {
    to[column][0] = even[column];
    to[column][1] = odd[column];
  }
}

static void copy_columns(const tni_gemm *gemm, int64_t column, int64_t first, int64_t count,
                         void *room) {
  pair *to = room;
  const uint16_t *from = element_at(gemm->right, 2 * first, column);
  int64_t step = gemm->right.row_stride, stride = gemm->right.column_stride;
  int64_t columns = tni_part_size(gemm->columns, column, COLUMNS);
  int64_t available = gemm->depth - 2 * first, whole = tni_part_size(available / 2, 0, count);
  if (columns < COLUMNS) memset(to, 0, (size_t)count * COLUMNS * PAIR_BYTES);
  if (stride == 1 && columns == COLUMNS) {
    for (int64_t at = 0; at < whole; at++)
      interleave_rows(to + at * COLUMNS, from + 2 * at * step, from + (2 * at + 1) * step);
  } else if (step == 1 && whole) {
    tni_transposer_of(PAIR_BYTES)(room, COLUMNS * PAIR_BYTES, (const char *)from, 2 * stride, whole,
                                  columns);
  } else {
    whole = 0;
  }
  for (int64_t at = 0; at < columns; at++)
    gather_pairs(to + at, COLUMNS, from + at * stride, step, available, whole, count);
}

bool tni_bfloat16_gemm(const tni_gemm *gemm) {
  return tni_multiply_widened(&(tni_widened_product){gemm, tni_parts_covering(gemm->depth, 2),
                                                     TNI_EXTENDED_LOOPS(tni_packed_float_pairs),
                                                     copy_row, copy_columns, NULL});
}
