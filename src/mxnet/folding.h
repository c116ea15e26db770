/* Batch normalisation as it is at inference: a factor and an addend for each channel, which may go
 * into the weight and the bias of the layer before. That weight may also be laid out in advance. */
#ifndef TENON_MXNET_FOLDING_H
#define TENON_MXNET_FOLDING_H

#include "mxnet/executor.h"

/* The inputs of both nodes, but for their first, are weights. */
typedef struct tni_mx_folding {
  const tni_mx_node *layer, *norm; /* either may be NULL */
  bool wants_panels;
  const tn_value *sliding; /* of a weight that is to be spread for tiles instead, or NULL */
  _Atomic(struct tni_mx_folded *) cache;
} tni_mx_folding;

enum { TNI_MX_TERMS = 3 };

/* Gives the caller the layer's weight and bias, or without a layer the factor and the addend, as
 * the weights now make them. They stay NULL if those do not suit each other. A weight that
 * `wants_panels` is in them if it is float32. The third term is the spread weight, or NULL. */
tn_error *tni_mx_fold(tni_mx_run *run, tni_mx_folding *folding, tn_tensor **terms);

void tni_mx_forget_folding(tni_mx_folding *folding);

#endif
