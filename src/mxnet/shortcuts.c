#include "mxnet/shortcuts.h"

#include "dispatch/writing.h"
#include "generated/entries.h"
#include "mxnet/chains.h"

enum { MOST_INPUTS = 5 };

/* A node's inputs, and what it may do with them. */
typedef struct step {
  tni_mx_run *run;
  const tni_mx_node *node;
  tni_mx_shortcut *shortcut;
  tn_tensor **inputs;
  uint32_t spare;
} step;

/* Replaces `*result` with what the followers, from `first` on, make of it. */
static tn_error *run_followers(const step *step, int first, tn_value *result) {
  for (int at = first; at < TNI_MX_FOLLOWERS; at++) {
    const tni_mx_node *follower = step->shortcut->followers[at];
    if (!follower) continue;
    tn_value between = *result;
    tn_tensor *inputs[MOST_INPUTS] = {tni_is_list(between) ? between.tensors[0] : between.tensor};
    for (int32_t i = 1; i < follower->input_count; i++)
      inputs[i] = follower->inputs[i].node->weight;
    tn_error *error = tni_mx_call(step->run, follower, inputs, result);
    tni_value_release(&between);
    TNI_TRY(tni_mx_blame(follower, error));
  }
  return NULL;
}

/* For what a shortcut does not cover, and for the messages of the nodes themselves. */
static tn_error *go_the_long_way(const step *step, tn_value *result) {
  TNI_TRY(tni_mx_call(step->run, step->node, step->inputs, result));
  return run_followers(step, 0, result);
}

static bool is_plain(const tn_tensor *tensor) {
  return tensor->layout == TNI_STRIDED &&
         (tensor->spec.dtype == TN_FLOAT32 || tensor->spec.dtype == TN_FLOAT64);
}

/* Calls a pointwise entry with all its arguments. */
static tn_error *apply(const step *step, const tni_entry *entry, tn_value *args, bool in_place,
                       tn_value *result) {
  tni_request request = {.entry = entry, .args = args, .in_place = in_place};
  return tni_invoke(&step->run->context, &request, result);
}

/* `terms` are the weight and the bias, in place of the node's own. */
static tn_error *call_folded(const step *step, tn_tensor *const *terms, tn_value *result) {
  const tni_mx_binding *binding = &step->node->binding;
  tn_value args[TNI_MAX_PARAMS];
  tni_mx_fill(binding, step->inputs, false, args);
  args[binding->params[1]] = tn_value_tensor(terms[0]);
  args[binding->params[1] + 1] = tn_value_tensor(terms[1]);
  args[tni_param_named(binding->entry, "no_bias")] = tn_value_bool(false);
  TNI_TRY(apply(step, binding->entry, args, false, result));
  return run_followers(step, TNI_MX_CLAMP_FOLLOWER, result);
}

/* The layers that follow keep the channels last, where a convolution reads its pixels in place. */
static tn_error *convolve_image(const step *step, tn_tensor *weight, tn_tensor *bias,
                                tn_tensor *spread, tn_value *result) {
  const tni_mx_shortcut *shortcut = step->shortcut;
  tn_tensor *data = step->inputs[0];
  tn_tensor *reordered = NULL;
  if (data->strides[1] != 1)
    TNI_TRY(tni_apply(&step->run->context, &tni_entry_contiguous,
                      TNI_VALUES(tn_value_of(data), tn_value_string("channels_last")), &reordered));
  const tn_value *sliding = shortcut->sliding;
  tn_value args[] = {tn_value_of(reordered ? reordered : data),
                     tn_value_of(weight),
                     tn_value_of(bias),
                     sliding[0],
                     sliding[1],
                     sliding[2],
                     sliding[3],
                     tn_value_float(shortcut->low),
                     tn_value_float(shortcut->high),
                     tn_value_of(spread)};
  tn_error *error = apply(step, &tni_entry_convolve_and_clamp, args, false, result);
  tn_release(reordered);
  return error;
}

/* A call that the core refuses is made again, for the message in MXNet's terms. */
static tn_error *call_layer(const step *step, tn_tensor *const *terms, tn_value *result) {
  const tni_mx_shortcut *shortcut = step->shortcut;
  tn_tensor *const *inputs = step->inputs;
  if (shortcut->folding.norm && !terms[0]) return go_the_long_way(step, result);
  if (!shortcut->is_planar)
    return terms[0] ? call_folded(step, terms, result) : go_the_long_way(step, result);
  if (!is_plain(inputs[0]) || inputs[0]->spec.rank != 4) return go_the_long_way(step, result);
  tn_tensor *weight = terms[0] ? terms[0] : inputs[1];
  tn_tensor *bias = terms[0] ? terms[1] : step->node->input_count > 2 ? inputs[2] : NULL;
  tn_value args[] = {tn_value_of(inputs[0]), tn_value_of(weight), tn_value_of(bias),
                     tn_value_float(shortcut->low), tn_value_float(shortcut->high)};
  tn_error *error = terms[0] && shortcut->folding.wants_panels && weight->spec.dtype == TN_FLOAT32
                        ? apply(step, &tni_entry_convolve_by_panels, args, false, result)
                        : convolve_image(step, weight, bias, terms[2], result);
  if (!error || tn_error_status(error) == TN_ERROR_MEMORY) return error;
  tn_error_release(error);
  step->run->context.blamed = false;
  return go_the_long_way(step, result);
}

static tn_error *run_layer(const step *step, tn_value *result) {
  tn_tensor *terms[TNI_MX_TERMS] = {0};
  tni_mx_folding *folding = &step->shortcut->folding;
  if (folding->norm || folding->wants_panels || folding->sliding)
    TNI_TRY(tni_mx_fold(step->run, folding, terms));
  tn_error *error = call_layer(step, terms, result);
  for (int i = 0; i < TNI_MX_TERMS; i++)
    tn_release(terms[i]);
  return error;
}

tn_error *tni_mx_run_layer(tni_mx_run *run, const tni_mx_node *node, tn_tensor **inputs,
                           tn_value *result) {
  return run_layer(&(step){run, node, node->shortcut, inputs, 0}, result);
}

/* The graph's order is depth first, so no other layer comes between those of a chain. */
static tn_error *run_layers(const step *step, tn_value *result) {
  tn_tensor *done = NULL;
  if (step->run->layers_done) {
    step->run->layers_done--;
    done = tn_keep(step->inputs[0]);
  } else {
    TNI_TRY(tni_mx_run_chain(step->run, step->node, step->inputs[0], &done));
  }
  if (!done) return run_layer(step, result);
  *result = tn_value_tensor(done);
  return NULL;
}

static tn_error *scale_and_clamp(const step *step, tn_tensor *const *terms, tn_value *result) {
  tn_tensor *data = step->inputs[0];
  tn_value given = tni_mx_argument(&step->node->binding, "axis");
  int64_t axis = given.tag == TN_TAG_INT ? given.integer : 1;
  if (axis < 0) axis += data->spec.rank;
  if (!terms[0] || !is_plain(data) || data->spec.dtype != terms[0]->spec.dtype || axis < 0 ||
      axis >= data->spec.rank || data->spec.sizes[axis] != terms[0]->numel)
    return go_the_long_way(step, result);
  tn_value args[] = {tn_value_of(data),
                     {0},
                     {0},
                     tn_value_float(step->shortcut->low),
                     tn_value_float(step->shortcut->high)};
  tn_value views[2] = {{0}};
  tn_error *error = NULL;
  for (int i = 0; i < 2 && !error; i++) {
    error = tni_mx_invoke(
        step->run, &tni_entry_mx_before_axes,
        TNI_VALUES(tn_value_of(terms[i]), tn_value_int(data->spec.rank - 1 - axis)), &views[i]);
    args[1 + i] = views[i];
  }
  if (!error) error = apply(step, &tni_entry_mx_scale_and_clamp, args, step->spare & 1, result);
  tni_value_release(&views[0]);
  tni_value_release(&views[1]);
  return error;
}

static tn_error *normalise(const step *step, tn_value *result) {
  tn_tensor *terms[TNI_MX_TERMS] = {0};
  TNI_TRY(tni_mx_fold(step->run, &step->shortcut->folding, terms));
  tn_error *error = scale_and_clamp(step, terms, result);
  tn_release(terms[0]);
  tn_release(terms[1]);
  return error;
}

static tn_error *add(const step *step, tn_value *result) {
  int32_t first = step->spare == 2;
  tn_tensor *lhs = step->inputs[first];
  tn_tensor *rhs = step->inputs[!first];
  if (!is_plain(lhs) || !is_plain(rhs) || lhs->spec.dtype != rhs->spec.dtype ||
      !tni_identical_sizes(&lhs->spec, &rhs->spec))
    return go_the_long_way(step, result);
  tn_value args[] = {tn_value_of(lhs), tn_value_of(rhs), tn_value_float(step->shortcut->low),
                     tn_value_float(step->shortcut->high)};
  return apply(step, &tni_entry_mx_add_and_clamp, args, step->spare, result);
}

static tn_error *clamp(const step *step, tn_value *result) {
  if (!(step->spare & 1) || !is_plain(step->inputs[0])) return go_the_long_way(step, result);
  tn_value args[] = {tn_value_of(step->inputs[0]), tn_value_float(step->shortcut->low),
                     tn_value_float(step->shortcut->high)};
  return apply(step, &tni_entry_mx_clamp, args, true, result);
}

tn_error *tni_mx_take_shortcut(tni_mx_run *run, const tni_mx_node *node, tn_tensor **inputs,
                               uint32_t spare, tn_value *result) {
  const step step = {run, node, node->shortcut, inputs, spare};
  switch (node->shortcut->route) {
  case TNI_MX_LAYER: return run_layers(&step, result);
  case TNI_MX_NORMALISE: return normalise(&step, result);
  case TNI_MX_ADD: return add(&step, result);
  case TNI_MX_CLAMP: return clamp(&step, result);
  default: *result = tn_value_tensor(tn_keep(inputs[0])); return NULL;
  }
}
