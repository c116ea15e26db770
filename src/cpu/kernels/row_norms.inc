/* The norm of a row, as a template over T: see cpu/math/template.h. */

/* Of the elements times `scale`. */
TNI_INLINE double V(sum_of_squares)(const ELEMENT *elements, int64_t length, ELEMENT scale) {
  double sum = 0;
  for (int64_t at = 0; at < length;) {
    T partial = V(splat)(0);
    for (int terms = 0; terms < RUN && at < length; terms++, at += LANES) {
      int64_t left = length - at;
      T a = left >= LANES ? V(load)(elements + at) : V(load_first)(elements + at, left, 0);
      a = V(mul)(a, V(splat)(scale));
      partial = V(fma)(a, a, partial);
    }
    sum += V(sum_lanes)(partial);
  }
  return sum;
}

double TNI_PER_ISA(TNI_JOIN(tni_row_norm, T))(const void *row, int64_t length) {
  /* Beside a sum this large, squares that underflowed do not matter. */
  const double least_safe = PICK(0x1p-80, 0x1p-900);
  double sum = V(sum_of_squares)(row, length, 1);
  if (sum >= least_safe && sum < INFINITY) return sqrt(sum);

  /* This brings every square that matters into range, and rounds nothing. */
  const ELEMENT shift = PICK(0x1p90f, 0x1p600);
  ELEMENT scale = sum < least_safe ? shift : 1 / shift;
  return sqrt(V(sum_of_squares)(row, length, scale)) / scale;
}
