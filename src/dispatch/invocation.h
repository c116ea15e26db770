/* Running a user's callback: its scope, its grad mode, its depth, and what it gives back. */
#ifndef TENON_DISPATCH_INVOCATION_H
#define TENON_DISPATCH_INVOCATION_H

#include <tenon/callback.h>

#include "dispatch/call.h"

typedef enum tni_stage {
  TNI_IN_SHAPE,
  TNI_IN_FORWARD,
  TNI_IN_BACKWARD,
  TNI_IN_BACKWARD_KERNEL,
  TNI_IN_SEGMENT
} tni_stage;

typedef struct tni_invocation {
  tn_invocation shown; /* first, so that it leads back here */
  tni_stage stage;
  bool unscoped;
  bool read_elements; /* the callback looked at floating numbers where no gradient can follow */
  tn_error *mistake;  /* the first in giving something back */
  tn_tensor **given;  /* for each result, or each of the node's inputs; the caller releases them */
  tni_node *node;     /* of a backward; NULL in a hook */
} tni_invocation;

tn_error *tni_run_callback(tni_context *context, tni_invocation *invocation, tn_callback *callback,
                           void *data);

/* Takes over `error`, if any, as the reason why the callback fails. */
void tni_note_mistake(tni_invocation *invocation, tn_error *error);

/* A conversion to what a kernel is shown: a new untracked tensor that is contiguous and on the CPU,
 * unless it has no data. */
tn_error *tni_as_contiguous(const tn_tensor *tensor, tn_tensor **contiguous);

#endif
