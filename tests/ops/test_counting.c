/* Distinct elements, searches and histograms, at sizes that take the blocked and threaded paths. */
#include "cpu/line_samples.h"

static int compare_rows(const double *a, const double *b, int64_t width) {
  for (int64_t i = 0; i < width; i++)
    if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
  return 0;
}

/* The inverse rebuilds the matrix, the counts are its own, and neighbouring groups differ. */
static void assert_groups(tn_tensor *matrix, tn_tensor *output, tn_tensor *inverse,
                          tn_tensor *counts, bool ascending) {
  assert_identical(tn_index_select(output, 0, inverse), matrix);
  int64_t width = tn_tensor_size(matrix, 1), groups = tn_tensor_size(output, 0);
  const double *rows = elements_of(output), *labels = elements_of(inverse);
  double *left = elements_of(counts);
  for (int64_t group = 0; group < groups; group++) {
    assert_true(left[group] > 0);
    int order = group ? compare_rows(rows + (group - 1) * width, rows + group * width, width) : -1;
    assert_true(ascending ? order < 0 : order != 0);
  }
  for (int64_t i = 0; i < tn_tensor_numel(inverse); i++) {
    left[(int64_t)labels[i]]--;
    assert_true(ascending || i == 0 || labels[i] >= labels[i - 1]);
  }
  for (int64_t group = 0; group < groups; group++)
    assert_within(left[group], 0, 0);
}

static void equal_rows_are_grouped(void **state) {
  (void)state;
  static const int64_t cases[][3] = {{1, 1, 1},        {513, 1, 3},  {1025, 1, 700},
                                     {40000, 1, 9000}, {3000, 5, 3}, {600, 2, 1},
                                     {700, 40, 2},     {20011, 3, 4}}; /* and the levels */
  static const tn_dtype dtypes[] = {TN_INT64, TN_FLOAT32, TN_INT16};
  for (int trial = 0; trial < COUNT_OF(cases) * COUNT_OF(dtypes); trial++) {
    const int64_t *sizes = cases[trial % COUNT_OF(cases)];
    tn_tensor *matrix = relaid(random_tensor(dtypes[trial % COUNT_OF(dtypes)], (tn_ints){sizes, 2},
                                             -5, (double)sizes[2] - 5, sizes[2]));
    tn_unique_results all =
        tn_unique(matrix, .return_inverse = true, .return_counts = true, .dim = 0);
    assert_groups(matrix, all.output, all.inverse_indices, all.counts, true);
    tn_unique_consecutive_results runs =
        tn_unique_consecutive(matrix, .return_inverse = true, .return_counts = true, .dim = 0);
    assert_groups(matrix, runs.output, runs.inverse_indices, runs.counts, false);
  }
}

static void zeros_are_one_element_and_each_nan_its_own(void **state) {
  (void)state;
  tn_unique_results found = tn_unique(VECTOR(TN_FLOAT32, NAN, -0.0, NAN, 0), .return_counts = true);
  assert_null(found.inverse_indices);
  assert_elements(found.output, TN_FLOATS(0, NAN, NAN), 0);
  assert_elements(found.counts, TN_FLOATS(2, 1, 1), 0);
  assert_elements(tn_unique(VECTOR(TN_FLOAT16, NAN, NAN)).output, TN_FLOATS(NAN, NAN), 0);
  assert_elements(tn_isin(VECTOR(TN_FLOAT32, NAN, 0, 1), VECTOR(TN_FLOAT32, -0.0, NAN, 1)),
                  TN_FLOATS(0, 1, 1), 0);
}

static void a_search_counts_what_comes_before(void **state) {
  (void)state;
  static const int64_t cases[][3] = {
      {1, 1, 9}, {3, 64, 1100}, {2, 3000, 7}, {1, 2500, 600}, {5, 2, 2}};
  tn_set_num_threads(3);
  for (int trial = 0; trial < 4 * COUNT_OF(cases); trial++) {
    const int64_t *sizes = cases[trial / 4];
    bool right = trial % 2;
    tn_tensor *sequence = random_tensor(TN_FLOAT64, TN_INTS(sizes[0], sizes[1]), -9, 9, 36);
    tn_tensor *values = random_tensor(TN_FLOAT32, TN_INTS(sizes[0], sizes[2]), -10, 10, 80);
    tn_sort_results sorted = tn_sort(sequence);
    const double *elements = elements_of(sequence), *sought = elements_of(values);
    const double *places = elements_of(
        trial & 2 ? tn_searchsorted(sequence, values, .right = right, .sorter = sorted.indices)
                  : tn_searchsorted(sorted.values, values, .right = right, .out_int32 = true));
    for (int64_t i = 0; i < tn_tensor_numel(values); i++) {
      const double *row = elements + i / sizes[2] * sizes[1];
      int64_t before = 0;
      for (int64_t at = 0; at < sizes[1]; at++)
        before += right ? row[at] <= sought[i] : row[at] < sought[i];
      assert_within(places[i], before, 0);
    }
  }
}

static void a_search_agrees_with_sorting_about_nan(void **state) {
  (void)state;
  tn_tensor *sorted = VECTOR(TN_FLOAT64, 1, 2, NAN, NAN);
  tn_tensor *values = VECTOR(TN_FLOAT64, NAN, INFINITY, 2);
  assert_elements(tn_searchsorted(sorted, values), TN_FLOATS(2, 2, 1), 0);
  assert_elements(tn_searchsorted(sorted, values, .right = true), TN_FLOATS(4, 2, 2), 0);
}

static void assert_histogram(tn_tensor *input, tn_tensor *weight, tn_tensor *hist,
                             tn_tensor *edges) {
  int64_t bins = tn_tensor_numel(hist);
  const double *elements = elements_of(input), *weights = elements_of(weight);
  const double *ends = elements_of(edges), *found = elements_of(hist);
  for (int64_t bin = 0; bin < bins; bin++) {
    long double total = 0;
    for (int64_t i = 0; i < tn_tensor_numel(input); i++)
      if (elements[i] >= ends[bin] &&
          (bin + 1 == bins ? elements[i] <= ends[bins] : elements[i] < ends[bin + 1]))
        total += weights[i];
    assert_within(found[bin], total, 1e-12 * total);
  }
}

static void histograms_are_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  tn_tensor *input = random_tensor(TN_FLOAT64, TN_INTS(70001), 0, 16, 64);
  tn_tensor *weight = random_tensor(TN_FLOAT64, TN_INTS(70001), 0, 1, 1000003);
  tn_tensor *uneven = VECTOR(TN_FLOAT64, 0.5, 0.75, 0.75, 1, 3, 15);
  tn_set_num_threads(3);
  tn_histogram_results even =
      tn_histogram(input, .bins = 12, .range = TN_FLOATS(2, 14), .weight = weight);
  assert_histogram(input, weight, even.hist, even.bin_edges);
  assert_histogram(input, weight, tn_histogram_edges(input, uneven, .weight = weight).hist, uneven);
  assert_histogram(input, tn_ones_like(input), tn_histc(input, .bins = 12, .min = 2, .max = 14),
                   even.bin_edges);
  tn_tensor *whole = tn_bincount(tn_to(input, TN_INT8), .weights = weight);
  assert_histogram(input, weight, whole, tn_arange_end(17));
  tn_set_num_threads(1);
  assert_identical(tn_bincount(tn_to(input, TN_INT8), .weights = weight), whole);
}

static void counts_and_ranges_do_not_overflow(void **state) {
  (void)state;
  tn_tensor *zeros = tn_zeros(TN_INTS(3000), .dtype = TN_FLOAT16);
  assert_elements(tn_histc(zeros, .bins = 2), TN_FLOATS(0, 3000), 0);
  tn_tensor *ends[] = {VECTOR(TN_FLOAT32, 3e38, -3e38, 0), VECTOR(TN_FLOAT64, 1e308, -1e308, 0)};
  for (int i = 0; i < COUNT_OF(ends); i++) {
    assert_elements(tn_histc(ends[i], .bins = 4), TN_FLOATS(1, 0, 1, 1), 0);
    assert_elements(tn_histogram(ends[i], .bins = 4).hist, TN_FLOATS(1, 0, 1, 1), 0);
  }
}

static void a_weight_gets_the_gradient_of_its_bin(void **state) {
  (void)state;
  tn_tensor *input = tn_repeat(VECTOR(TN_FLOAT32, 3, 9, 1, NAN, 4), TN_INTS(300));
  tn_tensor *weight = tn_ones_like(input, .requires_grad = true);
  tn_tensor *hist = tn_histogram(input, .bins = 2, .range = TN_FLOATS(0, 4), .weight = weight).hist;
  tn_backward(tn_dot(hist, VECTOR(TN_FLOAT32, 5, 7)));
  assert_identical(tn_tensor_grad(weight),
                   tn_repeat(VECTOR(TN_FLOAT32, 7, 0, 5, 0, 7), TN_INTS(300)));
}

static void what_has_no_bin_or_place_is_refused(void **state) {
  tn_tensor *pair = VECTOR(TN_INT64, 0, 2);
  assert_refused(state, tn_bincount(VECTOR(TN_INT8, 3, -2)), TN_ERROR_VALUE, "got -2");
  assert_refused(state, tn_histc(VECTOR(TN_FLOAT32, 1, INFINITY)), TN_ERROR_VALUE,
                 "the range must be finite and ascending, got [1, inf]");
  assert_refused(state, tn_searchsorted(pair, pair, .sorter = pair), TN_ERROR_INDEX,
                 "sorter index 2 is out of range for size 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(equal_rows_are_grouped),
      SCOPED_TEST(zeros_are_one_element_and_each_nan_its_own),
      SCOPED_TEST(a_search_counts_what_comes_before),
      SCOPED_TEST(a_search_agrees_with_sorting_about_nan),
      SCOPED_TEST(histograms_are_the_same_on_any_number_of_threads),
      SCOPED_TEST(counts_and_ranges_do_not_overflow),
      SCOPED_TEST(a_weight_gets_the_gradient_of_its_bin),
      SCOPED_TEST(what_has_no_bin_or_place_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
