#include "cpu/kernels/widened_product.h"

#include <stdatomic.h>
#include <string.h>

#include "cpu/balance.h"
#include "cpu/kernels/lines.h"
#include "tensor/cache.h"

enum {
  ELEMENT_BYTES = 4,
  BLOCK_DEPTH = TNI_WIDENED_DEPTH,
  /* A block of the left matrix stays in the second-level cache. Its rows are a cache line longer
   * than they need be, so that they do not compete for the same sets. */
  MOST_ROWS = 156,
  LEFT_STRIDE = BLOCK_DEPTH + 16,
  /* The results of this many panels are finished before the next are started. */
  PANELS_TOGETHER = 32,
  RIGHT_BYTES = BLOCK_DEPTH * TNI_WIDENED_COLUMNS * ELEMENT_BYTES,
};

/* An item of work is a block of rows by a panel of TNI_WIDENED_COLUMNS columns. */
typedef struct tiling {
  const tni_widened_product *product;
  int64_t block_rows, panels;
  atomic_bool out_of_memory;
} tiling;

typedef struct block {
  int64_t row, rows, column, end_column;
  char *left, *right; /* scratch */
} block;

static char *element_at(tni_matrix matrix, int64_t row, int64_t column) {
  return matrix.data + (row * matrix.row_stride + column) * ELEMENT_BYTES;
}

static void copy_addend(const tni_gemm *gemm, const block *block, int64_t column, int64_t columns) {
  if (!gemm->addend.data || gemm->addend.data == gemm->result.data) return;
  for (int64_t row = block->row; row < block->row + block->rows; row++)
    memcpy(element_at(gemm->result, row, column), element_at(gemm->addend, row, column),
           (size_t)columns * ELEMENT_BYTES);
}

/* What will be widened after the columns at `column` and `first`. */
static tni_span next_source(const tni_widened_product *product, const block *block, int64_t column,
                            int64_t first) {
  column += TNI_WIDENED_COLUMNS;
  if (column >= block->end_column) {
    first = first + BLOCK_DEPTH < product->depth ? first + BLOCK_DEPTH : 0;
    if (first) column = block->column;
  }
  if (!product->source || column >= product->gemm->columns) return (tni_span){0};
  return product->source(product->gemm, column, first,
                         tni_part_size(product->depth, first, BLOCK_DEPTH));
}

static void multiply_block(const tni_widened_product *product, const block *block, int64_t first) {
  const tni_gemm *gemm = product->gemm;
  tni_gemm part = {.rows = block->rows,
                   .depth = tni_part_size(product->depth, first, BLOCK_DEPTH),
                   .result = gemm->result,
                   .left = {block->left, LEFT_STRIDE, 1}};
  for (int64_t row = 0; row < block->rows; row++)
    product->widen_row(gemm, block->row + row, first, part.depth, element_at(part.left, row, 0));
  for (int64_t column = block->column; column < block->end_column; column += TNI_WIDENED_COLUMNS) {
    part.columns = tni_part_size(gemm->columns, column, TNI_WIDENED_COLUMNS);
    part.result.data = element_at(gemm->result, block->row, column);
    if (first == 0) copy_addend(gemm, block, column, part.columns);
    product->widen_columns(gemm, column, first, part.depth, block->right);
    product->loops->multiply_here(&part, block->right, first > 0 || gemm->addend.data,
                                  next_source(product, block, column, first));
  }
}

static void multiply_items(void *context, int64_t begin, int64_t end) {
  tiling *plan = context;
  const tni_widened_product *product = plan->product;
  size_t bytes = RIGHT_BYTES + (size_t)plan->block_rows * LEFT_STRIDE * ELEMENT_BYTES;
  char *scratch = tni_cache_take(bytes);
  if (!scratch) {
    plan->out_of_memory = true;
    return;
  }
  while (begin < end) {
    int64_t panel = begin % plan->panels, row = begin / plan->panels * plan->block_rows;
    int64_t count = tni_part_size(plan->panels, panel, tni_part_size(end, begin, PANELS_TOGETHER));
    block block = {.row = row,
                   .rows = tni_part_size(product->gemm->rows, row, plan->block_rows),
                   .column = panel * TNI_WIDENED_COLUMNS,
                   .end_column = (panel + count) * TNI_WIDENED_COLUMNS,
                   .left = scratch + RIGHT_BYTES,
                   .right = scratch};
    for (int64_t first = 0; first == 0 || first < product->depth; first += BLOCK_DEPTH)
      multiply_block(product, &block, first);
    begin += count;
  }
  tni_cache_give(scratch, bytes);
}

bool tni_multiply_widened(const tni_widened_product *product) {
  int64_t rows = product->gemm->rows;
  int64_t even_rows = tni_parts_covering(rows, tni_parts_covering(rows, MOST_ROWS));
  tiling plan = {.product = product,
                 .block_rows =
                     tni_parts_covering(even_rows, TNI_PACKED_TILE_ROWS) * TNI_PACKED_TILE_ROWS,
                 .panels = tni_parts_covering(product->gemm->columns, TNI_WIDENED_COLUMNS)};
  tni_balanced_for(tni_parts_covering(rows, plan.block_rows) * plan.panels,
                   (even_rows + 3) * (product->depth + 4) * TNI_WIDENED_COLUMNS / 4, multiply_items,
                   &plan);
  return !plan.out_of_memory;
}
