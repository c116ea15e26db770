/* The forward transform of a panel: an array of vectors, in which each pair of lanes belongs to a
 * line of its own. These are Stockham's passes, which move between two buffers and so need no
 * reordering at the end. A template over T: see cpu/math/template.h. */

/* `count` butterflies, each done for `stride` neighbouring vectors. */
typedef struct V(pass) {
  const T *from;
  T *to;
  const V(pair) * roots; /* of the panel's length */
  int64_t count, stride;
} V(pass);

TNI_INLINE void V(butterfly_of_four)(const T *from, int64_t step, T *terms) {
  T even_sum = V(add)(from[0], from[2 * step]);
  T even_difference = V(sub)(from[0], from[2 * step]);
  T odd_sum = V(add)(from[step], from[3 * step]);
  T odd_difference = V(times_minus_i)(V(sub)(from[step], from[3 * step]));
  terms[0] = V(add)(even_sum, odd_sum);
  terms[1] = V(add)(even_difference, odd_difference);
  terms[2] = V(sub)(even_sum, odd_sum);
  terms[3] = V(sub)(even_difference, odd_difference);
}

/* Terms that mirror each other share their cosines, and their sines but for the sign. */
TNI_INLINE void V(odd_butterfly)(const T *from, int64_t step, T *terms, int64_t radix,
                                 const V(pair) * roots) {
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
      cosines = V(fma)(sums[j], V(splat)(roots[power * step].real), cosines);
      sines = V(fma)(differences[j], V(splat)(roots[power * step].imaginary), sines);
      power += power + k < radix ? k : k - radix;
    }
    terms[k] = V(add)(cosines, V(times_minus_i)(sines));
    terms[radix - k] = V(sub)(cosines, V(times_minus_i)(sines));
  }
}

/* The first butterfly of a pass has no twiddles, which also keeps an infinity from meeting a 0. */
TNI_INLINE void V(butterflies)(V(pass) pass, int64_t radix, int64_t index, bool twiddled) {
  const T *from = pass.from + index * pass.stride;
  T *to = pass.to + radix * index * pass.stride;
  int64_t step = pass.count * pass.stride;
  for (int64_t at = 0; at < pass.stride; at++) {
    T terms[LARGEST_RADIX];
    if (radix == 4) {
      V(butterfly_of_four)(from + at, step, terms);
    } else if (radix == 2) {
      terms[0] = V(add)(from[at], from[at + step]);
      terms[1] = V(sub)(from[at], from[at + step]);
    } else {
      V(odd_butterfly)(from + at, step, terms, radix, pass.roots);
    }
    to[at] = terms[0];
#pragma GCC unroll 4
    for (int64_t k = 1; k < radix; k++)
      to[at + k * pass.stride] =
          twiddled ? V(times)(terms[k], V(factor_of_pair)(pass.roots[k * index * pass.stride]))
                   : terms[k];
  }
}

TNI_INLINE void V(run_pass)(V(pass) pass, int64_t radix) {
  V(butterflies)(pass, radix, 0, false);
  for (int64_t index = 1; index < pass.count; index++)
    V(butterflies)(pass, radix, index, true);
}

/* Returns whichever of `panel` and `spare` ends up with the result. */
static T *V(transform_panel)(T *panel, T *spare, int64_t length, const V(pair) * roots) {
  for (int64_t stride = 1, radix; length > 1; stride *= radix) {
    radix = next_radix(length);
    length /= radix;
    V(pass) pass = {panel, spare, roots, length, stride};
    switch (radix) {
    case 2: V(run_pass)(pass, 2); break;
    case 3: V(run_pass)(pass, 3); break;
    case 4: V(run_pass)(pass, 4); break;
    case 5: V(run_pass)(pass, 5); break;
    default: V(run_pass)(pass, radix);
    }
    spare = panel;
    panel = pass.to;
  }
  return panel;
}
