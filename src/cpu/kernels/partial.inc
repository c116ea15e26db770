/* Vectors that may be only partly filled, as a template over T: see cpu/math/template.h. Where
 * `count` is a constant, the test of it costs nothing. */

typedef ELEMENT V(short_run) __attribute__((vector_size(16), aligned(1), may_alias));

/* The first halves of two runs, or their second halves, with the lanes of each in turn. */
TNI_INLINE V(short_run) V(weave_low)(V(short_run) a, V(short_run) b) {
  return PICK(__builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(a, b, 0, 2));
}

TNI_INLINE V(short_run) V(weave_high)(V(short_run) a, V(short_run) b) {
  return PICK(__builtin_shufflevector(a, b, 2, 6, 3, 7), __builtin_shufflevector(a, b, 1, 3));
}

/* Up to `count` elements. */
TNI_INLINE T V(read)(const ELEMENT *from, int64_t count, ELEMENT fill) {
  return count >= LANES ? V(load)(from) : V(load_first)(from, count, fill);
}

TNI_INLINE void V(write)(ELEMENT *to, T a, int64_t count) {
  if (count >= LANES)
    V(store)(to, a);
  else
    V(store_first)(to, a, count);
}

/* Asks for the vector at `at`, which may lie past the end of the array. */
TNI_INLINE void V(foresee)(const void *array, int64_t at) {
  uintptr_t address = (uintptr_t)array + (uintptr_t)at * sizeof(ELEMENT);
  __builtin_prefetch((const void *)address);
  if (sizeof(T) > 64) __builtin_prefetch((const void *)(address + 64));
}

/* Zeros all lanes but the first `count`. */
TNI_INLINE T V(keep)(T a, int64_t count) {
  return count >= LANES ? a : V(select)(V(mask_first)(count), a, V(splat)(0));
}

/* The sum of the short runs of one register. */
TNI_INLINE V(short_run) V(fold_part)(V(part) whole) {
  const V(short_run) *runs = (const V(short_run) *)&whole;
  V(short_run) sum = runs[0];
#if TNI_PART_BYTES == 32
  sum += runs[1];
#elif TNI_PART_BYTES == 64
  sum = (sum + runs[2]) + (runs[1] + runs[3]);
#endif
  return sum;
}

/* The sum of the lanes, by halves. For short rows, this is most of the work. */
TNI_INLINE ELEMENT V(fold)(T a) {
  V(short_run) sum = V(fold_part)(a.low + a.high);
  sum +=
      PICK(__builtin_shufflevector(sum, sum, 2, 3, 0, 1), __builtin_shufflevector(sum, sum, 1, 0));
  return PICK(sum[0] + sum[1], sum[0]);
}
