/* Making the ranks' parameters equal. */
#include "dist/agreement.h"
#include "dist/collectives.h"

static const char CALL[] = "broadcast_parameters";

static bool are_equal(tn_tensor *a, tn_tensor *b) {
  return tn_item(tn_all(tn_isclose(a, b, .rtol = 0, .atol = 0, .equal_nan = true))) == 1;
}

/* Returns whether the ranks agreed, which is the same on all of them. */
static bool copy_from_root(tn_group *group, const char *name, tn_tensor *tensor, int32_t root) {
  tni_details subject = {""};
  tni_add_details(&subject, "%.128s", name);
  tn_scope *scope = tn_scope_open();
  bool is_immutable = tn_tensor_is_immutable(tensor);
  tn_tensor *own = is_immutable ? tn_to_dense(tensor) : tensor;
  tn_tensor *value = tni_broadcast(group, own, root, CALL, subject.text);
  if (value && group->rank != root) {
    if (!is_immutable)
      tn_copy_(tensor, value);
    else if (!are_equal(own, value) && !tni_has_failed())
      tni_refuse(TN_ERROR_VALUE, "%s: '%s' is immutable, and differs from that of rank %d", CALL,
                 subject.text, root);
  }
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
