/* Defining operators while the program runs, in the language of the table. */
#ifndef TENON_DEFINE_H
#define TENON_DEFINE_H

#include <tenon/call.h>

/* Compiles `text`, and returns its last public operator, for tn_call. From then on, tn_op_find and
 * later definitions know every public name of the text, on every thread.
 *
 * A built-in operator's full name is refused. A name that an earlier text defined passes to this
 * one, and whatever already refers to the earlier operator keeps it: operators live as long as the
 * process.
 *
 * A failure defines nothing, and gives NULL. Its error is stored in `*error` for the caller to
 * release, or recorded on the scope if `error` is NULL. */
TN_API const tn_op *tn_define(const char *text, tn_error **error);

/* The same for `length` bytes, which messages will say are from `file`. */
TN_API const tn_op *tn_define_source(const char *file, const char *text, size_t length,
                                     tn_error **error);

#endif
