/* Several formulas as one, which computes what they share once. */
#ifndef TENON_LANG_JOINT_H
#define TENON_LANG_JOINT_H

#include "lang/formula.h"

typedef struct tni_joined {
  tni_formula formula;
  uint32_t reads[TNI_MAX_RESULTS]; /* the operands that each output brought */
} tni_joined;

/* Joins as many of the first of `count` formulas as the limits of one allow, which is at least one.
 * They belong to one case, run on the same types, and have one output each; those are the outputs
 * of `joined`, whose programs lie in `arena`. */
tn_error *tni_join_formulas(tni_arena *arena, const tni_formula *const *formulas, int32_t count,
                            tni_joined *joined);

#endif
