/* The loops of loops.h, as a template over T: see cpu/math/template.h. */
#include "cpu/kernels/partial.inc"

static double V(peak_of)(const void *logits, int64_t count) {
  T peak = V(splat)(-INFINITY);
  V(mask) spoilt = V(mask_splat)(false);
  for (int64_t at = 0; at < count; at += LANES) {
    T some = V(read)((const ELEMENT *)logits + at, count - at, -INFINITY);
    spoilt = V(mask_or)(spoilt, V(ne)(some, some));
    peak = V(larger)(some, peak);
  }
  return V(mask_any)(spoilt) ? NAN : V(max_lanes)(peak);
}

static int64_t V(sift)(uint64_t *positions, const void *elements, int64_t count, double least) {
  const ELEMENT *from = elements;
  ELEMENT bar = (ELEMENT)least;
  int64_t found = 0;
  for (int64_t at = 0; at < count; at += LANES) {
    if (!V(mask_any)(V(le)(V(splat)(bar), V(read)(from + at, count - at, NAN)))) continue;
    for (int64_t i = at, end = count - at < LANES ? count : at + LANES; i < end; i++) {
      positions[found] = (uint64_t)i;
      found += from[i] >= bar;
    }
  }
  return found;
}

static void V(weigh_logits)(void *weights, const void *logits, int64_t count, double peak,
                            double temperature) {
  /* A rate of 0 or infinity would make NaN of a logit of -inf, or of the peak. */
  double rate = fmin(fmax(1 / temperature, PICK(FLT_MIN, DBL_MIN)), PICK(FLT_MAX, DBL_MAX));
  for (int64_t at = 0; at < count; at += LANES) {
    T some = V(read)((const ELEMENT *)logits + at, count - at, (ELEMENT)peak);
    T exponent = V(mul)(V(sub)(some, V(splat)((ELEMENT)peak)), V(splat)((ELEMENT)rate));
    V(write)((ELEMENT *)weights + at, V(exp)(exponent), count - at);
  }
}

/* Only a few terms are added before the sum moves to double precision. */
static double V(sum_weights)(const void *weights, int64_t count) {
  double total = 0;
  for (int64_t start = 0; start < count; start += 8 * LANES) {
    T sum = V(splat)(0);
    for (int64_t at = start; at < count && at < start + 8 * LANES; at += LANES)
      sum = V(add)(sum, V(read)((const ELEMENT *)weights + at, count - at, 0));
    total += V(fold)(sum);
  }
  return total;
}

const tni_sampling_loops TNI_PER_ISA(TNI_JOIN(tni_sampling_loops, T)) = {
    .peak = V(peak_of), .sift = V(sift), .weigh = V(weigh_logits), .sum = V(sum_weights)};
