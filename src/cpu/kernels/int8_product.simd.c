/* The exact product of int8 matrices. Elements are widened to 16 bits and multiplied in pairs: the
 * instruction that takes bytes as they are saturates. */
#include "cpu/kernels/lines.h"
#include "cpu/kernels/widened_product.h"
#include "cpu/math/narrow.h"
#include "cpu/threads.h"
#include "cpu/transpose.h"

enum {
  /* Up to here, inner products cost less than transposing the right matrix does. */
  MOST_INNER_ROWS = 12,
  COLUMNS_TOGETHER = 4,
  VECTOR_BYTES = 4 * F32_LANES,
};

static const int8_t *element_at(tni_matrix matrix, int64_t row, int64_t column) {
  return (const int8_t *)matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

/* Copies `count` pairs of elements of a line, which has `available` elements, `to_step` apart. */
TNI_INLINE void gather_pairs(const int8_t *from, int64_t step, int64_t available, int64_t count,
                             int8_t *to, int64_t to_step) {
  int64_t whole = available < 2 * count ? count - 1 : count;
  if (step == 1) {
#pragma GCC unroll 8
    for (int64_t pair = 0; pair < whole; pair++)
      memcpy(to + pair * to_step, from + 2 * pair, 2);
  } else {
    for (int64_t pair = 0; pair < whole; pair++)
      memcpy(to + pair * to_step, (int8_t[]){from[2 * pair * step], from[(2 * pair + 1) * step]},
             2);
  }
  if (whole < count) memcpy(to + whole * to_step, (int8_t[]){from[2 * whole * step], 0}, 2);
}

/* Makes `count` pairs of adjacent elements, of which there are `available`. */
static void widen_run(const int8_t *restrict from, int64_t available, int64_t count,
                      int16_t *restrict to) {
  int64_t length = available < 2 * count ? available : 2 * count, at = 0;
  for (; at + VECTOR_BYTES <= length; at += VECTOR_BYTES)
    for (int64_t lane = 0; lane < VECTOR_BYTES; lane++)
      to[at + lane] = (int16_t)from[at + lane];
  for (; at < 2 * count; at++)
    to[at] = (int16_t)(at < length ? from[at] : 0);
}

static void widen_row(const tni_gemm *gemm, int64_t row, int64_t first, int64_t count, void *to) {
  if (!count) return;
  const int8_t *from = element_at(gemm->left, row, 2 * first);
  int64_t available = gemm->depth - 2 * first;
  int8_t gathered[2 * TNI_WIDENED_DEPTH];
  if (gemm->left.column_stride != 1) {
    gather_pairs(from, gemm->left.column_stride, available, count, gathered, 2);
    from = gathered;
  }
  widen_run(from, available, count, to);
}

/* Does F32_LANES adjacent columns. */
static void interleave_rows(const int8_t *from, int64_t step, int64_t available, int64_t count,
                            float *to) {
  for (int64_t pair = 0; pair < count; pair++) {
    f32 even = f32_bits_and(i32_load_int8(from + 2 * pair * step), f32_bits_splat(0xffff));
    f32 odd = 2 * pair + 1 < available ? i32_load_int8(from + (2 * pair + 1) * step) : f32_splat(0);
    f32_store(to + pair * F32_LANES, f32_bits_or(even, f32_bits_left(odd, 16)));
  }
}

static void widen_columns(const tni_gemm *gemm, int64_t column, int64_t first, int64_t count,
                          void *to) {
  int64_t end = column + tni_part_size(gemm->columns, column, TNI_WIDENED_COLUMNS);
  int64_t step = gemm->right.row_stride, available = gemm->depth - 2 * first;
  for (uint32_t *panel = to; column < end && count; column += F32_LANES) {
    int64_t lanes = tni_part_size(end, column, F32_LANES);
    if (lanes == F32_LANES && gemm->right.column_stride == 1) {
      interleave_rows(element_at(gemm->right, 2 * first, column), step, available, count,
                      (float *)panel);
    } else {
      int8_t gathered[2 * TNI_WIDENED_DEPTH * F32_LANES];
      const int8_t *from = element_at(gemm->right, 2 * first, column);
      bool transposes = step == 1 && available >= 2 * count;
      if (lanes < F32_LANES) memset(gathered, 0, (size_t)count * 2 * F32_LANES);
      if (transposes)
        tni_transposer_of(2)((char *)gathered, 2 * F32_LANES, (const char *)from,
                             gemm->right.column_stride, count, lanes);
      for (int64_t lane = 0; lane < lanes && !transposes; lane++)
        gather_pairs(from + lane * gemm->right.column_stride, step, available, count,
                     gathered + 2 * lane, 2 * F32_LANES);
      widen_run(gathered, 2 * count * F32_LANES, count * F32_LANES, (int16_t *)panel);
    }
    panel += count * F32_LANES;
  }
}

/* The even or the odd ones of VECTOR_BYTES bytes, in 16 bits each. */
TNI_INLINE f32 load_alternate(const int8_t *from, bool odd) {
  f32 bytes;
  memcpy(&bytes.low, from, sizeof bytes.low);
  memcpy(&bytes.high, from + sizeof bytes.low, sizeof bytes.high);
  if (!odd) bytes = f32_bits_left(bytes, 8);
  return (f32){(f32_part)((i16_part)bytes.low >> 8), (f32_part)((i16_part)bytes.high >> 8)};
}

static void inner_products(const int8_t *row, const int8_t *const *columns, int64_t depth,
                           int32_t *results) {
  f32 sums[COLUMNS_TOGETHER] = {0};
  int64_t whole = depth - depth % VECTOR_BYTES;
  for (int64_t k = 0; k < whole; k += VECTOR_BYTES) {
    f32 even = load_alternate(row + k, false), odd = load_alternate(row + k, true);
#pragma GCC unroll 4
    for (int i = 0; i < COLUMNS_TOGETHER; i++) {
      sums[i] = i32_add_pair_products(even, load_alternate(columns[i] + k, false), sums[i]);
      sums[i] = i32_add_pair_products(odd, load_alternate(columns[i] + k, true), sums[i]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < COLUMNS_TOGETHER; i++) {
    i32_part lanes = (i32_part)sums[i].low + (i32_part)sums[i].high;
    int32_t sum = 0;
    for (int lane = 0; lane < F32_PART_LANES; lane++)
      sum += lanes[lane];
    for (int64_t k = whole; k < depth; k++)
      sum += row[k] * columns[i][k];
    results[i] = sum;
  }
}

/* An item is COLUMNS_TOGETHER columns. */
static void multiply_columns(void *context, int64_t begin, int64_t end) {
  const tni_gemm *gemm = context;
  for (int64_t item = begin; item < end; item++) {
    int64_t column = item * COLUMNS_TOGETHER;
    int64_t count = tni_part_size(gemm->columns, column, COLUMNS_TOGETHER);
    const int8_t *columns[COLUMNS_TOGETHER];
    for (int i = 0; i < COLUMNS_TOGETHER; i++)
      columns[i] = element_at(gemm->right, 0, i < count ? column + i : column);
    for (int64_t row = 0; row < gemm->rows; row++) {
      int32_t results[COLUMNS_TOGETHER];
      inner_products(element_at(gemm->left, row, 0), columns, gemm->depth, results);
      memcpy((int32_t *)gemm->result.data + row * gemm->result.row_stride + column, results,
             (size_t)count * sizeof *results);
    }
  }
}

bool TNI_PER_ISA(tni_int8_gemm)(const tni_gemm *gemm) {
  const tni_packed_loops *loops = tni_has_extension(TNI_INT16_PAIRS)
                                      ? TNI_EXTENDED_LOOPS(tni_packed_fused_pairs)
                                      : &TNI_PER_ISA(tni_packed_pairs);
  if (gemm->rows > MOST_INNER_ROWS || gemm->depth < VECTOR_BYTES || gemm->left.column_stride != 1 ||
      gemm->right.row_stride != 1)
    return tni_multiply_widened(&(tni_widened_product){gemm, tni_parts_covering(gemm->depth, 2),
                                                       loops, widen_row, widen_columns, NULL});
  tni_parallel_for(tni_parts_covering(gemm->columns, COLUMNS_TOGETHER), gemm->rows * gemm->depth,
                   multiply_columns, (void *)gemm);
  return true;
}
