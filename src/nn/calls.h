/* How the public functions of this folder start and end, and how they call operators. */
#ifndef TENON_NN_CALLS_H
#define TENON_NN_CALLS_H

#include "dispatch/call.h"
#include "generated/entries.h"
#include "tensor/checks.h"

/* Fails if a scope has failed, or if `object` is NULL. */
tn_error *tni_check_ready(const void *object, const char *noun);

/* Starts the message of `error` with `function`, unless it is NULL or the scope's own failure. */
tn_error *tni_blame(const char *function, tn_error *error);

/* Calls the entry that is tn_`name` in C, without recording gradients. The caller owns `*result`,
 * unless `result` is NULL. */
#define TNI_UNTRACKED(result, name, ...)                                                           \
  tni_apply_untracked(result, &tni_entry_##name, TNI_VALUES(__VA_ARGS__))
tn_error *tni_apply_untracked(tn_tensor **result, const tni_entry *entry, const tn_value *args,
                              int32_t count);

#endif
