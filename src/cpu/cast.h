/* Converting runs of elements from one dtype to another. */
#ifndef TENON_CPU_CAST_H
#define TENON_CPU_CAST_H

#include <stdint.h>
#include <tenon/dtype.h>

/* Steps are in bytes, and may be zero or negative. The two runs do not overlap. */
typedef void tni_cast_loop(char *to, int64_t to_step, const char *from, int64_t from_step,
                           int64_t count);

/* The loop for the active instruction set. Equal dtypes give a plain copy. */
tni_cast_loop *tni_cast_between(tn_dtype to, tn_dtype from);

/* Copies `rows` rows of `length` elements, without a call for each. The steps are those along a
 * row, and from one row to the next. */
typedef void tni_plane_copy(char *to, const int64_t *to_steps, const char *from,
                            const int64_t *from_steps, int64_t length, int64_t rows);

tni_plane_copy *tni_plane_copy_of(tn_dtype dtype);

#endif
