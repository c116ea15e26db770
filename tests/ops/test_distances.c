/* cdist and pdist past one vector, strip and stretch of rows, against the norms of all differences
 * in double precision. */
#include "base/memory.h"
#include "cpu/isa.h"
#include "support/checks.h"

#define DIRECT "donot_use_mm_for_euclid_dist"

static const double orders[] = {0, 0.5, 1, 2, 3, INFINITY};

static void assert_close(tn_tensor *got, tn_tensor *expected) {
  if (tn_scope_error(scope)) fail_msg("%s", tn_error_message(tn_scope_error(scope)));
  double tolerance = tn_tensor_dtype(got) == TN_FLOAT32 ? 1e-6 : 1e-13;
  double error = tn_item(tn_amax(tn_abs(tn_sub(got, expected))));
  if (!(error <= tolerance * tn_item(tn_amax(tn_abs(expected))))) fail_msg("off by %g", error);
}

static tn_tensor *leaf(tn_tensor *values, tn_dtype dtype) {
  return tn_requires_grad_(tn_clone(tn_to(tn_detach(values), dtype)), true);
}

static tn_tensor *norms_of_gaps(tn_tensor *x, tn_tensor *y, double order) {
  return tn_linalg_vector_norm(tn_sub(tn_unsqueeze(x, -2), tn_unsqueeze(y, -3)), .ord = order,
                               .dim = TN_INTS(-1));
}

/* Compares the values, and then runs both backward with the same weights. */
static void compare(tn_tensor *got, tn_tensor *expected) {
  assert_close(got, expected);
  tn_tensor *weights = tn_randn_like(got);
  tn_backward(tn_sum(tn_mul(got, weights)));
  tn_backward(tn_sum(tn_mul(expected, weights)));
}

static void check_cdist(tn_tensor *x, tn_tensor *y, double order) {
  tn_tensor *wide_x = leaf(x, TN_FLOAT64), *wide_y = leaf(y, TN_FLOAT64);
  compare(tn_cdist(x, y, .p = order, .compute_mode = DIRECT), norms_of_gaps(wide_x, wide_y, order));
  if (order == 0) return;
  assert_close(tn_tensor_grad(x), tn_tensor_grad(wide_x));
  assert_close(tn_tensor_grad(y), tn_tensor_grad(wide_y));
}

static void check_pdist(tn_tensor *x, double order) {
  int64_t rows = tn_tensor_size(x, 0);
  tn_tensor *wide = leaf(x, TN_FLOAT64);
  tn_tensor *is_later = tn_triu(tn_ones(TN_INTS(rows, rows), .dtype = TN_BOOL), .diagonal = 1);
  compare(tn_pdist(x, .p = order), tn_masked_select(norms_of_gaps(wide, wide, order), is_later));
  if (order != 0) assert_close(tn_tensor_grad(x), tn_tensor_grad(wide));
}

static void check_sizes(tn_dtype dtype, double order) {
  static const int64_t sizes[][3] = {{7, 261, 5}, {139, 3, 9}, {2, 19, 21}};
  for (size_t i = 0; i < TNI_COUNT_OF(sizes); i++) {
    tn_scope *inner = tn_scope_open();
    tn_tensor *x = tn_randn(TN_INTS(2, 1, sizes[i][0], sizes[i][2]));
    tn_tensor *y = tn_mT(tn_randn(TN_INTS(2, sizes[i][2], sizes[i][1])));
    check_cdist(leaf(x, dtype), leaf(y, dtype), order);
    check_pdist(leaf(tn_select(y, 0, 1), dtype), order);
    assert_null(tn_scope_error(inner));
    tn_scope_close(inner);
  }
}

static void distances_are_the_norms_of_differences(void **state) {
  (void)state;
  tni_isa active = tni_active_isa;
  for (tni_active_isa = 0; tni_active_isa < TNI_ISA_COUNT; tni_active_isa++)
    for (size_t i = 0; i < TNI_COUNT_OF(orders) && tni_isa_supported(tni_active_isa); i++) {
      check_sizes(TN_FLOAT32, orders[i]);
      check_sizes(TN_FLOAT64, orders[i]);
    }
  tni_active_isa = active;
}

static void a_lone_row_has_no_pairs(void **state) {
  (void)state;
  tn_tensor *x = leaf(tn_ones(TN_INTS(1, 3)), TN_FLOAT64);
  tn_backward(tn_sum(tn_pdist(x)));
  assert_values(tn_tensor_grad(x), 0, 0, 0);
}

static void rows_past_the_limit_are_refused(void **state) {
  tn_tensor *many = tn_expand(tn_ones(TN_INTS(1, 1)), TN_INTS(INT64_C(1) << 31, 1));
  tn_pdist(many);
  assert_failed(state, TN_ERROR_SHAPE, "at most 2147483647 rows and columns");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(distances_are_the_norms_of_differences),
      SCOPED(a_lone_row_has_no_pairs),
      SCOPED(rows_past_the_limit_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
