#include "dispatch/fusion.h"

#include "lang/chain.h"
#include "shape/promote.h"

/* The dtype that the formula computes in; none if it does not take these operands. */
static tn_dtype common_dtype(const tni_frame *frame, const tni_case *formula) {
  tni_promotion promotion = {0};
  for (uint32_t rest = frame->entry->operands; rest; rest &= rest - 1)
    tni_promotion_add(&promotion, &frame->args[__builtin_ctz(rest)]);
  tn_dtype promoted = tni_promotion_result(&promotion);
  return formula->dtypes >> promoted & 1 ? tni_common_dtype(formula->rule, promoted) : TN_NO_DTYPE;
}

/* Integers must wrap where they would, and a comparison must see its operands as it would. */
static bool computes_alike(const tni_link *link, tn_dtype own, tn_dtype common) {
  if (link->rule & TNI_RULE_BOOL) return own == common || own == TN_BOOL;
  if (!tni_is_inexact(common)) return own == common && common >= TN_INT32;
  return own == common || (tni_category_of(own) == tni_category_of(common) &&
                           tn_dtype_promote(own, common) == common);
}

static bool is_bool(const tni_promotion *value) {
  return tni_promotion_result(value) == TN_BOOL;
}

/* Sets `*result` to what a link gives, unless the formula would differ or the step would fail. */
static bool follow(const tni_link *link, const tni_promotion *values, tn_dtype common,
                   tni_promotion *result) {
  tni_promotion operands = {0};
  bool has_axes = false;
  bool has_tensor = false;
  bool counts = true;
  for (int32_t i = 0; i < link->input_count; i++) {
    const tni_promotion *input = &values[link->inputs[i]];
    bool is_mask = link->masks >> i & 1;
    if (is_mask ? !is_bool(input) : link->refuses_bools && is_bool(input)) return false;
    has_axes |= input->with_axes != TN_NO_DTYPE;
    has_tensor |= input->numbers == TN_NO_DTYPE;
    if (is_mask || !counts) continue;
    tni_promotion_join(&operands, input);
    counts = !(link->rule & TNI_RULE_SAME);
  }
  tn_dtype promoted = tni_promotion_result(&operands);
  for (uint32_t rest = link->numbers; rest; rest &= rest - 1)
    tni_promotion_join(&operands, &values[__builtin_ctz(rest)]);
  if (tni_promotion_result(&operands) != promoted) return false;
  tn_dtype own = tni_common_dtype(link->rule, promoted);
  tn_dtype given = tni_result_dtype(link->rule, own);
  *result = has_axes ? (tni_promotion){.with_axes = given} : (tni_promotion){.without_axes = given};
  /* As in `x > 0 ? 1 : -1`, which computes nothing that could wrap. */
  bool picks_numbers = link->masks && !operands.with_axes && !operands.without_axes &&
                       tni_is_inexact(common) && !tni_is_inexact(own);
  return has_tensor && link->dtypes >> promoted & 1 &&
         (picks_numbers || computes_alike(link, own, common));
}

/* A single comparison rounds its operands to `common`, though its loop computes in a wider type. */
static tn_error *compares_alike(tni_frame *frame, const tni_chain *chain, tn_dtype common,
                                bool *alike) {
  if (common == tni_compute_dtype(tni_compute_type(common))) return NULL;
  for (int32_t i = 0; i < chain->compared.count && *alike; i++) {
    tn_value value;
    TNI_TRY(tni_evaluate(frame, chain->compared.items[i], &value));
    if (value.tag == TN_TAG_TENSOR) {
      *alike = value.tensor->spec.dtype == common || value.tensor->spec.dtype == TN_BOOL;
      continue;
    }
    tn_value rounded = tni_cast_scalar(value, common);
    *alike = tni_real_part(rounded) == tni_real_part(value) &&
             tni_imaginary_part(rounded) == tni_imaginary_part(value);
  }
  return NULL;
}

static tn_error *follow_chain(tni_frame *frame, const tni_chain *chain, const tni_case *formula,
                              bool *alike) {
  tni_promotion values[TNI_FIRST_LINK + TNI_MAX_LINKS];
  tn_dtype common = common_dtype(frame, formula);
  *alike = false;
  if (common == TN_NO_DTYPE) return NULL;
  for (int32_t i = TN_TAG_BOOL; i < TNI_FIRST_LEAF + chain->leaves.count; i++) {
    tn_value value = tn_value_of_tag((tn_tag)i);
    if (i >= TNI_FIRST_LEAF)
      TNI_TRY(tni_evaluate(frame, chain->leaves.items[i - TNI_FIRST_LEAF], &value));
    if (value.tag != TN_TAG_TENSOR && !tni_is_scalar(value)) return NULL;
    values[i] = (tni_promotion){0};
    tni_promotion_add(&values[i], &value);
  }
  tni_promotion last = {0};
  for (int32_t i = 0; i < chain->links.count; i++) {
    if (!follow(chain->links.items[i], values, common, &last)) return NULL;
    values[TNI_FIRST_LINK + i] = last;
  }
  *alike = tni_promotion_result(&last) == tni_result_dtype(formula->rule, common);
  return compares_alike(frame, chain, common, alike);
}

tn_error *tni_can_fuse(tni_frame *frame, const tni_case *steps, bool *fusible) {
  const tni_chain *chain = steps->stepwise;
  TNI_TRY(follow_chain(frame, chain, steps + 1, fusible));
  /* If a check does not hold, it is for the step itself to say so. */
  for (int32_t i = 0; i < chain->guards.count && *fusible; i++) {
    tn_value holds;
    tn_error *error = tni_evaluate(frame, chain->guards.items[i], &holds);
    if (error && tn_error_status(error) == TN_ERROR_MEMORY) return error;
    *fusible = !error && holds.tag == TN_TAG_BOOL && holds.integer;
    tn_error_release(error);
  }
  return NULL;
}
