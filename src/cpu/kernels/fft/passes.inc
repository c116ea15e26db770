/* The transform of a panel: an array of vectors, in which each pair of lanes belongs to a line of
 * its own. Each pass decimates in frequency, in place, and leaves shorter transforms side by side.
 * Those are finished one at a time, so most passes stay in the first-level cache. The last pass
 * puts the frequencies in order. A template over T: see cpu/math/template.h. */

typedef struct V(passes) {
  T *panel, *result;
  int64_t length;
  bool inverse;
  ELEMENT scale;
  const V(pair) * roots; /* of the panel's length, in the direction of the transform */
  const int64_t *order;  /* see list_frequencies */
} V(passes);

/* Some neighbouring transforms of `length`, which together cover the vectors up to `end`. */
typedef struct V(stretch) {
  int64_t begin, end, length;
} V(stretch);

TNI_INLINE void V(butterfly_of_four)(const T *from, int64_t step, T *terms, bool inverse) {
  T early = from[inverse ? 3 * step : step], late = from[inverse ? step : 3 * step];
  T even_sum = V(add)(from[0], from[2 * step]);
  T even_difference = V(sub)(from[0], from[2 * step]);
  T odd_sum = V(add)(early, late);
  T odd_difference = V(times_minus_i)(V(sub)(early, late));
  terms[0] = V(add)(even_sum, odd_sum);
  terms[1] = V(add)(even_difference, odd_difference);
  terms[2] = V(sub)(even_sum, odd_sum);
  terms[3] = V(sub)(even_difference, odd_difference);
}

/* Terms that mirror each other share their cosines, and their sines but for the sign. The roots of
 * the radix lie `apart`. */
TNI_INLINE void V(odd_butterfly)(const T *from, int64_t step, T *terms, int64_t radix,
                                 const V(pair) * roots, int64_t apart) {
  T sums[LARGEST_RADIX / 2 + 1];
  T differences[LARGEST_RADIX / 2 + 1];
  terms[0] = from[0];
#pragma GCC unroll 2
  for (int64_t j = 1; j <= radix / 2; j++) {
    sums[j] = V(add)(from[j * step], from[(radix - j) * step]);
    differences[j] = V(sub)(from[(radix - j) * step], from[j * step]);
    terms[0] = V(add)(terms[0], sums[j]);
  }
#pragma GCC unroll 2
  for (int64_t k = 1; k <= radix / 2; k++) {
    T cosines = from[0];
    T sines = V(splat)(0);
#pragma GCC unroll 2
    for (int64_t j = 1, power = k; j <= radix / 2; j++) {
      cosines = V(fma)(sums[j], V(splat)(roots[power * apart].real), cosines);
      sines = V(fma)(differences[j], V(splat)(roots[power * apart].imaginary), sines);
      power += power + k < radix ? k : k - radix;
    }
    terms[k] = V(add)(cosines, V(times_minus_i)(sines));
    terms[radix - k] = V(sub)(cosines, V(times_minus_i)(sines));
  }
}

TNI_INLINE void V(butterfly)(const V(passes) * passes, const T *from, int64_t step, T *terms,
                             int64_t radix) {
  if (radix == 4) {
    V(butterfly_of_four)(from, step, terms, passes->inverse);
  } else if (radix == 2) {
    terms[0] = V(add)(from[0], from[step]);
    terms[1] = V(sub)(from[0], from[step]);
  } else {
    V(odd_butterfly)(from, step, terms, radix, passes->roots, passes->length / radix);
  }
}

/* In place, with term k multiplied by root k * `power` if it is `twiddled`. */
TNI_INLINE void V(twiddled_butterfly)(const V(passes) * passes, T *own, int64_t step, int64_t radix,
                                      int64_t power, bool twiddled) {
  T terms[LARGEST_RADIX];
  V(butterfly)(passes, own, step, terms, radix);
  own[0] = terms[0];
#pragma GCC unroll 4
  for (int64_t k = 1; k < radix; k++)
    own[k * step] =
        twiddled ? V(times)(terms[k], V(factor_of_pair)(passes->roots[k * power])) : terms[k];
}

/* The first butterfly of a transform has no twiddles, which also keeps an infinity from meeting a
 * 0. */
TNI_INLINE void V(inner_pass)(V(passes) passes, V(stretch) stretch, int64_t radix) {
  int64_t step = stretch.length / radix, turn = passes.length / stretch.length;
  for (int64_t at = stretch.begin; at < stretch.end; at += stretch.length) {
    V(twiddled_butterfly)(&passes, passes.panel + at, step, radix, 0, false);
    for (int64_t index = 1; index < step; index++)
      V(twiddled_butterfly)(&passes, passes.panel + at + index, step, radix, index * turn, true);
  }
}

TNI_INLINE void V(last_pass)(V(passes) passes, V(stretch) stretch, int64_t radix) {
  int64_t apart = passes.length / radix;
  const int64_t *frequency = passes.order + stretch.begin / radix;
  for (int64_t at = stretch.begin; at < stretch.end; at += radix) {
    T terms[LARGEST_RADIX], *to = passes.result + *frequency++;
    V(butterfly)(&passes, passes.panel + at, 1, terms, radix);
#pragma GCC unroll 5
    for (int64_t k = 0; k < radix; k++)
      to[k * apart] = V(mul)(terms[k], V(splat)(passes.scale));
  }
}

TNI_INLINE void V(run_pass)(const V(passes) * passes, V(stretch) stretch, int64_t radix) {
  if (stretch.length > radix)
    V(inner_pass)(*passes, stretch, radix);
  else
    V(last_pass)(*passes, stretch, radix);
}

static void V(transform_stretch)(const V(passes) * passes, V(stretch) stretch) {
  int64_t radix = next_radix(stretch.length);
  switch (radix) {
  case 2: V(run_pass)(passes, stretch, 2); break;
  case 3: V(run_pass)(passes, stretch, 3); break;
  case 4: V(run_pass)(passes, stretch, 4); break;
  case 5: V(run_pass)(passes, stretch, 5); break;
  default: V(run_pass)(passes, stretch, radix);
  }
  int64_t length = stretch.length / radix, span = stretch.end - stretch.begin;
  if (span * (int64_t)sizeof(T) > CACHED_BYTES) span = length;
  for (int64_t at = stretch.begin; length > 1 && at < stretch.end; at += span)
    V(transform_stretch)(passes, (V(stretch)){at, at + span, length});
}
