/* What keeps a kernel from giving a wrong number at the edges of a device. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>
#include <tenon/tenon.h>

#include "gpu/plan.h"

static const char counting[] = "fn count(item: index) {\n"
                               "  var state = 0u;\n"
                               "  for (var k = index(0); k < given.rounds; k++) {\n"
                               "    state = state * 3u + 1u;\n"
                               "  }\n"
                               "  store_output(item, state);\n"
                               "}\n";

static tni_array queue_rounds(tni_plan *plan, int64_t rounds) {
  tni_plan_open(plan, &tni_webgpu_device);
  tni_array output = tni_plan_scratch(plan, TN_INT32, (tn_ints){0});
  tni_plan_kernel(plan, "test.count", TN_INT32);
  tni_plan_text(plan, counting);
  tni_plan_output(plan, "output", TNI_AS_BITS, output);
  tni_plan_index(plan, "rounds", rounds);
  tni_plan_for_items(plan, 1);
  return output;
}

/* Either the right number comes back, or an error. */
static tn_status run_rounds(int64_t rounds) {
  uint32_t expected = 0;
  for (int64_t k = 0; k < rounds; k++)
    expected = expected * 3 + 1;
  tni_plan plan;
  tni_array output = queue_rounds(&plan, rounds);
  tn_value found = tni_plan_await_element(&plan, output, 0);
  tn_error *error = tni_plan_close(&plan);
  tn_status status = tn_error_status(error);
  if (error && !strstr(tn_error_message(error), "65,535 rounds"))
    fail_msg("%s", tn_error_message(error));
  if (!error) assert_int_equal((uint32_t)found.integer, expected);
  tn_error_release(error);
  return status;
}

static void a_loop_that_is_cut_short_is_reported(void **state) {
  (void)state;
  assert_int_equal(run_rounds(60000), TN_OK);
  run_rounds(100000);
  assert_int_equal(run_rounds(10), TN_OK);
}

/* The check of the indices is the next read. */
static void the_fallback_does_not_hide_it(void **state) {
  (void)state;
  tn_status expected = run_rounds(100000);
  tn_scope *scope = tn_scope_open();
  tn_tensor *rows = tn_ones(TN_INTS(3), .device = "webgpu");
  tn_tensor *index = tn_ones(TN_INTS(2), .dtype = TN_INT64, .device = "webgpu");
  tni_plan plan;
  queue_rounds(&plan, 100000);
  assert_null(tni_plan_close(&plan));
  tn_set_cpu_fallback(true);
  tn_index_select(rows, 0, index);
  tn_set_cpu_fallback(false);
  assert_int_equal(tn_error_status(tn_scope_error(scope)), expected);
  assert_int_equal(tn_cpu_fallback_count(), 0);
  tn_scope_clear_error(scope);
  tn_scope_close(scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_loop_that_is_cut_short_is_reported),
                                     cmocka_unit_test(the_fallback_does_not_hide_it)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
