/* What the schema says of an operator's parameters. JavaScript has one type for ints and floats,
 * and one for dtypes and other strings, so a few values depend on where they go. */
#ifndef TENON_NODE_SIGNATURE_H
#define TENON_NODE_SIGNATURE_H

#include <tenon/call.h>

/* Starts zeroed but for the first two, and reads the schema when it is first needed. */
typedef struct tnjs_signature {
  const tn_op *op;
  bool as_method;
  struct json_t *schema;
  enum { TNJS_UNREAD, TNJS_WRITES, TNJS_ONLY_READS } effect;
} tnjs_signature;

/* Whether some overload takes `tag`, as the schema spells it, for `keyword`, or at `position` if
 * that is NULL. */
bool tnjs_takes(tnjs_signature *signature, const char *tag, int32_t position, const char *keyword);

/* Whether some overload takes none at `position`, but has another default there. */
bool tnjs_none_is_not_default(tnjs_signature *signature, int32_t position);

/* Whether the operator is an in-place form, or returns a parameter that it writes to. */
bool tnjs_returns_written(tnjs_signature *signature);

void tnjs_free_signature(tnjs_signature *signature);

#endif
