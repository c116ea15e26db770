/* The vector_type of T, for vector_math.simd.c. */

#define LOOP(name, result)                                                                         \
  static void V(loop_##name)(void *out, const void *first, const void *second, size_t count) {     \
    for (size_t at = 0; at < count; at += LANES) {                                                 \
      T a = V(load)((const ELEMENT *)first + at);                                                  \
      __attribute__((unused)) T b = V(load)((const ELEMENT *)second + at);                         \
      V(store)((ELEMENT *)out + at, result);                                                       \
    }                                                                                              \
  }
#include "vector_math_loops.def"
#undef LOOP

#define LOOP(name, result) {#name, V(loop_##name)},
static const named_loop V(loops)[] = {
#include "vector_math_loops.def"
    {NULL, NULL}};
#undef LOOP

static void V(copy_first)(void *whole, void *first, const void *from, int count, double fill) {
  T value = V(load_first)(from, count, (ELEMENT)fill);
  V(store)(whole, value);
  V(store_first)(first, value, count);
}

static void V(reduce)(const void *from, double *sum, double *max) {
  *sum = V(sum_lanes)(V(load)(from));
  *max = V(max_lanes)(V(load)(from));
}

/* Stores a & b, a | b, a ^ b, !a, true and false, and tells whether any of `a` is set. */
static bool V(combine_masks)(uint8_t out[][32], const uint8_t *first, const uint8_t *second) {
  V(mask) a = V(load_mask)(first), b = V(load_mask)(second);
  V(store_mask)(out[0], V(mask_and)(a, b));
  V(store_mask)(out[1], V(mask_or)(a, b));
  V(store_mask)(out[2], V(mask_xor)(a, b));
  V(store_mask)(out[3], V(mask_not)(a));
  V(store_mask)(out[4], V(mask_splat)(true));
  V(store_mask)(out[5], V(mask_splat)(false));
  return V(mask_any)(a);
}

const vector_type TNI_PER_ISA(V(under_test)) = {LANES,         sizeof(ELEMENT), V(loops),
                                                V(copy_first), V(reduce),       V(combine_masks)};

#undef T
#undef ELEMENT
#undef LANES
