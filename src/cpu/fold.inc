/* The sweep of a reduction. Define SWEEP, its name; ELEMENT, the type in memory; ONE and
 * COMBINE_ONE for single values; and, for a vector type, VECTOR and COMBINE_ALL. */
void SWEEP(char *output, const char *input, int64_t count) {
  const ELEMENT *elements = (const ELEMENT *)input;
  ONE total = elements[0];
  int64_t i = 1;
#ifdef VECTOR
#define LOAD(at) TNI_JOIN(VECTOR, load)(elements + (at))
  enum { LANES = sizeof(VECTOR) / sizeof(ELEMENT) };
  if (count >= LANES) {
    VECTOR first = LOAD(0);
    i = LANES;
    if (count >= 2 * LANES) {
      VECTOR second = LOAD(LANES);
      for (i = 2 * LANES; i + 2 * LANES <= count; i += 2 * LANES) {
        first = COMBINE_ALL(first, LOAD(i));
        second = COMBINE_ALL(second, LOAD(i + LANES));
      }
      first = COMBINE_ALL(first, second);
    }
    if (i + LANES <= count) {
      first = COMBINE_ALL(first, LOAD(i));
      i += LANES;
    }
    ELEMENT lanes[LANES];
    TNI_JOIN(VECTOR, store)(lanes, first);
    ONE halves[LANES / 2];
    for (int lane = 0; lane < LANES / 2; lane++)
      halves[lane] = COMBINE_ONE(lanes[lane], lanes[lane + LANES / 2]);
#pragma GCC unroll 4
    for (int width = LANES / 4; width > 0; width /= 2)
      for (int lane = 0; lane < width; lane++)
        halves[lane] = COMBINE_ONE(halves[lane], halves[lane + width]);
    total = halves[0];
  }
#undef LOAD
#else
  /* Integers go in rounds, which the compiler turns into vectors. */
  enum { CHAINS = 64 / sizeof(ELEMENT) };
  if (sizeof(ELEMENT) <= 8 && count >= 2 * CHAINS) {
    ONE lanes[CHAINS];
    for (i = 0; i < CHAINS; i++)
      lanes[i] = elements[i];
    for (; i + CHAINS <= count; i += CHAINS) {
#pragma GCC unroll 4
      for (int part = 0; part < CHAINS; part += CHAINS / 4)
        for (int lane = part; lane < part + CHAINS / 4; lane++)
          lanes[lane] = COMBINE_ONE(lanes[lane], elements[i + lane]);
    }
#pragma GCC unroll 6
    for (int width = CHAINS / 2; width > 0; width /= 2)
      for (int lane = 0; lane < width; lane++)
        lanes[lane] = COMBINE_ONE(lanes[lane], lanes[lane + width]);
    total = lanes[0];
  }
#endif
  for (; i < count; i++)
    total = COMBINE_ONE(total, elements[i]);
  *(ELEMENT *)output = (ELEMENT)total;
}

#undef SWEEP
#undef ELEMENT
#undef ONE
#undef COMBINE_ONE
#undef VECTOR
#undef COMBINE_ALL
