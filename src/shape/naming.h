/* Lists of axis names, as the table handles them: a handle for each axis. */
#ifndef TENON_SHAPE_NAMING_H
#define TENON_SHAPE_NAMING_H

#include "shape/rules.h"

/* Gives the axes of `spec` the `names`, among which "..." leaves some as they are. */
tn_error *tni_set_names(tni_spec *spec, tn_ints names);

/* The position of "..." among `names`, or -1. Fails if there are two. */
tn_error *tni_find_ellipsis(tn_ints names, int32_t *position);

/* "[batch, none, ...]" */
tni_phrase tni_handles_phrase(tn_ints names);

#endif
