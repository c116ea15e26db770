/* Making the ranks' parameters equal. */
#include "dist/agreement.h"
#include "dist/collectives.h"

static const char CALL[] = "broadcast_parameters";

/* Returns whether the ranks agreed, which is the same on all of them. */
static bool copy_from_root(tn_group *group, const char *name, tn_tensor *tensor, int32_t root) {
  tni_details subject = {""};
  tni_add_details(&subject, "%.128s", name);
  if (tn_tensor_is_immutable(tensor)) return tni_agree(group, CALL, subject.text);
  tn_scope *scope = tn_scope_open();
  tn_tensor *value = tni_broadcast(group, tensor, root, CALL, subject.text);
  if (value && group->rank != root) tn_copy_(tensor, value);
  tn_scope_close(scope);
  return value != NULL;
}

tn_status tn_broadcast_parameters(tn_group *group, tn_parameters *parameters, int32_t root,
                                  tn_error **error) {
  tn_scope *scope = tn_scope_open();
  bool grad_enabled = tn_set_grad_enabled(false);
  int64_t count = tn_parameters_count(parameters);
  tni_details details = {""};
  tni_add_details(&details, "%lld tensors", (long long)count);
  bool agreed = tni_agree(group, CALL, details.text);
  for (int64_t i = 0; agreed && i < count; i++)
    agreed = copy_from_root(group, tn_parameters_name(parameters, i),
                            tn_parameters_at(parameters, i), root);
  if (agreed) tni_agree(group, CALL, "done");
  tn_set_grad_enabled(grad_enabled);
  return tni_close_with_status(scope, error);
}
