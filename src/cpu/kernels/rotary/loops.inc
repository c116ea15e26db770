/* The loop of loops.h, as a template over T: see cpu/math/template.h. Products are not fused, so
 * the bits are those of the formula in plain operators. */
#include "cpu/kernels/partial.inc"

TNI_INLINE void V(rotate_halves)(ELEMENT *to, const ELEMENT *from, const ELEMENT *cosines,
                                 const ELEMENT *sines, int64_t pairs, int64_t at, int64_t count) {
  T first = V(read)(from + at, count, 0), second = V(read)(from + pairs + at, count, 0);
  T cosine = V(read)(cosines + at, count, 0), sine = V(read)(sines + at, count, 0);
  V(write)(to + at, V(sub)(V(mul)(first, cosine), V(mul)(second, sine)), count);
  V(write)(to + pairs + at, V(add)(V(mul)(second, cosine), V(mul)(first, sine)), count);
}

static void V(rotate_neighbours)(ELEMENT *to, const ELEMENT *from, const ELEMENT *cosines,
                                 const ELEMENT *sines, int64_t pairs) {
  enum { RUN = sizeof(V(short_run)) / sizeof(ELEMENT) };
  int64_t at = 0;
  for (; at + RUN <= pairs; at += RUN) {
    const V(short_run) *runs = (const V(short_run) *)(from + 2 * at);
    V(short_run) a = runs[0], b = runs[1];
    V(short_run) cosine = *(const V(short_run) *)(cosines + at);
    V(short_run) sine = *(const V(short_run) *)(sines + at);
    V(short_run) first = PICK(__builtin_shufflevector(a, b, 0, 2, 4, 6), V(weave_low)(a, b));
    V(short_run) second = PICK(__builtin_shufflevector(a, b, 1, 3, 5, 7), V(weave_high)(a, b));
    a = first * cosine - second * sine;
    b = second * cosine + first * sine;
    ((V(short_run) *)(to + 2 * at))[0] = V(weave_low)(a, b);
    ((V(short_run) *)(to + 2 * at))[1] = V(weave_high)(a, b);
  }
  for (; at < pairs; at++) {
    ELEMENT first = from[2 * at], second = from[2 * at + 1];
    to[2 * at] = first * cosines[at] - second * sines[at];
    to[2 * at + 1] = second * cosines[at] + first * sines[at];
  }
}

void TNI_PER_ISA(TNI_JOIN(tni_rotate, T))(void *to, const void *from, const void *cosines,
                                          const void *sines, int64_t pairs, bool interleaved) {
  if (interleaved) {
    V(rotate_neighbours)(to, from, cosines, sines, pairs);
    return;
  }
  int64_t at = 0;
  for (; at + LANES <= pairs; at += LANES)
    V(rotate_halves)(to, from, cosines, sines, pairs, at, LANES);
  if (at < pairs) V(rotate_halves)(to, from, cosines, sines, pairs, at, pairs - at);
}
