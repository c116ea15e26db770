/* Filtering and sampling logits, against a full sort. */
#include "line_samples.h"

/* Which tokens of a vector the filters keep. */
static tn_tensor *kept_by_sorting(tn_tensor *logits, double temperature, int64_t top_k,
                                  double top_p) {
  tn_sort_results sorted = tn_sort(logits, .descending = true);
  const double *values = elements_of(sorted.values), *order = elements_of(sorted.indices);
  int64_t count = tn_tensor_numel(logits);
  while (top_k && top_k < count && values[count - 1] < values[top_k - 1])
    count--;
  long double total = 0, before = 0;
  for (int64_t i = 0; i < count; i++)
    total += expl((values[i] - values[0]) / temperature);
  tn_tensor *kept = tn_zeros_like(logits, .dtype = TN_BOOL);
  for (int64_t i = 0; i < count && (i == 0 || top_p == 1 || before < top_p * total); i++) {
    ((bool *)tn_tensor_data(kept))[(int64_t)order[i]] = true;
    before += expl((values[i] - values[0]) / temperature);
  }
  return kept;
}

static void filters_keep_what_a_stable_sort_would(void **state) {
  (void)state;
  static const int64_t lengths[] = {1, 2, 31, 33, 257, 5003}, levels[] = {1, 3, 40, 1000003};
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_BFLOAT16};
  for (int trial = 0; trial < 300; trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    tn_tensor *logits = random_tensor(dtypes[random_below(3)], TN_INTS(lengths[random_below(6)]),
                                      -9, 3, levels[random_below(4)]);
    double temperature = 0.3 + (double)random_below(4) / 2;
    double top_p = random_below(4) ? 0.0317 + (double)random_below(20) / 20.1 : 1;
    int64_t top_k = random_below(2) * random_below(60);
    tn_tensor *kept = kept_by_sorting(logits, temperature, top_k, top_p);
    assert_identical(kept, tn_isfinite(tn_filter_logits(relaid(logits), .temperature = temperature,
                                                        .top_k = top_k, .top_p = top_p)));
    tn_tensor *token =
        tn_sample(logits, .temperature = temperature, .top_k = top_k, .top_p = top_p);
    assert_elements(tn_take(kept, token), TN_FLOATS(1), 0);
    tn_scope_close(scope);
  }
}

static void draws_depend_on_the_generator_and_not_on_the_threads(void **state) {
  (void)state;
  tn_tensor *logits = random_tensor(TN_FLOAT32, TN_INTS(5, 7, 3001), -3, 3, 1009), *tokens[3];
  for (int trial = 0; trial < 3; trial++) {
    tn_generator *generator = tn_generator_new(trial < 2 ? 5 : 6);
    tn_set_num_threads(1 + 2 * trial);
    /* Neither a greedy choice nor a refusal moves the generator on. */
    if (trial) tn_sample(logits, .temperature = 0, .generator = generator);
    if (trial)
      assert_refused(state, tn_sample(VECTOR(TN_FLOAT32, NAN), .generator = generator),
                     TN_ERROR_VALUE, "NaN");
    tokens[trial] = tn_sample(logits, .top_p = 0.9, .generator = generator);
    tn_generator_free(generator);
  }
  assert_identical(tokens[0], tokens[1]);
  assert_elements(tn_any(tn_ne(tokens[0], tokens[2])), TN_FLOATS(1), 0);
}

static void extreme_settings_take_the_best_or_any_that_is_allowed(void **state) {
  (void)state;
  tn_tensor *logits = VECTOR(TN_FLOAT32, -INFINITY, 2, -3e38, 3, -INFINITY);
  logits = tn_expand(logits, TN_INTS(200, 5));
  tn_tensor *best = tn_full(TN_INTS(200), 3);
  assert_identical(tn_sample(logits, .temperature = 1e-320), best);
  assert_identical(tn_sample(logits, .top_p = 0), best);
  assert_identical(tn_sample(logits, .top_k = 1), best);
  tn_tensor *counts = tn_bincount(tn_sample(logits, .temperature = 1e300), .minlength = 5);
  assert_elements(tn_gt(tn_index_select(counts, 0, VECTOR(TN_INT64, 0, 1, 3, 4)), 0),
                  TN_FLOATS(0, 1, 1, 0), 0);
  assert_elements(tn_filter_logits(VECTOR(TN_FLOAT32, 1, 4, 4), .temperature = 0),
                  TN_FLOATS(-INFINITY, 4, -INFINITY), 0);
}

static void rows_without_a_distribution_are_refused(void **state) {
  tn_tensor *logits = tn_zeros(TN_INTS(3, 77));
  tn_fill_(tn_select(logits, 0, 2), -INFINITY);
  assert_refused(state, tn_sample(logits), TN_ERROR_VALUE,
                 "row 2 of logits holds nothing but -inf");
  tn_fill_(tn_narrow(tn_select(logits, 0, 1), 0, 76, 1), INFINITY);
  assert_refused(state, tn_filter_logits(logits), TN_ERROR_VALUE, "row 1 of logits holds +inf");
  tn_fill_(tn_narrow(tn_select(logits, 0, 0), 0, 5, 1), NAN);
  assert_refused(state, tn_sample(logits, .temperature = 0), TN_ERROR_VALUE, "row 0 of logits");
  assert_refused(state, tn_sample(logits, .top_k = 3), TN_ERROR_VALUE, "holds NaN");
  assert_refused(state, tn_sample(logits, .temperature = -1), TN_ERROR_VALUE, "temperature must");
  assert_refused(state, tn_sample(logits, .top_p = 1.5), TN_ERROR_VALUE, "top_p must");
  assert_refused(state, tn_sample(logits, .top_k = -1), TN_ERROR_VALUE, "top_k must");
  assert_refused(state, tn_sample(tn_zeros(TN_INTS(2, 0))), TN_ERROR_SHAPE, "at least one token");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(filters_keep_what_a_stable_sort_would),
      SCOPED_TEST(draws_depend_on_the_generator_and_not_on_the_threads),
      SCOPED_TEST(extreme_settings_take_the_best_or_any_that_is_allowed),
      SCOPED_TEST(rows_without_a_distribution_are_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
