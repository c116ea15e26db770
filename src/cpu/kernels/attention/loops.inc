/* The loops of loops.h, as a template over T: see cpu/math/template.h. */
#include "cpu/kernels/partial.inc"

#define SQUARE PICK(4, 2)
#define ROW(rows, row) ((ELEMENT *)(rows).data + (row) * (rows).stride)

/* Moving data. */

static void V(copy)(tni_rows to, tni_rows from, int64_t rows, int64_t columns, double factor) {
  T scale = V(splat)((ELEMENT)factor);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t at = 0; at < columns; at += LANES)
      V(store)(ROW(to, row) + at, V(mul)(V(read)(ROW(from, row) + at, columns - at, 0), scale));
}

TNI_INLINE void V(transpose_square)(ELEMENT *to, int64_t to_stride, const ELEMENT *from,
                                    int64_t from_stride, ELEMENT factor) {
  V(short_run) runs[SQUARE], woven[SQUARE];
#pragma GCC unroll 4
  for (int i = 0; i < SQUARE; i++)
    runs[i] = *(const V(short_run) *)(from + i * from_stride) * factor;
    /* Weaving the first half of the runs with the second, once for each bit of an index. */
#pragma GCC unroll 2
  for (int size = 1; size < SQUARE; size *= 2) {
#pragma GCC unroll 2
    for (int i = 0; i < SQUARE / 2; i++) {
      V(short_run) a = runs[i], b = runs[i + SQUARE / 2];
      woven[2 * i] = V(weave_low)(a, b);
      woven[2 * i + 1] = V(weave_high)(a, b);
    }
#pragma GCC unroll 4
    for (int i = 0; i < SQUARE; i++)
      runs[i] = woven[i];
  }
#pragma GCC unroll 4
  for (int i = 0; i < SQUARE; i++)
    *(V(short_run) *)(to + i * to_stride) = runs[i];
}

static void V(transpose)(tni_rows to, tni_rows from, int64_t rows, int64_t columns, double factor) {
  int64_t square_rows = rows / SQUARE * SQUARE, square_columns = columns / SQUARE * SQUARE;
  ELEMENT scale = (ELEMENT)factor;
  for (int64_t row = 0; row < square_rows; row += SQUARE)
    for (int64_t at = 0; at < square_columns; at += SQUARE) {
      V(transpose_square)(ROW(to, at) + row, to.stride, ROW(from, row) + at, from.stride, scale);
    }
  for (int64_t row = 0; row < rows; row++)
    for (int64_t at = row < square_rows ? square_columns : 0; at < columns; at++)
      ROW(to, at)[row] = ROW(from, row)[at] * scale;
}

static void V(bias_of_flags)(void *to, const uint8_t *flags, int64_t count) {
  T zero = V(splat)(0), hidden = V(splat)(-INFINITY);
  for (int64_t at = 0; at < count; at += LANES)
    V(store)((ELEMENT *)to + at, V(select)(V(load_mask)(flags + at), zero, hidden));
}

static bool V(hides_all)(tni_rows bias, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row++)
    for (int64_t at = 0; at < columns; at += LANES) {
      T some = V(read)(ROW(bias, row) + at, columns - at, -INFINITY);
      if (V(mask_any)(V(ne)(some, V(splat)(-INFINITY)))) return false;
    }
  return true;
}

/* Products. */

TNI_INLINE void V(tile)(const tni_block_product *product, int64_t first, int64_t column, int rows) {
  T sums[TILE_ROWS];
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++)
    sums[row] = V(splat)(0);
  const ELEMENT *left = ROW(product->left, first), *right = ROW(product->right, 0) + column;
  int64_t stride = product->left.stride, step = product->left_step;
  int64_t right_step = product->right.stride;
#pragma GCC unroll 2
  for (int64_t k = product->depth; k > 0; k--, left += step, right += right_step) {
    T factors = V(load)(right);
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++)
      sums[row] = V(fma)(V(splat)(left[row * stride]), factors, sums[row]);
  }

  ELEMENT *to = ROW(product->result, first) + column;
  int64_t to_stride = product->result.stride;
  if (product->add) {
    T carry = product->carry ? V(load)((const ELEMENT *)product->carry + column) : V(splat)(1);
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++)
      sums[row] = V(fma)(V(load)(to + row * to_stride), carry, sums[row]);
  }
#pragma GCC unroll 8
  for (int row = 0; row < rows; row++)
    V(store)(to + row * to_stride, sums[row]);
}

static void V(multiply)(const tni_block_product *product) {
  int64_t rows = product->rows;
  for (int64_t column = 0; column < product->columns; column += LANES) {
    int64_t row = 0;
    /* A tile of two rows waits for its sums, so two of four end the column in its place. */
    for (; row + TILE_ROWS <= rows && (TILE_ROWS != 6 || rows - row != 8); row += TILE_ROWS)
      V(tile)(product, row, column, TILE_ROWS);
    for (; row + 4 <= rows; row += 4)
      V(tile)(product, row, column, 4);
    for (; row < rows; row++)
      V(tile)(product, row, column, 1);
  }
}

TNI_INLINE ELEMENT V(dot)(const ELEMENT *a, const ELEMENT *b, int64_t count) {
  T sum = V(splat)(0);
  int64_t at = 0;
  for (; at + LANES <= count; at += LANES)
    sum = V(fma)(V(load)(a + at), V(load)(b + at), sum);
  if (at < count)
    sum = V(fma)(V(load_first)(a + at, count - at, 0), V(load_first)(b + at, count - at, 0), sum);
  return V(fold)(sum);
}

static void V(dots)(void *to, tni_rows a, tni_rows b, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; row++)
    ((ELEMENT *)to)[row] = V(dot)(ROW(a, row), ROW(b, row), columns);
}

/* The softmax. A peak starts as the most negative finite number, so that a score of -inf has the
 * weight zero even if all are -inf. It passes over NaN, which then spoils the total. */

static void V(hide_future)(const tni_score_panel *panel) {
  ELEMENT *scores = panel->scores;
  for (int64_t key = panel->diagonal < 0 ? 0 : panel->diagonal + 1; key < panel->keys; key++) {
    V(mask) early = V(mask_first)(key - panel->diagonal);
    ELEMENT *at = scores + key * PITCH;
    V(store)(at, V(select)(early, V(splat)(-INFINITY), V(load)(at)));
  }
}

TNI_INLINE T V(drop)(const uint8_t *dropped, int64_t key, T boost, T a) {
  if (!dropped) return a;
  return V(select)(V(load_mask)(dropped + key * TNI_QUERY_STRIP), V(splat)(0), V(mul)(a, boost));
}

static void V(absorb)(const tni_score_panel *given, void *carry) {
  V(hide_future)(given);
  tni_score_panel panel = *given;
  ELEMENT *scores = panel.scores;
  T old_peak = V(load)(panel.peak), peak = old_peak;
#pragma GCC unroll 4
  for (int64_t key = 0; key < panel.keys; key++)
    peak = V(larger)(V(load)(scores + key * PITCH), peak);

  T sum = V(splat)(0), boost = V(splat)((ELEMENT)panel.boost);
  for (int64_t key = 0; key < panel.keys; key++) {
    T weight = V(weight)(V(sub)(V(load)(scores + key * PITCH), peak));
    sum = V(add)(sum, weight);
    V(store)(scores + key * PITCH, V(drop)(panel.dropped, key, boost, weight));
  }
  T fading = V(weight)(V(sub)(old_peak, peak));
  V(store)(carry, fading);
  V(store)(panel.peak, peak);
  V(store)(panel.total, V(fma)(V(load)(panel.total), fading, sum));
}

/* Adds the weighted values to `vectors` of the sums, the last of which has `count` elements. */
TNI_INLINE void V(add_values)(const tni_lone_query *query, const ELEMENT *weights, T carry,
                              int64_t column, int vectors, int64_t count) {
  T sums[4];
#pragma GCC unroll 4
  for (int i = 0; i < vectors; i++)
    sums[i] = V(splat)(0);
  for (int64_t key = 0; key < query->count; key++) {
    const ELEMENT *value = ROW(query->values, key) + column;
#pragma GCC unroll 4
    for (int i = 0; i < vectors; i++)
      sums[i] = V(fma)(V(splat)(weights[key]), V(read)(value + i * LANES, count, 0), sums[i]);
  }
  ELEMENT *to = (ELEMENT *)query->sums + column;
#pragma GCC unroll 4
  for (int i = 0; i < vectors; i++)
    V(store)(to + i * LANES, V(fma)(V(load)(to + i * LANES), carry, sums[i]));
}

/* Raises `highest` to the peak of one query's scores plus any `bias`, turns them into weights, and
 * gives their sum. The scores have room for whole vectors. */
static ELEMENT V(weigh_scores)(ELEMENT *scores, const ELEMENT *bias, int64_t count,
                               ELEMENT *highest) {
  T peak = V(splat)(*highest), sum = V(splat)(0);
  for (int64_t at = 0; at < count; at += LANES) {
    T some = V(read)(scores + at, count - at, -INFINITY);
    if (bias) some = V(add)(some, V(read)(bias + at, count - at, 0));
    V(store)(scores + at, some);
    peak = V(larger)(some, peak);
  }
  *highest = V(max_lanes)(peak);
  peak = V(splat)(*highest);
  for (int64_t at = 0; at < count; at += LANES) {
    T weight = V(weight)(V(sub)(V(load)(scores + at), peak));
    V(store)(scores + at, weight);
    sum = V(add)(sum, weight);
  }
  return V(fold)(sum);
}

static void V(absorb_lone)(const tni_lone_query *query) {
  _Alignas(64) ELEMENT scores[TNI_KEY_BLOCK];
  V(dots)(scores, (tni_rows){(char *)query->query, 0}, query->keys, query->count, query->width);
  ELEMENT *peak = query->peak, old_peak = *peak;
  ELEMENT sum = V(weigh_scores)(scores, query->bias, query->count, peak);
  T carry = V(weight)(V(splat)(old_peak - *peak));
  *(ELEMENT *)query->total = *(ELEMENT *)query->total * carry.low[0] + sum;

  int64_t column = 0, width = query->value_width;
  for (; column + 4 * LANES <= width; column += 4 * LANES)
    V(add_values)(query, scores, carry, column, 4, LANES);
  for (; column + 2 * LANES <= width; column += 2 * LANES)
    V(add_values)(query, scores, carry, column, 2, LANES);
  for (; column < width; column += LANES)
    V(add_values)(query, scores, carry, column, 1, width - column);
}

static void V(divide)(void *sums, int64_t rows, const void *totals) {
  T total = V(load)(totals), zero = V(splat)(0), share = V(div)(V(splat)(1), total);
  V(mask) blind = V(eq)(total, zero);
  for (ELEMENT *at = sums; rows > 0; rows--, at += PITCH)
    V(store)(at, V(select)(blind, zero, V(mul)(V(load)(at), share)));
}

/* Turns scores into weights, before dropout, from the peaks and totals of the way forward. */
static void V(recall_weights)(tni_score_panel panel) {
  V(hide_future)(&panel);
  ELEMENT *scores = panel.scores;
  T zero = V(splat)(0), peak = V(load)(panel.peak), total = V(load)(panel.total);
  T share = V(select)(V(eq)(total, zero), zero, V(div)(V(splat)(1), total));
  /* A lone query's scores were rounded otherwise, and so may now pass the peak. */
  for (int64_t at = 0; at < panel.keys * PITCH; at += PITCH) {
    T exponent = V(smaller)(zero, V(sub)(V(load)(scores + at), peak));
    V(store)(scores + at, V(mul)(V(weight)(exponent), share));
  }
}

/* The same for a panel with all the keys. Gives the sums of weights times slopes. */
static T V(find_weights)(tni_score_panel panel, const ELEMENT *slopes) {
  ELEMENT peak[LANES], total[LANES] = {0}, carry[LANES], *scores = panel.scores;
  V(store)(peak, V(splat)(-PICK(FLT_MAX, DBL_MAX)));
  tni_score_panel whole = {scores, panel.keys, panel.diagonal, .peak = peak, .total = total};
  V(absorb)(&whole, carry);
  V(divide)(scores, panel.keys, total);
  T sum = V(splat)(0), boost = V(splat)((ELEMENT)panel.boost);
  for (int64_t key = 0, at = 0; key < panel.keys; key++, at += PITCH) {
    T slope = V(drop)(panel.dropped, key, boost, V(load)(slopes + at));
    sum = V(fma)(V(load)(scores + at), slope, sum);
  }
  return sum;
}

static void V(differentiate)(const tni_score_panel *given, void *all_slopes, const void *expected) {
  tni_score_panel panel = *given;
  ELEMENT *scores = panel.scores, *slopes = all_slopes;
  if (expected) V(recall_weights)(panel);
  T mean = expected ? V(load)(expected) : V(find_weights)(panel, slopes);
  T boost = V(splat)((ELEMENT)panel.boost);
  for (int64_t key = 0, at = 0; key < panel.keys; key++, at += PITCH) {
    T weight = V(load)(scores + at);
    T slope = V(drop)(panel.dropped, key, boost, V(load)(slopes + at));
    V(store)(slopes + at, V(mul)(weight, V(sub)(slope, mean)));
    if (panel.dropped) V(store)(scores + at, V(drop)(panel.dropped, key, boost, weight));
  }
}

const tni_attention_loops TNI_PER_ISA(TNI_JOIN(tni_attention_loops, T)) = {
    .lanes = LANES,
    .copy = V(copy),
    .transpose = V(transpose),
    .multiply = V(multiply),
    .dots = V(dots),
    .bias_of_flags = V(bias_of_flags),
    .hides_all = V(hides_all),
    .absorb = V(absorb),
    .absorb_lone = V(absorb_lone),
    .divide = V(divide),
    .differentiate = V(differentiate)};

#undef SQUARE
#undef ROW
