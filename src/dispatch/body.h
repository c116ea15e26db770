/* What the C function of a composite's `body` clause works with. It only calls operators, so
 * shapes, devices and gradients follow as they do from a `forward`.
 *
 * The first failure is remembered, and later calls do nothing and give none. So calls nest, and
 * `error` needs a look only before a result is read. Dispatch reports it when the body returns. */
#ifndef TENON_DISPATCH_BODY_H
#define TENON_DISPATCH_BODY_H

#include "dispatch/call.h"
#include "generated/entries.h"

typedef struct tni_body {
  tni_frame *frame;
  const struct tni_holding *inherited; /* by lets, so not the body's to drop */
  tn_error *error;                     /* the body may also return it */
  tn_value result;                     /* borrowed; a list if there are several */
} tni_body;

/* Calls `entry` with its first `count` arguments, and defaults for the rest. The result lasts until
 * the body has returned, or until it is dropped. */
tn_value tni_body_call(tni_body *body, const tni_entry *entry, const tn_value *args, int32_t count);

/* The same, for the entry that is tn_`name` in C. */
#define TNI_OP(body, name, ...) tni_body_call(body, &tni_entry_##name, TNI_VALUES(__VA_ARGS__))

/* `tensor`, or a view of it, with the names of `wanted`. It may drop `tensor`. */
tn_value tni_body_rename(tni_body *body, tn_value tensor, const tni_spec *wanted);

/* Frees the result of a call early, and leaves any other value alone. It takes as long as there are
 * later results that have not been dropped. */
void tni_body_drop(tni_body *body, tn_value value);

/* Runs the body of a composite's case. `*value` is borrowed, and lasts as long as the frame. */
tn_error *tni_run_body(tni_frame *frame, const tni_native *function, tn_value *value);

#endif
