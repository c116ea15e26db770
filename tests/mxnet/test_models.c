/* Loading, running, training and saving a model through the C interface. */
#include "mxnet/graphs.h"

// clang-format off
/* As MXNet 0.8 wrote it: the statistics are not listed. */
static const char network[] = GRAPH(
    VARIABLE("data") VARIABLE("conv_weight")
    "{'op': 'Convolution', 'name': 'conv', 'attr': {'mood': 'calm'}, 'inputs': [[0, 0], [1, 0]],"
    " 'param': {'kernel': '(1L,1L)', 'num_filter': '3', 'no_bias': 'True', 'workspace': '512'}},"
    VARIABLE("bn_gamma") VARIABLE("bn_beta")
    NODE("BatchNorm", "bn", "'fix_gamma': 'False'", "[2, 0], [3, 0], [4, 0]")
    NODE("Activation", "relu", "'act_type': 'relu'", "[5, 0]")
    NODE("elemwise_add", "sum", "", "[6, 0], [0, 0]")
    VARIABLE("target")
    LAST("LinearRegressionOutput", "loss", "", "[7, 0], [8, 0]"), "[9, 0]");

/* While count < 3, it gives x and doubles it. */
static const char loop[] = GRAPH(
    VARIABLE("count") VARIABLE("x")
    "{'op': '_while_loop', 'name': 'loop', 'inputs': [[0, 0], [1, 0]], 'attrs': {"
    " 'cond_input_locs': '[0]', 'func_input_locs': '[1, 0]', 'func_var_locs': '[1, 0]',"
    " 'max_iterations': '4', 'num_out_data': '1'}, 'subgraphs': ["
    GRAPH(VARIABLE("c") LAST("_lesser_scalar", "less", "'scalar': '3'", "[0, 0]"), "[1, 0]") ","
    GRAPH(VARIABLE("y") VARIABLE("c") NODE("_plus_scalar", "next", "'scalar': '1'", "[1, 0]")
          LAST("_mul_scalar", "twice", "'scalar': '2'", "[0, 0]"), "[0, 0], [2, 0], [3, 0]") "]},"
    "{'op': '_foreach', 'name': 'sums', 'inputs': [[2, 0], [2, 2]], 'attrs': {'in_data_locs': '[0]',"
    " 'in_state_locs': '[1]', 'remain_locs': '[]', 'num_out_data': '1'}, 'subgraphs': ["
    GRAPH(VARIABLE("row") VARIABLE("total") LAST("elemwise_add", "add", "", "[0, 0], [1, 0]"),
          "[2, 0], [2, 0]") "]},"
    NODE("_zeros", "zeros", "'shape': '(0, 1)', 'dtype': 'float64'", "")
    LAST("elemwise_add", "end", "", "[3, 0], [4, 0]"), "[5, 0], [2, 0]");

static const char flawed[] = GRAPH(
    VARIABLE("data") VARIABLE("fc_weight") VARIABLE("fc_bias")
    NODE("FullyConnected", "fc", "'num_hidden': '5'", "[0, 0], [1, 0], [2, 0]")
    NODE("Activaton", "typo", "", "[3, 0]")
    NODE("Activation", "act", "'act_type': 'swish', 'colour': 'red'", "[4, 0]")
    NODE("elemwise_add", "first", "", "[5, 0], [7, 0]")
    NODE("relu", "second", "", "[6, 0]")
    NODE("Custom", "own", "'op_type': 'unheard_of'", "[7, 0]")
    LAST("elemwise_mul", "end", "", "[8, 0], [70, 0]"), "[9, 0]");
// clang-format on

static tn_tensor *positive(void) {
  return tn_add(tn_rand(TN_INTS(3)), 0.5);
}

static tn_dict *random_weights(void) {
  return DICT({"arg:conv_weight", tn_randn(TN_INTS(3, 3, 1, 1))}, {"arg:bn_gamma", positive()},
              {"bn_beta", positive()}, {"aux:bn_moving_mean", positive()},
              {"bn_moving_var", positive()});
}

static tn_tensor *by_hand(const tn_mxnet_model *model, tn_tensor *x) {
  const tn_parameters *p = tn_mxnet_model_parameters(model);
  tn_tensor *y = tn_batch_norm(
      tn_conv2d(x, tn_parameters_find(p, "conv_weight")), tn_parameters_find(p, "bn_moving_mean"),
      tn_parameters_find(p, "bn_moving_var"), .weight = tn_parameters_find(p, "bn_gamma"),
      .bias = tn_parameters_find(p, "bn_beta"), .eps = 1e-3);
  return tn_add(tn_relu(y), x);
}

static void runs_an_old_graph_without_its_label(void **state) {
  tn_mxnet_model *model = model_of(network, random_weights());
  tn_tensor *x = tn_randn(TN_INTS(2, 3, 4, 5));
  tn_tensor *copy = tn_clone(x);
  tn_tensor *y = output_of(model, DICT({"data", x}));
  assert_near(y, by_hand(model, x));
  assert_same_bits(x, copy);
  assert_true(tn_tensor_is_contiguous(y) && !tn_tensor_requires_grad(y));
  assert_string_equal(tn_mxnet_model_input(model, 0), "data");
  assert_null(tn_mxnet_model_input(model, 1));
  assert_string_equal(tn_mxnet_model_label(model, 0), "target");
  assert_string_equal(tn_mxnet_model_output(model, 0), "loss_output");
  output_of(model, DICT({"date", x}));
  assert_failed(state, TN_ERROR_ARGUMENT, "no input 'date' among (data, target); did you mean");
  output_of(model, NULL);
  assert_failed(state, TN_ERROR_ARGUMENT, "the input 'data' is missing");
  output_of(model, DICT({"data", tn_randn(TN_INTS(2, 4, 4, 5))}));
  assert_failed(
      state, TN_ERROR_SHAPE,
      "node 'conv' (of data, conv_weight): mxnet::Convolution: weight must have the shape");
}

static void follows_its_weights_as_they_are_trained(void **state) {
  tn_mxnet_model *model = model_of(network, random_weights());
  tn_tensor *x = tn_randn(TN_INTS(2, 3, 4, 5));
  tn_tensor *before = output_of(model, DICT({"data", x}));
  tn_mxnet_run_options options = {TN_MXNET_RUN_FIELDS, .training = true, .record = true};
  tn_mxnet_model_run(model, DICT({"data", x}), &options);
  assert_failed(state, TN_ERROR_ARGUMENT, "its label must be given");
  assert_near(output_of(model, DICT({"data", x})), by_hand(model, x));
  tn_optimizer *optimizer = tn_optimizer_new(tn_mxnet_model_parameters(model), "sgd", .lr = 0.5);
  tn_backward(
      tn_sum(tn_mxnet_model_run(model, DICT({"data", x}, {"target", x}), &options).data[0]));
  assert_near(output_of(model, DICT({"data", x})), by_hand(model, x));
  tn_optimizer_step(optimizer, NULL);
  tn_optimizer_free(optimizer);
  tn_tensor *after = output_of(model, DICT({"data", x}));
  assert_near(after, by_hand(model, x));
  assert_true(tn_item(tn_amax(tn_abs(tn_sub(after, before)))) > 0.1);
  tn_tensor_set_data(tn_parameters_find(tn_mxnet_model_parameters(model), "bn_gamma"), positive(),
                     NULL);
  assert_near(output_of(model, DICT({"data", x})), by_hand(model, x));
}

static void selects_and_saves_layers(void **state) {
  tn_mxnet_model *model = model_of(network, random_weights());
  tn_parameters_freeze(tn_mxnet_model_parameters(model), "conv_*", NULL);
  tn_mxnet_model *part = in_scope(tn_mxnet_model_select(model, NAMES("relu", "conv_output"), NULL));
  tn_tensor *weight = tn_parameters_find(tn_mxnet_model_parameters(part), "conv_weight");
  assert_false(tn_tensor_requires_grad(weight));
  tn_mxnet_model_save(part, "part.json", "part.params", NULL);
  assert_names(loaded("part.params"),
               "arg:conv_weight arg:bn_gamma arg:bn_beta aux:bn_moving_mean aux:bn_moving_var");
  tn_tensor *x = tn_randn(TN_INTS(2, 3, 4, 5));
  tn_mxnet_model *again = in_scope(tn_mxnet_model_load("part.json", "part.params", NULL, NULL));
  tn_tensors outputs = tn_mxnet_model_run(again, DICT({"data", x}), NULL);
  assert_near(outputs.data[0], tn_sub(by_hand(model, x), x));
  assert_near(outputs.data[1], tn_conv2d(x, weight));
  assert_true(isnan(tn_mxnet_model_lr_mult(model, "relu")));
  assert_true(isnan(tn_mxnet_model_wd_mult(NULL, NULL)));
  assert_null(tn_mxnet_model_select(model, NAMES("rellu_output"), NULL));
  assert_failed(state, TN_ERROR_FILE, "no layer 'rellu_output'; did you mean 'relu'?");
  tn_mxnet_model_save(part, "other.json", "nowhere/part.params", NULL);
  assert_failed(state, TN_ERROR_FILE, "nowhere/part.params");
  assert_int_equal(access("other.json", F_OK), -1);
}

static void loops_and_infers_an_open_size(void **state) {
  (void)state;
  tn_mxnet_model *model = model_of(loop, NULL);
  tn_tensors outputs =
      tn_mxnet_model_run(model, DICT({"count", DOUBLES(0)}, {"x", DOUBLES(1)}), NULL);
  assert_values(outputs.data[0], 9, 11, 15, 15);
  assert_values(outputs.data[1], 1, 2, 4, 0);
  assert_values(output_of(model, DICT({"count", DOUBLES(3)}, {"x", DOUBLES(5)})), 5, 5, 5, 5);
}

static void lists_every_problem_by_node(void **state) {
  static const char *const problems[] = {
      "graph.json: there are 8 problems",
      "node 'end' (elemwise_mul): input 1 refers to node 70, but there are only 10",
      "node 'second' (relu): it is in a cycle: 'second' -> 'first' -> 'second'",
      "node 'typo' (Activaton): there is no such operator; did you mean 'Activation'?",
      "node 'act' (Activation): act_type must be",
      "node 'act' (Activation): there is no attribute 'colour'",
      "node 'own' (Custom): no operator is defined for the op_type 'unheard_of'",
      "node 'fc' (FullyConnected): the file of weights lacks 'fc_bias'",
      "'fc_weight' must have the shape [5, ?], but in the file it has [4, 2]",
  };
  for (size_t i = 0; i < TNI_COUNT_OF(problems); i++) {
    assert_null(model_of(flawed, DICT({"fc_weight", tn_ones(TN_INTS(4, 2))})));
    assert_failed(state, TN_ERROR_FILE, problems[i]);
  }
}

/* A digit or letter of the text becomes another, which mostly leaves it JSON. */
static void survives_damaged_graphs(void **state) {
  unsigned seed = 1;
  int ran = 0;
  tn_save(random_weights(), "weights.params", NULL);
  for (int round = 0; round < 3000; round++) {
    char text[sizeof loop + sizeof network];
    (void)snprintf(text, sizeof text, "%s", round % 2 ? loop : network);
    for (int changes = 1 + rand_r(&seed) % 2; changes > 0; changes--) {
      char *at =
          strpbrk(text + (size_t)rand_r(&seed) % strlen(text), round % 3 ? "0123" : "aeinost");
      if (at) *at = "0123456789"[rand_r(&seed) % (round % 5 ? 4 : 10)];
    }
    put_graph(text);
    tn_scope *inner = tn_scope_open();
    tn_mxnet_model *model =
        in_scope(tn_mxnet_model_load("graph.json", "weights.params", NULL, NULL));
    ran += !tn_tensor_error(output_of(model, round % 2
                                                 ? DICT({"count", DOUBLES(0)}, {"x", DOUBLES(1)})
                                                 : DICT({"data", tn_ones(TN_INTS(1, 3, 2, 2))})));
    tn_scope_close(inner);
    tn_scope_clear_error(*state);
  }
  assert_in_range(ran, 300, 2700);
}

static void use_in_every_way(const tn_dict *inputs, const char *layer) {
  tn_scope *inner = tn_scope_open();
  tn_mxnet_model *model = tn_mxnet_model_load("graph.json", "weights.params", NULL, NULL);
  tn_mxnet_model_free(tn_mxnet_model_select(model, NAMES(layer), NULL));
  tn_mxnet_model_run(model, inputs, NULL);
  tn_dict_free(tn_mxnet_model_infer(model, inputs, NULL));
  tn_mxnet_model_save(model, "/dev/null", NULL, NULL);
  tn_mxnet_model_save(model, NULL, "/dev/null", NULL);
  tn_mxnet_model_free(model);
  tn_scope_close(inner);
}

static void survives_each_allocation_failing(void **state) {
  tn_save(random_weights(), "weights.params", NULL);
  const tn_dict *inputs[] = {DICT({"data", tn_ones(TN_INTS(1, 3, 2, 2))}),
                             DICT({"count", DOUBLES(1)}, {"x", DOUBLES(1)})};
  for (int which = 0; which < 2; which++) {
    put_graph(which ? loop : network);
    for (int64_t allowed = 0;; allowed++) {
      tni_fail_allocations_after(allowed);
      use_in_every_way(inputs[which], which ? "sums" : "bn");
      if (!tni_fail_allocations_after(-1)) break;
      assert_failed(state, TN_ERROR_MEMORY, "memory");
    }
    assert_null(tn_scope_error(*state));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_FOLDER(runs_an_old_graph_without_its_label),
      IN_FOLDER(follows_its_weights_as_they_are_trained),
      IN_FOLDER(selects_and_saves_layers),
      IN_FOLDER(loops_and_infers_an_open_size),
      IN_FOLDER(lists_every_problem_by_node),
      IN_FOLDER(survives_damaged_graphs),
      IN_FOLDER(survives_each_allocation_failing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
