/* Axis names in a call: arguments that are names, and an entry's clauses about them. */
#ifndef TENON_DISPATCH_NAMING_H
#define TENON_DISPATCH_NAMING_H

#include "dispatch/call.h"

/* Makes the argument of a Name parameter handles, and that of a Dim parameter numbers. The tensors
 * among the arguments have been checked. */
tn_error *tni_resolve_names(tni_frame *frame, int32_t param);

/* Whether any argument is a name, or a tensor with one. */
bool tni_has_names(const tni_frame *frame);

/* Follows the `match` and `names` clauses of the call, around `run`. */
tn_error *tni_run_with_names(tni_call *call, tn_error *(*run)(tni_call *, tn_value *),
                             tn_value *result);

/* Replaces the owned `*tensor` with one that has the names of `wanted`, unless it has them, or
 * has another rank. */
tn_error *tni_rename(tni_context *context, tn_tensor **tensor, const tni_spec *wanted);

/* The built-ins `t.names` and `broadcast_names`. */
tn_error *tni_list_names(tni_frame *frame, const tni_spec *spec, tn_value *list);
tn_error *tni_broadcast_names(tni_frame *frame, const tn_value *operands, int32_t count,
                              tn_value *list);

#endif
