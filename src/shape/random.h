/* Which integers a dtype can be asked to draw. */
#ifndef TENON_SHAPE_RANDOM_H
#define TENON_SHAPE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <tenon/dtype.h>

/* Moves both ends of a closed range inward to integers that a floating `dtype` holds exactly, so
 * that no draw rounds to outside it. Returns false if there are none. */
bool tni_narrow_to_exact(tn_dtype dtype, int64_t *first, int64_t *last);

#endif
