/* Sorting the rows of a matrix, and what kernels that work a row at a time share. */
#ifndef TENON_CPU_KERNELS_SORTING_ROWS_H
#define TENON_CPU_KERNELS_SORTING_ROWS_H

#include "cpu/kernels/sorting/keys.h"
#include "cpu/kernels/staging.h"

/* The work of sorting one element, in the units of tni_parallel_for. */
enum { TNI_SORT_COST = 32 };

typedef struct tni_rows {
  tni_sequence first;
  int64_t count;
} tni_rows;

/* The lines of `input` along `dim`. It is not empty. */
tni_rows tni_stage_rows(tni_stage *stage, const tn_tensor *input, int64_t dim, bool descending);

/* Ends a kernel that has run out of memory unless it `succeeded`. */
tn_error *tni_finish_rows(tni_stage *stage, bool succeeded);

/* Does one item, and returns false if there is no memory. */
typedef bool tni_scratch_task(void *context, int64_t item, uint64_t *scratch);

/* As tni_parallel_for, with `words` of scratch space for each thread. False if there is no memory.
 */
bool tni_each_with_scratch(int64_t count, int64_t cost, int64_t words, tni_scratch_task *task,
                           void *context);

/* The `cost` with which to share out rows whose task can itself use threads: none, if there are too
 * few to keep all of them busy. */
int64_t tni_cost_across_rows(int64_t count, int64_t cost);

/* Whether tni_sort_rows would sort several of these at once, in the lanes of a vector. */
bool tni_sorts_in_lanes(const tni_rows *rows);

/* Is given the stable orders of `rows` rows from `first` on, end to end, on any thread. */
typedef void tni_order_visitor(void *context, int64_t first, int64_t rows, const uint64_t *orders);

/* Keeps every row's order in `orders`, and shows it to `visit`. Either may be NULL. False if there
 * is no memory. */
bool tni_sort_rows(const tni_rows *rows, uint64_t *orders, tni_order_visitor *visit, void *context);

/* Fills `rows` rows of `values` from `first` on, each with the elements at the next `count`
 * positions in that row of `source`. */
void tni_gather_rows(char *values, const tni_rows *source, int64_t first, int64_t rows,
                     const uint64_t *positions, int64_t count);

#endif
