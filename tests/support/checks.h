/* Assertions on tensors. */
#ifndef TENON_TESTS_SUPPORT_CHECKS_H
#define TENON_TESTS_SUPPORT_CHECKS_H

#include <string.h>

#include "support/fixture.h"

#define DOUBLES(...) doubles(TN_FLOATS(__VA_ARGS__))
#define LEAF(...) tn_requires_grad_(DOUBLES(__VA_ARGS__), true)
#define assert_values(tensor, ...) check_values(tensor, TN_FLOATS(__VA_ARGS__), __LINE__)

static inline tn_tensor *doubles(tn_floats values) {
  return tn_tensor_copy_of(values.data, TN_FLOAT64, TN_INTS(values.count));
}

static inline void check_values(tn_tensor *tensor, tn_floats expected, int line) {
  if (!tensor || tn_tensor_error(tensor))
    fail_msg("line %d: %s", line, tensor ? tn_error_message(tn_tensor_error(tensor)) : "NULL");
  tn_tensor *plain = tn_contiguous(tn_to(tn_detach(tensor), TN_FLOAT64));
  assert_int_equal(tn_tensor_numel(plain), expected.count);
  const double *values = tn_tensor_data(plain);
  for (int32_t i = 0; i < expected.count; i++)
    if (!(fabs(values[i] - expected.data[i]) <= 1e-9 * fmax(1, fabs(expected.data[i]))))
      fail_msg("line %d: element %d is %.17g, not %.17g", line, i, values[i], expected.data[i]);
}

/* Expects the scope to have failed with a message that contains `words`, and clears the failure. */
static inline void assert_failed(void **state, tn_status status, const char *words) {
  const tn_error *error = tn_scope_error(*state);
  if (tn_error_status(error) != status || !strstr(tn_error_message(error), words))
    fail_msg("expected status %d with \"%s\", got %d with \"%s\"", status, words,
             tn_error_status(error), tn_error_message(error));
  tn_scope_clear_error(*state);
}

#endif
