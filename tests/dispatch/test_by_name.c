#include "support/checks.h"

#define VALUES(...)                                                                                \
  (const tn_value[]) {                                                                             \
    __VA_ARGS__                                                                                    \
  }
#define KEYWORDS(...)                                                                              \
  (const char *const[]) {                                                                          \
    __VA_ARGS__                                                                                    \
  }

static void assert_refused(const char *name, const tn_value *args, const char *const *keywords,
                           int32_t count, const char *message) {
  tn_result result;
  assert_int_equal(tn_call(tn_op_find(name), args, keywords, count, NULL, &result),
                   TN_ERROR_ARGUMENT);
  assert_string_equal(tn_error_message(result.error), message);
  assert_int_equal(result.value.tag, TN_TAG_NONE);
  tn_result_release(&result);
}

static void names_are_found_in_all_their_forms(void **state) {
  (void)state;
  assert_ptr_equal(tn_op_find("gelu"), tn_op_find("nn.functional.gelu"));
  assert_int_equal(tn_op_flags(tn_op_find("subtract_")),
                   TN_OP_FUNCTION | TN_OP_METHOD | TN_OP_IN_PLACE);
  assert_int_equal(tn_op_flags(tn_op_find("view")), TN_OP_METHOD);
  assert_null(tn_op_find("fit_gradient"));
  for (int32_t i = 0; i < tn_op_count(); i++)
    assert_ptr_equal(tn_op_find(tn_op_name(tn_op_at(i))), tn_op_at(i));
  assert_null(tn_op_at(tn_op_count()));
}

static void a_misspelt_name_gets_a_suggestion(void **state) {
  (void)state;
  static const char *const meant[][2] = {{"sigmod", "sigmoid"},
                                         {"sigmiod", "sigmoid"},
                                         {"MatMul", "matmul"},
                                         {"epx", "exp"},
                                         {"torch.exp", "exp"},
                                         {"tf.math.exp", "tf::exp"},
                                         {"reduce_sun", "tf::reduce_sum"},
                                         {"i0e", "special.i0e"},
                                         {"linalg_svdvals", "linalg.svdvals"},
                                         {"torch.linalg.norm", "linalg.norm"},
                                         {"F.leakyrelu", "nn.functional.leaky_relu"}};
  for (size_t i = 0; i < sizeof meant / sizeof *meant; i++)
    assert_string_equal(tn_op_suggest(meant[i][0]), meant[i][1]);
  static const char *const far[] = {"frobnicate", "special.xyz", "q", "", "linalg.", NULL};
  for (size_t i = 0; i < sizeof far / sizeof *far; i++)
    assert_null(tn_op_suggest(far[i]));

  tn_value x = tn_value_of(DOUBLES(3, 9, 4));
  assert_refused("add", VALUES(x, x, tn_value_int(2)), KEYWORDS(NULL, NULL, "aplha"), 3,
                 "add: there is no keyword 'aplha' among (input, other, alpha); "
                 "did you mean 'alpha'?");
  assert_refused("neg", VALUES(x, x), KEYWORDS(NULL, "\xff"), 2,
                 "neg: there is no keyword '?' among (input)");
}

static void the_overload_follows_the_arguments(void **state) {
  (void)state;
  const tn_op *max = tn_op_find("max");
  tn_value x = tn_value_of(DOUBLES(3, 9, 4));
  tn_result result;
  tn_call(max, VALUES(x, tn_value_int(0)), KEYWORDS(NULL, "dim"), 2, NULL, &result);
  assert_int_equal(result.value.count, 2);
  assert_string_equal(tn_op_result_name(max, result.overload, 1), "indices");
  assert_values(result.value.tensors[1], 1);
  tn_result_release(&result);
  tn_call(max, VALUES(x, tn_value_of(tn_full(TN_EMPTY_INTS, 5))), NULL, 2, NULL, &result);
  assert_values(result.value.tensor, 5, 9, 5);
  tn_result_release(&result);
}

static void mistakes_are_named(void **state) {
  (void)state;
  tn_value x = tn_value_of(DOUBLES(1));
  assert_refused("add", VALUES(x, x, x), KEYWORDS(NULL, NULL, "alfa"), 3,
                 "add: there is no keyword 'alfa' among (input, other, alpha)");
  assert_refused("add", VALUES(x, x, x), NULL, 3, "add: expected at most 2 positional arguments");
  assert_refused("add", VALUES(x), NULL, 1, "add: other is missing");
  assert_refused("add", VALUES(x, x), KEYWORDS(NULL, "input"), 2, "add: input is given twice");
  assert_refused("exp", VALUES(tn_value_string("e")), NULL, 1,
                 "exp: input must be a tensor, got \"e\"");
  assert_refused("exp", VALUES({.tag = 77}), NULL, 1, "exp: an argument has no valid tag");
  assert_refused("nothing", NULL, NULL, 0, "call: there is no such operator");
}

static void the_context_replaces_the_threads_state(void **state) {
  (void)state;
  tn_context context = {TN_CONTEXT_FIELDS, TN_GRAD_OFF, .generator = tn_generator_new(5)};
  tn_result result;
  tn_call(tn_op_find("exp"), VALUES(tn_value_of(LEAF(1))), NULL, 1, &context, &result);
  assert_false(tn_tensor_requires_grad(result.value.tensor));
  tn_result_release(&result);
  tn_call(tn_op_find("rand"), VALUES(tn_value_int(1), tn_value_int(1)), NULL, 2, &context, &result);
  tn_manual_seed(5);
  assert_values(result.value.tensor, tn_item(tn_rand(TN_INTS(1, 1))));
  tn_result_release(&result);
  tn_generator_free(context.generator);
}

static void count_call(void *count) {
  ++*(int *)count;
}

static void only_long_work_is_announced(void **state) {
  (void)state;
  int count = 0;
  tn_context context = {TN_CONTEXT_FIELDS, .before_long_work = count_call, .data = &count};
  for (int64_t size = 8; size < 1000000; size *= 100) {
    tn_result result;
    tn_call(tn_op_find("std"), VALUES(tn_value_of(tn_ones(TN_INTS(size)))), NULL, 1, &context,
            &result);
    tn_result_release(&result);
    assert_int_equal(count, size > 800);
  }
}

static void a_variadic_list_takes_any_number_of_tensors(void **state) {
  (void)state;
  enum { MANY = 100 };
  tn_value args[MANY];
  for (int i = 0; i < MANY; i++)
    args[i] = tn_value_of(DOUBLES(i));
  for (int32_t count = 0; count <= MANY; count += 25) {
    tn_result result;
    assert_int_equal(tn_call(tn_op_find("broadcast_tensors"), args, NULL, count, NULL, &result),
                     TN_OK);
    assert_int_equal(result.value.count, count);
    for (int32_t i = 0; i < count; i++)
      assert_values(result.value.tensors[i], i);
    tn_result_release(&result);
  }
  args[1] = tn_value_int(1);
  assert_refused("block_diag", args, NULL, 2,
                 "block_diag: tensors must be tensors, or one list of them");
  assert_refused("hstack", args, NULL, 1, "hstack: tensors must be a list of tensors, got f64[1]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(names_are_found_in_all_their_forms),
      SCOPED(a_misspelt_name_gets_a_suggestion),
      SCOPED(the_overload_follows_the_arguments),
      SCOPED(mistakes_are_named),
      SCOPED(a_variadic_list_takes_any_number_of_tensors),
      SCOPED(the_context_replaces_the_threads_state),
      SCOPED(only_long_work_is_announced),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
