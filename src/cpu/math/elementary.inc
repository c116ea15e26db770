/* The functions that networks spend their time in, inline, and the pieces that
 * others are built from. A template over T: see template.h. The tables say what each polynomial
 * stands for. */

TNI_INLINE T V(horner)(T x, const ELEMENT *terms, int count) {
  T sum = V(splat)(terms[count - 1]);
#pragma GCC unroll 24
  for (int k = count - 2; k >= 0; k--)
    sum = V(fma)(sum, x, V(splat)(terms[k]));
  return sum;
}

/* A long polynomial is split into its even and odd terms, which halves the chain of dependent
 * steps. The first two terms decide the rounding, and are left to Horner's rule. */
TNI_INLINE T V(polynomial)(T x, const ELEMENT *terms, int count) {
  if (count < 10) return V(horner)(x, terms, count);
  T square = V(mul)(x, x);
  T chains[2];
  chains[(count - 1) % 2] = V(splat)(terms[count - 1]);
  chains[count % 2] = V(splat)(terms[count - 2]);
#pragma GCC unroll 24
  for (int k = count - 3; k >= 2; k--)
    chains[k % 2] = V(fma)(chains[k % 2], square, V(splat)(terms[k]));
  T sum = V(fma)(chains[1], x, chains[0]);
  return V(fma)(V(fma)(sum, x, V(splat)(terms[1])), x, V(splat)(terms[0]));
}

/* Keeps NaN. */
TNI_INLINE T V(clamp)(T x, ELEMENT low, ELEMENT high) {
  return V(smaller)(V(splat)(high), V(larger)(V(splat)(low), x));
}

/* The leading half of the digits, so that the product of two such is exact. */
TNI_INLINE T V(leading)(T x) {
  return V(bits_and)(x, V(bits_splat)(PICK(0xfffff000, 0xfffffffff8000000)));
}

/* The n of a counter: see COUNTER_ZERO. */
TNI_INLINE T V(count)(T counter) {
  return V(sub)(counter, V(splat)(COUNTER_ZERO));
}

/* 2^(n + offset), which must be a normal number. */
TNI_INLINE T V(power_of_two)(T counter, int offset) {
  return V(bits_left)(V(bits_sub)(counter, V(bits_splat)((unsigned)(BIAS - offset))), DIGITS);
}

/* p * 2^n, rounded once, for p not far from 1 and |n| < 1.5 BIAS. */
TNI_INLINE T V(scale_by_counter)(T p, T counter) {
#if TNI_HAS_SCALEF
  return V(scalef)(p, V(count)(counter));
#else
  /* Each half of n + 2 BIAS is the biased exponent of a normal number. */
  T half = V(bits_right)(counter, 1);
  T rest = V(bits_sub)(counter, half);
  return V(mul)(V(mul)(p, V(bits_left)(half, DIGITS)), V(bits_left)(rest, DIGITS));
#endif
}

/* The counter of the n for which x - n log(2) is smallest. */
TNI_INLINE T V(exp_counter)(T x) {
  return V(fma)(x, V(splat)((ELEMENT)LOG2_E), V(splat)(COUNTER_ZERO));
}

TNI_INLINE T V(exp_near_zero)(T r) {
  return V(fma)(V(fma)(POLYNOMIAL(r, exp), r, V(splat)(1)), r, V(splat)(1));
}

TNI_INLINE T V(expm1_near_zero)(T r) {
  return V(fma)(POLYNOMIAL(r, exp), V(mul)(r, r), r);
}

/* exp(x - n log(2)). */
TNI_INLINE T V(exp_reduced)(T x, T n) {
  T r = V(fma)(n, V(splat)(-LN2_HIGH), x);
  return V(exp_near_zero)(V(fma)(n, V(splat)(-LN2_LOW), r));
}

/* exp(factor * h), rounded just as exp_near_zero is, for a factor that is a power of two. */
TNI_INLINE T V(exp_of_multiple)(T h, ELEMENT factor) {
  enum { COUNT = sizeof V(exp_terms) / sizeof(ELEMENT) };
  ELEMENT terms[COUNT], power = factor;
#pragma GCC unroll 24
  for (int k = 0; k < COUNT; k++)
    terms[k] = V(exp_terms)[k] * (power *= factor);
  return V(fma)(V(fma)(V(polynomial)(h, terms, COUNT), h, V(splat)(factor)), h, V(splat)(1));
}

/* 2^(x - n). */
TNI_INLINE T V(exp2_reduced)(T x, T counter) {
  T r = V(sub)(x, V(count)(counter));
  return V(fma)(POLYNOMIAL(r, exp2), r, V(splat)(1));
}

TNI_INLINE T V(inline_exp)(T x) {
#if !TNI_HAS_SCALEF
  /* While every result is a normal number, adding n to the exponent gives the same bits as the two
   * scalings below. The low bits of `sum` are n itself. */
  if (__builtin_expect(V(surely_within)(x, PICK(86, 707)), 1)) {
    T sum = V(fma)(x, V(splat)((ELEMENT)LOG2_E), V(splat)(1.5f * WHOLE));
    T n = V(sub)(sum, V(splat)(1.5f * WHOLE));
    return V(bits_add)(V(exp_reduced)(x, n), V(bits_left)(sum, DIGITS));
  }
#endif
  x = V(clamp)(x, PICK(-105, -746), PICK(89, 710));
  T counter = V(exp_counter)(x);
  return V(scale_by_counter)(V(exp_reduced)(x, V(count)(counter)), counter);
}

TNI_INLINE T V(inline_exp2)(T x) {
  /* As in inline_exp. */
  if (!TNI_HAS_SCALEF && __builtin_expect(V(surely_within)(x, BIAS - 3), 1)) {
    T sum = V(add)(x, V(splat)(1.5f * WHOLE));
    T r = V(sub)(x, V(sub)(sum, V(splat)(1.5f * WHOLE)));
    return V(bits_add)(V(fma)(POLYNOMIAL(r, exp2), r, V(splat)(1)), V(bits_left)(sum, DIGITS));
  }
  x = V(clamp)(x, -(BIAS + DIGITS + 2), BIAS + 2);
  T counter = V(add)(x, V(splat)(COUNTER_ZERO));
  return V(scale_by_counter)(V(exp2_reduced)(x, counter), counter);
}

/* 2^n (1 + r + rest) - 1, summed so that whatever cancels is exact. */
TNI_INLINE T V(inline_expm1)(T x) {
  x = V(clamp)(x, -40, PICK(89, 710));
  T counter = V(exp_counter)(x);
  T n = V(count)(counter);
  T r_high = V(fma)(n, V(splat)(-LN2_HIGH), x);
  T r_low = V(mul)(n, V(splat)(-LN2_LOW));
  T r = V(add)(r_high, r_low);
  T rest = V(fma)(POLYNOMIAL(r, exp), V(mul)(r, r), r_low);

  /* Half of the result is formed first, since 2^n may overflow where the result does not. */
  T scale = V(power_of_two)(counter, -1);
  T half = V(fma)(scale, rest, V(fma)(scale, r_high, V(sub)(scale, V(splat)(0.5f))));
  V(mask) tiny = V(lt)(V(abs)(x), V(splat)(0.25f / WHOLE));
  return V(select)(tiny, x, V(add)(half, half));
}

TNI_INLINE T V(inline_tanh)(T x) {
  T a = V(smaller)(V(splat)(20), V(abs)(x));
  T square = V(mul)(a, a);
  T near = V(fma)(V(mul)(POLYNOMIAL(square, tanh), square), a, a);

  /* 1 - 2 / (exp(2a) + 1). The rounding of n log(2) grows far more slowly than its effect fades.
   * The low bits of `sum` are the biased exponent of 2^n. */
  T zero = V(splat)(1.5f * WHOLE + BIAS);
  T sum = V(fma)(a, V(splat)((ELEMENT)(2 * LOG2_E)), zero);
  T h = V(fma)(V(sub)(sum, zero), V(splat)(-(LN2_HIGH + LN2_LOW) / 2), a);
  T divisor = V(fma)(V(exp_of_multiple)(h, 2), V(bits_left)(sum, DIGITS), V(splat)(1));
  T far = V(sub)(V(splat)(1), V(div)(V(splat)(2), divisor));

  return V(bits_or)(V(select)(V(lt)(a, V(splat)(0.625f)), near, far), V(sign_of)(x));
}

TNI_INLINE T V(inline_erf)(T x) {
  T a = V(smaller)(V(splat)(PICK(4, 6)), V(abs)(x));
  T near = V(fma)(POLYNOMIAL(V(mul)(a, a), erf_near), a, a);

  T exponent = POLYNOMIAL(V(sub)(a, V(splat)(1)), erf_far);
  T counter = V(add)(exponent, V(splat)(COUNTER_ZERO));
  T scale = V(power_of_two)(counter, 0);
  T far = V(fma)(V(exp2_reduced)(exponent, counter), V(neg)(scale), V(splat)(1));

  return V(bits_or)(V(select)(V(lt)(a, V(splat)(1)), near, far), V(sign_of)(x));
}

/* a * b + c, where b is a times a power of two, and c cancels most of the product. exp would
 * magnify the rounding of that product, so the exact one is used. */
TNI_INLINE T V(exact_fma)(T a, T b, T c) {
#if TNI_FUSED_FMA
  return V(fma)(a, b, c);
#else
  c = V(fma)(V(leading)(a), V(leading)(b), c);
  return V(fma)(V(sub)(a, V(leading)(a)), V(add)(b, V(leading)(b)), c);
#endif
}

#if PICK(1, 0) /* f32 alone */
/* ndtr(-a) / 2^n, where 2^n is near exp(-a^2 / 2). */
TNI_INLINE T V(unscaled_tail)(T a, T n) {
  T ratio = V(div)(POLYNOMIAL(a, tail_top), POLYNOMIAL(a, tail_bottom));
  T twice = V(fma)(n, V(splat)(2 * LN2_LOW), V(exact_fma)(a, a, V(mul)(n, V(splat)(2 * LN2_HIGH))));
  return V(mul)(V(exp_of_multiple)(twice, -0.5f), ratio);
}

/* Within 8 ULP, in the lower tail too. normal.inc has a slower one that is within 2. */
TNI_INLINE T V(inline_ndtr)(T x) {
  T a = V(abs)(x), tail;
  /* As in inline_exp, with a counter whose low bits are n itself. */
  if (!TNI_HAS_SCALEF && __builtin_expect(V(surely_within)(x, 12), 1)) {
    T sum = V(fma)(V(mul)(a, a), V(splat)((ELEMENT)(-LOG2_E / 2)), V(splat)(1.5f * WHOLE));
    T n = V(sub)(sum, V(splat)(1.5f * WHOLE));
    tail = V(bits_add)(V(unscaled_tail)(a, n), V(bits_left)(sum, DIGITS));
  } else {
    a = V(smaller)(V(splat)(14.5f), a);
    T counter = V(fma)(V(mul)(a, a), V(splat)((ELEMENT)(-LOG2_E / 2)), V(splat)(COUNTER_ZERO));
    tail = V(scale_by_counter)(V(unscaled_tail)(a, V(count)(counter)), counter);
  }
  return V(select)(V(lt)(x, V(splat)(0)), tail, V(sub)(V(splat)(1), tail));
}
#endif

/* For a positive finite x: log(x) = exponent * log(2) + fraction + rest. */
typedef struct V(split) {
  T exponent, fraction, rest;
} V(split);

/* A quick test that is true only if every lane is positive, normal and finite. One more in the
 * exponent makes an infinity or a NaN negative, or else too small. */
TNI_INLINE bool V(surely_normal)(T x) {
  T least = V(splat)(PICK(FLT_MIN, DBL_MIN));
  return V(mask_all)(V(le)(V(add)(least, least), V(bits_add)(x, least)));
}

/* For a positive normal x, gives m and sets n, where x = m 2^n and sqrt(1/2) <= m < sqrt(2). */
TNI_INLINE T V(split_exponent)(T x, T *n) {
  T root_half = V(splat)((ELEMENT)ROOT_HALF);
#if PICK(1, 0) /* f32 alone, since AVX2 converts no 64-bit integers */
  typedef int32_t integers __attribute__((vector_size(TNI_PART_BYTES)));
  T moved = V(bits_sub)(x, root_half);
  *n = (T){__builtin_convertvector((integers)moved.low >> DIGITS, V(part)),
           __builtin_convertvector((integers)moved.high >> DIGITS, V(part))};
#else
  /* The addition carries into the exponent exactly when the significand exceeds sqrt(2). */
  T moved = V(bits_add)(x, V(bits_sub)(V(splat)(1), root_half));
  T biased = V(bits_or)(V(bits_right)(moved, DIGITS), V(splat)(WHOLE));
  *n = V(sub)(biased, V(splat)(WHOLE + BIAS));
#endif
  return V(bits_add)(V(bits_and)(moved, V(bits_splat)((1ull << DIGITS) - 1)), root_half);
}

TNI_INLINE V(split) V(split_normal_log)(T x) {
  T exponent, f = V(sub)(V(split_exponent)(x, &exponent), V(splat)(1));
  return (V(split)){exponent, f, V(mul)(POLYNOMIAL(f, log), V(mul)(f, f))};
}

TNI_INLINE V(split) V(split_log)(T x) {
  V(mask) subnormal = V(lt)(x, V(splat)(PICK(FLT_MIN, DBL_MIN)));
  V(split) parts = V(split_normal_log)(V(select)(subnormal, V(mul)(x, V(splat)(WHOLE)), x));
  parts.exponent = V(sub)(parts.exponent, V(select)(subnormal, V(splat)(DIGITS), V(splat)(0)));
  return parts;
}

TNI_INLINE T V(join_log)(V(split) parts) {
  T small = V(fma)(parts.exponent, V(splat)(LN2_LOW), parts.rest);
  return V(fma)(parts.exponent, V(splat)(LN2_HIGH), V(add)(small, parts.fraction));
}

/* Replaces `logarithm` where x is not positive and finite. */
TNI_INLINE T V(log_edges)(T x, T logarithm) {
  logarithm = V(select)(V(lt)(x, V(splat)(INFINITY)), logarithm, x);
  T outside = V(select)(V(lt)(x, V(splat)(0)), V(splat)(NAN), V(splat)(-INFINITY));
  return V(select)(V(le)(x, V(splat)(0)), outside, logarithm);
}

TNI_INLINE T V(inline_log)(T x) {
  /* In f32, the exponent comes out that large wherever x is not positive, normal and finite. */
  V(split) parts = V(split_normal_log)(x);
  bool is_normal = PICK(V(surely_within)(parts.exponent, 126), V(surely_normal)(x));
  if (__builtin_expect(is_normal, 1)) return V(join_log)(parts);
  return V(log_edges)(x, V(join_log)(V(split_log)(x)));
}

#if PICK(1, 0) /* f32 alone */
/* -k in the place of the exponent, where 1 + x = 2^k (1 + f) and -1/4 <= f <= 1/2. The rounding of
 * a sum must not take an x between those bounds away from k = 0, since its f would be inexact. */
TNI_INLINE T V(log1p_shift)(T x) {
#if TNI_FUSED_FMA
  /* This factor puts 3/2 just half-way between two floats. */
  T sum = V(fma)(x, V(splat)(0x1.000002p0f), V(splat)(0x1.000002p0f));
  T last = V(splat)(0x1.800002p0f);
#else
  T sum = V(add)(x, V(splat)(1));
  T last = V(bits_sub)(V(splat)(1.5f), V(bits_right)(x, 31));
#endif
  return V(bits_and)(V(bits_sub)(last, sum), V(splat)(-INFINITY));
}

/* k log(2) + log(1 + f). Working with -k keeps the sign of a zero. */
TNI_INLINE T V(inline_log1p)(T x) {
  typedef int32_t integers __attribute__((vector_size(TNI_PART_BYTES)));
  T one = V(splat)(1), shift = V(log1p_shift)(x);
  T scale = V(bits_add)(one, shift);
  T f = V(fma)(x, scale, V(neg)(V(sub)(one, scale)));
  T minus_k = {__builtin_convertvector((integers)shift.low, V(part)),
               __builtin_convertvector((integers)shift.high, V(part))}; /* times WHOLE */

  /* k is that large wherever 1 + x is not positive and finite, or the scale underflows. */
  if (__builtin_expect(!V(surely_within)(minus_k, 126 * WHOLE), 0)) {
    f = V(select)(V(lt)(V(splat)(0x1p100f), x), V(sub)(V(bits_add)(x, shift), one), f);
    minus_k = V(neg)(V(log_edges)(V(add)(x, one), V(neg)(minus_k)));
  }
  T rest = POLYNOMIAL(f, log1p), square = V(mul)(f, f);
#if TNI_FUSED_FMA
  return V(fma)(minus_k, V(splat)(-(LN2_HIGH + LN2_LOW) / WHOLE), V(fma)(rest, square, f));
#else
  rest = V(fma)(minus_k, V(splat)(-LN2_LOW / WHOLE), V(mul)(rest, square));
  return V(fma)(minus_k, V(splat)(-LN2_HIGH / WHOLE), V(add)(rest, f));
#endif
}
#endif
