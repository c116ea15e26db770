/* Products as inner products, with the lanes along the depth. Nothing is packed. Part of gemm.inc.
 */

/* One at a time, with any strides. */

static inline WIDE V(dot)(const ELEMENT *a, int64_t a_stride, const ELEMENT *b, int64_t b_stride,
                          int64_t count) {
  WIDE total = 0;
  int64_t done = 0;
  while (a_stride == 1 && b_stride == 1 && count - done >= LANES) {
    int64_t end = smaller(done + RUN_LENGTH, count);
    V(part) sums[4] = {{0}};
    for (; done + 4 * LANES <= end; done += 4 * LANES)
#pragma GCC unroll 4
      for (int i = 0; i < 4; i++)
        sums[i] =
            MULTIPLY_ADD(((const V(run) *)(a + done))[i], ((const V(run) *)(b + done))[i], sums[i]);
    V(part) sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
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

TNI_INLINE void V(store_sum)(const tni_gemm *gemm, int64_t row, int64_t column, WIDE sum) {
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

/* In tiles, where the rows of the left matrix and the columns of the right are contiguous. */

typedef WIDE V(totals) __attribute__((vector_size(DOT_COLUMNS * sizeof(WIDE))));
typedef ELEMENT V(four)
    __attribute__((vector_size(DOT_COLUMNS * ELEMENT_BYTES), aligned(1), may_alias));

typedef struct V(dot_tile) {
  const ELEMENT *left;
  int64_t left_stride, depth; /* the depth is at least LANES */
  const char *columns[DOT_COLUMNS], *upcoming;
  V(totals) * totals;
} V(dot_tile);

TNI_INLINE V(short_run) V(fold)(V(part) sum) {
  const V(short_run) *runs = (const V(short_run) *)&sum;
#if TNI_PART_BYTES == 64
  return (runs[0] + runs[2]) + (runs[1] + runs[3]);
#elif TNI_PART_BYTES == 32
  return runs[0] + runs[1];
#else
  return runs[0];
#endif
}

/* Adds the sum of the lanes of each of DOT_COLUMNS registers to its total. */
TNI_INLINE void V(add_lanes)(V(totals) * totals, const V(part) * sums) {
  V(short_run)
  a = V(fold)(sums[0]), b = V(fold)(sums[1]), c = V(fold)(sums[2]), d = V(fold)(sums[3]);
  V(short_run) ab = WEAVE_LOW(a, b) + WEAVE_HIGH(a, b), cd = WEAVE_LOW(c, d) + WEAVE_HIGH(c, d);
#if ELEMENT_BYTES == 4
  V(short_run)
  all = __builtin_shufflevector(ab, cd, 0, 1, 4, 5) + __builtin_shufflevector(ab, cd, 2, 3, 6, 7);
  *totals += (V(totals)){all[0], all[1], all[2], all[3]};
#else
  *totals += (V(totals)){ab[0], ab[1], cd[0], cd[1]};
#endif
}

/* Adds the products of the LANES elements from `k` on, or of those in which `mask` is set. */
TNI_INLINE void V(dot_step)(tni_storage_form form, int rows, const V(dot_tile) * tile, int64_t k,
                            const V(bits) * mask, V(part) sums[][DOT_COLUMNS]) {
  V(part) left[DOT_ROWS];
#pragma GCC unroll 3
  for (int row = 0; row < rows; row++) {
    left[row] = *(const V(run) *)(tile->left + row * tile->left_stride + k);
    if (mask) left[row] = (V(part))((V(bits))left[row] & *mask);
  }
#pragma GCC unroll 4
  for (int column = 0; column < DOT_COLUMNS; column++) {
    V(part) right = V(load_right)(form, tile->columns[column], k);
    if (mask) right = (V(part))((V(bits))right & *mask);
    if (rows > 1) KEEP_IN_REGISTER(right);
#pragma GCC unroll 3
    for (int row = 0; row < rows; row++)
      sums[row][column] = MULTIPLY_ADD(left[row], right, sums[row][column]);
  }
}

TNI_INLINE void V(dot_rows)(tni_storage_form form, int rows, const V(dot_tile) * tile) {
  V(part) sums[DOT_ROWS][DOT_COLUMNS];
#pragma GCC unroll 12
  for (int i = 0; i < rows * DOT_COLUMNS; i++)
    sums[i / DOT_COLUMNS][i % DOT_COLUMNS] = (V(part)){0};
  int64_t rest = tile->depth % LANES;
  if (rest) {
    V(bits) mask = *(const V(bits) *)&first_bytes[64 - rest * ELEMENT_BYTES];
    V(dot_step)(form, rows, tile, 0, &mask, sums);
  }
#pragma GCC unroll 2
  for (int64_t k = rest; k < tile->depth; k += LANES) {
    if (rows > 1) __builtin_prefetch(tile->upcoming + k * RIGHT_BYTES(form), 0, 2);
    V(dot_step)(form, rows, tile, k, NULL, sums);
  }
#pragma GCC unroll 3
  for (int row = 0; row < rows; row++)
    V(add_lanes)(tile->totals + row, sums[row]);
}

/* For at least two rows. Each tile prefetches one of the columns that come next, `ahead` bytes on.
 */
TNI_INLINE void V(dot_block)(tni_storage_form form, V(dot_tile) tile, int64_t rows, int64_t ahead,
                             const char *const *columns) {
  for (unsigned turn = 0; rows > 0; turn++) {
    int64_t count = rows == 4 ? 2 : smaller(rows, DOT_ROWS);
    tile.upcoming = columns[turn % DOT_COLUMNS] + ahead;
    if (count == 3) V(dot_rows)(form, 3, &tile);
    if (count == 2) V(dot_rows)(form, 2, &tile);
    rows -= count;
    tile.left += count * tile.left_stride;
    tile.totals += count;
  }
}

static void V(store_totals)(const tni_gemm *part, int64_t column, const V(totals) * totals) {
  if (column + DOT_COLUMNS > part->columns) {
    for (int64_t row = 0; row < part->rows; row++)
      for (int64_t at = column; at < part->columns; at++)
        V(store_sum)(part, row, at, totals[row][at - column]);
    return;
  }
  WIDE alpha = V(factor)(&part->alpha), beta = V(factor)(&part->beta);
  tni_matrix result = part->result, addend = part->addend;
  for (int64_t row = 0, rows = part->rows; row < rows; row++) {
    V(totals) sums = totals[row] * alpha;
    if (addend.data) {
      const ELEMENT *old = AT(addend, row, column);
      sums += beta * (V(totals)){old[0], old[1], old[2], old[3]};
    }
    *(V(four) *)AT(result, row, column) = __builtin_convertvector(sums, V(four));
  }
}

/* Does DOT_COLUMNS columns of a block, in stretches that stay in the first-level cache. Past the
 * last column, that one is repeated. */
static void V(dot_columns)(const tni_gemm *part, int64_t column, int64_t stretches) {
  V(totals) totals[MOST_DOT_ROWS];
  for (int64_t row = 0; row < part->rows; row++)
    totals[row] = (V(totals)){0};
  int64_t stride = part->right.column_stride * RIGHT_BYTES(part->right_form);
  for (int64_t k = 0; stretches > 0; stretches--) {
    V(dot_tile)
    tile = {AT(part->left, 0, k), part->left.row_stride,
            even_share(part->depth - k, stretches, LANES), .totals = totals};
    const char *columns[DOT_COLUMNS];
    for (int i = 0; i < DOT_COLUMNS; i++)
      tile.columns[i] = columns[i] = RIGHT_AT(part, k, smaller(column + i, part->columns - 1));
    int64_t ahead = stretches > 1 ? tile.depth * RIGHT_BYTES(part->right_form)
                                  : DOT_COLUMNS * stride - k * RIGHT_BYTES(part->right_form);
    FOR_FORM(part->right_form, V(dot_block), tile, part->rows, ahead, columns);
    k += tile.depth;
  }
  V(store_totals)(part, column, totals);
}

/* One row only waits for memory, which comes fastest in long runs. So the columns of a tile are
 * far apart, each in its own share of those from `begin` up to `end`. */
TNI_INLINE void V(dot_lone_row)(tni_storage_form form, const tni_gemm *given, int64_t begin,
                                int64_t end, int64_t all_stretches) {
  const tni_gemm part = *given;
  int64_t share = divide_up(end - begin, DOT_COLUMNS),
          stride = part.right.column_stride * RIGHT_BYTES(form);
  for (int64_t first = begin; first < begin + share; first++) {
    V(totals) totals = {0};
    V(dot_tile) tile = {.totals = &totals};
    for (int64_t k = 0, stretches = all_stretches; stretches > 0; stretches--, k += tile.depth) {
      tile.left = (const ELEMENT *)part.left.data + k;
      tile.depth = even_share(part.depth - k, stretches, LANES);
#pragma GCC unroll 4
      for (int i = 0; i < DOT_COLUMNS; i++)
        tile.columns[i] =
            part.right.data + smaller(first + i * share, end - 1) * stride + k * RIGHT_BYTES(form);
      V(dot_rows)(form, 1, &tile);
    }
#pragma GCC unroll 4
    for (int i = 0; i < DOT_COLUMNS; i++)
      if (first + i * share < end) V(store_sum)(&part, 0, first + i * share, totals[i]);
  }
}

/* Does the panels from `begin` up to `end` in one block of rows. */
static void V(dot_panels)(const tiling *plan, int64_t row, int64_t begin, int64_t end) {
  const tni_gemm *gemm = plan->gemm;
  tni_gemm part = V(rows_of)(gemm, row, plan->block_rows);
  int64_t passes = divide_up(gemm->depth, plan->block_depth);
  for (int64_t k = 0; passes > 0; passes--, k += part.depth) {
    part.depth = even_share(gemm->depth - k, passes, LANES);
    part.left.data = (char *)AT(gemm->left, row, k);
    part.right.data = RIGHT_AT(gemm, k, 0);
    int64_t stretches = divide_up(part.depth, DOT_BYTES / ELEMENT_BYTES);
    if (part.rows == 1)
      FOR_FORM(part.right_form, V(dot_lone_row), &part, begin * DOT_COLUMNS,
               smaller(end * DOT_COLUMNS, part.columns), stretches);
    else
      for (int64_t panel = begin; panel < end; panel++)
        V(dot_columns)(&part, panel * DOT_COLUMNS, stretches);
    V(add_to_result)(&part);
  }
}

static void V(dot_whole_panels)(void *context, int64_t begin, int64_t end) {
  const tiling *plan = context;
  for (int64_t row = 0; row < plan->gemm->rows; row += plan->block_rows)
    V(dot_panels)(plan, row, begin, end);
}

static void V(dot_whole_blocks)(void *context, int64_t begin, int64_t end) {
  const tiling *plan = context;
  for (int64_t block = begin; block < end; block++)
    V(dot_panels)(plan, block * plan->block_rows, 0, plan->panels);
}

/* Each thread reads only its own part of the larger matrix. */
static void V(by_dot_tiles)(const tni_gemm *gemm) {
  tiling plan = plan_dot_tiles(gemm, ELEMENT_BYTES);
  int64_t blocks = divide_up(gemm->rows, plan.block_rows);
  int64_t cost = (plan.block_rows + 1) * (gemm->depth + 32) * ELEMENT_BYTES / 4;
  if (blocks > 1 && gemm->rows > gemm->columns)
    tni_balanced_for(blocks, plan.panels * cost, V(dot_whole_blocks), &plan);
  else
    tni_balanced_for(plan.panels, blocks * cost, V(dot_whole_panels), &plan);
}
