/* Recomputation: a part of a model keeps only its inputs, and runs again in the backward pass to
 * get back what its gradients need. Values and gradients, of any order, are the same bit for bit.
 */
#ifndef TENON_RECOMPUTE_H
#define TENON_RECOMPUTE_H

#include <tenon/callback.h>

/* Makes the same calls each time that it runs. It is given the same random numbers each time, and
 * may use tensors that are not among `inputs`, such as parameters. Whatever else it changes, such
 * as running statistics, it changes each time. */
typedef tn_tensor *tn_segment(tn_tensors inputs, void *context);

/* Gives `segment(inputs, context)`. The segment has a scope of its own, as a callback does.
 * `context` must last until the last backward pass through the result. */
TN_API tn_tensor *tn_recompute(tn_segment *segment, tn_tensors inputs, void *context);

/* The general form, for bindings and for several results. */
typedef struct tn_recomputation {
  uint32_t field_count; /* TN_RECOMPUTATION_FIELDS */
  tn_tensors inputs;
  /* Finds the inputs in `call->args[0]`, as a list. The first run hands its results to the caller
   * through `context`; those of later runs are not needed. */
  tn_callback *segment;
  void *context;
  tn_deleter deleter; /* if given, runs exactly once, when the segment can run no more */
  int32_t grad_mode;  /* a tn_grad_mode */
  bool unscoped;      /* the segment runs with no scope open, as bindings expect */
} tn_recomputation;
#define TN_RECOMPUTATION_FIELDS 6

/* Runs the segment for the first time. A failure is stored in `*error` for the caller to release,
 * or recorded on the scope if `error` is NULL. */
TN_API tn_status tn_run_recomputable(const tn_recomputation *recomputation, tn_error **error);

#endif
