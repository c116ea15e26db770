#include "mxnet/weight_shapes.h"

#include <stdlib.h>
#include <string.h>
#include <tenon/infer.h>

#include "io/params.h"

/* In a spec here, a size that the graph leaves open is TNI_SIZE_UNKNOWN. */
static tni_spec spec_of(int64_t first, int64_t second, int32_t rank) {
  return (tni_spec){.rank = rank, .sizes = {first, second}};
}

static int64_t number_of(const tni_mx_node *node, const char *name) {
  return tni_mx_argument(&node->binding, name).integer;
}

static bool is_word(const tni_mx_node *node, const char *name, const char *start) {
  tn_value word = tni_mx_argument(&node->binding, name);
  return word.tag == TN_TAG_STRING && strncmp(word.string, start, strlen(start)) == 0;
}

static int64_t size_along(const tni_spec *data, int64_t axis) {
  bool exists = data && axis >= -data->rank && axis < data->rank;
  return exists ? data->sizes[axis < 0 ? axis + data->rank : axis] : TNI_SIZE_UNKNOWN;
}

static bool convolution_shape(const tni_mx_node *node, int32_t input, const tni_spec *data,
                              tni_spec *spec) {
  tn_value kernel = tni_mx_argument(&node->binding, "kernel");
  int64_t filters = number_of(node, "num_filter");
  int64_t groups = number_of(node, "num_group");
  bool has_layout = tni_mx_argument(&node->binding, "layout").tag == TN_TAG_STRING;
  if (groups < 1 || kernel.count > 3 || (has_layout && !is_word(node, "layout", "NC")))
    return false;
  int64_t channels = size_along(data, 1);
  *spec = input == 2 ? spec_of(filters, 0, 1)
          : tni_mx_is(&node->binding, "Deconvolution")
              ? spec_of(channels, filters / groups, 2)
              : spec_of(filters, tn_size_divide(channels, groups), 2);
  for (int32_t i = 0; input == 1 && i < kernel.count; i++)
    tni_spec_push(spec, kernel.ints[i], 0);
  return true;
}

static tni_spec dense_shape(const tni_mx_node *node, int32_t input, const tni_spec *data) {
  int64_t width = size_along(data, -1);
  for (int32_t axis = 1; data && number_of(node, "flatten") && axis < data->rank - 1; axis++)
    width = tn_size_multiply(width, data->sizes[axis]);
  return spec_of(number_of(node, "num_hidden"), width, input == 1 ? 2 : 1);
}

/* Every layer and direction has, for each gate, a matrix for its input, one for its state, and two
 * biases. */
static int64_t recurrent_size(const tni_mx_node *node, const tni_spec *data) {
  if (tni_mx_argument(&node->binding, "projection_size").tag != TN_TAG_NONE)
    return TNI_SIZE_UNKNOWN;
  int64_t gates = is_word(node, "mode", "lstm") ? 4 : is_word(node, "mode", "gru") ? 3 : 1;
  int64_t state = number_of(node, "state_size");
  int64_t layers = number_of(node, "num_layers");
  int64_t output = tn_size_multiply(state, 1 + number_of(node, "bidirectional"));
  int64_t columns = tn_size_add(size_along(data, 2), tn_size_multiply(layers - 1, output));
  columns = tn_size_add(columns, tn_size_multiply(layers, tn_size_add(state, 2)));
  return tn_size_multiply(tn_size_multiply(gates, output), columns);
}

/* `data` is NULL where it is not known. */
static bool expected_shape(const tni_mx_node *node, int32_t input, const tni_spec *data,
                           tni_spec *spec) {
  const tni_mx_binding *binding = &node->binding;
  if (node->kind != TNI_MX_CALL || !input) return false;
  if (tni_mx_is(binding, "Convolution") || tni_mx_is(binding, "Convolution_v1") ||
      tni_mx_is(binding, "Deconvolution"))
    return convolution_shape(node, input, data, spec);
  if (tni_mx_is(binding, "FullyConnected"))
    *spec = dense_shape(node, input, data);
  else if (tni_mx_is(binding, "Embedding"))
    *spec = spec_of(number_of(node, "input_dim"), number_of(node, "output_dim"), 2);
  else if (tni_mx_is(binding, "BatchNorm") || tni_mx_is(binding, "_contrib_BatchNormWithReLU") ||
           tni_mx_is(binding, "LayerNorm"))
    *spec = spec_of(size_along(data, number_of(node, "axis")), 0, 1);
  else if (tni_mx_is(binding, "BatchNorm_v1") || tni_mx_is(binding, "InstanceNorm") ||
           (data && tni_mx_is(binding, "LeakyReLU")))
    *spec = spec_of(size_along(data, 1), 0, 1);
  else if (tni_mx_is(binding, "RNN") && input == 1)
    *spec = spec_of(recurrent_size(node, data), 0, 1);
  else
    return false;
  return true;
}

/* Gluon declares every weight's shape, with 0 or -1 where it waited for the first input. Leaves the
 * rank 0 if there is no declaration. */
static tn_error *declared_shape(const tni_mx_node *variable, tni_spec *spec) {
  static const tni_param param = {.name = "__shape__", .types = TNI_TYPE_INTS | TNI_TYPE_NONE};
  const char *text = tni_mx_attribute(variable, param.name);
  if (!text) return NULL;
  tni_arena arena = {0};
  tn_value shape;
  tn_error *error = tni_mx_read_attribute(&param, text, &arena, &shape);
  if (!error) error = tni_check_rank(shape.count);
  for (int32_t i = 0; !error && i < shape.count; i++)
    tni_spec_push(spec, shape.ints[i] > 0 ? shape.ints[i] : TNI_SIZE_UNKNOWN, 0);
  tni_arena_free(&arena);
  return error;
}

static bool fits(const tni_spec *wanted, const tn_tensor *weight) {
  if (wanted->rank != weight->spec.rank) return false;
  for (int32_t axis = 0; axis < wanted->rank; axis++)
    if (tni_is_number(wanted->sizes[axis]) && wanted->sizes[axis] != weight->spec.sizes[axis])
      return false;
  return true;
}

static bool check_weight(tni_mx_reader *reader, const tni_mx_graph *graph, const tni_mx_node *node,
                         const tni_mx_node *variable, const tni_spec *wanted) {
  if (fits(wanted, variable->weight)) return true;
  tni_mx_turn_to_node(reader, graph, node);
  tni_mx_complain(&reader->problems, "'%.100s' must have the shape %s, but in the file it has %s",
                  variable->name, tni_sizes_phrase(tni_spec_sizes(wanted)).text,
                  tni_sizes_phrase(tni_spec_sizes(&variable->weight->spec)).text);
  return false;
}

static void check_input(tni_mx_reader *reader, const tni_mx_graph *graph, const tni_mx_node *node,
                        int32_t input) {
  const tni_mx_node *variable = node->inputs[input].node;
  tni_spec wanted = {0};
  if (!variable || !variable->weight) return;
  if (expected_shape(node, input, NULL, &wanted) &&
      !check_weight(reader, graph, node, variable, &wanted))
    return;
  wanted = (tni_spec){0};
  tni_mx_turn_to_node(reader, graph, variable);
  if (tni_mx_passes(&reader->problems, declared_shape(variable, &wanted)) && wanted.rank)
    check_weight(reader, graph, node, variable, &wanted);
}

void tni_mx_check_weights(tni_mx_reader *reader, const tni_mx_graph *graph) {
  for (int32_t i = 0; i < graph->order_count; i++)
    for (int32_t input = 0; input < graph->order[i]->input_count; input++)
      check_input(reader, graph, graph->order[i], input);
}

static tn_dtype declared_dtype(const tni_mx_node *variable, tn_dtype otherwise) {
  const char *text = tni_mx_attribute(variable, "__dtype__");
  long flag = text ? strtol(text, NULL, 10) : -1;
  bool is_known = flag >= 0 && flag < TNI_PARAMS_DTYPES && tni_params_dtypes[flag].dtype;
  return is_known ? tni_params_dtypes[flag].dtype : otherwise;
}

static tn_error *imagine(const tni_mx_node *variable, tni_spec spec, tn_dtype otherwise,
                         tn_tensor **weight) {
  for (int32_t axis = 0; axis < spec.rank; axis++)
    if (!tni_is_number(spec.sizes[axis]) || spec.sizes[axis] < 0) return NULL;
  spec.dtype = declared_dtype(variable, otherwise);
  return spec.rank ? tni_tensor_new(&tni_meta_device, &spec, NULL, weight) : NULL;
}

tn_error *tni_mx_imagine_variable(const tni_mx_node *variable, tn_tensor **weight) {
  tni_spec spec = {0};
  TNI_TRY(declared_shape(variable, &spec));
  return imagine(variable, spec, TN_FLOAT32, weight);
}

tn_error *tni_mx_imagine_weight(const tni_mx_node *node, int32_t input, const tn_tensor *data,
                                tn_tensor **weight) {
  tni_spec spec = {0};
  if (!expected_shape(node, input, &data->spec, &spec)) return NULL;
  tn_dtype dtype = tni_mx_is(&node->binding, "Embedding")
                       ? tni_as_dtype(tni_mx_argument(&node->binding, "dtype"))
                       : data->spec.dtype;
  return imagine(node->inputs[input].node, spec, dtype ? dtype : TN_FLOAT32, weight);
}
