/* Handing results and failures to the caller of a public function. Each of these takes over the
 * references that it is given. */
#ifndef TENON_TENSOR_SCOPE_H
#define TENON_TENSOR_SCOPE_H

#include <tenon/scope.h>

#include "tensor/tensor.h"

struct tn_scope {
  tn_scope *outer;
  tn_error *error;
  struct tni_possession *owned;
  size_t count, capacity;
};

/* What a public function returns: `tensor`, or an error tensor if there is an `error`. */
tn_tensor *tni_deliver(tn_tensor *tensor, tn_error *error);

/* The same for a list, whose array came from tni_allocate. A failure gives one error tensor. */
tn_tensors tni_deliver_list(tn_tensors list, tn_error *error);

/* The same for a list of ints. A failure gives a count of -1 and no data, which every parameter
 * that needs a list refuses. */
tn_ints tni_deliver_ints(tn_ints list, tn_error *error);

/* Stores `error` in `*destination`, or records it on the scope if that is NULL. */
tn_status tni_report(tn_error *error, tn_error **destination);

/* The scopes of a thread, while a callback runs without them. */
typedef struct tni_hidden_scopes {
  tn_scope *innermost;
  int64_t spare_depth;
  struct tn_scope spare;
} tni_hidden_scopes;

tni_hidden_scopes tni_hide_scopes(void);

/* First closes any scope that has been opened since, and forgets its failure. */
void tni_restore_scopes(const tni_hidden_scopes *hidden);

/* A new reference to the failure that stops writes on this thread, or NULL. */
tn_error *tni_pending_failure(void);

#endif
