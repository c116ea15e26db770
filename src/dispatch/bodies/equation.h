/* An equation in Einstein's notation, with a label for each axis of the operands and the result. */
#ifndef TENON_DISPATCH_BODIES_EQUATION_H
#define TENON_DISPATCH_BODIES_EQUATION_H

#include "tensor/tensor.h"

enum { TNI_MAX_LABELS = 64, TNI_MAX_FACTORS = 256 };

/* One bit for each label. */
typedef uint64_t tni_labels;

typedef struct tni_subscripts {
  int32_t rank;
  uint8_t labels[TN_MAX_RANK];
} tni_subscripts;

typedef struct tni_equation {
  tni_subscripts *operands;
  tni_subscripts result;
  int32_t label_count;
  char letters[TNI_MAX_LABELS]; /* of each label, for messages; '.' for an axis of the ellipsis */
} tni_equation;

static inline tni_labels tni_label_bit(int32_t label) {
  return (tni_labels)1 << label;
}

static inline tni_labels tni_labels_of(const tni_subscripts *subscripts) {
  tni_labels labels = 0;
  for (int32_t axis = 0; axis < subscripts->rank; axis++)
    labels |= tni_label_bit(subscripts->labels[axis]);
  return labels;
}

/* Reads `text` for tensors of the ranks of `operands`, of which there is at least one. The caller
 * gives `equation->operands` room for each, and zeros in the rest. */
tn_error *tni_parse_equation(const char *text, tn_tensors operands, tni_equation *equation);

#endif
