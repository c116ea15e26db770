/* Products of int8 matrices against plain loops. */
#include "base/memory.h"
#include "support/checks.h"

static tn_tensor *bytes(tn_ints sizes) {
  return tn_to(tn_floor(tn_sub(tn_mul(tn_rand(sizes), 256), 128)), TN_INT8);
}

static tn_tensor *by_columns(tn_tensor *matrices) {
  return tn_mT(tn_contiguous(tn_mT(matrices)));
}

/* For matrices, or equally long batches of them. */
static void assert_product(tn_tensor *result, tn_tensor *input, tn_tensor *other) {
  assert_int_equal(tn_tensor_dtype(result), TN_INT32);
  int64_t rows = tn_tensor_size(input, -2), depth = tn_tensor_size(input, -1);
  int64_t columns = tn_tensor_size(other, -1);
  const int8_t *left = tn_tensor_data(tn_contiguous(input));
  const int8_t *right = tn_tensor_data(tn_contiguous(other));
  const int32_t *sums = tn_tensor_data(result);
  for (int64_t at = 0; at < tn_tensor_numel(result); at++) {
    int64_t row = at / columns, sum = 0;
    for (int64_t k = 0; k < depth; k++)
      sum +=
          (int64_t)left[row * depth + k] * right[(row / rows * depth + k) * columns + at % columns];
    assert_int_equal(sums[at], sum);
  }
}

static void check_product(tn_tensor *input, tn_tensor *other) {
  for (int isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported((tni_isa)isa)) continue;
    tni_active_isa = (tni_isa)isa;
    tn_tensor *result = tn_int8_matmul(input, other);
    assert_product(result, input, other);
    assert_true(tn_equal(tn_int8_matmul(input, by_columns(other)), result).integer);
    assert_true(tn_equal(tn_int8_matmul(by_columns(input), other), result).integer);
  }
}

static void products_are_exact(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{1, 1, 1},      {1, 131, 70}, {3, 513, 33}, {12, 256, 5},
                                     {13, 1025, 67}, {200, 7, 40}, {7, 30, 550}, {150, 140, 1},
                                     {4, 0, 3},      {0, 4, 3}};
  for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++)
    check_product(bytes(TN_INTS(sizes[i][0], sizes[i][1])),
                  bytes(TN_INTS(sizes[i][1], sizes[i][2])));
}

static void batches_broadcast(void **state) {
  (void)state;
  tn_tensor *input = bytes(TN_INTS(5, 3, 21)), *other = bytes(TN_INTS(21, 34));
  check_product(input, bytes(TN_INTS(5, 21, 34)));
  tn_tensor *repeated = tn_expand(other, TN_INTS(5, 21, 34));
  assert_product(tn_int8_matmul(input, other), input, repeated);
  tn_tensor *gapped = tn_narrow(input, 1, 1, 2);
  assert_product(tn_int8_matmul(gapped, other), gapped, repeated);
}

static void extremes_do_not_saturate(void **state) {
  enum { DEEPEST = 131071 };
  for (int value = -128; value <= 127; value += 255)
    check_product(tn_full(TN_INTS(2, DEEPEST), -128, .dtype = TN_INT8),
                  tn_full(TN_INTS(DEEPEST, 2), value, .dtype = TN_INT8));
  tn_int8_matmul(bytes(TN_INTS(DEEPEST + 1)), bytes(TN_INTS(DEEPEST + 1)));
  assert_failed(state, TN_ERROR_SHAPE, "int32 might overflow");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(products_are_exact),
      SCOPED(batches_broadcast),
      SCOPED(extremes_do_not_saturate),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
