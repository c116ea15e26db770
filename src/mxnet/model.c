/* Making a model, and what can be asked of it. */
#include "mxnet/model.h"

#include <string.h>

#include "base/memory.h"
#include "base/spelling.h"
#include "io/file.h"
#include "mxnet/layers.h"
#include "mxnet/shortcuts.h"
#include "mxnet/weight_shapes.h"
#include "tensor/checks.h"
#include "tensor/scope.h"

enum { FIRST_VERSION = 800 };

/* A graph's own attribute is a pair of a type and a value. */
static int32_t number_of_graph(json_t *json, const char *key, int32_t otherwise) {
  json_t *number = json_array_get(json_object_get(json_object_get(json, "attrs"), key), 1);
  return json_is_integer(number) ? (int32_t)json_integer_value(number) : otherwise;
}

static void refuse_layer(tni_mx_problems *problems, const tni_table *nodes, const char *name) {
  tni_phrase stem;
  tni_text text = tni_text_in(stem.text, sizeof stem.text);
  const char *ending = strstr(name, "_output");
  tni_text_add(&text, "%.*s", ending ? (int)(ending - name) : (int)sizeof stem.text, name);
  tni_guess guess = {.typed = stem.text};
  for (size_t i = 0; i < nodes->count; i++)
    tni_consider(&guess, nodes->rows[i].name);
  tni_mx_complain(problems, "there is no layer '%.100s'%s", name, tni_did_you_mean(&guess).text);
}

static bool choose_heads(tni_mx_reader *reader, tn_mxnet_model *model, const char *const *outputs) {
  tni_mx_graph *graph = &model->graph;
  if (!outputs) return tni_mx_read_heads(reader, graph);
  while (outputs[graph->head_count])
    graph->head_count++;
  graph->heads = tni_mx_take(&reader->problems, reader->arena, (size_t)graph->head_count,
                             sizeof *graph->heads);
  for (int32_t i = 0; graph->heads && i < graph->head_count; i++)
    if (!(graph->heads[i] = tni_mx_find_layer(&model->nodes, outputs[i])).node)
      refuse_layer(&reader->problems, &model->nodes, outputs[i]);
  return graph->heads;
}

static tn_error *read_graph(tn_mxnet_model *model, const char *const *outputs) {
  tni_mx_graph *graph = &model->graph;
  if (!(graph->json = json_deep_copy(model->files->json))) return tni_out_of_memory();
  model->has_numpy_shapes = number_of_graph(graph->json, "is_np_shape", 0);
  tni_mx_reader reader = {.arena = &model->arena,
                          .version = number_of_graph(graph->json, "mxnet_version", FIRST_VERSION),
                          .has_numpy_shapes = model->has_numpy_shapes};
  bool goes_on = tni_mx_list_nodes(&reader, graph);
  if (goes_on && !tni_mx_name_nodes(graph, &model->nodes)) reader.problems.lacks_memory = true;
  if (goes_on && !reader.problems.lacks_memory && choose_heads(&reader, model, outputs) &&
      tni_mx_link_nodes(&reader, graph) && model->files->weights) {
    tni_mx_attach_weights(&reader, graph, model->files->weights);
    tni_mx_check_weights(&reader, graph);
    if (model->files->references == 1) tni_mx_freeze_fixed(&reader, graph, model->files->weights);
  }
  model->has_open_sizes = reader.has_open_sizes;
  return tni_mx_conclude(&reader.problems, TN_ERROR_FILE, model->files->symbol_path);
}

static bool make_room(tn_mxnet_model *model, tni_mx_names *names, int32_t count) {
  names->items = tni_arena_take(&model->arena, ((size_t)count + 1) * sizeof *names->items);
  return names->items;
}

static tn_error *list_names(tn_mxnet_model *model) {
  const tni_mx_graph *graph = &model->graph;
  if (!make_room(model, &model->inputs, graph->variable_count) ||
      !make_room(model, &model->labels, graph->variable_count) ||
      !make_room(model, &model->layers, graph->order_count) ||
      !make_room(model, &model->outputs, graph->head_count))
    return tni_out_of_memory();
  for (int32_t i = 0; i < graph->order_count; i++) {
    const tni_mx_node *node = graph->order[i];
    tni_mx_names *names = node->operator_name ? &model->layers
                          : node->is_needed   ? &model->inputs
                                              : &model->labels;
    if (!node->weight) names->items[names->count++] = node->name;
  }
  for (int32_t i = 0; i < graph->head_count; i++) {
    tni_text text = {0};
    tni_mx_print_output(&text, graph->heads[i], false);
    const char *name = tni_text_is_whole(&text)
                           ? tni_arena_copy(&model->arena, tni_text_string(&text), text.length)
                           : NULL;
    tni_text_free(&text);
    if (!name) return tni_out_of_memory();
    model->outputs.items[model->outputs.count++] = name;
  }
  return NULL;
}

static tn_error *build(tn_mxnet_model *model, const char *const *outputs) {
  if (outputs && !*outputs) return tni_fail(TN_ERROR_VALUE, "outputs must name at least one layer");
  TNI_TRY(read_graph(model, outputs));
  TNI_TRY(list_names(model));
  if (!tni_mx_plan_shortcuts(&model->graph, &model->arena, !model->files->unfolded))
    return tni_out_of_memory();
  return tni_mx_collect_parameters(model);
}

static tn_mxnet_model *deliver(tn_mxnet_model *model, tn_error *failure, tn_error **error) {
  if (tni_report(failure, error) == TN_OK) return model;
  tn_mxnet_model_free(model);
  return NULL;
}

static tn_error *load(tn_mxnet_model *model, const char *symbol_path, const char *params_path,
                      const tn_mxnet_model_options *options) {
  TNI_TRY(tni_check_fields(options, TN_MXNET_MODEL_FIELDS, "mxnet_model_load"));
  TNI_TRY(tni_check_path("mxnet_model_load", symbol_path));
  TNI_TRY(tni_mx_read_files(symbol_path, params_path, &model->files));
  model->files->unfolded = options->unfolded;
  return build(model, options->outputs);
}

tn_mxnet_model *tn_mxnet_model_load(const char *symbol_path, const char *params_path,
                                    const tn_mxnet_model_options *options, tn_error **error) {
  static const tn_mxnet_model_options plain = {.field_count = TN_MXNET_MODEL_FIELDS};
  tn_mxnet_model *model = tni_allocate_zeroed(1, sizeof *model);
  if (!model) return deliver(NULL, tni_out_of_memory(), error);
  return deliver(model, load(model, symbol_path, params_path, options ? options : &plain), error);
}

tn_mxnet_model *tn_mxnet_model_select(const tn_mxnet_model *model, const char *const *outputs,
                                      tn_error **error) {
  if (!model || !outputs)
    return deliver(
        NULL,
        tni_fail(TN_ERROR_ARGUMENT, "mxnet_model_select: %s is NULL", model ? "outputs" : "model"),
        error);
  tn_mxnet_model *part = tni_allocate_zeroed(1, sizeof *part);
  if (!part) return deliver(NULL, tni_out_of_memory(), error);
  part->files = model->files;
  tni_reference(&part->files->references);
  return deliver(part, build(part, outputs), error);
}

void tn_mxnet_model_free(tn_mxnet_model *model) {
  if (!model) return;
  tni_mx_free_shortcuts(&model->graph);
  tni_free(atomic_load(&model->open_size));
  tn_parameters_free(model->parameters);
  json_decref(model->graph.json);
  tni_table_free(&model->nodes);
  tni_arena_free(&model->arena);
  tni_mx_release_files(model->files);
  tni_free(model);
}

static const char *name_at(const tni_mx_names *names, int64_t index) {
  return index >= 0 && index < names->count ? names->items[index] : NULL;
}

const char *tn_mxnet_model_input(const tn_mxnet_model *model, int64_t index) {
  return model ? name_at(&model->inputs, index) : NULL;
}

const char *tn_mxnet_model_label(const tn_mxnet_model *model, int64_t index) {
  return model ? name_at(&model->labels, index) : NULL;
}

const char *tn_mxnet_model_output(const tn_mxnet_model *model, int64_t index) {
  return model ? name_at(&model->outputs, index) : NULL;
}

const char *tn_mxnet_model_layer(const tn_mxnet_model *model, int64_t index) {
  return model ? name_at(&model->layers, index) : NULL;
}

static const tni_mx_node *find_layer(const tn_mxnet_model *model, const char *name) {
  const tni_mx_node *node = model && name ? tni_mx_find_layer(&model->nodes, name).node : NULL;
  return node && node->operator_name && node->position >= 0 ? node : NULL;
}

const char *tn_mxnet_model_layer_of(const tn_mxnet_model *model, const char *name) {
  const tni_mx_node *node = find_layer(model, name);
  return node ? node->name : NULL;
}

const char *tn_mxnet_model_operator(const tn_mxnet_model *model, const char *name) {
  const tni_mx_node *node = find_layer(model, name);
  return node ? node->operator_name : NULL;
}

const char *tn_mxnet_model_source(const tn_mxnet_model *model, const char *name, int64_t index) {
  const tni_mx_node *node = find_layer(model, name);
  return node && index >= 0 && index < node->input_count ? node->inputs[index].node->name : NULL;
}

tn_parameters *tn_mxnet_model_parameters(const tn_mxnet_model *model) {
  return model ? model->parameters : NULL;
}
