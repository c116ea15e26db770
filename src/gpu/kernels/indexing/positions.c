/* Kernels whose results are indices. */
#include "gpu/kernels/indexing/positions.h"

#include <inttypes.h>

#include "generated/natives.h"
#include "gpu/kernels/indexing/indices.h"
#include "gpu/kernels/sorting.h"

enum { RUN = 32, WORD = 32 };

static void launch_runs(tni_plan *plan, tni_array counts, int64_t rows, int64_t length) {
  int64_t runs = tni_groups_covering(length, RUN);
  tni_plan_input(plan, "counts", TNI_AS_I64, counts);
  tni_plan_constant(plan, "RUN", RUN);
  tni_plan_index(plan, "length", length);
  tni_plan_divisor(plan, "runs", runs);
  tni_plan_for_items(plan, rows * runs);
}

/* Each thread starts its run from the total of the runs before it, which are counted likewise. */
void tni_plan_running_counts(tni_plan *plan, tni_array totals, tni_array counts, int64_t length) {
  if (length == 0) return;
  int64_t rows = tni_array_numel(&totals) / length, runs = tni_groups_covering(length, RUN);
  tni_array carried = totals; /* which a lone run does not read */
  if (runs > 1) {
    tni_array of_runs = tni_plan_rows(plan, TN_INT64, rows, runs);
    tni_plan_kernel(plan, "positions.total_run", TN_INT64);
    tni_plan_output(plan, "totals", TNI_AS_I64, of_runs);
    launch_runs(plan, counts, rows, length);
    carried = tni_plan_rows(plan, TN_INT64, rows, runs);
    tni_plan_running_counts(plan, carried, of_runs, runs);
  }
  tni_plan_kernel(plan, "positions.count_run", TN_INT64);
  tni_plan_input(plan, "carried", TNI_AS_I64, carried);
  tni_plan_output(plan, "totals", TNI_AS_I64, totals);
  launch_runs(plan, counts, rows, length);
}

void tni_plan_segment_numbers(tni_plan *plan, tni_array numbers, tni_array bounds) {
  tni_plan_kernel(plan, "positions.find_segment", TN_INT64);
  tni_plan_input(plan, "bounds", TNI_AS_INDEX, bounds);
  tni_plan_output(plan, "numbers", TNI_AS_INDEX, numbers);
  tni_plan_index(plan, "segments", tni_row_length(&bounds) - 1);
  tni_plan_divisor(plan, "length", tni_row_length(&numbers));
  tni_plan_for_items(plan, tni_array_numel(&numbers));
}

tni_gpu_marks tni_plan_marks(tni_plan *plan, tni_array input) {
  tni_gpu_marks marks = {.length = tni_array_numel(&input)};
  int64_t words = tni_groups_covering(marks.length, WORD);
  if (words == 0) return marks;
  tni_array counts = tni_plan_scratch(plan, TN_INT64, TN_INTS(words));
  marks.words = tni_plan_scratch(plan, TN_INT32, TN_INTS(words));
  marks.totals = tni_plan_scratch(plan, TN_INT64, TN_INTS(words));
  tni_plan_kernel(plan, "positions.mark", TN_INT64);
  tni_plan_input(plan, "input", TNI_AS_BOOL, input);
  tni_plan_output(plan, "words", TNI_AS_BITS, marks.words);
  tni_plan_output(plan, "counts", TNI_AS_I32, counts);
  tni_plan_index(plan, "length", marks.length);
  tni_plan_for_items(plan, words);
  tni_plan_running_counts(plan, marks.totals, counts, words);
  marks.count = tni_plan_await_element(plan, marks.totals, words - 1).integer;
  return marks;
}

void tni_plan_list_marks(tni_plan *plan, tni_array positions, const tni_gpu_marks *marks) {
  if (marks->count == 0) return;
  tni_plan_kernel(plan, "positions.list_mark", TN_INT64);
  tni_plan_input(plan, "words", TNI_AS_BITS, marks->words);
  tni_plan_input(plan, "totals", TNI_AS_INDEX, marks->totals);
  tni_plan_output(plan, "positions", TNI_AS_INDEX, positions);
  tni_plan_for_items(plan, marks->length);
}

/* Fills a row of `result` for each of `sizes`, whose product is `limit`. */
static void unravel(tni_plan *plan, const tn_tensor *result, tni_array positions, tn_ints sizes,
                    int64_t limit) {
  int64_t stride = limit;
  for (int32_t axis = 0; axis < sizes.count && result->numel; axis++) {
    tni_plan_kernel(plan, "positions.unravel", TN_INT64);
    tni_plan_input(plan, "positions", TNI_AS_INDEX, positions);
    tni_plan_output(plan, "output", TNI_AS_INDEX, tni_narrowed(tni_array_of(result), 0, axis, 1));
    tni_plan_index(plan, "limit", limit); /* so that an index can hold any position */
    tni_plan_divisor(plan, "size", sizes.data[axis]);
    tni_plan_divisor(plan, "stride", stride /= sizes.data[axis]);
    tni_plan_for_items(plan, result->numel / sizes.count);
  }
}

tn_error *tni_gpu_nonzero(tn_tensor *const *results, const tn_tensor *input) {
  int32_t rank = input->spec.rank;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_gpu_marks marks = tni_plan_marks(&plan, tni_array_of(input));
  tni_plan_take(&plan, tni_settle_sizes(results[0], TN_INTS(rank, marks.count)));
  if (rank == 1) tni_plan_list_marks(&plan, tni_array_of(results[0]), &marks);
  if (rank > 1) {
    tni_array positions =
        tni_plan_scratch(&plan, tni_position_dtype(marks.length), TN_INTS(marks.count));
    tni_plan_list_marks(&plan, positions, &marks);
    unravel(&plan, results[0], positions, tni_spec_sizes(&input->spec), marks.length);
  }
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_unravel_index(tn_tensor *const *results, const tn_tensor *indices,
                                tn_ints shape) {
  if (results[0]->numel == 0) return NULL;
  tni_spec spec;
  TNI_TRY(tni_spec_of_sizes(&spec, TN_INT64, shape));
  int64_t limit = tni_spec_numel(&spec), bad;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (tni_plan_find_outside(&plan, indices, 0, limit, &bad))
    tni_plan_take(&plan,
                  tni_fail(TN_ERROR_INDEX,
                           "index %" PRId64 " is out of range for shape %s, of size %" PRId64, bad,
                           tni_sizes_phrase(shape).text, limit));
  if (!plan.error) unravel(&plan, results[0], tni_array_of(indices), shape, limit);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_repeat_positions(tn_tensor *const *results, const tn_tensor *repeats,
                                   bool is_sized) {
  int64_t count = repeats->numel;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_array bounds = tni_plan_scratch(&plan, TN_INT64, TN_INTS(count + 1));
  tni_plan_copy(&plan, tni_narrowed(bounds, 0, 0, 1), tni_array_or(NULL, 0));
  tni_plan_running_counts(&plan, tni_narrowed(bounds, 0, 1, count), tni_array_of(repeats), count);
  int64_t total = tni_plan_await_element(&plan, bounds, count).integer;
  if (total < 0 || (is_sized && total != results[0]->numel)) {
    tn_tensor *result = tni_plan_await_tensor(&plan, results[0]);
    const tn_tensor *given = tni_plan_await_tensor(&plan, repeats);
    if (given) tni_plan_take(&plan, tni_cpu_repeat_positions(&result, given, is_sized));
  } else if (!is_sized) {
    tni_plan_take(&plan, tni_settle_sizes(results[0], TN_INTS(total)));
  }
  tni_plan_segment_numbers(&plan, tni_array_of(results[0]), bounds);
  return tni_plan_close(&plan);
}
