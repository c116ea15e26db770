/* `c ? a : b` where the condition is open: it depends on data, or on the order of two sizes that
 * symbols leave undecided. The value must then be right whichever arm a real call would take. */
#ifndef TENON_DISPATCH_UNDECIDED_H
#define TENON_DISPATCH_UNDECIDED_H

#include "dispatch/frame.h"

/* Evaluates both arms of `select`, and gives what they have in common. `likely` is the guess at the
 * condition. If the other arm fails, no call that succeeds takes it, and it is left out. */
tn_error *tni_evaluate_both_arms(tni_frame *frame, const tni_expr *select, bool likely,
                                 tn_value *value);

#endif
