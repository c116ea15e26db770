/* For libraries over Tenon whose functions treat scopes and errors as its own do. */
#ifndef TENON_EXTENSION_H
#define TENON_EXTENSION_H

#include <tenon/tensor.h>

/* The failure of the innermost failed scope of this thread, for the caller to release; or NULL.
 * While there is one, a function should write to no existing tensor. */
TN_API tn_error *tn_pending_failure(void);

/* Takes over `failure`, which may be NULL, and returns its status. It is stored in `*destination`,
 * or recorded on the scope if `destination` is NULL. */
TN_API tn_status tn_report(tn_error *failure, tn_error **destination);

/* Takes over both, and gives what a function returns: a reference that belongs to the innermost
 * scope, or to the caller if none is open. That is `tensor`; or, if there is a `failure`, an error
 * tensor, and the failure is recorded on the scope. */
TN_API tn_tensor *tn_deliver(tn_tensor *tensor, tn_error *failure);

#endif
