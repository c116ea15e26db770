/* What dispatch and the backward pass assume of the parameters and results of each kind. */
#include "lang/check.h"

static bool may_be_other(const tni_entry *entry, int8_t role, tni_types types) {
  return role != TNI_NO_PARAM && entry->params[role].types & ~types;
}

static const char *unfit_for_formula(const tni_entry *entry, tni_kind kind) {
  for (int32_t i = 0; i < entry->result_count; i++)
    if (entry->results[i].types != TNI_TYPE_TENSOR) return "the result of a formula is a Tensor";
  for (uint32_t rest = entry->operands; rest; rest &= rest - 1)
    if (entry->params[__builtin_ctz(rest)].types &
        ~(TNI_TYPE_TENSOR | TNI_TYPE_NUMBER | TNI_TYPE_NONE))
      return "an operand of a formula is a tensor, a number or none";
  if (kind == TNI_POINTWISE) return NULL;
  if (entry->writes) return "a reduction or scan cannot have a mut parameter";
  if (may_be_other(entry, entry->roles.dim, TNI_TYPE_INT | TNI_TYPE_INTS | TNI_TYPE_NONE) ||
      may_be_other(entry, entry->roles.keepdim, TNI_TYPE_BOOL | TNI_TYPE_NONE) ||
      may_be_other(entry, entry->roles.dtype, TNI_TYPE_DTYPE | TNI_TYPE_NONE))
    return "'dim' takes only axes, 'keepdim' a bool, and 'dtype' a dtype";
  return NULL;
}

const char *tni_unfit_signature(const tni_entry *entry, const tni_clauses *clauses) {
  if (entry->dtype_groups && clauses->form.kind != TNI_COMPOSITE)
    return "only a composite can use 'unify'";
  if (clauses->form.kind < TNI_COMPOSITE) return unfit_for_formula(entry, clauses->form.kind);
  tni_types first = entry->results[0].types;
  if (clauses->backwards.count && first & TNI_TYPE_TENSORS && first != TNI_TYPE_TENSORS)
    return "with a backward, the result must be always a list, or never";
  return NULL;
}
