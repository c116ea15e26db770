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

#endif
