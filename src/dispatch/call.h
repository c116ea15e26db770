/* A call of an entry flows one way: bind, infer, allocate, run, record. */
#ifndef TENON_DISPATCH_CALL_H
#define TENON_DISPATCH_CALL_H

#include "cpu/isa.h"
#include "dispatch/frame.h"
#include "graph/node.h"

typedef struct tni_request {
  const tni_entry *entry;
  tn_value *args; /* one for each parameter; they are converted where they stand */
  tn_value out;
  bool in_place;
  bool from_table; /* so a pointwise entry takes numbers for tensors */
  bool on_numbers; /* it got nothing else, so it is only its formula, without checks */
  bool precise;    /* numbers and integers that become floats become float64 */
} tni_request;

/* The caller owns the result, and gives it up with tni_value_release. */
tn_error *tni_invoke(tni_context *context, const tni_request *request, tn_value *result);

/* The same once no precedent has been found; see dispatch/precedent.h. */
tn_error *tni_invoke_in_full(tni_context *context, const tni_request *request, bool sets_precedent,
                             tn_value *result);

/* Calls an entry that gives a tensor, with its first `count` arguments and defaults for the rest.
 */
tn_error *tni_apply(tni_context *context, const tni_entry *entry, const tn_value *args,
                    int32_t count, tn_tensor **result);

#define TNI_VALUES(...)                                                                            \
  (const tn_value[]){__VA_ARGS__},                                                                 \
      (int32_t)(sizeof((const tn_value[]){__VA_ARGS__}) / sizeof(tn_value))

/* A call in progress, which the files of this folder hand to each other. */
typedef struct tni_call {
  const tni_request *request;
  const tni_case *form;
  const tni_device *device;
  tn_dtype common;      /* what the operands of a formula are brought to */
  int32_t target_count; /* of existing tensors that are the results */
  tn_tensor *targets[TNI_MAX_RESULTS];
  tni_node *node; /* NULL if nothing is recorded */
  bool sets_precedent;
  tni_frame frame;
} tni_call;

static inline void tni_call_open(tni_call *call, tni_context *context, const tni_request *request) {
  call->request = request;
  call->common = TN_NO_DTYPE;
  call->target_count = 0;
  call->node = NULL;
  tni_frame_open(&call->frame, context, request->entry, request->args);
}

static inline void tni_call_close(tni_call *call) {
  if (call->node) tni_node_release(call->node);
  tni_frame_close(&call->frame);
}

/* Each infers, allocates and runs. With targets, they fill those and leave `result` alone. */
tn_error *tni_call_pointwise(tni_call *call, tn_value *result);
tn_error *tni_call_fold(tni_call *call, tn_value *result);
tn_error *tni_call_native(tni_call *call, tn_value *result);

/* The arguments of a C function that an entry names. They last as long as the frame. */
static inline tn_error *tni_evaluate_arguments(tni_frame *frame, const tni_native *native,
                                               tn_value *values) {
  const tni_expr *const *items = native->arguments->items;
  for (int32_t i = 0, count = native->arguments->count; i < count; i++)
    TNI_TRY(tni_evaluate(frame, items[i], &values[i]));
  return NULL;
}

TNI_MAKES_ERROR tn_error *tni_refuse_dtype(const tni_case *form, tn_dtype dtype,
                                           const char *subject);

/* Fails unless the case takes `dtype`, which is that of `subject`. */
static inline tn_error *tni_check_dtype(const tni_case *form, tn_dtype dtype, const char *subject) {
  return form->dtypes >> dtype & 1 ? NULL : tni_refuse_dtype(form, dtype, subject);
}

/* Fails if an argument is a size that a kernel cannot compute with. */
tn_error *tni_check_sizes_are_known(const tni_frame *frame);

/* From about here, a kernel takes longer than an interpreter needs to switch threads. */
enum { TNI_LONG_WORK = 1 << 14 };

/* The last step before a kernel, whose largest tensor has `elements`. */
static inline tn_error *tni_prepare_to_run(tni_context *context, int64_t elements) {
  if (elements >= TNI_LONG_WORK && context->before_long_work) {
    context->before_long_work(context->data);
    context->before_long_work = NULL;
  }
  return tni_isa_check();
}

/* Makes `count` tensors into a list, or releases them if there is an `error`. */
tn_error *tni_gather_list(tn_tensor **tensors, int32_t count, tn_error *error, tn_value *result);

/* The same, but one tensor is a result by itself. */
static inline tn_error *tni_gather_results(tn_tensor **tensors, int32_t count, tn_error *error,
                                           tn_value *result) {
  if (error || count != 1) return tni_gather_list(tensors, count, error, result);
  *result = (tn_value){TN_TAG_TENSOR, .tensor = tensors[0]};
  return NULL;
}

/* Makes a leaf require gradients, or not. */
tn_error *tni_track_leaf(tn_tensor *tensor, bool requires_grad);

#endif
