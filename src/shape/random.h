/* Which integers a dtype can be asked to draw. */
#ifndef TENON_SHAPE_RANDOM_H
#define TENON_SHAPE_RANDOM_H

#include <stdbool.h>
#include <stdint.h>
#include <tenon/dtype.h>
#include <tenon/value.h>

/* Moves both ends of a closed range inward to integers that a floating `dtype` holds exactly, so
 * that no draw rounds to outside it. Returns false if there are none. */
bool tni_narrow_to_exact(tn_dtype dtype, int64_t *first, int64_t *last);

/* The integer before `high`; or if that is none, the end of the dtype's unbroken run of integers.
 */
int64_t tni_last_integer(tn_dtype dtype, tn_value high);

#endif
