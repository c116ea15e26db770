/* Choosing between a chain's steps and its formula. */
#ifndef TENON_DISPATCH_FUSION_H
#define TENON_DISPATCH_FUSION_H

#include "dispatch/frame.h"

/* Whether the case after `steps`, which is stepwise, gives for these arguments what `steps` would.
 * It may compute in a wider type of the same category, and so round less. */
tn_error *tni_can_fuse(tni_frame *frame, const tni_case *steps, bool *fusible);

#endif
