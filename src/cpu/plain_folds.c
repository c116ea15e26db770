#include "cpu/plain_folds.h"

#include <string.h>

#include "cpu/tuning.h"
#include "lang/op.h"

static bool calls(const tni_expr *expr, const char *name) {
  return expr->kind == TNI_CALL && !tni_is_users(expr->callee) &&
         strcmp(expr->callee->name, name) == 0;
}

/* TNI_PLAIN_COMBINES if it is anything else. */
static tni_plain_combine classify(const tni_expr *combine) {
  if (combine->count != 2) return TNI_PLAIN_COMBINES;
  for (int slot = 0; slot < 2; slot++) {
    const tni_expr *item = combine->items[slot];
    if (!item || item->kind != TNI_PARTIAL || item->slot != slot) return TNI_PLAIN_COMBINES;
  }
  if (combine->kind == TNI_OPERATOR && combine->code == TNI_ADD) return TNI_PLAIN_SUM;
  if (combine->kind == TNI_OPERATOR && combine->code == TNI_MULTIPLY) return TNI_PLAIN_PRODUCT;
  if (calls(combine, "maximum")) return TNI_PLAIN_MAXIMUM;
  return calls(combine, "minimum") ? TNI_PLAIN_MINIMUM : TNI_PLAIN_COMBINES;
}

/* Whether a map is `isnan(x) ? 0 : x`. */
static bool zeroes_nan(const tni_expr *map) {
  if (map->kind != TNI_SELECT || !calls(map->items[0], "isnan")) return false;
  const tni_expr *tested = map->items[0]->items[0], *zero = map->items[1], *kept = map->items[2];
  return tested->kind == TNI_PARAM && kept->kind == TNI_PARAM && tested->slot == kept->slot &&
         zero->kind == TNI_LITERAL && zero->value.tag == TN_TAG_INT && zero->value.integer == 0;
}

tni_plain_folds tni_plain_folds_of(const tni_case *form, bool maps, tn_dtype stored,
                                   tni_compute type) {
  tni_plain_combine combine = classify(form->combine);
  if (maps)
    combine = combine == TNI_PLAIN_SUM && zeroes_nan(form->forward) ? TNI_PLAIN_SUM_OF_NUMBERS
                                                                    : TNI_PLAIN_COMBINES;
  tni_compute expected = stored == TN_BOOL ? TNI_I64 : tni_compute_type(stored);
  if (combine == TNI_PLAIN_COMBINES || type != expected) return (tni_plain_folds){0};
  if (stored < TN_FLOAT16) return (*TNI_FOR_OTHER_DTYPE(tni_plain_integer_folds))[stored][combine];
  return (*(type == TNI_F32 ? TNI_FOR_ISA(tni_plain_folds)
                            : TNI_FOR_OTHER_DTYPE(tni_plain_folds)))[stored - TN_FLOAT16][combine];
}
