/* The source code that an operator's formulas become. */
#ifndef TENON_EMIT_H
#define TENON_EMIT_H

#include <tenon/call.h>

/* The loops or kernels of every overload of `op`, built-in or defined, as one source file for
 * `target`: "c", "wgsl" or "cuda". A composite or native overload is described in a comment, and
 * the private formulas that it runs, such as its fused chains, are written out. The text is for
 * reading and compiling, and may change between versions. Free it with tn_free_text.
 *
 * NULL if the target is unknown, or if `op` has no formula at all; the message then says what it is
 * made of. The error is stored in `*error` for the caller to release, or recorded on the scope if
 * `error` is NULL. */
TN_API char *tn_op_emit(const tn_op *op, const char *target, tn_error **error);

#endif
