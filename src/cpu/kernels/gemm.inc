/* The product for one type T. gemm.simd.c defines its ELEMENT and ELEMENT_BYTES, the WIDE type of
 * long sums, and MULTIPLY_ADD on registers. */
#define V(name) TNI_JOIN(T, name)
#define LANES (TNI_PART_BYTES / ELEMENT_BYTES)
#define PANEL_COLUMNS (2 * LANES)
#define SQUARE (16 / ELEMENT_BYTES)
#define AT(matrix, row, column)                                                                    \
  ((ELEMENT *)(matrix).data + (row) * (matrix).row_stride + (column) * (matrix).column_stride)

typedef ELEMENT V(run) __attribute__((vector_size(TNI_PART_BYTES), aligned(1), may_alias));
typedef ELEMENT V(short_run) __attribute__((vector_size(16), aligned(1), may_alias));

TNI_INLINE V(run) V(spread)(ELEMENT value) {
  return value - (V(run)){0};
}

TNI_INLINE ELEMENT V(factor)(const tni_element *element) {
  ELEMENT value;
  memcpy(&value, element, sizeof value);
  return value;
}

/* Inner products. */

static inline WIDE V(dot)(const ELEMENT *a, int64_t a_stride, const ELEMENT *b, int64_t b_stride,
                          int64_t count) {
  WIDE total = 0;
  int64_t done = 0;
  while (a_stride == 1 && b_stride == 1 && count - done >= LANES) {
    int64_t end = smaller(done + RUN_LENGTH, count);
    V(run) sums[4] = {{0}};
    for (; done + 4 * LANES <= end; done += 4 * LANES)
#pragma GCC unroll 4
      for (int i = 0; i < 4; i++)
        sums[i] =
            MULTIPLY_ADD(((const V(run) *)(a + done))[i], ((const V(run) *)(b + done))[i], sums[i]);
    V(run) sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; done + LANES <= end; done += LANES)
      sum = MULTIPLY_ADD(*(const V(run) *)(a + done), *(const V(run) *)(b + done), sum);
    V(short_run) folded = {0};
#pragma GCC unroll 4
    for (int i = 0; i * SQUARE < LANES; i++)
      folded += ((const V(short_run) *)&sum)[i];
#pragma GCC unroll 2
    for (int lane = 0; lane < SQUARE; lane += 2)
      total += folded[lane] + folded[lane + 1];
  }
  for (; done < count; done++)
    total += (WIDE)a[done * a_stride] * b[done * b_stride];
  return total;
}

static inline void V(store_sum)(const tni_gemm *gemm, int64_t row, int64_t column, WIDE sum) {
  sum *= V(factor)(&gemm->alpha);
  if (gemm->addend.data) sum += (WIDE)V(factor)(&gemm->beta) * *AT(gemm->addend, row, column);
  *AT(gemm->result, row, column) = (ELEMENT)sum;
}

/* An item is a row or a column of the result, whichever there are more of. */
static void V(inner_products)(void *context, int64_t begin, int64_t end) {
  const tni_gemm *gemm = context;
  bool tall = gemm->rows > gemm->columns;
  for (int64_t item = begin; item < end; item++)
    for (int64_t across = 0; across < (tall ? gemm->columns : gemm->rows); across++) {
      int64_t row = tall ? item : across, column = tall ? across : item;
      V(store_sum)
      (gemm, row, column,
       V(dot)(AT(gemm->left, row, 0), gemm->left.column_stride, AT(gemm->right, 0, column),
              gemm->right.row_stride, gemm->depth));
    }
}

typedef struct V(long_dot) {
  const tni_gemm *gemm;
  WIDE sums[DOT_PIECES];
} V(long_dot);

static void V(dot_pieces)(void *context, int64_t begin, int64_t end) {
  V(long_dot) *dot = context;
  const tni_gemm *gemm = dot->gemm;
  int64_t length = gemm->depth / DOT_PIECES / PANEL_COLUMNS * PANEL_COLUMNS;
  for (int64_t piece = begin, first = begin * length; piece < end; piece++, first += length)
    dot->sums[piece] =
        V(dot)(AT(gemm->left, 0, first), gemm->left.column_stride, AT(gemm->right, first, 0),
               gemm->right.row_stride, piece == DOT_PIECES - 1 ? gemm->depth - first : length);
}

static void V(by_inner_products)(const tni_gemm *gemm) {
  int64_t across = smaller(gemm->rows, gemm->columns);
  int64_t items = gemm->rows + gemm->columns - across;
  if (items > 1 || gemm->depth < 2 * TNI_GRAIN) {
    tni_parallel_for(items, across * (gemm->depth + 16), V(inner_products), (void *)gemm);
    return;
  }
  V(long_dot) dot = {.gemm = gemm};
  tni_parallel_for(DOT_PIECES, gemm->depth / DOT_PIECES, V(dot_pieces), &dot);
  WIDE total = 0;
  for (int piece = 0; piece < DOT_PIECES; piece++)
    total += dot.sums[piece];
  V(store_sum)(gemm, 0, 0, total);
}

/* Packing. */

TNI_INLINE void V(transpose_square)(ELEMENT *to, const ELEMENT *from, int64_t stride) {
  V(short_run) *out = (V(short_run) *)to;
  V(short_run) a = *(const V(short_run) *)from, b = *(const V(short_run) *)(from + stride);
#if ELEMENT_BYTES == 4
  V(short_run) c = *(const V(short_run) *)(from + 2 * stride);
  V(short_run) d = *(const V(short_run) *)(from + 3 * stride);
  V(short_run) ac_low = __builtin_shufflevector(a, c, 0, 4, 1, 5);
  V(short_run) ac_high = __builtin_shufflevector(a, c, 2, 6, 3, 7);
  V(short_run) bd_low = __builtin_shufflevector(b, d, 0, 4, 1, 5);
  V(short_run) bd_high = __builtin_shufflevector(b, d, 2, 6, 3, 7);
  out[0] = __builtin_shufflevector(ac_low, bd_low, 0, 4, 1, 5);
  out[PANEL_COLUMNS / SQUARE] = __builtin_shufflevector(ac_low, bd_low, 2, 6, 3, 7);
  out[2 * PANEL_COLUMNS / SQUARE] = __builtin_shufflevector(ac_high, bd_high, 0, 4, 1, 5);
  out[3 * PANEL_COLUMNS / SQUARE] = __builtin_shufflevector(ac_high, bd_high, 2, 6, 3, 7);
#else
  out[0] = __builtin_shufflevector(a, b, 0, 2);
  out[PANEL_COLUMNS / SQUARE] = __builtin_shufflevector(a, b, 1, 3);
#endif
}

/* Copies the right matrix of `part` to rows of PANEL_COLUMNS elements, padded with zeros. */
static void V(pack_panel)(ELEMENT *panel, const tni_gemm *part) {
  tni_matrix from = part->right;
  int64_t depth = part->depth, columns = part->columns;
  if (from.column_stride == 1 && columns == PANEL_COLUMNS) {
    for (int64_t k = 0; k < depth; k++) {
      ((V(run) *)panel)[2 * k] = ((const V(run) *)AT(from, k, 0))[0];
      ((V(run) *)panel)[2 * k + 1] = ((const V(run) *)AT(from, k, 0))[1];
    }
    return;
  }
  if (from.column_stride == 1) {
    for (int64_t k = 0; k < depth; k++) {
      ((V(run) *)panel)[2 * k] = ((V(run) *)panel)[2 * k + 1] = (V(run)){0};
      copy_narrow_row(panel + k * PANEL_COLUMNS, AT(from, k, 0), columns * ELEMENT_BYTES);
    }
    return;
  }
  if (columns < PANEL_COLUMNS) memset(panel, 0, (size_t)depth * PANEL_COLUMNS * sizeof *panel);
  int64_t square_depth = from.row_stride == 1 ? depth / SQUARE * SQUARE : 0;
  int64_t square_columns = columns / SQUARE * SQUARE;
  for (int64_t k = 0; k < square_depth; k += SQUARE)
    for (int64_t column = 0; column < square_columns; column += SQUARE)
      V(transpose_square)
  (panel + k * PANEL_COLUMNS + column, AT(from, k, column), from.column_stride);
  for (int64_t column = 0; column < columns; column++)
    for (int64_t k = column < square_columns ? square_depth : 0; k < depth; k++)
      panel[k * PANEL_COLUMNS + column] = *AT(from, k, column);
}

/* Copies the left matrix of `part` so that each tile's rows are in one piece of memory. Gives the
 * strides within a tile. */
static tni_matrix V(pack_block)(ELEMENT *block, const tni_gemm *part) {
  tni_matrix from = part->left;
  int64_t depth = part->depth;
  if (from.column_stride == 1) {
    for (int64_t row = 0; row < part->rows; row++)
      memcpy(block + row * depth, AT(from, row, 0), (size_t)depth * sizeof *block);
    return (tni_matrix){(char *)block, depth, 1};
  }
  int64_t whole = from.row_stride == 1 ? part->rows / TILE_ROWS * TILE_ROWS : 0;
  for (int64_t start = 0; start < depth; start += 8)
    for (int64_t first = 0; first < whole; first += TILE_ROWS)
      for (int64_t k = start; k < smaller(start + 8, depth); k++)
        memcpy(block + first * depth + k * TILE_ROWS, AT(from, first, k),
               TILE_ROWS * sizeof *block);
  for (int64_t row = whole; row < part->rows; row++) {
    ELEMENT *to = block + (row - row % TILE_ROWS) * depth + row % TILE_ROWS;
    for (int64_t k = 0; k < depth; k++)
      to[k * TILE_ROWS] = *AT(from, row, k);
  }
  return (tni_matrix){(char *)block, 1, TILE_ROWS};
}

/* Tiles. A `part` is a product whose right matrix is one panel. */

static void V(store_narrow_tile)(const tni_gemm *part, int64_t first, int rows, ELEMENT *sums) {
  ELEMENT beta = V(factor)(&part->beta);
  for (int64_t row = first; row < first + rows; row++, sums += PANEL_COLUMNS) {
    ELEMENT *to = AT(part->result, row, 0);
    if (!part->addend.data) {
      copy_narrow_row(to, sums, part->columns * ELEMENT_BYTES);
      continue;
    }
    const ELEMENT *addend = AT(part->addend, row, 0);
    for (int64_t column = 0; column < part->columns; column++)
      to[column] = sums[column] + beta * addend[column];
  }
}

TNI_INLINE void V(tile)(const tni_gemm *part, const ELEMENT *left, int64_t first, int rows) {
  V(run) low[TILE_ROWS], high[TILE_ROWS];
  ELEMENT *to = (ELEMENT *)part->result.data + first * part->result.row_stride;
  int64_t to_stride = part->result.row_stride;
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) {
    low[row] = high[row] = (V(run)){0};
    __builtin_prefetch(to + row * to_stride, 1);
  }
  const ELEMENT *right = (const ELEMENT *)part->right.data;
  int64_t row_stride = part->left.row_stride, left_step = part->left.column_stride;
  int64_t right_step = part->right.row_stride;
  for (int64_t k = part->depth; k > 0; k--, left += left_step, right += right_step) {
    V(run) right_low = ((const V(run) *)right)[0], right_high = ((const V(run) *)right)[1];
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++) {
      V(run) factor = V(spread)(left[row * row_stride]);
      low[row] = MULTIPLY_ADD(factor, right_low, low[row]);
      high[row] = MULTIPLY_ADD(factor, right_high, high[row]);
    }
  }

  V(run) alpha = V(spread)(V(factor)(&part->alpha)), beta = V(spread)(V(factor)(&part->beta));
  if (part->columns < PANEL_COLUMNS) {
    V(run) sums[TILE_ROWS][2];
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++) {
      sums[row][0] = low[row] * alpha;
      sums[row][1] = high[row] * alpha;
    }
    V(store_narrow_tile)(part, first, rows, (ELEMENT *)sums);
    return;
  }
  tni_matrix addend = part->addend;
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) {
    V(run) sum_low = low[row] * alpha, sum_high = high[row] * alpha;
    if (addend.data) {
      sum_low += beta * ((const V(run) *)AT(addend, first + row, 0))[0];
      sum_high += beta * ((const V(run) *)AT(addend, first + row, 0))[1];
    }
    ((V(run) *)(to + row * to_stride))[0] = sum_low;
    ((V(run) *)(to + row * to_stride))[1] = sum_high;
  }
}

/* The tile that starts at row i of the left matrix lies i * `tile_stride` elements into it. */
__attribute__((noinline)) static void V(multiply_panel)(const tni_gemm *part, int64_t tile_stride) {
  int64_t row = 0;
  for (; row + TILE_ROWS <= part->rows; row += TILE_ROWS) {
    V(tile)(part, (const ELEMENT *)part->left.data + row * tile_stride, row, TILE_ROWS);
  }
  if (row == part->rows) return;
  const ELEMENT *left = (const ELEMENT *)part->left.data + row * tile_stride;
  while (row < part->rows) {
    int rows = part->rows - row >= 4 ? 4 : part->rows - row >= 2 ? 2 : 1;
    if (rows == 4) V(tile)(part, left, row, 4);
    if (rows == 2) V(tile)(part, left, row, 2);
    if (rows == 1) V(tile)(part, left, row, 1);
    row += rows;
    left += rows * part->left.row_stride;
  }
}

/* Does the columns from `begin` up to `end` in one block of rows. `block` is NULL, or has room for
 * a packed copy of it. */
static void V(multiply_block)(const tiling *plan, int64_t row, int64_t begin, int64_t end,
                              ELEMENT *block) {
  _Alignas(64) ELEMENT panel[MOST_DEPTH * PANEL_COLUMNS];
  const tni_gemm *gemm = plan->gemm;
  tni_gemm part = *gemm;
  tni_matrix addend = gemm->addend;
  part.rows = smaller(plan->block_rows, gemm->rows - row);
  for (int64_t k = 0; k == 0 || k < gemm->depth; k += plan->block_depth) {
    part.depth = smaller(plan->block_depth, gemm->depth - k);
    part.left = gemm->left;
    part.left.data = (char *)AT(gemm->left, row, k);
    if (block) part.left = V(pack_block)(block, &part);
    for (int64_t column = begin; column < end; column += PANEL_COLUMNS) {
      part.columns = smaller(PANEL_COLUMNS, end - column);
      part.result.data = (char *)AT(gemm->result, row, column);
      if (addend.data) part.addend.data = (char *)AT(addend, row, column);
      part.right = gemm->right;
      part.right.data = (char *)AT(gemm->right, k, column);
      if (part.rows > TILE_ROWS || part.columns < PANEL_COLUMNS || part.right.column_stride != 1) {
        V(pack_panel)(panel, &part);
        part.right = (tni_matrix){(char *)panel, PANEL_COLUMNS, 1};
      }
      V(multiply_panel)(&part, block ? part.depth : part.left.row_stride);
    }
    /* Later stretches of the depth add to what the first has stored. */
    part.addend = addend = gemm->result;
    memcpy(&part.beta, &(ELEMENT){1}, sizeof(ELEMENT));
  }
}

static void V(multiply_blocks)(void *context, int64_t begin, int64_t end) {
  tiling *plan = context;
  size_t bytes = (size_t)(plan->block_rows * plan->block_depth) * sizeof(ELEMENT);
  ELEMENT *block = NULL;
  if (smaller(plan->panels, end - begin) >= PANELS_WORTH_A_COPY && plan->block_rows > TILE_ROWS) {
    block = tni_cache_take(bytes);
    if (!block) {
      plan->out_of_memory = true;
      return;
    }
  }
  while (begin < end) {
    int64_t first = begin % plan->panels, count = smaller(plan->panels - first, end - begin);
    V(multiply_block)
    (plan, begin / plan->panels * plan->block_rows, first * PANEL_COLUMNS,
     smaller((first + count) * PANEL_COLUMNS, plan->gemm->columns), block);
    begin += count;
  }
  if (block) tni_cache_give(block, bytes);
}

/* In a batch of these, any planning would cost more than the arithmetic. */
static void V(multiply_tiny)(const tni_gemm *gemm) {
  for (int64_t row = 0; row < gemm->rows; row++)
    for (int64_t column = 0; column < gemm->columns; column++) {
      ELEMENT sum = 0;
      for (int64_t k = 0; k < gemm->depth; k++)
        sum += *AT(gemm->left, row, k) * *AT(gemm->right, k, column);
      V(store_sum)(gemm, row, column, sum);
    }
}

static bool V(gemm)(const tni_gemm *gemm) {
  bool small = gemm->rows <= ONE_BLOCK && gemm->columns <= ONE_BLOCK && gemm->depth <= ONE_BLOCK;
  if (small && gemm->rows * gemm->columns * gemm->depth <= TINY) {
    V(multiply_tiny)(gemm);
    return true;
  }
  if (small && !suits_inner_products(gemm)) {
    tiling whole = {.gemm = gemm, .block_rows = ONE_BLOCK, .block_depth = ONE_BLOCK};
    V(multiply_block)(&whole, 0, 0, gemm->columns, NULL);
    return true;
  }
  if (suits_inner_products(gemm)) {
    V(by_inner_products)(gemm);
    return true;
  }
  tiling plan = plan_tiling(gemm, ELEMENT_BYTES);
  /* A row of a tile takes a cycle, or about four units, for each step of the depth. */
  tni_parallel_for(divide_up(gemm->rows, plan.block_rows) * plan.panels,
                   4 * plan.block_rows * (gemm->depth + 4), V(multiply_blocks), &plan);
  return !plan.out_of_memory;
}

#undef V
#undef LANES
#undef PANEL_COLUMNS
#undef SQUARE
#undef AT
#undef T
#undef ELEMENT
#undef ELEMENT_BYTES
#undef WIDE
#undef MULTIPLY_ADD
