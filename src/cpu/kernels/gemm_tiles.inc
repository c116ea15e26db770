/* Products in tiles of TILE_ROWS rows and a panel of columns. Part of gemm.inc. */

/* Packing. */

/* Copies a matrix whose rows are not contiguous, a cache line of each row at a time. */
static void V(gather_rows)(ELEMENT *to, int64_t stride, tni_matrix from, int64_t rows,
                           int64_t columns) {
  enum { LINE = 64 / ELEMENT_BYTES };
  if (from.row_stride == 1) {
    for (int64_t first = 0; first < columns; first += LINE)
      tni_transposer_of(ELEMENT_BYTES)(
          (char *)(to + first), stride * ELEMENT_BYTES, (char *)AT(from, 0, first),
          from.column_stride * ELEMENT_BYTES, rows, smaller(LINE, columns - first));
    return;
  }
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++)
      to[row * stride + column] = *AT(from, row, column);
}

TNI_INLINE void V(widen_panel)(tni_storage_form form, ELEMENT *panel, const tni_gemm *part) {
  bool whole = part->right.column_stride == 1 && part->columns == PANEL_COLUMNS;
  for (int64_t k = 0; k < part->depth; k++) {
    uint16_t gathered[PANEL_COLUMNS] = {0};
    for (int64_t column = 0; !whole && column < part->columns; column++)
      memcpy(gathered + column, RIGHT_AT(part, k, column), sizeof *gathered);
    const char *from = whole ? RIGHT_AT(part, k, 0) : (char *)gathered;
    __builtin_prefetch(from + 64, 0, 2);
    ((V(run) *)panel)[2 * k] = V(load_right)(form, from, 0);
    ((V(run) *)panel)[2 * k + 1] = V(load_right)(form, from, LANES);
  }
}

/* Copies the right matrix of `part` to rows of PANEL_COLUMNS elements, padded with zeros. */
static void V(pack_panel)(ELEMENT *panel, const tni_gemm *part) {
  tni_matrix from = part->right;
  int64_t depth = part->depth, columns = part->columns;
  if (WIDENS && part->right_form) {
    if (part->right_form == TNI_AS_BFLOAT16)
      V(widen_panel)(TNI_AS_BFLOAT16, panel, part);
    else
      V(widen_panel)(TNI_AS_FLOAT16, panel, part);
    return;
  }
  if (from.column_stride == 1) {
    for (int64_t k = 0; k < depth; k++) {
      ((V(run) *)panel)[2 * k] = ((V(run) *)panel)[2 * k + 1] = (V(part)){0};
      copy_narrow_row(panel + k * PANEL_COLUMNS, AT(from, k, 0), columns * ELEMENT_BYTES);
    }
    return;
  }
  if (columns < PANEL_COLUMNS) memset(panel, 0, (size_t)depth * PANEL_COLUMNS * sizeof *panel);
  V(gather_rows)(panel, PANEL_COLUMNS, from, depth, columns);
}

static tni_matrix V(pack_block)(ELEMENT *block, const tni_gemm *part) {
  /* The gap spreads a column over the sets of the cache. */
  int64_t stride = part->depth + BLOCK_GAP / ELEMENT_BYTES;
  if (part->left.column_stride != 1)
    V(gather_rows)(block, stride, part->left, part->rows, part->depth);
  else
    for (int64_t row = 0; row < part->rows; row++)
      memcpy(block + row * stride, AT(part->left, row, 0), (size_t)part->depth * sizeof *block);
  return (tni_matrix){(char *)block, stride, 1};
}

/* Tiles. A `part` is a product whose right matrix is one panel. */

static void V(store_narrow_tile)(const tni_gemm *part, int64_t first, int64_t rows, ELEMENT *sums) {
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

/* One step of the depth. Row i of `left` is `offsets`[i] into it. */
TNI_INLINE void V(tile_step)(V(part) * low, V(part) * high, int rows, const ELEMENT *left,
                             const int64_t *offsets, const ELEMENT *right, bool packs,
                             ELEMENT *copy) {
  V(part) right_low = ((const V(run) *)right)[0], right_high = ((const V(run) *)right)[1];
  if (packs) {
    __builtin_prefetch(right + 2 * PANEL_COLUMNS - 1, 0, 2);
    ((V(run) *)copy)[0] = right_low;
    ((V(run) *)copy)[1] = right_high;
  }
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) {
    V(part) factor = V(spread)(left[offsets[row]]);
    low[row] = MULTIPLY_ADD(factor, right_low, low[row]);
    high[row] = MULTIPLY_ADD(factor, right_high, high[row]);
  }
}

/* Does `count` rows from `first` on, in the registers of a constant number of `rows`. If it
 * `packs`, it leaves a copy of the panel, and prefetches the next: both cost nothing beside the
 * arithmetic. */
TNI_INLINE void V(tile)(const tni_gemm *part, int64_t first, int rows, int64_t count, bool packs,
                        ELEMENT *copy) {
  V(part) low[TILE_ROWS], high[TILE_ROWS];
  int64_t offsets[TILE_ROWS], to_stride = part->result.row_stride;
  ELEMENT *to = (ELEMENT *)part->result.data + first * to_stride;
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) {
    low[row] = high[row] = (V(part)){0};
    offsets[row] = row < count ? row * part->left.row_stride : 0;
    __builtin_prefetch(to + row * to_stride + PANEL_COLUMNS - 1, 1);
  }
  const ELEMENT *left = AT(part->left, first, 0), *right = (const ELEMENT *)part->right.data;
  int64_t right_step = packs ? part->right.row_stride : PANEL_COLUMNS;
  if (FLOATING && !packs && rows == TILE_ROWS) {
#pragma GCC unroll 4
    for (const ELEMENT *end = left + part->depth; left != end; left++, right += right_step)
      V(tile_step)(low, high, rows, left, offsets, right, false, NULL);
  } else {
    for (int64_t k = part->depth; k > 0; k--, left++, right += right_step, copy += PANEL_COLUMNS)
      V(tile_step)(low, high, rows, left, offsets, right, packs, copy);
  }

  V(part) alpha = V(spread)(V(factor)(&part->alpha)), beta = V(spread)(V(factor)(&part->beta));
  if (part->columns < PANEL_COLUMNS) {
    V(part) sums[TILE_ROWS][2];
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++) {
      sums[row][0] = low[row] * alpha;
      sums[row][1] = high[row] * alpha;
    }
    V(store_narrow_tile)(part, first, count, (ELEMENT *)sums);
    return;
  }
  const ELEMENT *addend = part->addend.data ? AT(part->addend, first, 0) : NULL;
  int64_t addend_stride = part->addend.row_stride;
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++) {
    if (row >= count) break;
    V(part) sum_low = low[row] * alpha, sum_high = high[row] * alpha;
    if (addend) {
      sum_low = MULTIPLY_ADD(beta, ((const V(run) *)(addend + row * addend_stride))[0], sum_low);
      sum_high = MULTIPLY_ADD(beta, ((const V(run) *)(addend + row * addend_stride))[1], sum_high);
    }
    ((V(run) *)(to + row * to_stride))[0] = sum_low;
    ((V(run) *)(to + row * to_stride))[1] = sum_high;
  }
}

/* Before a tile, prefetches one column of the next panel, if that will have to be transposed. */
TNI_INLINE void V(prefetch_column)(const tni_gemm *part, const ELEMENT *right, int64_t turn) {
  if (part->right.row_stride != 1 || turn >= PANEL_COLUMNS || part->right_form) return;
  const char *column = (const char *)(right + (PANEL_COLUMNS + turn) * part->right.column_stride);
  for (int64_t at = 0; at < part->depth * ELEMENT_BYTES; at += 64)
    __builtin_prefetch(column + at, 0, 2);
}

/* `panel` is room for a packed copy of the right matrix. */
__attribute__((noinline)) static void V(multiply_panel)(tni_gemm *part, ELEMENT *panel) {
  const ELEMENT *right = (const ELEMENT *)part->right.data;
  bool packs =
      part->right.column_stride == 1 && part->columns == PANEL_COLUMNS && !part->right_form;
  if (!packs) V(pack_panel)(panel, part);
  for (int64_t row = 0, turn = 0, count; row < part->rows; row += count, turn++, packs = false) {
    if (!packs) part->right.data = (char *)panel;
    V(prefetch_column)(part, right, turn);
    /* No tile is faster than one of SHORT_TILE_ROWS, which waits for its sums. */
    int64_t rest = part->rows - row;
    bool tall = rest == TILE_ROWS || rest > 2 * SHORT_TILE_ROWS;
    count = tall ? TILE_ROWS : smaller(rest, SHORT_TILE_ROWS);
    if (tall && packs) V(tile)(part, row, TILE_ROWS, TILE_ROWS, true, panel);
    if (tall && !packs) V(tile)(part, row, TILE_ROWS, TILE_ROWS, false, panel);
    if (!tall && packs) V(tile)(part, row, SHORT_TILE_ROWS, count, true, panel);
    if (!tall && !packs) V(tile)(part, row, SHORT_TILE_ROWS, count, false, panel);
  }
}

/* Does the columns from `begin` up to `end` in one block of rows. `block` has room for
 * a packed copy of it, or may be NULL if its rows are contiguous. */
static void V(multiply_block)(const tiling *plan, int64_t row, int64_t begin, int64_t end,
                              ELEMENT *block) {
  _Alignas(64) ELEMENT panel[MOST_DEPTH * PANEL_COLUMNS];
  const tni_gemm *gemm = plan->gemm;
  tni_gemm whole = V(rows_of)(gemm, row, plan->block_rows);
  for (int64_t k = 0; k == 0 || k < gemm->depth; k += plan->block_depth) {
    tni_gemm part = whole;
    part.depth = smaller(plan->block_depth, gemm->depth - k);
    part.left.data = (char *)AT(whole.left, 0, k);
    if (block) part.left = V(pack_block)(block, &part);
    for (int64_t column = begin; column < end; column += PANEL_COLUMNS) {
      part.columns = smaller(PANEL_COLUMNS, end - column);
      part.result.data = (char *)AT(whole.result, 0, column);
      if (whole.addend.data) part.addend.data = (char *)AT(whole.addend, 0, column);
      part.right.data = RIGHT_AT(gemm, k, column);
      V(multiply_panel)(&part, panel);
    }
    V(add_to_result)(&whole);
  }
}

/* An item is one panel of one block. */
static void V(multiply_blocks)(void *context, int64_t begin, int64_t end) {
  tiling *plan = context;
  size_t bytes = (size_t)(plan->block_rows * (plan->block_depth * ELEMENT_BYTES + BLOCK_GAP));
  ELEMENT *block = NULL;
  bool reused =
      smaller(plan->panels, end - begin) >= PANELS_WORTH_A_COPY && plan->block_rows > TILE_ROWS;
  if (reused || plan->gemm->left.column_stride != 1) {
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

static void V(by_one_block)(const tni_gemm *gemm) {
  ELEMENT block[ONE_BLOCK * (ONE_BLOCK + BLOCK_GAP / ELEMENT_BYTES)];
  tiling whole = {.gemm = gemm, .block_rows = ONE_BLOCK, .block_depth = ONE_BLOCK};
  V(multiply_block)(&whole, 0, 0, gemm->columns, gemm->left.column_stride == 1 ? NULL : block);
}

static bool V(by_tiles)(const tni_gemm *gemm) {
  tiling plan = plan_tiling(gemm, ELEMENT_BYTES);
  /* A row of a tile takes a cycle, or about four units, for each step of the depth. */
  tni_balanced_for(divide_up(gemm->rows, plan.block_rows) * plan.panels,
                   4 * plan.block_rows * (gemm->depth + 4), V(multiply_blocks), &plan);
  return !plan.out_of_memory;
}
