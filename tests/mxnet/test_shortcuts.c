/* A convolution with its normalisation and clamp, at odd sizes and on each instruction set, against
 * the same steps in float64 with the channels first. */
#include "mxnet/graphs.h"

typedef struct layer {
  int channels, filters, groups, kernel, stride, padding, dilation, height, width;
} layer;

// clang-format off
static const char pattern[] = GRAPH(
    VARIABLE("data") VARIABLE("w") VARIABLE("b")
    NODE("Convolution", "conv", "'num_filter': %d, 'num_group': %d, 'kernel': [%d, %d],"
         "'stride': [%d, %d], 'pad': [%d, %d], 'dilate': [%d, %d]", "[0, 0], [1, 0], [2, 0]")
    NODE("BatchNorm", "bn", "'eps': 0", "[3, 0], [2, 0], [2, 0], [5, 0], [6, 0]")
    VARIABLE("mean") VARIABLE("var")
    LAST("clip", "clip", "'a_min': -1, 'a_max': 2", "[%d, 0]"), "[7, 0]");
// clang-format on

static void check_layer(layer l, bool normalises, tn_dtype dtype) {
  tn_scope *inner = tn_scope_open();
  char text[sizeof pattern + 64];
  (void)snprintf(text, sizeof text, pattern, l.filters, l.groups, l.kernel, l.kernel, l.stride,
                 l.stride, l.padding, l.padding, l.dilation, l.dilation, normalises ? 4 : 3);
  int64_t depth = l.channels / l.groups;
  tn_tensor *w = tn_div(tn_randn(TN_INTS(l.filters, depth, l.kernel, l.kernel), .dtype = dtype),
                        l.kernel * sqrt((double)depth));
  tn_tensor *b = tn_randn(TN_INTS(l.filters), .dtype = dtype);
  tn_tensor *x = tn_randn(TN_INTS(2, l.channels, l.height, l.width), .dtype = dtype);
  tn_mxnet_model *model =
      model_of(text, DICT({"w", w}, {"b", b}, {"mean", b}, {"var", tn_full_like(b, 4)}));
  tn_tensor *wide = tn_view(tn_to(b, TN_FLOAT64), TN_INTS(-1, 1, 1));
  tn_tensor *y =
      tn_conv2d(tn_to(x, TN_FLOAT64), tn_to(w, TN_FLOAT64), .stride = TN_INTS(l.stride),
                .padding = TN_INTS(l.padding), .dilation = TN_INTS(l.dilation), .groups = l.groups);
  y = tn_clamp(tn_add(normalises ? tn_div(y, 2) : y, wide), -1, 2);
  assert_near(output_of(model, DICT({"data", x})), y);
  tn_tensor *spoilt = output_of(model, DICT({"data", tn_full_like(x, NAN)}));
  assert_true(tn_item(tn_any(tn_isnan(spoilt))));
  tn_scope_close(inner);
}

static void agrees_with_the_plain_steps(void **state) {
  (void)state;
  static const layer layers[] = {
      {3, 5, 1, 1, 1, 0, 1, 1, 1},        {17, 24, 1, 1, 1, 0, 1, 7, 7},
      {16, 97, 1, 1, 1, 0, 1, 13, 11},    {300, 170, 1, 1, 1, 0, 1, 9, 10},
      {9, 44, 1, 1, 1, 0, 1, 1, 4},       {32, 40, 1, 1, 2, 1, 1, 6, 5},
      {24, 24, 24, 3, 1, 1, 1, 9, 14},    {37, 37, 37, 3, 2, 1, 1, 12, 21},
      {16, 16, 16, 5, 1, 4, 2, 6, 19},    {9, 9, 9, 3, 3, 4, 1, 2, 3},
      {400, 400, 400, 3, 1, 1, 1, 3, 50}, {8, 8, 8, 33, 1, 16, 1, 5, 6},
      {32, 35, 1, 3, 1, 1, 1, 9, 8},      {3, 32, 1, 3, 2, 1, 1, 40, 41},
      {4, 6, 2, 3, 1, 0, 1, 9, 9},        {8, 8, 8, 7, 1, 3, 1, 17, 2},
      {21, 21, 21, 7, 2, 2, 1, 15, 36},   {11, 11, 11, 5, 1, 0, 1, 9, 21},
      {40, 40, 40, 5, 2, 2, 1, 9, 17},    {96, 96, 96, 3, 2, 1, 1, 40, 39},
      {140, 70, 2, 3, 1, 1, 1, 5, 6},     {130, 33, 1, 3, 2, 1, 1, 7, 7},
      {20, 40, 1, 5, 1, 2, 1, 6, 7},
  };
  for (tni_isa isa = chosen_isa + 1; isa-- > 0;) {
    tni_active_isa = isa;
    for (size_t i = 0; i < TNI_COUNT_OF(layers); i++)
      for (int way = 0; way < 3; way++)
        check_layer(layers[i], way > 0, way == 2 ? TN_FLOAT64 : TN_FLOAT32);
  }
}

// clang-format off
static const char block[] = GRAPH(
    VARIABLE("data") VARIABLE("w0") VARIABLE("w1") VARIABLE("w2")
    NODE("Convolution", "expand", "'num_filter': 64, 'kernel': [3, 3], 'pad': [1, 1],"
         "'no_bias': true", "[0, 0], [1, 0]")
    NODE("relu", "relu", "", "[4, 0]")
    NODE("Convolution", "filter", "'num_filter': 64, 'num_group': 64, 'kernel': [3, 3],"
         "'pad': [1, 1], 'no_bias': true", "[5, 0], [2, 0]")
    LAST("Convolution", "project", "'num_filter': 8, 'kernel': [1, 1], 'no_bias': true",
         "[6, 0], [3, 0]"), "[7, 0]");
// clang-format on

static tn_mxnet_model *new_block(void) {
  return model_of(block, DICT({"w0", tn_div(tn_randn(TN_INTS(64, 16, 3, 3)), 12)},
                              {"w1", tn_div(tn_randn(TN_INTS(64, 1, 3, 3)), 3)},
                              {"w2", tn_div(tn_randn(TN_INTS(8, 64, 1, 1)), 8)}));
}

static tn_tensor *weight_of(const tn_mxnet_model *model, const char *name) {
  return tn_detach(tn_parameters_find(tn_mxnet_model_parameters(model), name));
}

static void check_block(tn_mxnet_model *model, tn_tensor *x) {
  static const char *const names[] = {"w0", "w1", "w2"};
  tn_tensor *w[3];
  for (int i = 0; i < 3; i++)
    w[i] = tn_to(weight_of(model, names[i]), TN_FLOAT64);
  tn_tensor *y = tn_relu(tn_conv2d(tn_to(x, TN_FLOAT64), w[0], .padding = TN_INTS(1)));
  y = tn_conv2d(tn_conv2d(y, w[1], .padding = TN_INTS(1), .groups = 64), w[2]);
  assert_near(output_of(model, DICT({"data", x})), y);
}

static void takes_a_large_batch_in_uneven_slices(void **state) {
  (void)state;
  check_block(new_block(), tn_randn(TN_INTS(7, 16, 70, 72)));
}

static void keeps_spread_weights_only_while_they_suit(void **state) {
  (void)state;
  tn_mxnet_model *model = new_block();
  for (tni_isa isa = chosen_isa + 1; isa-- > 0;) {
    tni_active_isa = isa;
    check_block(model, tn_randn(TN_INTS(1, 16, 6, 7)));
    check_block(model, tn_randn(TN_INTS(1, 16, 1, 7))); /* too low for Winograd's tiles */
    if (isa % 2) tn_neg_(weight_of(model, "w0"));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_FOLDER(agrees_with_the_plain_steps),
                                     IN_FOLDER(takes_a_large_batch_in_uneven_slices),
                                     IN_FOLDER(keeps_spread_weights_only_while_they_suit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
