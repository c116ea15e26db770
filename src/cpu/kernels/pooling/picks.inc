/* See picks.h. A template over T: see cpu/math/template.h. */

TNI_INLINE PART V(read)(const ELEMENT *from) {
  return *(const V(part_unaligned) *)from;
}

TNI_INLINE void V(write)(ELEMENT *to, PART a) {
  *(V(part_unaligned) *)to = a;
}

/* Touches at most `count` elements; the other lanes are zero. */
TNI_INLINE PART V(read_some)(const ELEMENT *from, int64_t count) {
  return count >= WIDTH ? V(read)(from) : V(part_load_where)(from, V(mask_first)(count).low);
}

TNI_INLINE void V(write_some)(ELEMENT *to, PART a, int64_t count) {
  if (count >= WIDTH)
    V(write)(to, a);
  else
    V(part_store_where)(to, V(mask_first)(count).low, a);
}

/* Makes the pattern that puts the element at `offsets[lane]` in each lane. Returns the offset that
 * it is to be loaded from, and raises `needed` to its reach. */
static int64_t V(make_pattern)(const int64_t *offsets, words *pattern, reach *needed) {
  int64_t least = offsets[0];
  int64_t most = offsets[0];
  for (int lane = 1; lane < WIDTH; lane++) {
    least = offsets[lane] < least ? offsets[lane] : least;
    most = offsets[lane] > most ? offsets[lane] : most;
  }
  enum { EACH = sizeof(ELEMENT) / 4 };
  for (int word = 0; word < WIDTH * EACH; word++)
    (*pattern)[word] = (int32_t)(offsets[word / EACH] - least) * EACH + word % EACH;
  reach own = most - least < WIDTH ? ONE_PART : most - least < 2 * WIDTH ? TWO_PARTS : LANE_BY_LANE;
  if (own > *needed) *needed = own;
  return least;
}

/* A permuting load reads its one or two registers' length from `from`, whatever it picks. */
TNI_INLINE PART V(pick)(const ELEMENT *from, const words *pattern, reach reach) {
#ifdef CANNOT_PERMUTE
  (void)reach;
#else
  if (reach == ONE_PART) return (PART)permute_one((f32_part)V(read)(from), *pattern);
  if (reach == TWO_PARTS)
    return (PART)permute_two((f32_part)V(read)(from), (f32_part)V(read)(from + WIDTH), *pattern);
#endif
  enum { EACH = sizeof(ELEMENT) / 4 };
  const int32_t *offsets = (const int32_t *)pattern;
  PART picked = {0};
#pragma GCC unroll 16
  for (int lane = 0; lane < WIDTH; lane++)
    picked[lane] = from[(uint32_t)offsets[lane * EACH] / EACH];
  return picked;
}
