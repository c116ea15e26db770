/* Products of a few rows, which go as fast as the right matrix can be read. It is read where it
 * lies, along STREAMED_DEPTH of its rows at a time. The sums wait side by side, since the rows of
 * the result might compete with those for the same sets of the cache. Part of gemm.inc. */

typedef struct V(stream) {
  ELEMENT left[STREAMED_DEPTH][MOST_STREAMED_ROWS];
  const char *right;
  int64_t right_stride; /* in bytes */
  int64_t depth, panels;
  int64_t last;   /* a panel that would start after this column starts here, and overlaps another */
  V(part) * sums; /* [panels, rows, 2] */
} V(stream);

TNI_INLINE void V(stream_rows)(tni_storage_form form, int rows, int64_t depth,
                               const V(stream) * stream) {
  V(part) *restrict sums = stream->sums;
  int64_t stride = stream->right_stride, last = stream->last;
  for (int64_t panel = 0, panels = stream->panels; panel < panels; panel++, sums += 2 * rows) {
    const char *right = stream->right + smaller(panel * PANEL_COLUMNS, last) * RIGHT_BYTES(form);
    V(part) low[MOST_STREAMED_ROWS], high[MOST_STREAMED_ROWS];
#pragma GCC unroll 6
    for (int row = 0; row < rows; row++)
      low[row] = high[row] = (V(part)){0};
#pragma GCC unroll 8
    for (int64_t k = 0; k < depth; k++, right += stride) {
      V(part)
      right_low = V(load_right)(form, right, 0), right_high = V(load_right)(form, right, LANES);
      __builtin_prefetch(right + STREAMED_AHEAD, 0, 2);
#pragma GCC unroll 6
      for (int row = 0; row < rows; row++) {
        V(part) factor = V(spread)(stream->left[k][row]);
        low[row] = MULTIPLY_ADD(factor, right_low, low[row]);
        high[row] = MULTIPLY_ADD(factor, right_high, high[row]);
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < rows; row++) {
      sums[2 * row] += low[row];
      sums[2 * row + 1] += high[row];
    }
  }
}

TNI_INLINE void V(stream_pass)(tni_storage_form form, int64_t rows, const V(stream) * stream) {
  int64_t depth = stream->depth;
  if (rows == 1 && depth == STREAMED_DEPTH) V(stream_rows)(form, 1, STREAMED_DEPTH, stream);
  if (rows == 1 && depth < STREAMED_DEPTH) V(stream_rows)(form, 1, depth, stream);
  if (rows == 2) V(stream_rows)(form, 2, depth, stream);
  if (rows == 4) V(stream_rows)(form, 4, depth, stream);
  if (rows == 6) V(stream_rows)(form, 6, depth, stream);
}

static void V(store_streamed)(const tni_gemm *gemm, int64_t column, const V(part) * sums) {
  ELEMENT alpha = V(factor)(&gemm->alpha), beta = V(factor)(&gemm->beta);
  int64_t overlap = column + PANEL_COLUMNS - gemm->columns;
  for (int64_t row = 0; row < gemm->rows; row++, sums += 2) {
    for (int half = 0; half < 2 && overlap <= 0; half++) {
      V(part) sum = sums[half] * alpha;
      if (gemm->addend.data) sum += beta * ((const V(run) *)AT(gemm->addend, row, column))[half];
      ((V(run) *)AT(gemm->result, row, column))[half] = sum;
    }
    for (int64_t at = column; overlap > 0 && at < gemm->columns; at++)
      V(store_sum)(gemm, row, at, ((const ELEMENT *)sums)[at - column + overlap]);
  }
}

/* Does the panels from `begin` on, for the stretch of the depth that starts at `start`. */
static void V(stream_stretch)(const tni_gemm *part, V(stream) * stream, int64_t rows, int64_t begin,
                              int64_t start) {
  memset(stream->sums, 0, (size_t)(stream->panels * rows * 2) * sizeof *stream->sums);
  for (int64_t first = start; first < smaller(start + RUN_LENGTH, part->depth);
       first += STREAMED_DEPTH) {
    stream->depth = smaller(STREAMED_DEPTH, part->depth - first);
    stream->right = RIGHT_AT(part, first, begin * PANEL_COLUMNS);
    for (int64_t row = 0; row < part->rows; row++)
      for (int64_t k = 0; k < stream->depth; k++)
        stream->left[k][row] = *AT(part->left, row, first + k);
    FOR_FORM(part->right_form, V(stream_pass), rows, stream);
  }
  for (int64_t panel = 0; panel < stream->panels; panel++)
    V(store_streamed)(part, (begin + panel) * PANEL_COLUMNS, stream->sums + panel * rows * 2);
}

static void V(stream_panels)(void *context, int64_t begin, int64_t end) {
  _Alignas(64) V(part) sums[STREAMED_BYTES / TNI_PART_BYTES];
  const tni_gemm *gemm = context;
  int64_t rows = gemm->rows == 1 ? 1 : divide_up(gemm->rows, 2) * 2;
  int64_t pieces = divide_up(end - begin, STREAMED_BYTES / (2 * TNI_PART_BYTES) / rows);
  V(stream) stream = {.sums = sums};
  stream.right_stride = gemm->right.row_stride * RIGHT_BYTES(gemm->right_form);
  for (; pieces > 0; pieces--, begin += stream.panels) {
    stream.panels = divide_up(end - begin, pieces);
    stream.last = gemm->columns - (begin + 1) * PANEL_COLUMNS;
    tni_gemm part = *gemm;
    for (int64_t start = 0; start == 0 || start < gemm->depth; start += RUN_LENGTH) {
      V(stream_stretch)(&part, &stream, rows, begin, start);
      V(add_to_result)(&part);
    }
  }
}

static void V(by_streaming)(const tni_gemm *gemm) {
  tni_parallel_for(divide_up(gemm->columns, PANEL_COLUMNS),
                   4 * (gemm->rows + 1) * (gemm->depth + 4), V(stream_panels), (void *)gemm);
}
