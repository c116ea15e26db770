/* Defining an operator whose work is done by callbacks. */
#ifndef TENON_NATIVE_H
#define TENON_NATIVE_H

#include <tenon/callback.h>

/* Only `forward` is required. Threads may run the callbacks at the same time. The arguments
 * that they get have been checked, converted to the signature's types, and given their defaults. */
typedef struct tn_native {
  uint32_t field_count; /* TN_NATIVE_FIELDS */
  /* Fills the results, which are contiguous and uninitialised, or are the mut arguments. Its
   * tensors are contiguous, on the CPU and untracked. It does not run on the meta device. */
  tn_callback *forward;
  /* Describes each result with tn_give_result. Its tensors are on the meta device, and their sizes
   * may be symbolic (see infer.h). Without it, each result is like the first tensor argument. */
  tn_callback *shape;
  /* Computes gradients by calling operators, and hands them to tn_give_gradient. Its tensors have
   * any strides, and may be on the meta device. Its calls are recorded when a higher order is
   * wanted; if it reads floating elements itself, that order is an error. */
  tn_callback *backward;
  /* Computes gradients in memory, by adding to `arg_grads`. Its tensors are as for `forward`. To
   * differentiate what it gives is an error, unless there is also a `backward`, which then runs
   * wherever the gradient is recorded. */
  tn_callback *backward_kernel;
  /* The parameters and results whose elements those two read, such as "input, result"; NULL for
   * all. The others are not kept for them, and come as tensors on the meta device. */
  const char *saves;
  void *context; /* for each callback; it has to last as long as the operator may be called */
  bool unscoped; /* the callbacks run with no scope open, as bindings expect */
} tn_native;
#define TN_NATIVE_FIELDS 7

/* As tn_define, with `native` doing the work of the last entry of `text`, which is a bare signature
 * or has clauses such as `dtypes`, `check`, `backward` and `example`. Its results are tensors. A
 * parameter with a `backward` in the text needs no callback for its gradient. */
TN_API const tn_op *tn_define_native(const char *text, const tn_native *native, tn_error **error);

/* In a shape callback, gives result `index` the dtype, sizes and axis names of `tensor`, which may
 * be an argument, or come from operators or tn_tensor_without_data.
 *
 * In a forward, makes `tensor` the result's value, in place of filling it. It must be as the shape
 * callback said. A size that this left unknown is settled so, and is 0 in the result to fill.
 *
 * A mistake here fails the callback. */
TN_API void tn_give_result(tn_invocation *call, int32_t index, tn_tensor *tensor);

#endif
