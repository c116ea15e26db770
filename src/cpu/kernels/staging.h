/* Lets a kernel that is written for contiguous data of a few dtypes serve every tensor. Only what
 * is not already in that form is copied. A failure is remembered, so that one check serves. */
#ifndef TENON_CPU_KERNELS_STAGING_H
#define TENON_CPU_KERNELS_STAGING_H

#include "tensor/tensor.h"

enum { TNI_MOST_STAGED = 8 };

/* All zeros is an empty stage. While it has an `error`, the addresses that it gave are not valid.
 */
typedef struct tni_stage {
  tn_error *error;
  int count;
  tn_tensor *held[TNI_MOST_STAGED];
  tn_tensor *destinations[TNI_MOST_STAGED]; /* of those that stand in for a result */
} tni_stage;

/* The elements of `input`, contiguous and of `dtype`; NULL if `input` is. */
const void *tni_stage_input(tni_stage *stage, const tn_tensor *input, tn_dtype dtype);

/* The same with the dtype and strides of `model`, which is dense and has the sizes of `input`. */
const void *tni_stage_like(tni_stage *stage, const tn_tensor *input, const tn_tensor *model);

/* Where to write the elements of the contiguous `result` in `dtype`. */
void *tni_stage_result(tni_stage *stage, tn_tensor *result, tn_dtype dtype);

/* As those two, but with the axis `dim` innermost, so that each line along it is a row. */
const void *tni_stage_input_rows(tni_stage *stage, const tn_tensor *input, int64_t dim,
                                 tn_dtype dtype);
void *tni_stage_result_rows(tni_stage *stage, tn_tensor *result, int64_t dim, tn_dtype dtype);

void *tni_stage_scratch(tni_stage *stage, int64_t count, tn_dtype dtype);

/* Delivers the results unless there was an error, frees everything, and hands the error over. */
tn_error *tni_stage_finish(tni_stage *stage);

/* The dtype in which a floating one is computed. */
static inline tn_dtype tni_working_float(tn_dtype dtype) {
  return dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32;
}

#endif
