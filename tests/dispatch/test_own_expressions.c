/* The checker takes an expression if some values fit it. A call with others is a clear error. */
#include "base/memory.h"
#include "support/checks.h"

#define ANY "op f(x: Tensor, v: Tensor | Tensor[] | Scalar | int[] | str?) -> "
#define PAIR "(a: Tensor, b: Tensor)"
#define SUM "kind reduction dtypes floating -> promote combine a + b "

/* The error of defining `text`, calling it with `x` and `v`, or differentiating that; or "". */
static const char *outcome(const char *text, tn_tensor *x, tn_value v, tn_tensor **slope) {
  static char message[2048];
  const tn_op *op = tn_define(text, NULL);
  tn_result result = {0};
  if (op) tn_call(op, (tn_value[]){tn_value_of(x), v}, NULL, 2, NULL, &result);
  if (op && !result.error) {
    bool is_list = result.value.tag == TN_TAG_TENSORS;
    *slope = tn_grad_of(tn_sum(is_list ? result.value.tensors[0] : result.value.tensor), x, true);
  }
  const char *words = tn_error_message(result.error ? result.error : tn_scope_error(scope));
  memcpy(message, words, strlen(words) + 1);
  tn_scope_clear_error(scope);
  tn_result_release(&result);
  return message;
}

static void assert_refused(const char *text, tn_value v, const char *words) {
  tn_tensor *slope;
  const char *message = outcome(text, LEAF(1, 2), v, &slope);
  if (!strstr(message, words)) fail_msg("%s\nexpected \"%s\", got \"%s\"", text, words, message);
}

static const tn_value none = {0};

static void a_condition_must_come_out_as_a_bool(void **state) {
  (void)state;
  tn_value tensor = tn_value_of(DOUBLES(1));
  static const char words[] = "f: a condition must be a bool here, got a tensor";
  assert_refused(ANY "Tensor { case v > 0 { forward x } else { forward -x } }", tensor, words);
  assert_refused(ANY "Tensor { check v > 0, \"negative\" forward x }", tensor, words);
  assert_refused(ANY "Tensor = x * len([i for i in [1] if v > 0])", tensor, words);
}

static void positions_and_axes_are_checked(void **state) {
  (void)state;
  assert_refused(ANY "Tensor = x * len(x.shape[v:])", tn_value_string("a"),
                 "'[:]' does not apply to a list of ints and a string");
  assert_refused(ANY "Tensor = v * len(x.shape[x:])", none, "a slice must start at an int");
  assert_refused(ANY "Tensor = x * len(axes(none, v))", tn_value_int(-1), "not negative, got -1");
  assert_refused(ANY "Tensor = x * axis(0, v)", tn_value_int(INT64_MAX), "at most 16 axes");
  assert_refused(ANY "Tensor = may_repeat([2] * v, [1] * v) ? x : -x", tn_value_int(100000),
                 "at most 16 axes");
}

static void the_results_must_be_as_declared(void **state) {
  (void)state;
  assert_refused(ANY PAIR " = (x, v)", none, "result 1 should be a tensor, but is none");
  assert_refused(ANY "Tensor[] = [x, v]", none, "result 1 should be a tensor, but is none");
  assert_refused(ANY PAIR " = [x] * v", tn_value_int(3), "should be 2 results, but there are 3");
  assert_refused(ANY "Tensor = v ?? x", tn_value_int(3), "the result should be a tensor");
}

static void a_backward_must_give_what_its_argument_is(void **state) {
  (void)state;
  static const char text[] = ANY "Tensor { forward x * 2 backward x: v }";
  assert_refused(text, tn_value_of(TN_EMPTY_INTS), "must give a tensor, but gives a list of ints");
  assert_refused(text, tn_value_string("a"), "must give a tensor, but gives a string");
  assert_refused(text, tn_value_of(DOUBLES(1, 2, 3)),
                 "the gradient of f: the backward for x gives f64[3], which does not fit f64[2]");
  assert_refused(ANY "Tensor | Tensor[] { forward [x] * 20 backward x: v }", none,
                 "the result must be always a list, or never");
}

static void a_formula_takes_only_what_its_loop_can(void **state) {
  (void)state;
  tn_value tensor = tn_value_of(DOUBLES(1, 2, 3));
  assert_refused("op f(x: Tensor, v: int) -> Tensor[] { dtypes all -> same forward x * v }", none,
                 "the result of a formula is a Tensor");
  assert_refused(ANY "Tensor { dtypes all -> same forward x * v }", none,
                 "an operand of a formula is a tensor, a number or none");
  assert_refused("op f(x: Tensor, v: int) -> Tensor { dtypes all -> same\n"
                 "forward recording() ? x : v }",
                 none, "a formula cannot use recording()");
  assert_refused("op f(x: Tensor, v: Tensor) -> Tensor { " SUM "init 0\n"
                 "finish total * v backward none }",
                 tensor, "finish can use only 'total', 'count' and numbers");
  assert_refused("op f(x: Tensor, v: Scalar?) -> Tensor { " SUM "init v }", none,
                 "init must be a number, got none");
  assert_refused("op f(x: Tensor, v: Tensor?) -> Tensor { " SUM "init x.ndim map v }", none,
                 "v must be a tensor here, got none");
  assert_refused("op f(x: mut Tensor, v: int) -> x { " SUM "init v }", none,
                 "cannot have a mut parameter");
  assert_refused("op f(x: Tensor, dim: Dim[]) -> Tensor { kind scan dtypes floating -> same\n"
                 "init 0 combine a + b }",
                 none, "a scan needs a parameter 'dim: Dim'");
}

#define RESHAPER "private op grown(x: Tensor) -> Tensor { do unsqueeze_(x, 1) forward x }\n"

static void nothing_reshapes_an_operand_under_its_loop(void **state) {
  (void)state;
  assert_refused(RESHAPER "op f(x: Tensor, v: int) -> Tensor { dtypes floating -> same\n"
                          "let n = grown(x).ndim forward x * v * n }",
                 none, "a formula cannot use a call that writes in place");
}

static void a_number_is_a_condition_in_gradients_of_any_order(void **state) {
  (void)state;
  tn_tensor *slope = NULL;
  assert_string_equal(outcome("op f(x: Tensor, v: Tensor) -> Tensor { dtypes floating -> promote\n"
                              "forward v ? x * x : x }",
                              LEAF(3, 4), tn_value_of(DOUBLES(0.5, 0)), &slope),
                      "");
  assert_values(slope, 6, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(a_condition_must_come_out_as_a_bool),
      SCOPED(positions_and_axes_are_checked),
      SCOPED(the_results_must_be_as_declared),
      SCOPED(a_backward_must_give_what_its_argument_is),
      SCOPED(a_formula_takes_only_what_its_loop_can),
      SCOPED(nothing_reshapes_an_operand_under_its_loop),
      SCOPED(a_number_is_a_condition_in_gradients_of_any_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
