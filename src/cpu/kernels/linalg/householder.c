#include "cpu/kernels/linalg/householder.h"

#include "cpu/kernels/linalg/columns.h"
#include "cpu/kernels/linalg/lapack.h"
#include "cpu/kernels/linalg/product.h"
#include "cpu/threads.h"

enum {
  WIDTH = TNI_BLOCK_WIDTH,
  SMALL = 12, /* the longest side for which LAPACK is as fast */
  STRIP = 16, /* a piece of a target starts at a multiple of this many columns */
};

static bool suits_blocks(const tni_panel *matrix) {
  return !tni_panel_is_complex(matrix) && tni_longer_side(matrix) > SMALL;
}

bool tni_is_tame(const tni_panel *matrix) {
  if (!suits_blocks(matrix)) return false;
  double largest = tni_largest_in_panel(matrix);
  double bound = matrix->dtype == TN_FLOAT32 ? 0x1p30 : 0x1p300;
  return largest < bound && largest > 1 / bound;
}

/* Up to WIDTH reflections, whose product is I - V T V'. */
typedef struct block {
  tni_panel room;    /* padded, and as tall as the tallest V */
  tni_panel vectors; /* V, at the end of the room */
  tni_panel overlaps, triangle;

  /* While it is applied: */
  tni_panel target;
  bool adjoint;
  void *weights[2]; /* each has WIDTH elements for a column of the target */
  atomic_bool out_of_memory;
} block;

static bool open_block(block *block, const tni_panel *target, int32_t count, tni_scratch *scratch) {
  tn_dtype dtype = target->dtype;
  block->room = tni_scratch_padded(scratch, target->rows, count < WIDTH ? count : WIDTH, dtype);
  tni_panel small = tni_scratch_panel(scratch, WIDTH, 2 * WIDTH, dtype);
  block->weights[0] = tni_scratch_take(scratch, (int64_t)2 * WIDTH * target->columns, dtype);
  if (scratch->exhausted) return false;
  block->overlaps = small;
  block->triangle = tni_rest(&small, 0, WIDTH);
  block->weights[1] =
      (char *)block->weights[0] + (int64_t)WIDTH * target->columns * tni_element_bytes(dtype);
  block->out_of_memory = false;
  return true;
}

/* Copies in the columns of `source` from `first` on, from their diagonal down. */
static void load_block(block *block, const tni_panel *source, int32_t first, int32_t count) {
  tni_panel from = tni_rest(source, first, first), rest = tni_rest(&block->room, first, 0);
  block->vectors = tni_corner(&rest, rest.rows, count - first < WIDTH ? count - first : WIDTH);
  tni_copy_panel(&block->vectors, &from);
}

/* A power of two, by size alone, since the order of a product's sums depends on its shape. */
static int64_t pieces_of(const tni_panel *target) {
  int64_t pieces = 1;
  while (target->columns >= 2 * pieces * pieces * STRIP)
    pieces *= 2;
  return pieces;
}

static int32_t first_column(const tni_panel *target, int64_t piece) {
  int64_t pieces = pieces_of(target);
  return piece == pieces ? target->columns
                         : (int32_t)(target->columns * piece / pieces / STRIP * STRIP);
}

static void reflect_piece(block *block, int64_t piece) {
  int32_t left = first_column(&block->target, piece), count = block->vectors.columns;
  tni_panel target = tni_rest(&block->target, 0, left), weights[2];
  target.columns = first_column(&block->target, piece + 1) - left;
  for (int i = 0; i < 2; i++) {
    char *data =
        (char *)block->weights[i] + (int64_t)left * WIDTH * tni_element_bytes(target.dtype);
    weights[i] = target.row_stride == 1
                     ? (tni_panel){data, target.dtype, count, target.columns, 1, count}
                     : (tni_panel){data, target.dtype, count, target.columns, target.columns, 1};
  }
  tni_panel transposed = tni_transposed(&block->vectors);
  tni_panel triangle = tni_corner(&block->triangle, count, count);
  if (block->adjoint) triangle = tni_transposed(&triangle);
  if (!tni_multiply_panels(&weights[0], &transposed, &target, 0) ||
      !tni_multiply_panels(&weights[1], &triangle, &weights[0], 0) ||
      !tni_multiply_panels(&target, &block->vectors, &weights[1], -1))
    block->out_of_memory = true;
}

static void reflect_pieces(void *context, int64_t begin, int64_t end) {
  for (int64_t piece = begin; piece < end; piece++)
    reflect_piece(context, piece);
}

/* Applies the loaded block to `target`. False if there is no memory. */
static bool apply_block(block *block, const void *scales, bool adjoint, tni_panel target) {
  const tni_panel *vectors = &block->vectors;
  int32_t count = vectors->columns;
  tni_clear_above_diagonal(vectors);
  for (int32_t i = 0; i < count; i++)
    tni_panel_set(vectors, i, i, 1);
  tni_panel transposed = tni_transposed(vectors);
  tni_panel overlaps = tni_corner(&block->overlaps, count, count);
  if (!tni_multiply_panels(&overlaps, &transposed, vectors, 0)) return false;
  tni_column_loops_for(target.dtype)->join(block->triangle.data, overlaps.data, scales, count);
  block->target = target;
  block->adjoint = adjoint;
  int64_t pieces = pieces_of(&target), width = target.columns / pieces;
  int64_t cost = width * target.rows * count * tni_element_bytes(target.dtype) / 16;
  tni_parallel_for(pieces, cost, reflect_pieces, block);
  return !block->out_of_memory;
}

static tni_outcome factor_in_blocks(const tni_panel *matrix, char *scales, tni_scratch *scratch) {
  int32_t count = tni_shorter_side(matrix);
  void *vector = tni_scratch_padded(scratch, matrix->rows, 1, matrix->dtype).data;
  block block;
  if (!open_block(&block, matrix, count, scratch)) return TNI_NO_MEMORY;
  for (int64_t first = 0; first < count; first += WIDTH) {
    char *own = scales + first * tni_element_bytes(matrix->dtype);
    load_block(&block, matrix, (int32_t)first, count);
    tni_column_loops_for(matrix->dtype)->triangulate(&block.vectors, own, vector);
    tni_panel rest = tni_rest(matrix, (int32_t)first, (int32_t)first);
    tni_panel done = tni_corner(&rest, rest.rows, block.vectors.columns);
    tni_copy_panel(&done, &block.vectors);
    rest = tni_rest(&rest, 0, done.columns);
    if (rest.columns && !apply_block(&block, own, true, rest)) return TNI_NO_MEMORY;
  }
  return 0;
}

tni_outcome tni_factor_qr(const tni_panel *matrix, void *scales, tni_scratch *scratch) {
  int taken = scratch->taken;
  tni_outcome outcome = tni_is_tame(matrix)           ? factor_in_blocks(matrix, scales, scratch)
                        : tni_panel_is_finite(matrix) ? tni_lapack_qr(matrix, scales, scratch)
                                                      : TNI_NOT_FINITE;
  scratch->taken = taken;
  return outcome;
}

/* A block changes only its own columns of an identity, and those after them. */
static tni_outcome reflect_in_blocks(const tni_reflections *q, bool adjoint, bool is_identity,
                                     const tni_panel *target, tni_scratch *scratch) {
  int32_t count = q->vectors.columns, blocks = (count - 1) / WIDTH + 1;
  block block;
  if (!open_block(&block, target, count, scratch)) return TNI_NO_MEMORY;
  for (int32_t i = 0; i < blocks; i++) {
    int32_t first = (adjoint ? i : blocks - 1 - i) * WIDTH;
    const char *scales = (const char *)q->scales + first * tni_element_bytes(target->dtype);
    load_block(&block, &q->vectors, first, count);
    if (!apply_block(&block, scales, adjoint, tni_rest(target, first, is_identity ? first : 0)))
      return TNI_NO_MEMORY;
  }
  return 0;
}

static tni_outcome reflect_by_lapack(const tni_reflections *q, bool adjoint,
                                     const tni_panel *target, tni_scratch *scratch) {
  tni_panel vectors = tni_scratch_copy(scratch, &q->vectors), room = tni_room_for(target, scratch);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  if (room.data != target->data) tni_copy_panel(&room, target);
  tni_outcome outcome = tni_lapack_reflect(&vectors, q->scales, adjoint, &room, scratch);
  tni_deliver(target, &room);
  return outcome;
}

tni_outcome tni_reflect(const tni_reflections *q, bool adjoint, const tni_panel *target,
                        tni_scratch *scratch) {
  if (q->vectors.columns == 0 || target->columns == 0) return 0;
  int taken = scratch->taken;
  tni_outcome outcome = suits_blocks(target) ? reflect_in_blocks(q, adjoint, false, target, scratch)
                                             : reflect_by_lapack(q, adjoint, target, scratch);
  scratch->taken = taken;
  return outcome;
}

tni_outcome tni_expand_q(const tni_reflections *q, const tni_panel *target, tni_scratch *scratch) {
  int32_t count = q->vectors.columns;
  if (count == 0 || suits_blocks(target)) {
    tni_set_identity(target);
    return count ? reflect_in_blocks(q, false, true, target, scratch) : 0;
  }
  tni_panel room = tni_room_for(target, scratch), vectors = tni_corner(&room, room.rows, count);
  if (scratch->exhausted) return TNI_NO_MEMORY;
  tni_copy_panel(&vectors, &q->vectors);
  tni_outcome outcome = tni_lapack_expand_q(&room, count, q->scales, scratch);
  tni_deliver(target, &room);
  return outcome;
}
