/* Repeating a pointwise call without judging it again.
 *
 * The checks, the choice of a case and the promotion of a pointwise call cost far more than a short
 * loop, and nearly always depend only on its signature: the entry, the dtypes of its tensors and
 * the values of its other arguments. So each thread keeps what tni_invoke decided for some recent
 * signatures. A precedent holds no rule of its own, and nothing of a tensor's sizes or data. */
#ifndef TENON_DISPATCH_PRECEDENT_H
#define TENON_DISPATCH_PRECEDENT_H

#include "cpu/formulas.h"
#include "dispatch/call.h"

typedef enum tni_ruling {
  TNI_FOLLOWED,      /* the call has been made */
  TNI_UNPRECEDENTED, /* it has not, and may set a precedent */
  TNI_OUT_OF_SCOPE   /* it has not */
} tni_ruling;

/* Only a call on small contiguous CPU tensors of one shape can follow a precedent. Its arguments
 * need not have been admitted. Failures are left for the full call to meet again, and report. */
tni_ruling tni_follow_precedent(tni_context *context, const tni_request *request, tn_value *result);

/* For a call that has passed its checks, and is about to run `bound` into a result of `dtype`. */
void tni_set_precedent(const tni_call *call, const tni_bound_kernel *bound, tn_dtype dtype);

#endif
