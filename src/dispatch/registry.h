/* The public names of entries: the built-in ones, and those that users have defined. */
#ifndef TENON_DISPATCH_REGISTRY_H
#define TENON_DISPATCH_REGISTRY_H

#include "base/arena.h"
#include "base/error.h"
#include "lang/op.h"

/* Generated, in order of name. */
extern const tn_op tni_ops[];
extern const int32_t tni_op_count;

/* For each of those, the JSON of each overload. A built-in entry's own `schema` is empty. */
extern const char *const *const tni_op_schemas[];

bool tni_is_built_in(const char *full_name);

/* As tn_op_find, among the built-in names. */
const tn_op *tni_find_built_in(const char *name);

/* Makes all of `ops`, which are in order of name, known at once, in place of earlier ones of their
 * names, and keeps the `arena` that they are in, if any, for good. A failure changes nothing. */
tn_error *tni_register(const tn_op *const *ops, int32_t count, const tni_arena *arena);

#endif
