/* Assertions on tensors, and a fixture that fails a test which leaks tensor data. */
#ifndef TENON_TESTS_SUPPORT_CHECKS_H
#define TENON_TESTS_SUPPORT_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <tenon/tenon.h>

#define DOUBLES(...) doubles(TN_FLOATS(__VA_ARGS__))
#define LEAF(...) tn_requires_grad_(DOUBLES(__VA_ARGS__), true)
#define assert_values(tensor, ...) check_values(tensor, TN_FLOATS(__VA_ARGS__), __LINE__)
#define SCOPED(test) cmocka_unit_test_setup_teardown(test, open_scope, close_scope)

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

static inline int open_scope(void **state) {
  tn_set_grad_enabled(true);
  *state = tn_scope_open();
  return 0;
}

static inline int close_scope(void **state) {
  const tn_error *error = tn_scope_error(*state);
  bool failed = error != NULL;
  if (failed) print_error("unexpected: %s\n", tn_error_message(error));
  tn_scope_close(*state);
  if (tn_live_bytes()) print_error("%d bytes are still live\n", (int)tn_live_bytes());
  return failed || tn_live_bytes() != 0;
}

#endif
