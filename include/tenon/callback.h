/* Code of the caller's that the library calls, and steps of the gradient graph that run such code.
 *
 * A callback runs on the thread that called the operator or started the backward pass, with no lock
 * held, and may call any function. It has a scope of its own, and does not see those further out.
 * It fails by returning an error or by leaving one on that scope; the failure then reaches the
 * caller, under the operator's name. Callbacks nest at most 100 deep, with the operators between
 * them. */
#ifndef TENON_CALLBACK_H
#define TENON_CALLBACK_H

#include <tenon/call.h>

/* What a callback is given, which is borrowed and lasts until it returns. Later versions of the
 * library may add fields at the end. */
typedef struct tn_invocation {
  uint32_t field_count; /* TN_INVOCATION_FIELDS */
  int32_t arg_count, result_count;
  const tn_value *args;      /* one for each parameter; NULL for a step of tn_record */
  tn_tensor *const *results; /* NULL for a shape callback and for a step of tn_record */
  /* The rest is for a backward. */
  tn_tensor *const *grads; /* of the results; NULL for one that has no gradient, such as an index */
  const bool *wanted;      /* for each argument, whether its gradient is needed */
  const tn_value *arg_grads; /* for a backward kernel, zeros for each wanted argument; or none */
  int32_t saved_count;       /* for tn_saved_tensor */
  bool recording;            /* the gradients will be differentiated, and the grad mode is on */
  /* The one field to write to. A backward sets it if its gradients were not computed by recorded
   * operators alone. To differentiate them is then an error, where it would give a wrong number. */
  bool once;
} tn_invocation;
#define TN_INVOCATION_FIELDS 10

/* Returns NULL, or an error that the library takes over. */
typedef tn_error *tn_callback(tn_invocation *call, void *context);

/* In a backward, gives the gradient of argument `index`, or those of the tensors in a list. One
 * that is NULL, or is never given, is zero; one that is not wanted is ignored. It may be broadcast
 * and of another dtype: the library sums and casts it. A mistake here fails the callback. */
TN_API void tn_give_gradient(tn_invocation *call, int32_t index, tn_tensor *gradient);
TN_API void tn_give_gradients(tn_invocation *call, int32_t index, tn_tensor *const *gradients,
                              int32_t count);

/* In the backward of tn_record, saved tensor `index` with the place in the graph that it had; NULL
 * if it was NULL. Fails if it has been overwritten, or freed by an earlier backward pass. */
TN_API tn_tensor *tn_saved_tensor(tn_invocation *call, int32_t index);

/* As tn_error_new, for an error that carries an object of the caller's, such as an exception, out
 * through the library. `deleter(payload)` runs exactly once, on whichever thread lets go last. */
TN_API tn_error *tn_error_with_payload(tn_status status, const char *message, void *payload,
                                       tn_deleter deleter);

/* The payload of `error`, borrowed, if it came with this `deleter`; otherwise NULL. */
TN_API void *tn_error_payload(const tn_error *error, tn_deleter deleter);

enum {
  TN_RESULT_WRITTEN = 1, /* an input that the computation changed in place */
  TN_RESULT_CONSTANT = 2 /* has no gradient, although it is floating or complex */
};

/* A computation that has just run with gradients off. Any item of its lists may be NULL. */
typedef struct tn_computation {
  uint32_t field_count; /* TN_COMPUTATION_FIELDS */
  const char *name;     /* for messages and tn_tensor_grad_fn; it is copied */
  tn_tensors inputs;
  tn_tensors results;
  tn_tensors saved;            /* what the backward needs: inputs, results or any other tensors */
  const uint8_t *result_flags; /* a set of TN_RESULT_ flags for each result, or NULL */
  tn_callback *backward;
  void *context;
  /* If given, runs exactly once: on whichever thread lets go of the step last, or before tn_record
   * returns if it records nothing. The context must not hold a result, or neither is ever freed. */
  tn_deleter deleter;
  int32_t grad_mode; /* a tn_grad_mode */
  bool sparing;      /* a result that no gradient reached has NULL among the grads, and not zeros */
  bool unscoped;     /* the backward runs with no scope open, as bindings expect */
} tn_computation;
#define TN_COMPUTATION_FIELDS 11

/* Makes `computation` one step of the gradient graph, if gradients are on and an input requires
 * one. For each result, `outputs` receives the tensor to go on with, which the caller owns whatever
 * scope is open: the result itself, or another over its elements if it has a place in the graph
 * already. After a failure they are NULL.
 *
 * An output that shares memory with an input or another output cannot be written to with gradients
 * on, or used in a recorded call once that memory has changed, since no gradient would be right. */
TN_API tn_status tn_record(const tn_computation *computation, tn_tensor **outputs,
                           tn_error **error);

#endif
