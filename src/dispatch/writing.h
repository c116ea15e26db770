/* Results that go into existing tensors: in-place forms, `out`, and mut parameters. */
#ifndef TENON_DISPATCH_WRITING_H
#define TENON_DISPATCH_WRITING_H

#include <string.h>

#include "dispatch/call.h"

/* Checks that `target` can take a result of `spec`. If it `is_out`, it is first given those sizes,
 * with `strides` if any. */
tn_error *tni_fit_target(tn_tensor *target, const tni_spec *spec, const tni_device *device,
                         bool is_out, const int64_t *strides);

/* Replaces the tensor in `*operand` with a copy if writing the targets could change it before it is
 * read. `in_step` says that each element is read just before the same one is written. */
tn_error *tni_protect_operand(tni_call *call, tn_value *operand, bool in_step);

/* Moves the results of an ordinary call into the tensors that `destination` holds. */
tn_error *tni_write_results(tni_context *context, const tn_value *destination, bool is_out,
                            const tn_value *results);

tn_error *tni_out_needs_no_grad(void);

/* A contiguous, untracked copy in `dtype`. */
tn_error *tni_plain_copy(const tn_tensor *source, tn_dtype dtype, tn_tensor **copy);

/* Whether the sizes are the same, and not merely sizes that symbols could make so. */
static inline bool tni_identical_sizes(const tni_spec *a, const tni_spec *b) {
  return a->rank == b->rank && memcmp(a->sizes, b->sizes, (size_t)a->rank * sizeof *a->sizes) == 0;
}

/* `from` is on the device of `to`, or on the CPU, and does not overlap it. Nothing is recorded. */
tn_error *tni_copy_on_device(tn_tensor *to, const tn_tensor *from);

#endif
