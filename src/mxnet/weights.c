/* Which variables are weights, and how those are trained. */
#include <math.h>
#include <string.h>
#include <tenon/autograd.h>

#include "base/memory.h"
#include "mxnet/model.h"
#include "nn/parameters.h"

static const char *const prefixes[] = {"", "arg:", "aux:"};

static tn_tensor *find_under(tni_mx_problems *problems, const tn_dict *weights, const char *prefix,
                             const char *name) {
  tni_text key = {0};
  tni_text_add(&key, "%s%s", prefix, name);
  problems->lacks_memory |= !tni_text_is_whole(&key);
  tn_tensor *weight = tn_dict_find(weights, tni_text_string(&key));
  tni_text_free(&key);
  return weight;
}

static void find_weight(tni_mx_problems *problems, tni_mx_node *variable, const tn_dict *weights) {
  for (size_t i = 0; i < TNI_COUNT_OF(prefixes); i++) {
    tn_tensor *weight = find_under(problems, weights, prefixes[i], variable->name);
    if (weight && variable->weight)
      tni_mx_complain(problems, "the file of weights has it twice, once as '%s%.100s'", prefixes[i],
                      variable->name);
    if (weight) variable->weight = weight;
    if (weight && strcmp(prefixes[i], "aux:") == 0) variable->is_state = true;
  }
}

/* `key` is "lr_mult" or "wd_mult". NaN if the variable has one that is no number. */
static double multiplier(const tni_mx_node *variable, const char *key, double otherwise) {
  tni_phrase marked;
  tni_text name = tni_text_in(marked.text, sizeof marked.text);
  tni_text_add(&name, "__%s__", key);
  const char *text = tni_mx_attribute(variable, marked.text);
  if (!text && !(text = tni_mx_attribute(variable, key))) return otherwise;
  char *end = NULL;
  double factor = tni_parse_float(text, &end);
  return end != text && !end[strspn(end, " ")] ? factor : NAN;
}

static void check_multipliers(tni_mx_problems *problems, const tni_mx_node *variable) {
  static const char *const keys[] = {"lr_mult", "wd_mult"};
  for (size_t i = 0; variable->weight && i < TNI_COUNT_OF(keys); i++)
    if (!isfinite(multiplier(variable, keys[i], 1)))
      tni_mx_complain(problems, "its %s must be a number", keys[i]);
}

/* By the names that MXNet's layers give theirs, and what Gluon notes on its own. */
static bool should_be_weight(const tni_mx_node *variable) {
  static const char *const endings[] = {"_weight", "_bias", "_gamma", "_beta", "_parameters"};
  const char *ending = strrchr(variable->name, '_');
  for (size_t i = 0; ending && i < TNI_COUNT_OF(endings); i++)
    if (strcmp(ending, endings[i]) == 0) return true;
  return tni_mx_attribute(variable, "__wd_mult__");
}

/* An input may have such a name too, as "sample_weight" does, but does not go to such a place. */
static void report_missing(tni_mx_reader *reader, const tni_mx_graph *graph,
                           const tni_mx_node *node, int32_t input) {
  static const char *const places[] = {"weight", "bias", "gamma", "beta", "parameters"};
  const tni_mx_node *variable = node->inputs[input].node;
  if (!variable || variable->kind != TNI_MX_VARIABLE || variable->weight) return;
  bool is_missing = variable->is_state || (tni_mx_attribute(variable, "__wd_mult__") &&
                                           tni_mx_attribute(variable, "__storage_type__"));
  for (size_t i = 0; node->kind == TNI_MX_CALL && i < TNI_COUNT_OF(places); i++)
    is_missing |= strcmp(tni_mx_param_of(&node->binding, input)->name, places[i]) == 0 &&
                  should_be_weight(variable);
  if (!is_missing) return;
  tni_mx_turn_to_node(reader, graph, node);
  tni_mx_complain(&reader->problems, "the file of weights lacks '%.100s'", variable->name);
}

void tni_mx_attach_weights(tni_mx_reader *reader, tni_mx_graph *graph, const tn_dict *weights) {
  for (int32_t i = 0; i < graph->variable_count; i++) {
    tni_mx_turn_to_node(reader, graph, graph->variables[i]);
    find_weight(&reader->problems, graph->variables[i], weights);
    check_multipliers(&reader->problems, graph->variables[i]);
  }
  for (int32_t i = 0; i < graph->order_count; i++)
    for (int32_t input = 0; input < graph->order[i]->input_count; input++)
      report_missing(reader, graph, graph->order[i], input);
}

void tni_mx_freeze_fixed(tni_mx_reader *reader, const tni_mx_graph *graph, const tn_dict *weights) {
  for (const tni_mx_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
    if (node->kind != TNI_MX_VARIABLE || node->same || multiplier(node, "lr_mult", 1) != 0)
      continue;
    for (size_t i = 0; i < TNI_COUNT_OF(prefixes); i++) {
      tn_tensor *weight = find_under(&reader->problems, weights, prefixes[i], node->name);
      if (weight) tni_set_frozen(weight, true);
    }
  }
}

/* A weight stays as frozen as it is, which the user may have chosen through another model. */
static tn_error *collect(tn_parameters *parameters, const tni_mx_node *variable) {
  tn_tensor *weight = variable->weight;
  bool is_buffer = variable->is_state || !tni_is_inexact(weight->spec.dtype);
  bool is_frozen = is_buffer || !tn_tensor_requires_grad(weight);
  if (!is_buffer) TNI_TRY(tni_add_parameter(parameters, variable->name, weight));
  if (is_frozen) tni_set_frozen(weight, true);
  return is_buffer ? tni_add_buffer(parameters, variable->name, weight) : NULL;
}

tn_error *tni_mx_collect_parameters(tn_mxnet_model *model) {
  tn_error *error = NULL;
  if (!(model->parameters = tn_parameters_new(&error))) return error;
  for (int32_t i = 0; i < model->graph.variable_count; i++) {
    const tni_mx_node *variable = model->graph.variables[i];
    if (variable->weight) TNI_TRY(collect(model->parameters, variable));
  }
  return NULL;
}

static const tni_mx_node *find_variable(const tn_mxnet_model *model, const char *name) {
  const tni_row *row = model && name ? tni_table_find(&model->nodes, name) : NULL;
  const tni_mx_node *variable = row ? row->value : NULL;
  return variable && variable->weight ? variable : NULL;
}

double tn_mxnet_model_lr_mult(const tn_mxnet_model *model, const char *name) {
  const tni_mx_node *variable = find_variable(model, name);
  return variable ? multiplier(variable, "lr_mult", 1) : NAN;
}

/* Gluon states every wd_mult, so the default is that of MXNet's Module. */
double tn_mxnet_model_wd_mult(const tn_mxnet_model *model, const char *name) {
  const tni_mx_node *variable = find_variable(model, name);
  if (!variable) return NAN;
  const char *ending = strrchr(name, '_');
  bool decays = ending && (strcmp(ending, "_weight") == 0 || strcmp(ending, "_gamma") == 0);
  return multiplier(variable, "wd_mult", decays);
}
