#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"
#include "support/checks.h"

static tn_tensor *sample(void) {
  return tn_named(tn_view(DOUBLES(1, 2, 3, 4, 5, 6), TN_INTS(2, 3, 1)),
                  TN_AXES("batch", "time", NULL));
}

static void names_are_set_and_read(void **state) {
  (void)state;
  tn_tensor *x = sample();
  int32_t position;
  assert_string_equal(tn_tensor_name(x, 0), "batch");
  assert_string_equal(tn_tensor_name(x, -2), "time");
  assert_null(tn_tensor_name(x, 2));
  assert_null(tn_tensor_name(x, 3));
  assert_null(tn_tensor_name(NULL, 0));
  assert_int_equal(tn_tensor_size(x, tn_axis("time")), 3);
  assert_int_equal(tn_tensor_size(x, tn_axis("depth")), -1);
  assert_int_equal(tn_tensor_size(x, TN_NO_NAME), -1);
  assert_int_equal(tn_tensor_find_axis(x, tn_axis("time"), &position, NULL), TN_OK);
  assert_int_equal(position, 1);
}

static void a_name_serves_for_a_dim(void **state) {
  tn_tensor *x = sample();
  assert_values(tn_sum(x, .dim = TN_INTS(tn_axis("time"), -1)), 6, 15);
  assert_values(tn_cumsum(x, tn_axis("batch")), 1, 2, 3, 5, 7, 9);
  assert_values(tn_align_to(x, TN_AXES("time", "...")), 1, 4, 2, 5, 3, 6);
  tn_sum(x, .dim = TN_AXES("depth"));
  assert_failed(state, TN_ERROR_INDEX,
                "sum: dim: no axis is named depth among [batch, time, none]");
}

static void tn_call_takes_names_as_strings(void **state) {
  (void)state;
  tn_value args[] = {tn_value_tensor(sample()), tn_value_int(2), tn_value_string("time"),
                     tn_value_int(tn_axis("batch"))};
  tn_result result;
  assert_int_equal(tn_call(tn_op_find("permute"), args, NULL, 4, NULL, &result), TN_OK);
  assert_values(result.value.tensor, 1, 4, 2, 5, 3, 6);
  tn_result_release(&result);
}

static void text_that_is_not_utf8_is_no_name(void **state) {
  static const char *const texts[] = {"\xFF",         "a\xC3", "\xC1\xA1",
                                      "\xED\xA0\x80", "\x80",  "\xF4\x90\x80\x80"};
  for (size_t i = 0; i < TNI_COUNT_OF(texts); i++) {
    int64_t axis = tn_axis(texts[i]);
    assert_failed(state, TN_ERROR_VALUE, "a name ");
    tn_named(DOUBLES(1), TN_INTS(axis));
    assert_failed(state, TN_ERROR_VALUE, "an invalid name");
  }
}

static void a_number_that_no_name_has_is_refused(void **state) {
  tn_named(DOUBLES(1), TN_INTS(TN_NO_NAME + 60000));
  assert_failed(state, TN_ERROR_VALUE, "an invalid name");
  tn_cumsum(sample(), TN_NO_NAME + 60000);
  assert_failed(state, TN_ERROR_VALUE, "an invalid name");
}

enum { THREADS = 4, NAMES = 1500 };

static void *make_names(void *axes) {
  for (int i = 0; i < NAMES; i++) {
    char name[16];
    (void)snprintf(name, sizeof name, "n%d", i);
    ((int64_t *)axes)[i] = tn_axis(name);
  }
  return NULL;
}

static void threads_agree_on_the_number_of_a_name(void **state) {
  (void)state;
  static int64_t axes[THREADS][NAMES];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, make_names, axes[i]), 0);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_join(threads[i], NULL), 0);
  for (int i = 1; i < THREADS; i++)
    assert_memory_equal(axes[i], axes[0], sizeof axes[0]);
  assert_string_equal(tn_tensor_name(tn_named(DOUBLES(1), TN_INTS(axes[0][1234])), 0), "n1234");
}

static void a_name_that_found_no_memory_can_be_made_later(void **state) {
  (void)state;
  char name[16];
  int64_t axis;
  tn_error *error = NULL;
  tni_fail_allocations_after(0);
  for (int i = 0; !error; i++) {
    (void)snprintf(name, sizeof name, "m%d", i);
    tn_axis_of(name, &axis, &error);
  }
  tni_fail_allocations_after(-1);
  assert_int_equal(tn_error_status(error), TN_ERROR_MEMORY);
  tn_error_release(error);
  assert_string_equal(tn_tensor_name(tn_named(DOUBLES(1), TN_AXES(name)), 0), name);
}

static void named_calls_and_gradients_survive_any_allocation_failing(void **state) {
  tn_ints names = TN_AXES("batch", "time");
  bool failed = true;
  for (int64_t allowed = 0; failed; allowed++) {
    tn_tensor *x = tn_requires_grad_(tn_view(DOUBLES(1, 2, 3, 4), TN_INTS(2, 2)), true);
    tni_fail_allocations_after(allowed);
    tn_tensor *named = tn_named(x, names);
    tn_tensor *tiled = tn_repeat(tn_align_to(named, TN_AXES("time", "...")), TN_INTS(2, 1));
    tn_backward(tn_sum(tn_mul(tiled, tiled), .dim = names));
    failed = tni_fail_allocations_after(-1);
    if (tn_scope_error(*state))
      assert_failed(state, TN_ERROR_MEMORY, "memory");
    else
      assert_values(tn_tensor_grad(x), 4, 8, 12, 16);
    tn_tensor *other = tn_named(tn_detach(x), names);
    tn_add(other, tn_t(other));
    assert_failed(state, TN_ERROR_SHAPE, "axis batch is not axis time");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(names_are_set_and_read),
      SCOPED(a_name_serves_for_a_dim),
      SCOPED(tn_call_takes_names_as_strings),
      SCOPED(text_that_is_not_utf8_is_no_name),
      SCOPED(a_number_that_no_name_has_is_refused),
      SCOPED(threads_agree_on_the_number_of_a_name),
      SCOPED(a_name_that_found_no_memory_can_be_made_later),
      SCOPED(named_calls_and_gradients_survive_any_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
