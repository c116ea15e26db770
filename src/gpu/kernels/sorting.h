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

/* Fills `picked` with the elements at `positions`, of which each row of `input` has as many. */
void tni_plan_pick(tni_plan *plan, tni_array picked, tni_array input, tni_array positions);

/* Stores the position of the first largest, or else smallest, element of each row. NaN is both. */
void tni_plan_extremes(tni_plan *plan, tni_array positions, tni_array input, bool largest);

/* Waits for the position of the first of a row of `flags` that holds. */
int64_t tni_plan_await_first(tni_plan *plan, tni_array flags);

/* For each element of sorted rows, the place at which those that equal it start. NaN equals none.
 */
tni_array tni_plan_run_starts(tni_plan *plan, tni_array sorted);

typedef enum tni_key_order {
  TNI_ASCENDING,
  TNI_DESCENDING,
  TNI_ASCENDING_AFTER_NAN,
  TNI_ALREADY_KEYS
} tni_key_order;

/* Starts a kernel with key_of(bits), which turns an element of `dtype`, read as TNI_AS_BITS, into a
 * `natural` that is less for those that come earlier in `order`. */
void tni_plan_keyed_kernel(tni_plan *plan, const char *kernel, tn_dtype dtype, tni_key_order order);

/* The order in which the extreme element comes first. */
static inline tni_key_order tni_extreme_first(bool largest) {
  return largest ? TNI_DESCENDING : TNI_ASCENDING_AFTER_NAN;
}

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
