/* The search, as a template over T: see cpu/math/template.h. `sign` is 1 for the largest element
 * and -1 for the smallest. */

/* Up to `count` elements times `sign`, and -infinity for the rest. */
TNI_INLINE T V(candidates)(const ELEMENT *from, int64_t count, ELEMENT sign) {
  T a = count >= LANES ? V(load)(from) : V(load_first)(from, count, -sign * INFINITY);
  return V(bits_xor)(a, V(sign_of)(V(splat)(sign)));
}

/* NaN if any element is. */
TNI_INLINE ELEMENT V(best_of)(const ELEMENT *elements, int64_t count, ELEMENT sign) {
  T best = V(splat)(-INFINITY);
  V(mask) unordered = V(mask_splat)(false);
  for (int64_t at = 0; at < count; at += LANES) {
    T a = V(candidates)(elements + at, count - at, sign);
    best = V(larger)(a, best);
    unordered = V(mask_or)(unordered, V(ne)(a, a));
  }
  return V(mask_any)(unordered) ? NAN : V(max_lanes)(best);
}

static int64_t V(search_row)(const ELEMENT *elements, int64_t length, ELEMENT sign) {
  ELEMENT best = -INFINITY;
  int64_t at = 0;
  for (int64_t block = 0; block < length && !isnan(best); block += BLOCK) {
    ELEMENT found = length - block >= BLOCK ? V(best_of)(elements + block, BLOCK, sign)
                                            : V(best_of)(elements + block, length - block, sign);
    at = found <= best ? at : block;
    best = found <= best ? best : found;
  }
  for (; at + LANES < length; at += LANES) {
    T a = V(candidates)(elements + at, LANES, sign);
    if (V(mask_any)(V(mask_or)(V(eq)(a, V(splat)(best)), V(ne)(a, a)))) break;
  }
  /* Each lane that holds the best gives its negated number, so that no branch depends on which. */
  static const ELEMENT lane_numbers[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                           11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                           22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  T a = V(candidates)(elements + at, length - at, sign);
  V(mask) holds = V(mask_or)(V(eq)(a, V(splat)(best)), V(ne)(a, a));
  T numbers = V(select)(holds, V(neg)(V(load)(lane_numbers)), V(splat)(-INFINITY));
  return at - (int64_t)V(max_lanes)(numbers);
}

static void V(search_columns)(int64_t *rows, const ELEMENT *elements, int64_t length, int64_t step,
                              int64_t width, ELEMENT sign) {
  _Alignas(64) ELEMENT bests[TNI_SEARCH_WIDTH], row_bits[TNI_SEARCH_WIDTH];
  for (int64_t column = 0; column < width; column += LANES) {
    V(store)(bests + column, V(splat)(-INFINITY));
    V(store)(row_bits + column, V(bits_splat)(0));
  }
  for (int64_t row = 0; row < length; row++, elements += step)
    for (int64_t column = 0; column < width; column += LANES) {
      T a = V(candidates)(elements + column, width - column, sign);
      T best = V(load)(bests + column);
      V(mask) stays = V(mask_or)(V(le)(a, best), V(ne)(best, best));
      T where = V(select)(stays, V(load)(row_bits + column), V(bits_splat)((UNSIGNED)row));
      V(store)(bests + column, V(select)(stays, best, a));
      V(store)(row_bits + column, where);
    }
  for (int64_t column = 0; column < width; column++) {
    UNSIGNED row;
    memcpy(&row, row_bits + column, sizeof row);
    rows[column] = (int64_t)row;
  }
}

void TNI_PER_ISA(TNI_JOIN(tni_search, T))(int64_t *rows, const void *elements, int64_t length,
                                          int64_t step, int64_t width, bool largest) {
  if (step == 1)
    *rows = V(search_row)(elements, length, largest ? 1 : -1);
  else
    V(search_columns)(rows, elements, length, step, width, largest ? 1 : -1);
}
