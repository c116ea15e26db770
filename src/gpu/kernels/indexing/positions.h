/* Prefix sums, and the lists of positions that come of them. */
#ifndef TENON_GPU_KERNELS_INDEXING_POSITIONS_H
#define TENON_GPU_KERNELS_INDEXING_POSITIONS_H

#include "gpu/plan.h"

/* Fills `totals` (int64) with the running sums of `counts`, in rows of `length`. In each row, they
 * are -1 from the first count on that is negative or makes them overflow. */
void tni_plan_running_counts(tni_plan *plan, tni_array totals, tni_array counts, int64_t length);

/* Fills each row of `numbers` with the segment that each of its positions is in, or the number of
 * segments if it is in none. They lie between the rising `bounds` of that row. */
void tni_plan_segment_numbers(tni_plan *plan, tni_array numbers, tni_array bounds);

/* Which elements of an array are not zero. */
typedef struct tni_gpu_marks {
  int64_t length, count; /* of the elements, and of those that are marked */
  tni_array words, totals;
} tni_gpu_marks;

/* Waits for the count. */
tni_gpu_marks tni_plan_marks(tni_plan *plan, tni_array input);

/* Fills `positions` with those of the marks, in row-major order. */
void tni_plan_list_marks(tni_plan *plan, tni_array positions, const tni_gpu_marks *marks);

#endif
