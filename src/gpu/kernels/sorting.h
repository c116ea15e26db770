/* Sorting on a GPU, and what the kernels that go by order share. A row is a line along the last
 * axis. NaN comes after every number, the two zeros are equal, and equal elements keep their order.
 */
#ifndef TENON_GPU_KERNELS_SORTING_H
#define TENON_GPU_KERNELS_SORTING_H

#include "gpu/plan.h"

/* Sorts each row of `input`, which may have any real dtype. `positions` (int32 or int64) gets the
 * place in its row that each element came from, and `sorted`, unless it is NULL, the elements. If
 * their rows are shorter than those of `input` they get the first so many, which costs less. */
void tni_plan_sort(tni_plan *plan, tni_array input, bool descending, const tni_array *sorted,
                   tni_array positions);

/* Fills each row of `picked` with the elements at its row of `positions` in its row of `input`. */
void tni_plan_pick(tni_plan *plan, tni_array picked, tni_array input, tni_array positions);

typedef enum tni_key_order {
  TNI_ASCENDING,
  TNI_DESCENDING,
  TNI_ASCENDING_AFTER_NAN,
  TNI_ALREADY_KEYS
} tni_key_order;

/* Starts a kernel with key_of(bits), which turns an element of `dtype`, read as TNI_AS_BITS, into a
 * `natural` that is less for those that come earlier in `order`. */
void tni_plan_keyed_kernel(tni_plan *plan, const char *kernel, tn_dtype dtype, tni_key_order order);

/* What holds the keys of a dtype. */
static inline tn_dtype tni_key_dtype(tn_dtype dtype) {
  return tni_element_bytes(dtype) == 8 ? TN_INT64 : TN_INT32;
}

static inline int64_t tni_row_length(const tni_array *array) {
  return array->rank ? array->sizes[array->rank - 1] : 1;
}

/* The lines of `tensor` along `dim`, as rows. */
static inline tni_array tni_rows_along(const tn_tensor *tensor, int64_t dim) {
  return tni_axis_moved(tni_array_of(tensor), (int32_t)dim, -1);
}

static inline tni_array tni_plan_rows(tni_plan *plan, tn_dtype dtype, int64_t rows,
                                      int64_t length) {
  return tni_plan_scratch(plan, dtype, (tn_ints){(int64_t[]){rows, length}, 2});
}

/* The narrowest dtype for positions in a row of `length`. */
static inline tn_dtype tni_position_dtype(int64_t length) {
  return length <= INT32_MAX ? TN_INT32 : TN_INT64;
}

#endif
