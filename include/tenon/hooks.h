/* Code of the caller's that sees a gradient during the backward pass. */
#ifndef TENON_HOOKS_H
#define TENON_HOOKS_H

#include <tenon/callback.h>

typedef struct tn_hook tn_hook;

typedef struct tn_hook_options {
  uint32_t field_count; /* TN_HOOK_FIELDS */
  /* Finds the gradient in `call->grads[0]`, and must not write to it. It may put another in its
   * place with tn_give_gradient(call, 0, ...). */
  tn_callback *callback;
  void *context;
  /* If given, runs exactly once: when the hook can run no more and its handle has been given up, or
   * on failure. A context that holds the tensor keeps both alive until the hook is removed. */
  tn_deleter deleter;
  bool unscoped; /* the callback runs with no scope open, as bindings expect */
} tn_hook_options;
#define TN_HOOK_FIELDS 4

/* Has each backward pass that reaches `tensor` run a callback as soon as the gradient of that pass
 * is complete, before it goes on or is added to the tensor's grad. Hooks run in the order in which
 * they were added. One on a tensor that is not a leaf stays with the value that it has now.
 *
 * `*hook`, unless `hook` is NULL, receives a handle for tn_hook_remove or tn_hook_release. A
 * failure is stored in `*error` for the caller to release, or recorded on the scope if `error` is
 * NULL. */
TN_API tn_status tn_tensor_add_hook(tn_tensor *tensor, const tn_hook_options *options,
                                    tn_hook **hook, tn_error **error);

/* Both give up the handle, even after the tensor has gone, and accept NULL. The first also stops
 * the hook from running again. */
TN_API void tn_hook_remove(tn_hook *hook);
TN_API void tn_hook_release(tn_hook *hook);

#endif
