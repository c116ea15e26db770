/* The loops of decoding_loops.h, as a template over T that follows loops.inc. They work on single
 * registers, and `dtype` and the sizes of a tile are constants wherever they are inlined. */
#define OWN_DTYPE PICK(TN_FLOAT32, TN_FLOAT64)
#define DTYPES (TNI_DTYPE_BIT(OWN_DTYPE) | PICK(NARROW_DTYPES, 0))
#define UNIT (LANES / 2)
#define SQUARE PICK(4, 2)
#define SUMS (TNI_PART_BYTES == 64 ? 16 : 8) /* that stay in registers */
#define ROW(rows, row) ((ELEMENT *)(rows).data + (row) * (rows).stride)
#define BYTES(dtype) ((dtype) == OWN_DTYPE ? (int64_t)sizeof(ELEMENT) : 2)

TNI_INLINE V(part) V(load_listed)(const char *row, int64_t column, tn_dtype dtype) {
  const char *from = row + column * BYTES(dtype);
  if (dtype != OWN_DTYPE) return (V(part))f32_part_widen((const uint16_t *)from, dtype);
  return *(const V(part_unaligned) *)from;
}

TNI_INLINE void V(prefetch)(const char *row, int64_t column, int64_t count, tn_dtype dtype) {
  int64_t bytes = count * BYTES(dtype);
#pragma GCC unroll 4
  for (int64_t at = 0; at < bytes; at += 64)
    __builtin_prefetch(row + column * BYTES(dtype) + at);
}

/* Scores. */

/* Lane i is the sum of the lanes of `parts[i]`. */
TNI_INLINE V(short_run) V(fold_each)(const V(part) * parts) {
  V(short_run) runs[SQUARE];
#pragma GCC unroll 4
  for (int i = 0; i < SQUARE; i++)
    runs[i] = V(fold_part)(parts[i]);
#pragma GCC unroll 2
  for (int half = SQUARE / 2; half > 0; half /= 2)
#pragma GCC unroll 2
    for (int i = 0; i < half; i++) {
      V(short_run) a = runs[i], b = runs[i + half];
      runs[i] = V(weave_low)(a, b) + V(weave_high)(a, b);
    }
  return runs[0];
}

/* `keys` lists SQUARE rows, and then as many to prefetch: in step, since a burst would stall. */
TNI_INLINE void V(score_tile)(ELEMENT *scores, tni_rows queries, int64_t first, int count,
                              const char *const *keys, int64_t width, tn_dtype dtype) {
  V(part) sums[4][SQUARE];
  int all = count * SQUARE;
#pragma GCC unroll 16
  for (int i = 0; i < all; i++)
    sums[i / SQUARE][i % SQUARE] = V(part_splat)(0);
  for (int64_t at = 0; at < width; at += UNIT) {
#pragma GCC unroll 4
    for (int key = 0; key < SQUARE; key++) {
      if (first == 0) V(prefetch)(keys[SQUARE + key], at, UNIT, dtype);
      V(part) some = V(load_listed)(keys[key], at, dtype);
#pragma GCC unroll 4
      for (int row = 0; row < count; row++) {
        V(part) query = *(const V(part_unaligned) *)(ROW(queries, first + row) + at);
        sums[row][key] = V(part_fma)(query, some, sums[row][key]);
      }
    }
  }
#pragma GCC unroll 4
  for (int row = 0; row < count; row++)
    *(V(short_run) *)(scores + (first + row) * TNI_KEY_CHUNK) = V(fold_each)(sums[row]);
}

TNI_INLINE void V(score_as)(ELEMENT *scores, tni_rows queries, int64_t count,
                            const tni_listed_rows *listed, tn_dtype dtype) {
  int64_t width = listed->width, last = listed->count - 1;
  for (int64_t key = 0; key <= last; key += SQUARE, scores += SQUARE) {
    const char *keys[2 * SQUARE];
#pragma GCC unroll 4
    for (int i = 0; i < SQUARE; i++) {
      int64_t own = key + i < last ? key + i : last;
      keys[i] = listed->rows[own];
      keys[SQUARE + i] = listed->rows[own + TNI_ROWS_AHEAD];
    }
    int64_t row = 0;
    for (; SUMS >= 4 * SQUARE && row + 4 <= count; row += 4)
      V(score_tile)(scores, queries, row, 4, keys, width, dtype);
    for (; row + 2 <= count; row += 2)
      V(score_tile)(scores, queries, row, 2, keys, width, dtype);
    if (row < count) V(score_tile)(scores, queries, row, 1, keys, width, dtype);
  }
}

static void V(score_chunk)(void *scores, tni_rows queries, int64_t count,
                           const tni_listed_rows *keys) {
  if (DTYPES & TNI_DTYPE_BIT(TN_BFLOAT16) && keys->dtype == TN_BFLOAT16)
    V(score_as)(scores, queries, count, keys, TN_BFLOAT16);
  else if (DTYPES & TNI_DTYPE_BIT(TN_FLOAT16) && keys->dtype == TN_FLOAT16)
    V(score_as)(scores, queries, count, keys, TN_FLOAT16);
  else
    V(score_as)(scores, queries, count, keys, OWN_DTYPE);
}

static void V(weigh_chunk)(void *record, void *scores, const void *bias, int64_t keys) {
  ELEMENT *head = record;
  head[0] = -PICK(FLT_MAX, DBL_MAX);
  head[1] = V(weigh_scores)(scores, bias, keys, &head[0]);
}

/* Values. */

/* What `count` queries take from `parts` registers of each of some values. */
typedef struct V(value_tile) {
  const char *const *values;
  const ELEMENT *weights;
  int64_t keys, column, width;
  tni_rows sums;
  bool starts, prefetches;
} V(value_tile);

TNI_INLINE void V(add_tile)(const V(value_tile) * tile, int count, int parts, tn_dtype dtype) {
  V(part) sums[SUMS];
  int all = count * parts;
#pragma GCC unroll 16
  for (int i = 0; i < all; i++)
    sums[i] = V(part_splat)(0);
  for (int64_t key = 0; key < tile->keys; key++) {
    if (tile->prefetches)
      V(prefetch)(tile->values[key + TNI_ROWS_AHEAD], tile->column, parts * UNIT, dtype);
#pragma GCC unroll 8
    for (int part = 0; part < parts; part++) {
      V(part) some = V(load_listed)(tile->values[key], tile->column + part * UNIT, dtype);
#pragma GCC unroll 4
      for (int row = 0; row < count; row++) {
        V(part) weight = V(part_splat)(tile->weights[row * TNI_KEY_CHUNK + key]);
        sums[row * parts + part] = V(part_fma)(weight, some, sums[row * parts + part]);
      }
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < all; i++) {
    V(part_unaligned) *to = (V(part_unaligned) *)(ROW(tile->sums, i / parts) + tile->column);
    if (!tile->starts) sums[i] += to[i % parts];
    to[i % parts] = sums[i];
  }
}

/* Covers the width for `count` queries, and moves `tile` on to the next ones. */
TNI_INLINE void V(add_tiles)(V(value_tile) * tile, int count, tn_dtype dtype) {
  tile->column = 0;
#pragma GCC unroll 4
  for (int parts = 8; parts > 0; parts /= 2)
    for (; count * parts <= SUMS && tile->column + parts * UNIT <= tile->width;
         tile->column += parts * UNIT)
      V(add_tile)(tile, count, parts, dtype);
  tile->weights += count * TNI_KEY_CHUNK;
  tile->sums.data = (char *)ROW(tile->sums, count);
  tile->prefetches = false;
}

/* A few values at a time, so that they stay in the first cache for all the tiles. */
TNI_INLINE void V(add_values_as)(tni_rows records, const ELEMENT *weights, int64_t count,
                                 const tni_listed_rows *listed, tn_dtype dtype) {
  enum { RUN = TNI_ROWS_AHEAD };
  for (int64_t key = 0; key < listed->count; key += RUN) {
    V(value_tile)
    tile = {.values = listed->rows + key,
            .weights = weights + key,
            .keys = listed->count - key < RUN ? listed->count - key : RUN,
            .width = listed->width,
            .sums = {(char *)(ROW(records, 0) + TNI_RECORD_HEAD), records.stride},
            .starts = key == 0,
            .prefetches = true};
    for (int64_t left = count; left >= 4; left -= 4)
      V(add_tiles)(&tile, 4, dtype);
    if (count & 2) V(add_tiles)(&tile, 2, dtype);
    if (count & 1) V(add_tiles)(&tile, 1, dtype);
  }
}

static void V(add_chunk)(tni_rows records, const void *weights, int64_t count,
                         const tni_listed_rows *values) {
  if (DTYPES & TNI_DTYPE_BIT(TN_BFLOAT16) && values->dtype == TN_BFLOAT16)
    V(add_values_as)(records, weights, count, values, TN_BFLOAT16);
  else if (DTYPES & TNI_DTYPE_BIT(TN_FLOAT16) && values->dtype == TN_FLOAT16)
    V(add_values_as)(records, weights, count, values, TN_FLOAT16);
  else
    V(add_values_as)(records, weights, count, values, OWN_DTYPE);
}

static void V(merge_chunks)(void *output, tni_rows records, int64_t count, int64_t width) {
  ELEMENT *sums = output, peak = -PICK(FLT_MAX, DBL_MAX), total = 0;
  for (int64_t chunk = 0; chunk < count; chunk++)
    if (ROW(records, chunk)[0] > peak) peak = ROW(records, chunk)[0];
  for (int64_t at = 0; at < width; at += LANES)
    V(store)(sums + at, V(splat)(0));
  for (int64_t chunk = 0; chunk < count; chunk++) {
    const ELEMENT *record = ROW(records, chunk);
    if (record[1] == 0) continue;
    T fading = record[0] == peak ? V(splat)(1) : V(weight)(V(splat)(record[0] - peak));
    total += record[1] * fading.low[0];
    for (int64_t at = 0; at < width; at += LANES) {
      T some = V(read)(record + TNI_RECORD_HEAD + at, width - at, 0);
      V(store)(sums + at, V(fma)(some, fading, V(load)(sums + at)));
    }
  }
  for (int64_t at = 0; total != 0 && at < width; at += LANES)
    V(store)(sums + at, V(div)(V(load)(sums + at), V(splat)(total)));
}

const tni_decoding_loops TNI_PER_ISA(TNI_JOIN(tni_decoding_loops, T)) = {.dtypes = DTYPES,
                                                                         .unit = UNIT,
                                                                         .score = V(score_chunk),
                                                                         .weigh = V(weigh_chunk),
                                                                         .add_values = V(add_chunk),
                                                                         .merge = V(merge_chunks)};

#undef OWN_DTYPE
#undef DTYPES
#undef UNIT
#undef SQUARE
#undef SUMS
#undef ROW
#undef BYTES
