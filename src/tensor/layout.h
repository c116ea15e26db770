/* Refusing a tensor whose elements are not where the code at hand would look for them. */
#ifndef TENON_TENSOR_LAYOUT_H
#define TENON_TENSOR_LAYOUT_H

#include "tensor/tensor.h"

TNI_MAKES_ERROR tn_error *tni_refuse_layout(const tn_tensor *tensor, unsigned layouts,
                                            const char *subject);

/* `layouts` has a bit for each that will do, or none for strided alone. The message calls the
 * tensor `subject`. */
static inline tn_error *tni_check_layout(const tn_tensor *tensor, unsigned layouts,
                                         const char *subject) {
  if (!layouts) layouts = 1u << TNI_STRIDED;
  return layouts >> tensor->layout & 1 ? NULL : tni_refuse_layout(tensor, layouts, subject);
}

static inline tn_error *tni_check_strided(const tn_tensor *tensor, const char *subject) {
  return tni_check_layout(tensor, 1u << TNI_STRIDED, subject);
}

#endif
