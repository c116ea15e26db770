/* A GPU's buffers: running short of memory, and telling one from another. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <tenon/tenon.h>

#include "base/memory.h"
#include "tensor/overlap.h"
#include "tensor/usage.h"

/* Through transfers, formulas, a product, indices, a fallback and their gradients. */
static tn_tensor *gradient_on_gpu(void) {
  tn_tensor *x = tn_ones(TN_INTS(2, 2), .requires_grad = true);
  tn_tensor *there = tn_add(tn_to_device(x, "webgpu"), tn_eye(2, .device = "webgpu"));
  tn_tensor *index = tn_ones(TN_INTS(3), .dtype = TN_INT64, .device = "webgpu");
  tn_tensor *rows = tn_index_select(tn_matmul(there, there), 0, index);
  tn_tensor *loss = tn_add(tn_sum(tn_cumsum(rows, 0)), tn_linalg_det(there));
  return tn_sum(tn_grad_of(loss, x, false));
}

static void every_failed_allocation_is_survived(void **state) {
  (void)state;
  tn_set_cpu_fallback(true);
  assert_int_equal(tn_device_open("webgpu", NULL), TN_OK);
  int64_t live = tn_live_bytes();
  for (int64_t allowed = 0, failed = 1; failed; allowed++) {
    tn_scope *scope = tn_scope_open();
    tni_fail_allocations_after(allowed);
    tn_tensor *total = gradient_on_gpu();
    failed = tni_fail_allocations_after(-1);
    if (tn_error_status(tn_scope_error(scope)) != (failed ? TN_ERROR_MEMORY : TN_OK))
      fail_msg("after %d: %s", (int)allowed, tn_error_message(tn_scope_error(scope)));
    /* Row 1 of the square counts 6 times, which gives 72, and the cofactors add up to 2. */
    if (!failed) assert_float_equal(tn_item(total), 74, 1e-4);
    tn_scope_clear_error(scope);
    tn_scope_close(scope);
    assert_int_equal(tn_live_bytes(), live);
    assert_int_equal(tni_webgpu_device.usage->live_bytes, 0);
  }
}

/* A storage's `memory` is there a record on the host, and an offset can lead from one to another.
 */
static void two_buffers_never_have_the_same_elements(void **state) {
  (void)state;
  tn_scope *scope = tn_scope_open();
  tn_tensor *a = tn_empty(TN_INTS(1), .dtype = TN_UINT8, .device = "webgpu");
  tn_tensor *b = tn_empty(TN_INTS(1), .dtype = TN_UINT8, .device = "webgpu");
  assert_null(tn_scope_error(scope));
  assert_true(tni_same_elements(a, tn_detach(a)));
  a->offset = (intptr_t)b->storage->memory - (intptr_t)a->storage->memory;
  assert_false(tni_same_elements(a, b));
  tn_scope_close(scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_failed_allocation_is_survived),
                                     cmocka_unit_test(two_buffers_never_have_the_same_elements)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
