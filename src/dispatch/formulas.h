/* The parts of calling a formula that its gradient needs too. */
#ifndef TENON_DISPATCH_FORMULAS_H
#define TENON_DISPATCH_FORMULAS_H

#include "cpu/formulas.h"
#include "dispatch/call.h"

/* Evaluates the operands of `kernel`, to run in `common` and give what `rule` says. */
tn_error *tni_bind_kernel(tni_frame *frame, const tni_kernel *kernel, tn_dtype common, uint8_t rule,
                          tni_bound_kernel *bound);

/* Where a loop computes in a wider type than `common`, an operand is first rounded to `common`, as
 * it is in PyTorch. The first function gives that dtype, or none if nothing need be done. */
tn_dtype tni_rounding_of(tn_value operand, tn_dtype common, uint8_t rule);
tn_error *tni_round_operands(tni_frame *frame, tni_bound_kernel *bound, tn_dtype common,
                             uint8_t rule);

/* Allocates a result of `spec`, laid out like the first of `operands` that has its sizes. */
tn_error *tni_allocate_like(const tni_device *device, const tni_spec *spec,
                            const tn_value *operands, int32_t count, tn_tensor **result);

#endif
