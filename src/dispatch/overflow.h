/* The overflow status of the process. Results are looked at, because the processor's own flag is
 * also raised by the arm that a formula discards, and belongs to one thread. That costs a pass over
 * each result, so nothing is watched until the status is first read. */
#ifndef TENON_DISPATCH_OVERFLOW_H
#define TENON_DISPATCH_OVERFLOW_H

#include <stdatomic.h>

#include "dispatch/call.h"

enum { TNI_UNWATCHED, TNI_NO_OVERFLOW, TNI_OVERFLOWED };
extern atomic_int tni_overflow_status __attribute__((visibility("hidden")));

static inline bool tni_watches_overflow(void) {
  return atomic_load_explicit(&tni_overflow_status, memory_order_relaxed) == TNI_NO_OVERFLOW;
}

/* A user's call overflows if it makes an infinity or NaN, and was given none in an argument that it
 * only reads. */
tn_error *tni_watch_call(tni_frame *frame, const tni_request *request, const tn_value *result);

/* A gradient overflows if it holds one at all. Items may be NULL. */
tn_error *tni_watch_gradients(tni_context *context, tn_tensors gradients);

#endif
