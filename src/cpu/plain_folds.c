#include "cpu/plain_folds.h"

#include <string.h>

#include "lang/op.h"

/* TNI_PLAIN_COMBINES if it is anything else. */
static tni_plain_combine classify(const tni_expr *combine) {
  if (combine->count != 2 || !combine->items[0] || !combine->items[1]) return TNI_PLAIN_COMBINES;
  for (int slot = 0; slot < 2; slot++)
    if (combine->items[slot]->kind != TNI_PARTIAL || combine->items[slot]->slot != slot)
      return TNI_PLAIN_COMBINES;
  if (combine->kind == TNI_OPERATOR && combine->code == TNI_ADD) return TNI_PLAIN_SUM;
  if (combine->kind == TNI_OPERATOR && combine->code == TNI_MULTIPLY) return TNI_PLAIN_PRODUCT;
  const char *callee =
      combine->kind == TNI_CALL && !tni_is_users(combine->callee) ? combine->callee->name : "";
  if (strcmp(callee, "maximum") == 0) return TNI_PLAIN_MAXIMUM;
  return strcmp(callee, "minimum") == 0 ? TNI_PLAIN_MINIMUM : TNI_PLAIN_COMBINES;
}

tni_plain_folds tni_plain_folds_of(const tni_case *form, tn_dtype stored, tni_compute type) {
  bool suits = type <= TNI_F64 && tni_compute_type(stored) == type;
  tni_plain_combine combine = suits ? classify(form->combine) : TNI_PLAIN_COMBINES;
  if (combine == TNI_PLAIN_COMBINES) return (tni_plain_folds){0};
  return (*TNI_FOR_ISA(tni_plain_folds))[stored - TN_FLOAT16][combine];
}
