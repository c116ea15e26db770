/* The reductions of plain_folds.h, as a template over T: see math/template.h. */

TNI_INLINE T V(combine)(method how, T a, T b) {
  return adds(how)                          ? V(add)(a, b)
         : how.combine == TNI_PLAIN_PRODUCT ? V(mul)(a, b)
         : how.combine == TNI_PLAIN_MAXIMUM ? V(maximum)(a, b)
                                            : V(minimum)(a, b);
}

TNI_INLINE V(short_run) V(combine_runs)(method how, V(short_run) a, V(short_run) b) {
  if (adds(how)) return a + b;
  if (how.combine == TNI_PLAIN_PRODUCT) return a * b;
  typedef UNSIGNED bits __attribute__((vector_size(sizeof a)));
  bits is_nan = (bits)(a != a); /* NOLINT(misc-redundant-expression) */
  bits stays = (bits)(how.combine == TNI_PLAIN_MAXIMUM ? a > b : a < b) | is_nan;
  return (V(short_run))((stays & (bits)a) | (~stays & (bits)b));
}

/* Up to `count` elements of a row, from `at`. Other lanes hold any ordinary number. */
TNI_INLINE T V(fetch)(method how, const char *row, int64_t at, int64_t count) {
#if PICK(1, 0)
  if (how.stored != TN_FLOAT32) return load_narrow(how.stored, (const uint16_t *)row + at, count);
#endif
  T a = V(read)((const ELEMENT *)row + at, count, 0);
  return how.combine == TNI_PLAIN_SUM_OF_NUMBERS ? V(select)(V(eq)(a, a), a, V(splat)(0)) : a;
}

/* Rows. */

/* The last `count` elements of a row, and `init` in the other lanes. */
TNI_INLINE T V(fetch_end)(method how, const char *row, int64_t width, int64_t count, T init) {
  if (width < LANES) return V(select)(V(mask_first)(count), V(fetch)(how, row, 0, count), init);
  return V(select)(V(mask_first)(LANES - count), init, V(fetch)(how, row, width - LANES, LANES));
}

/* A row, combined as far as one short run. */
TNI_INLINE V(short_run) V(narrow_row)(method how, const char *row, int64_t width, T init) {
  T even = init, odd = init;
  int64_t at = 0;
  for (; at + 2 * LANES <= width; at += 2 * LANES) {
    even = V(combine)(how, even, V(fetch)(how, row, at, LANES));
    odd = V(combine)(how, odd, V(fetch)(how, row, at + LANES, LANES));
  }
  if (at + LANES <= width) {
    even = V(combine)(how, even, V(fetch)(how, row, at, LANES));
    at += LANES;
  }
  if (at < width) odd = V(combine)(how, odd, V(fetch_end)(how, row, width, width - at, init));
  even = V(combine)(how, even, odd);
  V(part) part = V(combine)(how, even, (T){even.high, even.low}).low;
  V(short_run) *runs = (V(short_run) *)&part;
  UNROLLED for (int half = TNI_PART_BYTES / 32; half > 0; half /= 2) {
    UNROLLED for (int run = 0; run < half; run++) {
      runs[run] = V(combine_runs)(how, runs[run], runs[run + half]);
    }
  }
  return runs[0];
}

/* Halves two runs, and holds the lanes of each in turn. */
TNI_INLINE V(short_run) V(halve_runs)(method how, V(short_run) a, V(short_run) b) {
  return V(combine_runs)(how, V(weave_low)(a, b), V(weave_high)(a, b));
}

/* As many rows as a run has lanes share their last steps, which are most of a short row's. */
TNI_INLINE void V(reduce_rows)(method how, char *totals, const char *init, tni_plain_rows input,
                               int64_t count, int64_t width) {
  enum { TOGETHER = PICK(4, 2) };
  T start = V(load)((const ELEMENT *)init);
  for (int64_t first = 0; first < count; first += TOGETHER) {
    int64_t rows = count - first < TOGETHER ? count - first : TOGETHER;
    V(short_run) runs[TOGETHER] = {0};
    for (int64_t row = 0; row < rows; row++)
      runs[row] = V(narrow_row)(how, input.data + (first + row) * input.step, width, start);
    V(short_run)
    found = PICK(V(halve_runs)(how, V(halve_runs)(how, runs[0], runs[2]),
                               V(halve_runs)(how, runs[1], runs[3])),
                 V(halve_runs)(how, runs[0], runs[1]));
    ELEMENT *to = (ELEMENT *)totals + first;
    if (rows == TOGETHER) *(V(short_run) *)to = found;
    for (int64_t row = 0; rows < TOGETHER && row < rows; row++)
      to[row] = found[row];
  }
}

/* Columns. */

TNI_INLINE void V(add_rows)(method how, ELEMENT *totals, tni_plain_rows input, int rows,
                            int64_t column, int64_t count) {
  T total = V(load)(totals + column);
  UNROLLED for (int row = 0; row < rows; row++) {
    total = V(combine)(how, total, V(fetch)(how, input.data + row * input.step, column, count));
  }
  V(store)(totals + column, total);
}

TNI_INLINE void V(reduce_columns)(method how, char *memory, const char *init, tni_plain_rows input,
                                  int64_t count, int64_t width) {
  ELEMENT *totals = (ELEMENT *)memory;
  for (int64_t column = 0; init && column < width; column += LANES)
    V(store)(totals + column, V(load)((const ELEMENT *)init));
  for (int64_t rows; count > 0; count -= rows, input.data += rows * input.step) {
    rows = count < SIDE ? 1 : SIDE;
    int64_t column = 0;
    for (; rows == SIDE && column + LANES <= width; column += LANES)
      V(add_rows)(how, totals, input, SIDE, column, LANES);
    for (; column < width; column += LANES)
      for (int64_t row = 0; row < rows; row++)
        V(add_rows)
    (how, totals, (tni_plain_rows){input.data + row * input.step, 0}, 1, column, width - column);
  }
}
