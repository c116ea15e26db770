/* What a tensor may have as its gradient. */
#ifndef TENON_AUTOGRAD_TRACKING_H
#define TENON_AUTOGRAD_TRACKING_H

#include "tensor/tensor.h"

/* Whether the two have the same dtype, sizes and device. */
bool tni_can_be_grad_of(const tn_tensor *grad, const tn_tensor *tensor);

#endif
