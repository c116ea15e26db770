/* What the library offers to a user's text, which is compiled after the built-in table. */
#ifndef TENON_LANG_KNOWN_H
#define TENON_LANG_KNOWN_H

#include "lang/op.h"

/* The built-in entries that the front end writes calls of. */
#define TNI_EACH_AID(aid)                                                                          \
  aid(floor_divide) aid(remainder) aid(sum) aid(mean) aid(expand) aid(slice) aid(ones_like)        \
      aid(from_half) aid(unreduce) aid(reduced_count) aid(delay) aid(lined_up) aid(lined_down)     \
          aid(through_totals) aid(through_sums) aid(where)

typedef struct tni_known {
  const tn_op *(*find)(const char *name); /* as tn_op_find */
  const tn_op *(*at)(int32_t index);      /* as tn_op_at */
  bool (*is_built_in)(const char *full_name);
#define TNI_AID_FIELD(name) const tni_entry *name;
  TNI_EACH_AID(TNI_AID_FIELD)
#undef TNI_AID_FIELD
  bool may_be_hidden; /* by the text's public operators, which will not be registered */
} tni_known;

#endif
