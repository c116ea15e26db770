/* The fused recurrent kernels, against the same networks in ordinary operators: complex numbers
 * take those forward, and a gradient that is itself recorded takes them backward. */
#include "base/memory.h"
#include "support/checks.h"
#include "tensor/scope.h"

enum { LSTM, GRU, RNN_TANH, RNN_RELU, KIND_COUNT };
enum { DATA, HIDDEN, MEMORY, PARAMS, MOST_TENSORS = PARAMS + 10, FEATURES = 5 };

/* One layer in both directions, over packed sequences. */
typedef struct network {
  int kind;
  tn_tensor *batch_sizes;
  tn_tensor *tensors[MOST_TENSORS];
  int32_t count;
} network;

static void add_tensor(network *network, tn_ints sizes, tn_dtype dtype) {
  tn_tensor *values = tn_mul(tn_randn(sizes, .dtype = dtype), 0.15);
  network->tensors[network->count++] = tn_requires_grad_(values, true);
}

static network make_network(int kind, tn_ints batch_sizes, int64_t width, int64_t projection,
                            tn_dtype dtype) {
  network made = {.kind = kind};
  made.batch_sizes = tn_tensor_copy_of(batch_sizes.data, TN_INT64, TN_INTS(batch_sizes.count));
  int64_t gates = width * (kind == LSTM ? 4 : kind == GRU ? 3 : 1);
  int64_t state = projection ? projection : width, batch = batch_sizes.data[0];
  add_tensor(&made, TN_INTS((int64_t)tn_item(tn_sum(made.batch_sizes)), FEATURES), dtype);
  add_tensor(&made, TN_INTS(2, batch, state), dtype);
  add_tensor(&made, TN_INTS(2, batch, width), dtype);
  for (int direction = 0; direction < 2; direction++) {
    add_tensor(&made, TN_INTS(gates, FEATURES), dtype);
    add_tensor(&made, TN_INTS(gates, state), dtype);
    add_tensor(&made, TN_INTS(gates), dtype);
    add_tensor(&made, TN_INTS(gates), dtype);
    if (projection) add_tensor(&made, TN_INTS(state, width), dtype);
  }
  return made;
}

#define RUN(function, network, states)                                                             \
  function((network)->tensors[DATA], (network)->batch_sizes, states,                               \
           ((tn_tensors){(network)->tensors + PARAMS, (network)->count - PARAMS}), true, 1, 0,     \
           false, true)

static tn_tensor *joined(tn_tensor *output, tn_tensor *hidden, tn_tensor *memory) {
  return tn_cat(TN_TENSORS(tn_flatten(output), tn_flatten(hidden), tn_flatten(memory)));
}

/* All the results in one vector. Without a memory, its tensor stands in for the last one. */
static tn_tensor *run(const network *network) {
  tn_tensor *hidden = network->tensors[HIDDEN], *memory = network->tensors[MEMORY];
  if (network->kind == LSTM) {
    tn_lstm_packed_results made = RUN(tn_lstm_packed, network, TN_TENSORS(hidden, memory));
    return joined(made.output, made.h_n, made.c_n);
  }
  if (network->kind == GRU) {
    tn_gru_packed_results made = RUN(tn_gru_packed, network, hidden);
    return joined(made.output, made.h_n, memory);
  }
  if (network->kind == RNN_TANH) {
    tn_rnn_tanh_packed_results made = RUN(tn_rnn_tanh_packed, network, hidden);
    return joined(made.output, made.h_n, memory);
  }
  tn_rnn_relu_packed_results made = RUN(tn_rnn_relu_packed, network, hidden);
  return joined(made.output, made.h_n, memory);
}

/* The gradients of all its tensors in one vector. */
static tn_tensor *gradients(const network *network, bool recorded) {
  tn_tensor *loss = tn_sum(tn_sin(run(network))), *grads[MOST_TENSORS];
  tn_backward_options options = {TN_BACKWARD_FIELDS, .inputs = {network->tensors, network->count},
                                 .create_graph = recorded};
  assert_int_equal(tn_differentiate(&loss, 1, &options, grads, NULL), TN_OK);
  for (int32_t i = 0; i < network->count; i++)
    grads[i] = tn_flatten(tni_deliver(grads[i], NULL));
  return tn_cat(((tn_tensors){grads, network->count}));
}

static void assert_near(tn_tensor *got, tn_tensor *expected, double tolerance) {
  double error = tn_item(tn_amax(tn_abs(tn_sub(got, expected))));
  assert_true(error <= tolerance * tn_item(tn_amax(tn_abs(expected))));
}

static void check_network(network network, double tolerance) {
  assert_near(gradients(&network, false), gradients(&network, true), tolerance);
  if (network.kind == RNN_RELU) return;
  tn_tensor *fused = run(&network);
  for (int32_t i = 0; i < network.count; i++)
    network.tensors[i] = tn_to(network.tensors[i], TN_COMPLEX128);
  assert_near(fused, run(&network), tolerance);
}

static void fused_steps_agree_with_operators(void **state) {
  (void)state;
  for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++) {
    if (!tni_isa_supported(isa)) continue;
    tni_active_isa = isa;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
      check_network(make_network(kind, TN_INTS(9, 5, 3, 1), 37, 0, TN_FLOAT32), 1e-5);
      check_network(make_network(kind, TN_INTS(3, 2), 19, 0, TN_FLOAT64), 1e-13);
    }
    check_network(make_network(LSTM, TN_INTS(7, 6, 2, 0), 70, 33, TN_FLOAT64), 1e-13);
  }
}

/* Many sequences are shared out whole, and a few share each product. */
static void results_do_not_depend_on_the_threads(void **state) {
  (void)state;
  const network networks[] = {make_network(GRU, TN_INTS(20, 13, 13, 4, 1), 64, 0, TN_FLOAT32),
                              make_network(LSTM, TN_INTS(2, 2, 1), 130, 0, TN_FLOAT32)};
  for (size_t i = 0; i < TNI_COUNT_OF(networks); i++) {
    tn_set_num_threads(1);
    tn_tensor *alone = run(&networks[i]), *slopes = gradients(&networks[i], false);
    tn_set_num_threads(3);
    assert_near(run(&networks[i]), alone, 0);
    assert_near(gradients(&networks[i], false), slopes, 1e-6); /* a library may take a product */
  }
}

static void gates_saturate_and_nan_stays_in_its_sequence(void **state) {
  (void)state;
  tn_tensor *input = tn_view(DOUBLES(INFINITY, -INFINITY, NAN), TN_INTS(3, 1));
  tn_tensor *states = tn_ones_like(input), *weight = tn_ones(TN_INTS(4, 1), .dtype = TN_FLOAT64);
  tn_tensor *memory = tn_lstm_cell(input, TN_TENSORS(states, states), weight, weight).c;
  assert_values(tn_narrow(memory, 0, 0, 2), 2, 0);
  assert_values(tn_isnan(memory), 0, 0, 1);
  weight = tn_narrow(weight, 0, 0, 1);
  assert_values(tn_isnan(tn_rnn_relu_cell(input, states, weight, weight)), 0, 0, 1);
}

static void refusals_name_their_cause(void **state) {
  network network = make_network(GRU, TN_INTS(2, 3), 4, 0, TN_FLOAT32);
  run(&network);
  assert_failed(state, TN_ERROR_VALUE, "gru: batch_sizes must not increase");
  network = make_network(GRU, TN_INTS(3, 2), 4, 0, TN_FLOAT32);
  network.tensors[PARAMS + 1] = tn_ones(TN_INTS(12, 5));
  run(&network);
  assert_failed(state, TN_ERROR_SHAPE, "gru: w_hh must be float32 [12, 4], got f32[12,5]");
  network.count--;
  run(&network);
  assert_failed(state, TN_ERROR_VALUE, "4 tensors for each of 2 layers and directions, got 7");
  network.tensors[DATA] = tn_ones(TN_INTS(4, FEATURES));
  run(&network);
  assert_failed(state, TN_ERROR_SHAPE, "must add up to the rows of data f32[4,5], got [3, 2]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(fused_steps_agree_with_operators),
      SCOPED(results_do_not_depend_on_the_threads),
      SCOPED(gates_saturate_and_nan_stays_in_its_sequence),
      SCOPED(refusals_name_their_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
