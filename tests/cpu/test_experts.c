/* Grouped products and routing, against a dense mixture in which most weights are zero. */
#include "line_samples.h"

enum { EXPERTS = 7, CHOSEN = 2, OPERANDS = 4 };

/* The operands are the tokens, the logits, the experts' matrices, and their biases. */
static tn_tensor *routed(tn_tensor *const *operands) {
  tn_moe_gate_results gate = tn_moe_gate(operands[1], CHOSEN);
  tn_moe_dispatch_results sent = tn_moe_dispatch(operands[0], gate.experts, EXPERTS);
  tn_tensor *rows = tn_grouped_mm(sent.rows, operands[2], .offs = sent.offs, .bias = operands[3]);
  return tn_moe_combine(rows, sent.places, gate.weights);
}

static tn_tensor *dense(tn_tensor *const *operands) {
  tn_tensor *least = tn_narrow(tn_topk(operands[1], CHOSEN).values, 1, CHOSEN - 1, 1);
  tn_tensor *weights = tn_mul(tn_softmax(operands[1], 1), tn_ge(operands[1], least));
  tn_tensor *all = tn_add(tn_matmul(operands[0], operands[2]), tn_unsqueeze(operands[3], 1));
  return tn_sum(tn_mul(all, tn_unsqueeze(tn_t(weights), 2)), .dim = TN_INTS(0));
}

/* `found` gets the gradients, then the output. */
static void run(tn_tensor *(*layer)(tn_tensor *const *), tn_dtype dtype, tn_tensor *const *given,
                tn_tensor **found) {
  tn_tensor *leaves[OPERANDS];
  for (int i = 0; i < OPERANDS; i++)
    leaves[i] = tracked(tn_detach(tn_to(given[i], dtype)));
  found[OPERANDS] = sound(layer(leaves));
  assert_null(tn_backward(tn_sum(tn_square(found[OPERANDS]))));
  for (int i = 0; i < OPERANDS; i++)
    found[i] = tn_tensor_grad(leaves[i]);
}

static void a_routed_layer_is_the_dense_one_on_any_number_of_threads(void **state) {
  (void)state;
  static const int64_t sizes[][3] = {{1, 33, 17}, {2, 1, 1}, {131, 37, 45}, {19, 70, 3}};
  for (int trial = 0; trial < 3 * COUNT_OF(sizes); trial++) {
    tn_scope *scope = tn_scope_open();
    choose_isa(trial);
    const int64_t *size = sizes[trial % COUNT_OF(sizes)];
    tn_tensor *given[] = {
        relaid(random_tensor(TN_FLOAT32, TN_INTS(size[0], size[1]), -1, 1, 1009)),
        random_tensor(TN_FLOAT32, TN_INTS(size[0], EXPERTS), -2, 2, 1000003),
        relaid(random_tensor(TN_FLOAT32, TN_INTS(EXPERTS, size[1], size[2]), -1, 1, 1009)),
        relaid(random_tensor(TN_FLOAT32, TN_INTS(EXPERTS, size[2]), -1, 1, 1009))};
    tn_tensor *expected[OPERANDS + 1], *alone[OPERANDS + 1], *shared[OPERANDS + 1];
    run(dense, TN_FLOAT64, given, expected);
    tn_set_num_threads(1);
    run(routed, TN_FLOAT32, given, alone);
    tn_set_num_threads(3);
    run(routed, TN_FLOAT32, given, shared);
    for (int i = 0; i <= OPERANDS; i++) {
      assert_near(alone[i], expected[i], 4e-6);
      assert_identical(alone[i], shared[i]);
    }
    tn_scope_close(scope);
  }
}

static void what_no_group_holds_is_not_read(void **state) {
  (void)state;
  tn_tensor *rows = tracked(tn_view(VECTOR(TN_FLOAT32, 2, 3, NAN), TN_INTS(3, 1)));
  tn_tensor *matrices = tracked(tn_view(VECTOR(TN_FLOAT32, 5, NAN, 7), TN_INTS(3, 1, 1)));
  tn_tensor *product = tn_grouped_mm(rows, matrices, .offs = VECTOR(TN_INT32, 1, 1, 2));
  assert_elements(product, TN_FLOATS(10, 21, 0), 0);
  assert_null(tn_backward(tn_sum(product)));
  assert_elements(tn_tensor_grad(rows), TN_FLOATS(5, 7, 0), 0);
  assert_elements(tn_tensor_grad(matrices), TN_FLOATS(2, 0, 3), 0);
}

static void bad_offsets_and_indices_are_reported(void **state) {
  tn_tensor *rows = tn_ones(TN_INTS(3, 2)), *matrices = tn_ones(TN_INTS(2, 2, 2));
  assert_refused(state, tn_grouped_mm(rows, matrices, .offs = VECTOR(TN_INT64, 2, 1)),
                 TN_ERROR_INDEX, "offs must rise from 0 to at most 3, got 1 after 2 at position 1");
  assert_refused(state, tn_grouped_mm(rows, matrices, .offs = VECTOR(TN_INT64, 2, 4)),
                 TN_ERROR_INDEX, "got 4");
  assert_refused(state, tn_grouped_mm(rows, matrices, .offs = VECTOR(TN_INT64, 3)), TN_ERROR_SHAPE,
                 "mat_b must have a matrix for each of 1 groups");
  assert_refused(state, tn_grouped_mm(rows, matrices), TN_ERROR_VALUE, "offs must be given");
  tn_tensor *choices = tn_view(VECTOR(TN_INT64, 0, 3, 1), TN_INTS(3, 1));
  assert_refused(state, tn_moe_dispatch(rows, choices, 3).rows, TN_ERROR_INDEX,
                 "expert 3 is out of range for num_experts 3");
  assert_refused(state, tn_moe_combine(rows, choices), TN_ERROR_INDEX,
                 "places has 3, which is not a row");
  assert_refused(state, tn_moe_combine(rows, tn_sub(choices, 1)), TN_ERROR_INDEX, "-1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED_TEST(a_routed_layer_is_the_dense_one_on_any_number_of_threads),
      SCOPED_TEST(what_no_group_holds_is_not_read),
      SCOPED_TEST(bad_offsets_and_indices_are_reported)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
