/* Running a recomputed segment again. */
#ifndef TENON_AUTOGRAD_RECOMPUTE_H
#define TENON_AUTOGRAD_RECOMPUTE_H

#include "graph/node.h"

/* Makes sure that a node of a recomputed segment has the elements that it saved. */
tn_error *tni_recompute_saved(tni_node *node);

#endif
