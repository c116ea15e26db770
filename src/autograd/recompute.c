#include "autograd/recompute.h"

#include <tenon/recompute.h>

#include "base/memory.h"
#include "dispatch/invocation.h"
#include "graph/region.h"
#include "tensor/checks.h"
#include "tensor/scope.h"

static tn_error *call_segment(const tni_custom *segment, tn_tensors inputs, bool recording) {
  tn_value list = tn_value_tensors(inputs.data, inputs.count);
  tni_invocation invocation = {.shown = {.arg_count = 1, .args = &list, .recording = recording},
                               .stage = TNI_IN_SEGMENT,
                               .unscoped = segment->unscoped};
  return tni_run_callback(&(tni_context){0}, &invocation, segment->backward, segment->context);
}

static tn_error *run_in(tni_region *region, const tni_custom *segment, tn_tensors inputs) {
  tni_region_open(region);
  tni_draws_open(&region->draws);
  tn_error *error = call_segment(segment, inputs, true);
  region->lacks_memory |= !tni_draws_close(&region->draws);
  tn_error *unfinished = tni_region_close(region);
  if (!error) return unfinished;
  tn_error_release(unfinished);
  return error;
}

/* Later runs. */

static tn_error *run_again(tni_region *region, tn_tensor **inputs) {
  tni_node *segment = region->segment;
  TNI_TRY(tni_recompute_saved(segment));
  for (int32_t i = 0; i < segment->extra_count; i++) {
    const tni_input *input = &segment->inputs[i];
    if (input->saved.has_elements)
      TNI_TRY(tni_unpack_saved(&input->saved, &input->edge, "the input", &inputs[i]));
  }
  tni_region again = {.draws = {.original = &region->draws}};
  tn_error *error = run_in(&again, segment->custom, (tn_tensors){inputs, segment->extra_count});
  if (!error) error = tni_region_refill(region, &again);
  tni_region_dismiss(&again);
  tni_free(again.members);
  return error;
}

tn_error *tni_recompute_saved(tni_node *node) {
  tni_region *region = tni_region_owing(node);
  if (!region) return NULL;
  int32_t count = region->segment->extra_count;
  tn_tensor **inputs = tni_allocate_zeroed((size_t)count + 1, sizeof(tn_tensor *));
  tn_error *error = inputs ? run_again(region, inputs) : tni_out_of_memory();
  for (int32_t i = 0; inputs && i < count; i++)
    tn_release(inputs[i]);
  tni_free(inputs);
  tni_region_release(region);
  return error ? tni_error_about("recompute", error) : NULL;
}

/* The first run. */

static tn_error *save_inputs(tni_node *segment, tn_tensors inputs) {
  for (int32_t i = 0; i < inputs.count; i++) {
    tn_tensor *tensor = inputs.data[i];
    tni_input *input = &segment->inputs[i];
    if (!tensor) continue;
    input->saved = (tni_saved){.version = tensor->storage->version, .has_elements = true};
    TNI_TRY(tni_tensor_alias(tensor, &input->saved.tensor));
    if (tni_is_tracked(tensor)) TNI_TRY(tni_hold_edge(tensor, &input->edge));
  }
  tni_node_date(segment);
  return NULL;
}

static tn_error *run_first(tni_node *segment, tn_tensors inputs) {
  TNI_TRY(save_inputs(segment, inputs));
  tni_region *region = tni_allocate(sizeof *region);
  if (!region) return tni_out_of_memory();
  *region = (tni_region){.references = 1, .segment = segment};
  tni_reference(&segment->history.references);
  tn_error *error = run_in(region, segment->custom, inputs);
  if (error)
    tni_region_dismiss(region);
  else
    tni_region_hollow(region);
  tni_region_release(region);
  return error;
}

/* `*node`, if one is made, has taken over the context. */
static tn_error *start(const tn_recomputation *asked, bool heeds_scope, tni_node **node) {
  tn_tensors inputs = asked->inputs;
  if (!asked->segment) return tni_fail(TN_ERROR_ARGUMENT, "recompute: segment must not be NULL");
  TNI_TRY(tni_check_list(inputs, "recompute", "inputs", true));
  /* The segment would not see the failure, and might write. */
  if (heeds_scope) TNI_TRY(tni_pending_failure());
  tni_custom segment = {"recompute", asked->segment, asked->context, asked->deleter,
                        .unscoped = asked->unscoped};
  if (!tni_grad_mode_is_on(asked->grad_mode)) return call_segment(&segment, inputs, false);
  TNI_TRY(tni_custom_node_new(&segment, 0, inputs.count, 0, node));
  return run_first(*node, inputs);
}

static tn_error *run_recomputable(const tn_recomputation *asked, bool heeds_scope) {
  tni_node *node = NULL;
  tn_error *error = start(asked, heeds_scope, &node);
  if (!node && asked->deleter) asked->deleter(asked->context);
  tni_node_release(node);
  return error;
}

tn_status tn_run_recomputable(const tn_recomputation *recomputation, tn_error **error) {
  tn_error *failure = tni_check_fields(recomputation, TN_RECOMPUTATION_FIELDS, "recompute");
  return tni_report(failure ? failure : run_recomputable(recomputation, !error), error);
}

/* The plain form. */

typedef struct plain_segment {
  tn_segment *function;
  void *context;
  tn_tensor **result; /* only during the first run */
} plain_segment;

static tn_error *run_plain(tn_invocation *call, void *context) {
  plain_segment *plain = context;
  tn_tensor **destination = plain->result;
  plain->result = NULL;
  tn_tensor *result = plain->function(tni_as_tensors(call->args[0]), plain->context);
  TNI_TRY(tni_check_given(result, "recompute", "the segment's result"));
  if (destination) *destination = tn_keep(result);
  return NULL;
}

tn_tensor *tn_recompute(tn_segment *segment, tn_tensors inputs, void *context) {
  tn_tensor *result = NULL;
  plain_segment *plain = tni_allocate(sizeof *plain);
  if (!plain) return tni_deliver(NULL, tni_out_of_memory());
  *plain = (plain_segment){segment, context, &result};
  tn_recomputation asked = {TN_RECOMPUTATION_FIELDS, inputs, segment ? run_plain : NULL, plain,
                            .deleter = tni_free};
  tn_error *error = run_recomputable(&asked, true);
  if (error) tn_release(result);
  return tni_deliver(error ? NULL : result, error);
}
