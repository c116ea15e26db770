/* The memory of typed arrays, on loan to tensors.
 *
 * A loan keeps its ArrayBuffer from the collector, but Node-API cannot keep one from being
 * detached, which may free its memory. So each tensor object knows the loan that it lies in, and
 * every call checks those of its arguments first. A loan that the library may reach in other ways,
 * through a graph, a gradient or a sparse tensor, is `retained`, and those ways check all such. */
#ifndef TENON_NODE_LOANS_H
#define TENON_NODE_LOANS_H

#include "addon.h"

typedef struct tnjs_loan tnjs_loan;

/* A tensor object over the elements of the typed array `array`, which must be exactly enough. */
napi_value tnjs_borrow(tnjs *js, napi_value array, tn_dtype dtype, tn_ints sizes);

/* A loan lasts while the library has its memory or anyone has joined it. Both accept NULL. */
tnjs_loan *tnjs_join_loan(tnjs_loan *loan);
void tnjs_leave_loan(tnjs_loan *loan);

/* Lets go of the buffers of loans that have ended; and of all, as the thread exits. */
void tnjs_return_loans(tnjs *js);
void tnjs_abandon_loans(tnjs *js);

/* Whether a call of `name` may use the elements of `tensor`, which lie in `loan` if it has one. */
bool tnjs_check_elements(tnjs *js, const char *name, const tn_tensor *tensor, tnjs_loan *loan);
bool tnjs_check_retained_loans(tnjs *js, const char *name);

/* Accepts NULL. */
void tnjs_retain_loan(tnjs *js, tnjs_loan *loan);

/* False for no loan. */
bool tnjs_lies_in(const tn_tensor *tensor, const tnjs_loan *loan);

/* NULL if there is none. */
tnjs_loan *tnjs_retained_loan_of(tnjs *js, const tn_tensor *tensor);

/* The buffer of the loan that `tensor` lies in, and how many bytes into it the tensor starts. */
napi_value tnjs_loan_buffer(tnjs *js, const tnjs_loan *loan, const tn_tensor *tensor,
                            int64_t *offset);

bool tnjs_is_strided(const tn_tensor *tensor);

#endif
