/* Groups equal rows of a matrix. Each row is flagged if it differs from the one before, in sorted
 * order or as they come, and the running count of the flags numbers the groups. */
#include "generated/natives.h"
#include "gpu/kernels/sorting.h"
#include "gpu/kernels/tuple_scan.h"

typedef struct grouping {
  int64_t rows;
  tni_array order; /* without storage, if the rows keep their places */
  tni_array flags, numbers;
} grouping;

/* One row of keys in the order of the matrix's rows, from its `columns`. Each round replaces two
 * columns with one that holds the ranks of both. Each NaN has a rank of its own. */
static tni_array joined_columns(tni_plan *plan, tni_array columns, int64_t count, int64_t rows) {
  for (; count > 1; count = (count + 1) / 2) {
    tni_array order = tni_plan_rows(plan, TN_INT32, count, rows);
    tni_array sorted = tni_plan_rows(plan, columns.dtype, count, rows);
    tni_array ranks = tni_plan_rows(plan, TN_INT32, count, rows);
    tni_plan_sort(plan, columns, false, &sorted, order);
    tni_array starts = tni_plan_run_starts(plan, sorted);
    tni_plan_kernel(plan, "distinct.put_back_rank", TN_INT32);
    tni_plan_input(plan, "order", TNI_AS_INDEX, order);
    tni_plan_input(plan, "starts", TNI_AS_INDEX, starts);
    tni_plan_output(plan, "ranks", TNI_AS_INDEX, ranks);
    tni_plan_divisor(plan, "rows", rows);
    tni_plan_for_items(plan, count * rows);

    columns = tni_plan_rows(plan, TN_INT64, (count + 1) / 2, rows);
    tni_plan_kernel(plan, "distinct.join_ranks", TN_INT64);
    tni_plan_input(plan, "ranks", TNI_AS_I64, ranks);
    tni_plan_output(plan, "joined", TNI_AS_I64, columns);
    tni_plan_divisor(plan, "rows", rows);
    tni_plan_index(plan, "rank_count", count * rows);
    tni_plan_for_items(plan, (count + 1) / 2 * rows);
  }
  return columns;
}

static tni_array flag_changes(tni_plan *plan, tni_array matrix, int64_t rows, int64_t width) {
  tni_array changes = tni_plan_rows(plan, TN_INT32, rows, width);
  tni_plan_keyed_kernel(plan, "distinct.flag_change", matrix.dtype, TNI_ASCENDING);
  tni_plan_input(plan, "matrix", TNI_AS_BITS, matrix);
  tni_plan_output(plan, "flags", TNI_AS_BOOL, changes);
  tni_plan_index(plan, "columns", width);
  tni_plan_for_items(plan, rows * width);
  if (width == 1) return changes;
  tni_array firsts = tni_plan_rows(plan, TN_INT64, rows, 1);
  tni_array flags = tni_plan_rows(plan, TN_INT32, rows, 1);
  tni_plan_extremes(plan, firsts, changes, true);
  tni_plan_pick(plan, flags, changes, firsts);
  return flags;
}

static grouping flag_groups(tni_plan *plan, const tn_tensor *matrix, bool sort) {
  int64_t rows = matrix->spec.sizes[0], width = matrix->spec.sizes[1];
  if (!sort)
    return (grouping){rows, .flags = flag_changes(plan, tni_array_of(matrix), rows, width)};
  tni_array keys = joined_columns(plan, tni_rows_along(matrix, 0), width, rows);
  tni_array sorted = tni_plan_rows(plan, keys.dtype, 1, rows);
  tni_array order = tni_plan_rows(plan, tni_position_dtype(rows), 1, rows);
  tni_plan_sort(plan, keys, false, &sorted, order);
  return (grouping){rows, order, .flags = flag_changes(plan, sorted, rows, 1)};
}

static void start_numbering(tni_plan *plan, const void *context) {
  const grouping *job = context;
  tni_plan_kernel(plan, "distinct.scan_tuples", TN_INT64);
  tni_plan_input(plan, "flags", TNI_AS_I64, job->flags);
  tni_plan_output(plan, "numbers", TNI_AS_I64, job->numbers);
}

static void describe_groups(tni_plan *plan, const grouping *job, tn_tensor *const *results) {
  int64_t count = results[0]->numel;
  tni_array begins = tni_plan_rows(plan, TN_INT64, 1, count + 1);
  tni_plan_kernel(plan, "distinct.describe_row", TN_INT64);
  tni_plan_input(plan, "flags", TNI_AS_BOOL, job->flags);
  tni_plan_input(plan, "numbers", TNI_AS_INDEX, job->numbers);
  if (job->order.storage) tni_plan_input(plan, "order", TNI_AS_INDEX, job->order);
  tni_plan_output(plan, "firsts", TNI_AS_INDEX, tni_array_of(results[0]));
  if (results[1]->numel) tni_plan_output(plan, "labels", TNI_AS_INDEX, tni_array_of(results[1]));
  tni_plan_output(plan, "begins", TNI_AS_INDEX, begins);
  tni_plan_index(plan, "rows", job->rows);
  tni_plan_for_items(plan, job->rows);

  tni_plan_kernel(plan, "distinct.measure_group", TN_INT64);
  tni_plan_input(plan, "begins", TNI_AS_INDEX, begins);
  tni_plan_output(plan, "sizes", TNI_AS_INDEX, tni_array_of(results[2]));
  tni_plan_for_items(plan, results[2]->numel);
}

static tn_error *make_room(tn_tensor *const *results, int64_t count, bool sized) {
  TNI_TRY(tni_settle_sizes(results[0], TN_INTS(count)));
  return sized ? tni_settle_sizes(results[2], TN_INTS(count)) : NULL;
}

tn_error *tni_gpu_group_rows(tn_tensor *const *results, const tn_tensor *matrix, bool sort,
                             bool sized) {
  if (matrix->numel == 0) return make_room(results, 0, sized);
  if (sort && matrix->spec.sizes[1] > 1 && matrix->spec.sizes[0] > INT32_MAX)
    return tni_fail(TN_ERROR_DEVICE, "a GPU cannot sort 2^31 or more slices along dim");
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  grouping job = flag_groups(&plan, matrix, sort);
  job.numbers = tni_plan_rows(&plan, TN_INT64, 1, job.rows);
  tni_plan_tuple_scan(&plan,
                      &(tni_tuple_scan){{1, job.rows, 1}, 1, TN_INT64, start_numbering, &job});
  int64_t count = tni_plan_await_element(&plan, job.numbers, job.rows - 1).integer + 1;
  if (!plan.error && tni_plan_take(&plan, make_room(results, count, sized)))
    describe_groups(&plan, &job, results);
  return tni_plan_close(&plan);
}
