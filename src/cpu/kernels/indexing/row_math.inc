/* The functions of row_math.h, as a template over T: see cpu/math/template.h. */

TNI_INLINE T V(load_up_to)(const ELEMENT *from, int64_t count, ELEMENT fill) {
  return count >= LANES ? V(load)(from) : V(load_first)(from, count, fill);
}

TNI_INLINE void V(store_up_to)(ELEMENT *to, T a, int64_t count) {
  if (count >= LANES)
    V(store)(to, a);
  else
    V(store_first)(to, a, count);
}

TNI_INLINE T V(combine)(tni_fold fold, T a, T b) {
  return fold == TNI_FOLD_SUM       ? V(add)(a, b)
         : fold == TNI_FOLD_PRODUCT ? V(mul)(a, b)
         : fold == TNI_FOLD_MAX     ? V(maximum)(a, b)
                                    : V(minimum)(a, b);
}

/* Reads from element `at` of a row, and asks for the same part of a later one. */
TNI_INLINE T V(read_row)(const tni_batch *batch, int64_t row, int64_t at, int64_t count) {
  enum { LINE = 64 };
  for (int64_t byte = 0; byte < (int64_t)sizeof(T); byte += LINE)
    if (byte < count * (int64_t)sizeof(ELEMENT))
      __builtin_prefetch(batch->later_rows[row] + at * (int64_t)sizeof(ELEMENT) + byte, 0, 2);
  return V(load_up_to)((const ELEMENT *)batch->rows[row] + at, count, 0);
}

TNI_INLINE T V(take_in)(tni_fold fold, T total, T a, const ELEMENT *scales, int64_t row) {
  return scales ? V(fma)(a, V(splat)(scales[row]), total) : V(combine)(fold, total, a);
}

TNI_INLINE void V(fold_columns)(tni_fold fold, ELEMENT *to, const tni_batch *batch,
                                const ELEMENT *scales) {
  const T identity = V(splat)((ELEMENT)identities[fold]);
  int64_t width = batch->width;
  int64_t at = 0;
  for (; at + 2 * LANES <= width; at += 2 * LANES) {
    T left = identity;
    T right = identity;
    for (int64_t row = 0; row < batch->count; row++) {
      left = V(take_in)(fold, left, V(read_row)(batch, row, at, LANES), scales, row);
      right = V(take_in)(fold, right, V(read_row)(batch, row, at + LANES, LANES), scales, row);
    }
    V(store)(to + at, left);
    V(store)(to + at + LANES, right);
  }
  for (; at < width; at += LANES) {
    T total = identity;
    for (int64_t row = 0; row < batch->count; row++)
      total = V(take_in)(fold, total, V(read_row)(batch, row, at, width - at), scales, row);
    V(store_up_to)(to + at, total, width - at);
  }
}

/* A bfloat16 is the upper half of a float32, so each lane reads two columns. */
static void V(sum_bfloat16)(ELEMENT *to, const tni_batch *batch) {
  const T upper_half = V(bits_splat)(0xffff0000);
  for (int64_t at = 0, pairs = batch->width / 2; at < pairs; at += LANES) {
    T even = V(splat)(0);
    T odd = V(splat)(0);
    for (int64_t row = 0; row < batch->count; row++) {
      T both = V(read_row)(batch, row, at, pairs - at);
      T scale = V(splat)(batch->is_scaled ? batch->scales.T[row] : 1);
      even = V(fma)(V(bits_left)(both, 16), scale, even);
      odd = V(fma)(V(bits_and)(both, upper_half), scale, odd);
    }
    ELEMENT sums[2][LANES];
    V(store)(sums[0], even);
    V(store)(sums[1], odd);
    for (int64_t lane = 0; lane < LANES && at + lane < pairs; lane++) {
      to[2 * (at + lane)] = sums[0][lane];
      to[2 * (at + lane) + 1] = sums[1][lane];
    }
  }
}

static void V(fold_rows)(tni_fold fold, void *to, const tni_batch *batch) {
  if (PICK(batch->is_bfloat16, false))
    V(sum_bfloat16)(to, batch);
  else if (batch->is_scaled)
    V(fold_columns)(TNI_FOLD_SUM, to, batch, batch->scales.T);
  else if (fold == TNI_FOLD_SUM)
    V(fold_columns)(TNI_FOLD_SUM, to, batch, NULL);
  else if (fold == TNI_FOLD_PRODUCT)
    V(fold_columns)(TNI_FOLD_PRODUCT, to, batch, NULL);
  else if (fold == TNI_FOLD_MAX)
    V(fold_columns)(TNI_FOLD_MAX, to, batch, NULL);
  else
    V(fold_columns)(TNI_FOLD_MIN, to, batch, NULL);
}

/* A product is taken in order, since the products of lanes can overflow where it does not. */
TNI_INLINE ELEMENT V(fold_run)(tni_fold fold, const ELEMENT *elements, int64_t count) {
  enum { TERMS = 16 }; /* that a lane adds up before its sum moves to double precision */
  const ELEMENT identity = (ELEMENT)identities[fold];
  double whole = identity;
  if (fold == TNI_FOLD_PRODUCT) {
    for (int64_t at = 0; at < count; at++)
      whole *= elements[at];
    return (ELEMENT)whole;
  }
  T total = V(splat)(identity);
  for (int64_t at = 0, terms = 0; at < count; at += LANES) {
    total = V(combine)(fold, total, V(load_up_to)(elements + at, count - at, identity));
    if (fold != TNI_FOLD_SUM || ++terms % TERMS) continue;
    whole += V(sum_lanes)(total);
    total = V(splat)(0);
  }
  return fold == TNI_FOLD_SUM   ? (ELEMENT)(whole + V(sum_lanes)(total))
         : fold == TNI_FOLD_MAX ? V(max_lanes)(total)
                                : -V(max_lanes)(V(neg)(total));
}

static void V(fold_runs)(tni_fold fold, void *to, const void *elements, const int64_t *bounds,
                         int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    const ELEMENT *run = (const ELEMENT *)elements + bounds[i];
    int64_t length = bounds[i + 1] - bounds[i];
    ((ELEMENT *)to)[i] = fold == TNI_FOLD_SUM       ? V(fold_run)(TNI_FOLD_SUM, run, length)
                         : fold == TNI_FOLD_PRODUCT ? V(fold_run)(TNI_FOLD_PRODUCT, run, length)
                         : fold == TNI_FOLD_MAX     ? V(fold_run)(TNI_FOLD_MAX, run, length)
                                                    : V(fold_run)(TNI_FOLD_MIN, run, length);
  }
}

static void V(choose_largest)(void *best, int64_t *chosen, const tni_batch *batch) {
  int64_t width = batch->width;
  for (int64_t at = 0; at < width; at += LANES) {
    T largest = V(load_up_to)((ELEMENT *)best + at, width - at, 0);
    T winner = V(splat)(-1);
    for (int64_t row = 0; row < batch->count; row++) {
      T a = V(read_row)(batch, row, at, width - at);
      V(mask) stays = V(mask_or)(V(le)(a, largest), V(ne)(largest, largest));
      largest = V(select)(stays, largest, a);
      winner = V(select)(stays, winner, V(splat)((ELEMENT)row));
    }
    V(store_up_to)((ELEMENT *)best + at, largest, width - at);
    ELEMENT winners[LANES];
    V(store)(winners, winner);
    for (int64_t lane = 0; lane < LANES && at + lane < width; lane++) {
      int64_t row = (int64_t)winners[lane];
      chosen[at + lane] = *(row < 0 ? &chosen[at + lane] : &batch->labels[row]);
    }
  }
}

static void V(add_scaled)(void *to, const void *row, double scale, int64_t width) {
  for (int64_t at = 0; at < width; at += LANES) {
    T term = V(load_up_to)((const ELEMENT *)row + at, width - at, 0);
    T total = V(load_up_to)((ELEMENT *)to + at, width - at, 0);
    V(store_up_to)((ELEMENT *)to + at, V(fma)(term, V(splat)((ELEMENT)scale), total), width - at);
  }
}

static double V(dot)(const void *a, const void *b, int64_t width) {
  T total = V(splat)(0);
  for (int64_t at = 0; at < width; at += LANES)
    total = V(fma)(V(load_up_to)((const ELEMENT *)a + at, width - at, 0),
                   V(load_up_to)((const ELEMENT *)b + at, width - at, 0), total);
  return V(sum_lanes)(total);
}

const tni_row_math TNI_PER_ISA(TNI_JOIN(tni_row_math, T)) = {
    V(fold_rows), V(fold_runs), V(choose_largest), V(add_scaled), V(dot)};
