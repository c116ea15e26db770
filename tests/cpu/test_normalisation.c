/* The normalisation layers, against their definition in float64 operators. */
#include <float.h>

#include "line_samples.h"

typedef enum layer { LAYER, RMS, GROUP, BATCH, INSTANCE } layer;

typedef struct sample {
  layer layer;
  int64_t sizes[4];
  bool channels_last;
} sample;

/* Short, odd and long rows; planes and columns; joined rows, and several bands and panels. */
static const sample samples[] = {
    {LAYER, {1, 1, 700, 5}, false},    {LAYER, {2, 3, 9, 777}, false},
    {LAYER, {1, 1, 3, 9001}, false},   {RMS, {1, 5, 70, 67}, false},
    {GROUP, {3, 40, 7, 9}, false},     {GROUP, {5, 6, 41, 40}, true},
    {GROUP, {1, 270, 3, 90}, true},    {BATCH, {19, 7, 15, 15}, false},
    {BATCH, {300, 35, 2, 4}, false},   {BATCH, {4, 3, 64, 50}, true},
    {INSTANCE, {2, 5, 50, 47}, false}, {GROUP, {301, 70, 1, 1}, false},
    {GROUP, {45, 6, 2, 3}, false},     {INSTANCE, {70, 3, 5, 7}, false}};

enum { GROUPS = 2, OUTCOMES = 4 };
static const double EPS = 1e-3;

static tn_tensor *fused(layer layer, tn_tensor *x, tn_tensor *weight, tn_tensor *bias) {
  tn_ints row = {tn_tensor_sizes(x).data + 3, 1};
  switch (layer) {
  case LAYER: return tn_layer_norm(x, row, .weight = weight, .bias = bias, .eps = EPS);
  case RMS: return tn_add(tn_rms_norm(x, row, .weight = weight, .eps = EPS), bias);
  case GROUP: return tn_group_norm(x, GROUPS, .weight = weight, .bias = bias, .eps = EPS);
  case BATCH:
    return tn_batch_norm(x, NULL, NULL, .weight = weight, .bias = bias, .training = true,
                         .eps = EPS);
  default: return tn_instance_norm(x, .weight = weight, .bias = bias, .eps = EPS);
  }
}

static tn_tensor *plain(layer layer, tn_tensor *x, tn_tensor *weight, tn_tensor *bias) {
  tn_ints sizes = tn_tensor_sizes(x);
  tn_tensor *sets = layer == GROUP ? tn_reshape(x, TN_INTS(sizes.data[0], GROUPS, 1, -1)) : x;
  tn_ints dims = layer == BATCH ? TN_INTS(0, 2, 3) : layer == INSTANCE ? TN_INTS(2, 3) : TN_INTS(3);
  if (layer != RMS) sets = tn_sub(sets, tn_mean(sets, .dim = dims, .keepdim = true));
  tn_tensor *variance = tn_mean(tn_mul(sets, sets), .dim = dims, .keepdim = true);
  tn_tensor *standard = tn_reshape(tn_div(sets, tn_sqrt(tn_add(variance, EPS))), sizes);
  tn_ints spread = layer <= RMS ? TN_INTS(-1) : TN_INTS(-1, 1, 1);
  return tn_add(tn_mul(standard, tn_reshape(weight, spread)), tn_reshape(bias, spread));
}

typedef tn_tensor *method(layer layer, tn_tensor *x, tn_tensor *weight, tn_tensor *bias);

/* `given` is the input, the weight, the bias and the upstream gradient. `found` gets the gradients
 * of the first three, then the output. */
static void run(method *method, layer layer, tn_dtype dtype, tn_tensor *const *given,
                tn_tensor **found) {
  tn_tensor *leaves[3];
  for (int i = 0; i < 3; i++)
    leaves[i] = tracked(tn_detach(tn_to(given[i], dtype)));
  found[3] = sound(method(layer, leaves[0], leaves[1], leaves[2]));
  assert_null(tn_backward(tn_sum(tn_mul(found[3], tn_to(given[3], dtype)))));
  for (int i = 0; i < 3; i++)
    found[i] = tn_tensor_grad(leaves[i]);
}

static void every_path_is_accurate_and_the_same_on_any_number_of_threads(void **state) {
  (void)state;
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_BFLOAT16, TN_FLOAT32};
  for (int trial = 0; trial < COUNT_OF(samples) * COUNT_OF(dtypes); trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    sample sample = samples[trial % COUNT_OF(samples)];
    tn_dtype dtype = dtypes[trial / COUNT_OF(samples)];
    tn_ints sizes = {sample.sizes, 4},
            parameters = TN_INTS(sample.sizes[sample.layer <= RMS ? 3 : 1]);
    /* In float32, the mean is 10,000 times the deviation. */
    double low = dtype == TN_FLOAT32 ? 10000 : 1;
    tn_tensor *given[] = {random_tensor(dtype, sizes, low, low + 3, 1000003),
                          random_tensor(dtype, parameters, -2, 2, 1009),
                          random_tensor(dtype, parameters, -2, 2, 1009),
                          relaid(random_tensor(dtype, sizes, -1, 1, 1009))};
    if (sample.channels_last) given[0] = tn_contiguous(given[0], .memory_format = "channels_last");
    tn_tensor *expected[OUTCOMES], *alone[OUTCOMES], *shared[OUTCOMES];
    run(plain, sample.layer, TN_FLOAT64, given, expected);
    tn_set_num_threads(1);
    run(fused, sample.layer, dtype, given, alone);
    tn_set_num_threads(2 + trial % 3);
    run(fused, sample.layer, dtype, given, shared);
    double allowed = dtype == TN_FLOAT64 ? 1e-13 : dtype == TN_FLOAT32 ? 16 * FLT_EPSILON : 0x1p-7;
    for (int i = 0; i < OUTCOMES; i++) {
      assert_near(alone[i], expected[i], allowed);
      assert_identical(shared[i], alone[i]);
    }
    tn_scope_close(scope);
  }
}

/* `count` elements that alternate between the two given. */
static tn_tensor *alternating(double first, double second, int64_t count) {
  tn_tensor *pair = VECTOR(TN_FLOAT32, first, second);
  return tn_reshape(tn_expand(pair, TN_INTS(count / 2, 2)), TN_INTS(count));
}

/* The same values as one row, one plane, and one of two columns. */
static void assert_standardised_everywhere(tn_tensor *values, tn_tensor *expected) {
  int64_t count = tn_tensor_numel(values);
  assert_near(tn_layer_norm(values, TN_INTS(count), .eps = 0), expected, 4 * FLT_EPSILON);
  tn_tensor *plane = tn_instance_norm(tn_reshape(values, TN_INTS(1, 1, count)), .eps = 0);
  assert_near(tn_flatten(plane), expected, 4 * FLT_EPSILON);
  tn_tensor *columns = tn_expand(tn_unsqueeze(values, 1), TN_INTS(count, 2));
  columns = tn_batch_norm(columns, NULL, NULL, .training = true, .eps = 1e-30);
  assert_near(tn_select(columns, 1, 1), expected, 4 * FLT_EPSILON);
}

static void long_sums_do_not_drift(void **state) {
  (void)state;
  assert_standardised_everywhere(alternating(0.3, 1.7, 400000), alternating(-1, 1, 400000));
}

static void a_mean_between_two_neighbouring_floats_is_kept(void **state) {
  (void)state;
  assert_standardised_everywhere(alternating(0x1p23, 0x1p23 + 1, 70), alternating(-1, 1, 70));
}

static void squares_need_not_fit(void **state) {
  (void)state;
  tn_tensor *huge = tracked(VECTOR(TN_FLOAT32, 3 * 0x1p100, -4 * 0x1p100));
  assert_standardised_everywhere(alternating(-1e30, 3e30, 70), alternating(-1, 1, 70));
  tn_tensor *scaled = tn_div(tn_rms_norm(huge, TN_INTS(2)), sqrt(2));
  assert_elements(scaled, TN_FLOATS(0.6, -0.8), 1e-6);
  assert_elements(tn_grad_of(tn_select(scaled, 0, 0), huge, false),
                  TN_FLOATS(0.128 * 0x1p-100, 0.096 * 0x1p-100), 1e-6);
}

static void equal_values_give_the_bias_and_nan_stays_in_its_set(void **state) {
  (void)state;
  tn_tensor *x = tn_full(TN_INTS(3, 37), 0.1);
  tn_fill_(tn_select(tn_select(x, 0, 1), 0, 36), NAN);
  const double *rows = elements_of(tn_layer_norm(x, TN_INTS(37)));
  const double *columns = elements_of(tn_batch_norm(x, NULL, NULL, .training = true));
  for (int i = 0; i < 3 * 37; i++) {
    assert_within(rows[i], i / 37 == 1 ? NAN : 0, 0);
    assert_within(columns[i], i % 37 == 36 ? NAN : 0, 0);
  }
}

static void running_statistics_move_only_in_training(void **state) {
  (void)state;
  tn_tensor *x = tracked(tn_reshape(VECTOR(TN_FLOAT16, 1, 10, 3, 20), TN_INTS(2, 2)));
  tn_tensor *mean = VECTOR(TN_FLOAT32, 0, 1), *variance = VECTOR(TN_FLOAT32, 4, 16);
  tn_tensor *evaluated = tn_batch_norm(x, mean, variance, .eps = 0);
  assert_elements(evaluated, TN_FLOATS(0.5, 2.25, 1.5, 4.75), 0);
  assert_elements(mean, TN_FLOATS(0, 1), 0);
  sound(tn_batch_norm(x, mean, variance, .training = true, .momentum = 0.5));
  assert_elements(mean, TN_FLOATS(1, 8), 0);
  assert_elements(variance, TN_FLOATS(3, 33), 0);
  /* The earlier call still has the statistics that it used. */
  assert_elements(tn_grad_of(tn_sum(evaluated), x, false), TN_FLOATS(0.5, 0.25, 0.5, 0.25), 0);

  sound(tn_batch_norm(tn_zeros(TN_INTS(0, 2)), mean, variance, .training = true));
  sound(
      tn_instance_norm(tn_zeros(TN_INTS(0, 2, 3)), .running_mean = mean, .running_var = variance));
  assert_elements(mean, TN_FLOATS(1, 8), 0);
}

static void an_empty_batch_gives_parameters_a_zero_gradient(void **state) {
  (void)state;
  for (layer layer = LAYER; layer <= INSTANCE; layer++)
    for (int recorded = 0; recorded < 2; recorded++) {
      tn_tensor *weight = tracked(VECTOR(TN_FLOAT32, 1, 2));
      tn_tensor *output = fused(layer, tn_zeros(TN_INTS(0, 2, 3, 2)), weight, weight);
      assert_elements(tn_grad_of(tn_sum(output), weight, recorded), TN_FLOATS(0, 0), 0);
    }
}

static void arguments_that_do_not_fit_are_named(void **state) {
  tn_tensor *x = tn_zeros(TN_INTS(2, 6, 3)), *three = tn_ones(TN_INTS(3)),
            *six = tn_ones(TN_INTS(6));
  assert_refused(state, tn_layer_norm(x, TN_INTS(6)), TN_ERROR_SHAPE,
                 "last sizes of input f32[2,6,3], got [6]");
  assert_refused(state, tn_layer_norm(x, TN_INTS(6, 3), .bias = three), TN_ERROR_SHAPE,
                 "bias must have the sizes [6, 3], got f32[3]");
  assert_refused(state, tn_layer_norm(x, TN_INTS(3), .weight = tn_to(three, TN_FLOAT64)),
                 TN_ERROR_DTYPE, "weight must have the dtype of input");
  assert_refused(state, tn_group_norm(x, 4), TN_ERROR_SHAPE, "num_groups must divide");
  assert_refused(state, tn_group_norm(x, 0), TN_ERROR_VALUE, "num_groups must be positive");
  assert_refused(state, tn_batch_norm(x, NULL, NULL), TN_ERROR_VALUE, "when training is false");
  assert_refused(state, tn_batch_norm(x, six, three, .training = true), TN_ERROR_SHAPE,
                 "running_var f32[3]: 6 != 3");
  assert_elements(six, TN_FLOATS(1, 1, 1, 1, 1, 1), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(every_path_is_accurate_and_the_same_on_any_number_of_threads),
      SCOPED_TEST(long_sums_do_not_drift),
      SCOPED_TEST(a_mean_between_two_neighbouring_floats_is_kept),
      SCOPED_TEST(squares_need_not_fit),
      SCOPED_TEST(equal_values_give_the_bias_and_nan_stays_in_its_set),
      SCOPED_TEST(running_statistics_move_only_in_training),
      SCOPED_TEST(an_empty_batch_gives_parameters_a_zero_gradient),
      SCOPED_TEST(arguments_that_do_not_fit_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
