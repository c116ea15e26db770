/* The stand-in for CUDA must catch the mistakes that it is trusted to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/tenon.h>

#include "gpu/plan.h"

/* Each mistake is in one kernel, which is compiled once. */
static const char mistakes[] =
    "var<workgroup> passed: array<i32, LANES>;\n"
    "fn err(group: index, lane: index) {\n"
    "  let mistake = given.mistake;\n"
    "  if (mistake != 1 || lane != 7) { passed[lane] = lane; }\n"
    "  if (mistake == 2 && lane < 9) { workgroupBarrier(); }\n"
    "  else if (mistake != 3) { workgroupBarrier(); }\n"
    "  let x = passed[select(LANES - 1 - lane, lane + 1, mistake == 4)];\n"
    "  if (mistake == 5) { passed[lane] = -1; }\n"
    "  if (mistake == 6 && lane == 0) { return; }\n"
    "  workgroupBarrier();\n"
    "  if (lane < 10) { store_output(lane + select(0, 1, mistake == 7), x); }\n"
    "  if (mistake == 8) { store_output(0, 2147483647 + lane); }\n"
    "  if (mistake == 9) { store_output(0, x / lane); }\n"
    "  if (mistake != 10 || lane != 40) { passed[lane] = from_warp(lane, 5); }\n"
    "  if (passed[lane] != (lane ^ 5)) { store_output(3, -1); }\n"
    "}\n";

static void expect(const char *text, int64_t mistake, const char *complaint) {
  tni_plan plan;
  tni_plan_open(&plan, &tni_cuda_device);
  tni_array output = tni_plan_scratch(&plan, TN_INT32, (tn_ints){(int64_t[]){10}, 1});
  tni_plan_kernel(&plan, "test.err", TN_INT32);
  tni_plan_text(&plan, text);
  tni_plan_output(&plan, "output", TNI_AS_I32, output);
  tni_plan_index(&plan, "mistake", mistake);
  tni_plan_for_groups(&plan, 1);
  tn_value found = tni_plan_await_element(&plan, output, 3);
  tn_error *error = tni_plan_close(&plan);
  if (complaint ? !error || !strstr(tn_error_message(error), complaint) : error != NULL)
    fail_msg("mistake %d gave: %s", (int)mistake, error ? tn_error_message(error) : "no error");
  if (!error) assert_int_equal(found.integer, 252);
  tn_error_release(error);
}

static void each_mistake_is_named_and_the_device_still_works(void **state) {
  (void)state;
  static const char *const complaints[] = {NULL,
                                           "read before it is written",
                                           "same barrier",
                                           "read before it is written",
                                           "subscript 256 is outside",
                                           "no barrier between",
                                           "same barrier",
                                           "element 10 is outside the 10",
                                           "signed sum overflows",
                                           "division has no result",
                                           "same shuffle"};
  for (int64_t mistake = 0; mistake <= 10; mistake++)
    expect(mistakes, mistake, complaints[mistake]);
  expect(mistakes, 0, NULL);
}

static void a_kernel_that_does_not_compile_gives_the_log(void **state) {
  (void)state;
  expect("fn err(group: index, lane: index) { unheard_of(); }\n", 0, "unheard_of");
}

int main(void) {
  setenv("TENON_CUDA_LIBRARY", STAND_IN, 1);
  setenv("TENON_NVRTC_LIBRARY", STAND_IN, 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_mistake_is_named_and_the_device_still_works),
      cmocka_unit_test(a_kernel_that_does_not_compile_gives_the_log)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
