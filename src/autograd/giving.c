/* The functions that a backward callback calls. */
#include "dispatch/invocation.h"
#include "tensor/layout.h"
#include "tensor/scope.h"

/* The first of the node's inputs that belong to argument `index`, and how many do. */
static int32_t inputs_of_argument(const tni_node *node, int32_t index, int32_t *first) {
  *first = index;
  if (!node || node->custom) return 1;
  *first = 0;
  while (*first < node->input_count && node->inputs[*first].param < index)
    ++*first;
  return tni_tensors_in(&node->args[index]).count;
}

static tn_error *give_gradients(tni_invocation *invocation, int32_t index, tn_tensors gradients) {
  if (invocation->stage != TNI_IN_BACKWARD)
    return tni_fail(TN_ERROR_CALLBACK, "only a backward callback can give a gradient");
  if (index < 0 || index >= invocation->shown.arg_count)
    return tni_fail(TN_ERROR_INDEX, "a gradient was given for argument %d, but there are %d", index,
                    invocation->shown.arg_count);
  if (!invocation->shown.wanted[index]) return NULL;
  int32_t first;
  int32_t count = inputs_of_argument(invocation->node, index, &first);
  if (gradients.count != count || !gradients.data)
    return tni_fail(TN_ERROR_AUTOGRAD, "argument %d needs %d gradients, got %d", index, count,
                    gradients.data ? gradients.count : 0);
  for (int32_t i = 0; i < count; i++) {
    tn_tensor *gradient = gradients.data[i];
    if (gradient && gradient->error) return tni_error_retain(gradient->error);
    if (gradient) TNI_TRY(tni_check_strided(gradient, "a gradient"));
    tn_keep(gradient);
    tn_release(invocation->given[first + i]);
    invocation->given[first + i] = gradient;
  }
  return NULL;
}

void tn_give_gradients(tn_invocation *call, int32_t index, tn_tensor *const *gradients,
                       int32_t count) {
  tni_invocation *invocation = (tni_invocation *)call;
  if (invocation)
    tni_note_mistake(invocation, give_gradients(invocation, index, (tn_tensors){gradients, count}));
}

void tn_give_gradient(tn_invocation *call, int32_t index, tn_tensor *gradient) {
  if (gradient) tn_give_gradients(call, index, &gradient, 1);
}

tn_tensor *tn_saved_tensor(tn_invocation *call, int32_t index) {
  tni_node *node = call ? ((tni_invocation *)call)->node : NULL;
  int32_t count = node ? node->extra_count : 0;
  if (index < 0 || index >= count)
    return tni_deliver(
        NULL, tni_fail(TN_ERROR_INDEX, "there is no saved tensor %d among %d", index, count));
  const tni_input *kept = &node->inputs[node->input_count + index];
  if (!kept->saved.has_elements) return NULL;
  tni_edge edge = kept->item < 0 ? kept->edge : (tni_edge){node, .output = kept->item};
  tn_tensor *tensor;
  tn_error *error = tni_unpack_saved(&kept->saved, &edge, "a tensor that it needs", &tensor);
  return tni_deliver(tensor, error);
}
