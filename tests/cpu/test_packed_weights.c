/* Packing, quantising, and products with packed weights, against plain loops in double precision.
 */
#include <float.h>

#include "base/memory.h"
#include "support/checks.h"

static const char *const formats[] = {"float32", "bfloat16", "float16", "int8", "int4"};
enum { FIRST_INTEGER_FORMAT = 3, FORMAT_COUNT = 5 };

static const double *elements(tn_tensor *tensor) {
  tn_tensor *plain = tn_contiguous(tn_to(tn_detach(tn_to_dense(tensor)), TN_FLOAT64));
  assert_string_equal(tn_error_message(tn_tensor_error(plain)), "");
  return tn_tensor_data(plain);
}

static void assert_same(tn_tensor *actual, tn_tensor *expected) {
  const double *ours = elements(actual), *theirs = elements(expected);
  assert_int_equal(tn_tensor_numel(actual), tn_tensor_numel(expected));
  for (int64_t i = 0; i < tn_tensor_numel(actual); i++)
    if (ours[i] != theirs[i] && !(isnan(ours[i]) && isnan(theirs[i])))
      fail_msg("element %d is %.9g, not %.9g", (int)i, ours[i], theirs[i]);
}

static tn_tensor *normal(int64_t rows, int64_t columns) {
  return tn_randn(TN_INTS(rows, columns));
}

static tn_tensor *by_columns(tn_tensor *matrix) {
  return tn_t(tn_contiguous(tn_t(matrix)));
}

static tn_tensor *pack(tn_tensor *weight, int format, int64_t group_size) {
  return tn_pack_weight(weight, formats[format],
                        .group_size = format < FIRST_INTEGER_FORMAT ? TN_NO_INT : group_size);
}

static bool use_isa(int isa) {
  if (tni_isa_supported((tni_isa)isa)) tni_active_isa = (tni_isa)isa;
  return tni_isa_supported((tni_isa)isa);
}

/* The rounding is measured against the sum of the inputs' sizes times the row's largest weight. */
static void assert_product(tn_tensor *result, tn_tensor *input, tn_tensor *weight,
                           tn_tensor *bias) {
  int64_t columns = tn_tensor_size(weight, 0), depth = tn_tensor_size(weight, 1);
  const double *ours = elements(result), *x = elements(input), *w = elements(weight);
  const double *addends = bias ? elements(tn_expand_as(bias, result)) : NULL;
  for (int64_t at = 0; at < tn_tensor_numel(result); at++) {
    double sum = addends ? addends[at] : 0, inputs = 0, largest = 0;
    for (int64_t k = 0; k < depth; k++) {
      sum += x[at / columns * depth + k] * w[at % columns * depth + k];
      inputs += fabs(x[at / columns * depth + k]);
      largest = fmax(largest, fabs(w[at % columns * depth + k]));
    }
    double allowed = 4 * FLT_EPSILON * (inputs * largest + fabs(sum));
    if (isfinite(sum) ? !(fabs(ours[at] - sum) <= allowed)
                      : ours[at] != sum && !(isnan(sum) && isnan(ours[at])))
      fail_msg("with %s, element %d of a product of depth %d is %.9g, not %.9g",
               tni_isa_name(tni_active_isa), (int)at, (int)depth, ours[at], sum);
  }
}

static void check_product(tn_tensor *input, tn_tensor *packed, tn_tensor *bias) {
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!use_isa(isa)) continue;
    tn_scope *inner = tn_scope_open();
    tn_set_num_threads(3);
    tn_tensor *result = tn_linear(input, packed, bias);
    assert_product(result, input, packed, bias);
    tn_set_num_threads(1);
    assert_same(tn_linear(input, packed, bias), result);
    tn_scope_close(inner);
  }
}

static void products_match_plain_loops(void **state) {
  (void)state;
  /* Rows, columns, depth and group size, around those of tiles, panels, stretches and blocks. */
  static const int64_t sizes[][4] = {
      {1, 1, 1, 1},     {1, 33, 7, 3},    {2, 31, 70, 32},  {3, 200, 601, 300}, {1, 530, 259, 12},
      {4, 17, 257, 64}, {5, 65, 40, 100}, {7, 32, 530, 20}, {13, 1061, 9, 8},   {197, 35, 13, 5},
      {1, 40, 0, 8},    {6, 40, 0, 8},    {0, 5, 9, 8},     {2, 0, 9, 8}};
  for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
    for (int format = 0; format < FORMAT_COUNT; format++) {
      const int64_t *size = sizes[i];
      tn_scope *inner = tn_scope_open();
      tn_tensor *input = normal(size[0], size[2]), *weight = normal(size[1], size[2]);
      check_product(i % 2 ? input : by_columns(input), pack(weight, format, size[3]),
                    (i + (size_t)format) % 2 ? tn_randn(TN_INTS(size[1])) : NULL);
      tn_scope_close(inner);
    }
}

static void bias_broadcasts(void **state) {
  (void)state;
  tn_tensor *packed = pack(normal(5, 9), 3, 4);
  for (int64_t rows = 1; rows <= 5; rows += 4) {
    tn_tensor *input = tn_randn(TN_INTS(2, rows, 9));
    check_product(input, packed, tn_randn(TN_EMPTY_INTS));
    check_product(input, packed, normal(rows, 1));
    check_product(input, packed, tn_randn(TN_INTS(2, 1, 5)));
  }
  tn_tensor *row = tn_randn(TN_INTS(9));
  assert_same(tn_linear(row, packed, tn_ones(TN_INTS(1, 1, 1))),
              tn_linear(row, packed, tn_ones(TN_INTS(5))));
}

static void extreme_inputs_act_as_in_a_plain_product(void **state) {
  (void)state;
  static const float extremes[] = {INFINITY, -INFINITY, NAN, 3e37f};
  for (int format = 0; format < FORMAT_COUNT; format++) {
    tn_tensor *packed = pack(tn_mul(normal(33, 21), 0.1), format, 8);
    for (size_t i = 0; i < TNI_COUNT_OF(extremes); i++) {
      tn_tensor *input = normal(1, 21);
      ((float *)tn_tensor_data(input))[i % 2 ? 20 : 6] = extremes[i];
      check_product(input, packed, NULL);
    }
    check_product(tn_mul(normal(1, 21), 1e-36), pack(tn_mul(normal(33, 21), 1e3), format, 8), NULL);
  }
}

static void narrow_inputs_are_summed_in_float32(void **state) {
  (void)state;
  tn_tensor *packed = pack(normal(40, 300), 3, 64), *bias = tn_randn(TN_INTS(40));
  for (tn_dtype dtype = TN_FLOAT16; dtype <= TN_BFLOAT16; dtype++) {
    tn_tensor *input = tn_to(normal(5, 300), dtype), *result = tn_linear(input, packed, bias);
    assert_int_equal(tn_tensor_dtype(result), dtype);
    assert_same(result, tn_to(tn_linear(tn_to(input, TN_FLOAT32), packed, bias), dtype));
  }
}

static void floating_formats_round_as_a_cast_does(void **state) {
  (void)state;
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_BFLOAT16, TN_FLOAT16};
  static const float extremes[] = {NAN, INFINITY, -INFINITY, 1e-7f, 7e4f, FLT_TRUE_MIN};
  tn_tensor *weight = normal(70, 150);
  memcpy(tn_tensor_data(weight), extremes, sizeof extremes);
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++)
    for (int format = 0; format < FIRST_INTEGER_FORMAT && use_isa(isa); format++) {
      tn_tensor *rounded = tn_to(weight, dtypes[format]);
      assert_same(pack(weight, format, 0), rounded);
      assert_same(pack(by_columns(rounded), format, 0), rounded);
    }
}

/* Each element has the level of its group that is nearest to it. */
static void assert_nearest(tn_tensor *weight, tn_quantize_weight_results parts, int64_t group_size,
                           double highest) {
  int64_t depth = tn_tensor_size(weight, 1), groups = tn_tensor_size(parts.scales, 1);
  const double *w = elements(weight), *values = elements(parts.values);
  const double *scales = elements(parts.scales);
  const double *zero_points = parts.zero_points ? elements(parts.zero_points) : NULL;
  for (int64_t at = 0; at < tn_tensor_numel(weight); at++) {
    int64_t group = at / depth * groups + at % depth / group_size;
    double level = w[at] / scales[group] + (zero_points ? zero_points[group] : 0);
    assert_true(fabs(values[at] - fmin(fmax(level, -highest - 1), highest)) <= 0.5001);
  }
}

static void quantizing_gives_nearest_levels_with_any_instruction_set(void **state) {
  (void)state;
  tn_tensor *weight = tn_mul(normal(37, 100), tn_exp(tn_mul(normal(37, 1), 20)));
  for (int variant = 0; variant < 4; variant++) {
    const char *format = variant < 2 ? "int8" : "int4";
    bool symmetric = variant % 2;
    tn_quantize_weight_results parts =
        tn_quantize_weight(weight, format, 24, .symmetric = symmetric);
    assert_int_equal(parts.zero_points == NULL, symmetric);
    assert_nearest(weight, parts, 24, variant < 2 ? 127 : 7);
    tn_tensor *restored = tn_dequantize_weight(parts.values, parts.scales, 24, parts.zero_points);
    double error = tn_item(tn_max(tn_div(tn_amax(tn_abs(tn_sub(restored, weight)), TN_INTS(1)),
                                         tn_amax(tn_abs(weight), TN_INTS(1)))));
    assert_true(error <= (variant < 2 ? 0.5001 / 127 : 1.0 / 7));
    for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
      if (!use_isa(isa)) continue;
      assert_same(
          tn_pack_weight(by_columns(weight), format, .group_size = 24, .symmetric = symmetric),
          restored);
      assert_same(
          tn_pack_quantized_weight(parts.values, parts.scales, format, 24, parts.zero_points),
          restored);
    }
  }
}

static void constant_groups_are_kept(void **state) {
  (void)state;
  static const float constants[] = {0, 1, -3, 1e-30f, -8e37f};
  for (size_t i = 0; i < TNI_COUNT_OF(constants); i++)
    for (int format = FIRST_INTEGER_FORMAT; format < FORMAT_COUNT; format++) {
      const double *restored = elements(pack(tn_full(TN_INTS(2, 9), constants[i]), format, 8));
      for (int at = 0; at < 18; at++)
        assert_true(fabs(restored[at] - constants[i]) <= 4 * FLT_EPSILON * fabsf(constants[i]));
    }
}

static void foreign_values_pack_exactly(void **state) {
  (void)state;
  for (int variant = 0; variant < 8; variant++) {
    int64_t levels = variant & 1 ? 16 : 256, lowest = variant & 2 ? 0 : -levels / 2;
    tn_tensor *values = tn_to(tn_add(tn_remainder(tn_arange_end(35 * 301), levels), lowest),
                              variant & 2 ? TN_UINT8 : TN_INT8);
    values = tn_t(tn_reshape(values, TN_INTS(301, 35)));
    tn_tensor *scales = normal(35, 7), *zero_points = variant & 4 ? normal(35, 7) : NULL;
    tn_tensor *packed =
        tn_pack_quantized_weight(values, scales, variant & 1 ? "int4" : "int8", 44, zero_points);
    assert_same(packed, tn_dequantize_weight(values, scales, 44, zero_points));
    check_product(normal(2, 301), packed, NULL);
    check_product(normal(6, 301), packed, NULL);
  }
}

static void embedding_takes_rows(void **state) {
  tn_tensor *ids = tn_to(tn_remainder(tn_mul(tn_arange_end(90), 7), 67), TN_INT32);
  ids = tn_t(tn_reshape(ids, TN_INTS(9, 10)));
  for (int format = 0; format < FORMAT_COUNT; format++) {
    tn_tensor *packed =
        pack(tn_to(normal(67, 45), format % 2 ? TN_BFLOAT16 : TN_FLOAT32), format, 20);
    assert_same(tn_embedding(ids, packed), tn_embedding(ids, tn_to_dense(packed)));
    tn_embedding(tn_full(TN_INTS(1), 67), packed);
    assert_failed(state, TN_ERROR_INDEX, "index 67 is out of range");
    tn_embedding(tn_full(TN_INTS(1), -1), packed);
    assert_failed(state, TN_ERROR_INDEX, "index -1 is out of range");
  }
}

static void bad_elements_are_named(void **state) {
  tn_tensor *weight = normal(40, 9);
  ((float *)tn_tensor_data(weight))[35 * 9 + 4] = INFINITY;
  tn_pack_weight(weight, "int8");
  assert_failed(state, TN_ERROR_VALUE, "got inf at [35, 4]");
  ((float *)tn_tensor_data(weight))[8] = NAN;
  tn_quantize_weight(weight, "int4", 4);
  assert_failed(state, TN_ERROR_VALUE, "nan at [0, 8]");
  tn_pack_quantized_weight(tn_full(TN_INTS(1, 2), 8, .dtype = TN_INT8), normal(1, 1), "int4", 2);
  assert_failed(state, TN_ERROR_VALUE, "values must be from -8 to 7 for int4, got 8 at [0, 0]");
}

static void a_packed_tensor_shows_no_data(void **state) {
  tn_tensor *packed = tn_pack_weight(normal(1, 1), "int8");
  assert_string_equal(tn_tensor_layout(packed), "packed");
  assert_true(tn_tensor_is_immutable(packed));
  assert_null(tn_tensor_data(packed));
  assert_true(isnan(tn_item(packed)));
  assert_failed(state, TN_ERROR_ARGUMENT, "must be strided, got a packed f32[1,1]");
  tn_save_npy(packed, "unwritten.npy", NULL);
  assert_failed(state, TN_ERROR_VALUE, "is packed, and cannot be saved");
}

static void failed_allocations_leave_nothing_behind(void **state) {
  tn_tensor *packed = pack(normal(40, 20), 4, 8), *ids = tn_zeros(TN_INTS(2), .dtype = TN_INT32);
  tn_tensor *inputs[] = {tn_to(normal(1, 20), TN_FLOAT16), normal(7, 20)};
  tn_tensor *bias = tn_ones(TN_INTS(1));
  int64_t live = tn_live_bytes();
  bool failed = true;
  for (int64_t allowed = 0; failed; allowed++) {
    tn_scope *inner = tn_scope_open();
    tni_fail_allocations_after(allowed);
    tn_linear(inputs[0], packed, bias);
    tn_linear(inputs[1], packed, bias);
    tn_embedding(ids, packed);
    tn_to_dense(packed);
    failed = tni_fail_allocations_after(-1);
    assert_int_equal(tn_error_status(tn_scope_error(inner)), failed ? TN_ERROR_MEMORY : TN_OK);
    tn_scope_close(inner);
    tn_scope_clear_error(*state);
    assert_int_equal(tn_live_bytes(), live);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(products_match_plain_loops),
      SCOPED(bias_broadcasts),
      SCOPED(extreme_inputs_act_as_in_a_plain_product),
      SCOPED(narrow_inputs_are_summed_in_float32),
      SCOPED(floating_formats_round_as_a_cast_does),
      SCOPED(quantizing_gives_nearest_levels_with_any_instruction_set),
      SCOPED(constant_groups_are_kept),
      SCOPED(foreign_values_pack_exactly),
      SCOPED(embedding_takes_rows),
      SCOPED(bad_elements_are_named),
      SCOPED(a_packed_tensor_shows_no_data),
      SCOPED(failed_allocations_leave_nothing_behind),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
