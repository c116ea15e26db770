/* The edges of the distributions, their messages, and what they must not depend on.
 * tests/conformance/laws.py has their shapes. */
#include <float.h>
#include <string.h>

#include "base/memory.h"
#include "support/fixture.h"

enum { COUNT = 5003 };

static tn_tensor *doubles_of(const double *values, int64_t count) {
  return tn_tensor_copy_of(values, TN_FLOAT64, TN_INTS(count));
}

#define DOUBLES(...) doubles_of((double[]){__VA_ARGS__}, TNI_COUNT_OF(((double[]){__VA_ARGS__})))

static bool same(tn_tensor *a, tn_tensor *b) {
  return tn_item(tn_all(tn_eq(a, b))) == 1;
}

static void assert_refused(tn_scope *scope, const tn_tensor *result, const char *words) {
  const char *message = tn_error_message(tn_tensor_error(result));
  if (!strstr(message, words)) fail_msg("\"%s\" lacks \"%s\"", message, words);
  tn_scope_clear_error(scope);
}

enum { KINDS = 7 };

static tn_tensor *draw_from(tn_tensor *parameters, int kind) {
  tn_manual_seed(3);
  switch (kind) {
  case 0: return tn_poisson(parameters);
  case 1: return tn_binomial(tn_floor(parameters), tn_frac(parameters));
  case 2: return tn_standard_gamma(parameters);
  case 3: return tn_multinomial(parameters, 700, .replacement = true);
  case 4: return tn_multinomial(parameters, 700);
  case 5: return tn_exponential_(tn_empty_like(parameters));
  default: return tn_cauchy_(tn_empty_like(parameters));
  }
}

static void threads_and_strides_change_nothing(void **state) {
  (void)state;
  tn_tensor *columns = tn_t(tn_uniform_(tn_empty(TN_INTS(COUNT, 5)), .to = 90));
  for (int kind = 0; kind < KINDS; kind++) {
    tn_set_num_threads(1);
    tn_tensor *plain = draw_from(tn_contiguous(columns), kind);
    tn_set_num_threads(3);
    assert_true(same(draw_from(columns, kind), plain));
  }
}

static void certain_outcomes_are_exact(void **state) {
  (void)state;
  tn_tensor *rates = DOUBLES(0, 1e300, DBL_MAX, INFINITY);
  assert_true(same(tn_poisson(rates), rates));
  assert_true(same(tn_poisson(DOUBLES(DBL_TRUE_MIN)), DOUBLES(0)));
  assert_true(same(tn_binomial(DOUBLES(0, 7, 7, DBL_MAX, DBL_MAX), DOUBLES(0.5, 0, 1, 1, 0.5)),
                   DOUBLES(0, 0, 7, DBL_MAX, DBL_MAX / 2)));
  assert_true(same(tn_standard_gamma(DOUBLES(0, 1e-300, 1e300, INFINITY)),
                   DOUBLES(DBL_MIN, DBL_MIN, 1e300, INFINITY)));
}

static void counts_end_and_stay_near_their_means_at_every_size(void **state) {
  (void)state;
  tn_tensor *sizes = tn_ceil(tn_exp2(tn_linspace(4, 140, COUNT, .dtype = TN_FLOAT64)));
  tn_tensor *limit = tn_add(tn_mul(tn_sqrt(sizes), 7), tn_mul(sizes, 4 * DBL_EPSILON));
  tn_tensor *draws[] = {tn_poisson(sizes), tn_binomial(tn_mul(sizes, 4), DOUBLES(0.25)),
                        tn_standard_gamma(sizes)};
  for (size_t k = 0; k < TNI_COUNT_OF(draws); k++)
    assert_true(tn_item(tn_all(tn_le(tn_abs(tn_sub(draws[k], sizes)), limit))) == 1);
}

/* Against central differences of the distribution function, on both sides of each threshold. */
static void gamma_variables_keep_their_quantiles_as_shapes_move(void **state) {
  (void)state;
  tn_tensor *shapes = tn_exp2(tn_linspace(-3, 10, COUNT, .dtype = TN_FLOAT64));
  tn_tensor *leaf = tn_requires_grad_(tn_clone(shapes), true), *drawn = tn_standard_gamma(leaf);
  tn_tensor *slopes = tn_grad_of(tn_sum(drawn), leaf, false), *values = tn_detach(drawn);
  tn_tensor *step = tn_mul(tn_sqrt(shapes), 1e-6);
  tn_tensor *moves = tn_mul(tn_mul(slopes, step), tn_gt(values, 1e-3));
  step = tn_mul(step, tn_gt(values, 1e-3));
  tn_tensor *above = tn_igamma(tn_add(shapes, step), tn_add(values, moves));
  tn_tensor *below = tn_igamma(tn_sub(shapes, step), tn_sub(values, moves));
  assert_true(tn_item(tn_amax(tn_abs(tn_sub(above, below)))) < 1e-12);
  assert_true(
      tn_item(tn_sum(tn_gt(values, tn_add(tn_add(shapes, 4), tn_sqrt(shapes), .alpha = 2)))) > 9);
}

static void exponentials_are_positive_and_finite(void **state) {
  (void)state;
  for (tn_dtype dtype = TN_FLOAT32; dtype <= TN_FLOAT64; dtype++) {
    tn_tensor *values = tn_exponential_(tn_empty(TN_INTS(100000), .dtype = dtype));
    double least = tn_item(tn_amin(values)), most = tn_item(tn_amax(values));
    assert_true(least > 0 && least < 1e-3 && most > 8 && most < 37);
  }
}

static void geometric_counts_stop_at_the_end_of_the_dtype(void **state) {
  (void)state;
  tn_tensor *bytes = tn_geometric_(tn_empty(TN_INTS(100), .dtype = TN_INT8), 1e-12);
  assert_true(tn_item(tn_amin(bytes)) == 127);
  tn_tensor *longs = tn_geometric_(tn_empty(TN_INTS(100), .dtype = TN_INT64), 1e-300);
  assert_true(tn_item(tn_amin(longs)) > 9.2e18);
}

static void weightless_categories_come_last_or_never(void **state) {
  (void)state;
  tn_tensor *weights = tn_zeros(TN_INTS(COUNT), .dtype = TN_FLOAT64);
  for (int64_t i = 1; i < COUNT; i += 2)
    ((double *)tn_tensor_data(weights))[i] = i % 3 ? 1e-30 : 1e30;
  tn_tensor *replaced = tn_multinomial(weights, COUNT, .replacement = true);
  assert_true(tn_item(tn_amin(tn_index_select(weights, 0, replaced))) == 1e30);

  const int64_t *order = tn_tensor_data(tn_multinomial(weights, COUNT));
  const double *values = tn_tensor_data(weights);
  static bool seen[COUNT];
  for (int64_t i = 0; i < COUNT; i++) {
    assert_false(seen[order[i]]);
    seen[order[i]] = true;
    assert_true(i == 0 || values[order[i]] <= values[order[i - 1]]);
  }
}

static void bad_parameters_are_named(void **state) {
  assert_refused(*state, tn_poisson(DOUBLES(1, NAN)),
                 "rate must be at least 0, got nan at element 1");
  assert_refused(*state, tn_standard_gamma(DOUBLES(-2)), "got -2 at element 0");
  assert_refused(*state, tn_binomial(DOUBLES(2.5), DOUBLES(0.5)), "count must be whole");
  assert_refused(*state, tn_binomial(DOUBLES(INFINITY), DOUBLES(0.5)), "count must be whole");
  assert_refused(*state, tn_binomial(DOUBLES(2), DOUBLES(NAN)), "prob must be from 0 to 1");
  assert_refused(*state, tn_normal(DOUBLES(0), DOUBLES(1, -1)), "every std must be at least 0");
  assert_refused(*state, tn_multinomial(tn_view(DOUBLES(1, 2, 3, -4), TN_INTS(2, 2)), 1),
                 "got -4 at position 1 of row 1");
  assert_refused(*state, tn_multinomial(tn_view(DOUBLES(1, 2, 0, 0), TN_INTS(2, 2)), 1),
                 "row 1 has no positive weight");
  assert_refused(*state, tn_multinomial(tn_empty(TN_INTS(0)), 1, .replacement = true),
                 "row 0 has no positive weight");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(threads_and_strides_change_nothing),
      SCOPED(certain_outcomes_are_exact),
      SCOPED(counts_end_and_stay_near_their_means_at_every_size),
      SCOPED(gamma_variables_keep_their_quantiles_as_shapes_move),
      SCOPED(exponentials_are_positive_and_finite),
      SCOPED(geometric_counts_stop_at_the_end_of_the_dtype),
      SCOPED(weightless_categories_come_last_or_never),
      SCOPED(bad_parameters_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
