/* Finding the size that a graph leaves open, such as the batch of a recurrent layer's first state.
 * MXNet infers it from the nodes that come later. Entries infer only forwards, so the sizes of the
 * inputs, and then of the layers, are tried in turn. */
#ifndef TENON_MXNET_OPEN_SIZE_H
#define TENON_MXNET_OPEN_SIZE_H

#include "mxnet/model.h"

/* If no size fits, this gives the one that got furthest. Using it then shows what is wrong, or
 * succeeds if a node only lacked data. */
tn_error *tni_mx_find_open_size(tn_mxnet_model *model, const tn_dict *inputs, int64_t *size);

#endif
