/* What the library offers to a user's text, which is compiled after the built-in table. */
#ifndef TENON_LANG_KNOWN_H
#define TENON_LANG_KNOWN_H

#include "lang/op.h"

/* The built-in entries that the front end writes calls of. The private ones are in ops/folds.ops.
 */
#define TNI_EACH_AID(aid) aid(floor_divide) aid(remainder)

typedef struct tni_known {
  const tn_op *(*find)(const char *name); /* as tn_op_find */
  const tn_op *(*at)(int32_t index);      /* as tn_op_at */
  bool (*is_built_in)(const char *full_name);
#define TNI_AID_FIELD(name) const tni_entry *name;
  TNI_EACH_AID(TNI_AID_FIELD)
#undef TNI_AID_FIELD
} tni_known;

#endif
