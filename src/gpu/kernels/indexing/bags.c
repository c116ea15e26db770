/* Bags of rows of a table, as in cpu/kernels/indexing/bags.c. A bag is a run of the positions of
 * `input`, whose sources are rows. */
#include "generated/natives.h"
#include "gpu/kernels/indexing/positions.h"
#include "gpu/kernels/indexing/runs.h"
#include "gpu/kernels/sorting.h"

typedef struct bags {
  tni_array table, rows;
  tni_array numbers; /* the bag of each position, or `count` if it is in none */
  int64_t count, length, width, padding;
} bags;

/* `table` may be a result, whose elements are not read. */
static bags open_bags(tni_plan *plan, const tn_tensor *table, const tn_tensor *input,
                      const tn_tensor *bounds, int64_t padding) {
  bags bags = {tni_array_of(table),    tni_array_of(input),           .count = bounds->numel - 1,
               .length = input->numel, .width = table->spec.sizes[1], .padding = padding};
  tni_plan_open(plan, tni_device_of(table));
  tni_plan_check_indices(plan, &(tni_indices){input, "weight", .indexed = table});
  bags.numbers = tni_plan_scratch(plan, tni_position_dtype(bags.count), TN_INTS(bags.length));
  tni_plan_segment_numbers(plan, bags.numbers, tni_array_of(bounds));
  return bags;
}

static void fold_bags(tni_plan *plan, const bags *bags, const tn_tensor *result,
                      const tn_tensor *scales, tni_action action) {
  tni_runs runs = tni_runs_of(
      tni_route_by_slices(tni_array_of(result), 0, 1, bags->numbers, bags->table), action);
  runs.has_sources = true;
  runs.sources = tni_along_route(&runs.route, bags->rows);
  runs.scales = tni_along_route(&runs.route, tni_array_or(scales, 1));
  runs.source_count = bags->table.sizes[0];
  runs.skipped = bags->padding;
  tni_plan_fold_afresh(plan, &runs);
}

static void describe_bags(tni_plan *plan, const char *kernel, const bags *bags) {
  tni_plan_kernel(plan, kernel, bags->table.dtype);
  tni_plan_input(plan, "table", TNI_AS_REAL, bags->table);
  tni_plan_input(plan, "rows", TNI_AS_INDEX, bags->rows);
  tni_plan_input(plan, "numbers", TNI_AS_INDEX, bags->numbers);
  tni_plan_index(plan, "count", bags->count);
  tni_plan_index(plan, "length", bags->length);
  tni_plan_divisor(plan, "width", bags->width);
  tni_plan_index(plan, "padding", bags->padding);
}

tn_error *tni_gpu_bag_sums(tn_tensor *const *results, const tn_tensor *weight,
                           const tn_tensor *input, const tn_tensor *bounds, const tn_tensor *scales,
                           int64_t padding) {
  tni_plan plan;
  bags bags = open_bags(&plan, weight, input, bounds, padding);
  fold_bags(&plan, &bags, results[0], scales, TNI_ADD);
  return tni_plan_close(&plan);
}

/* First the maxima, and then the least position that has each. */
tn_error *tni_gpu_bag_maxima(tn_tensor *const *results, const tn_tensor *weight,
                             const tn_tensor *input, const tn_tensor *bounds, int64_t padding) {
  tni_plan plan;
  bags bags = open_bags(&plan, weight, input, bounds, padding);
  fold_bags(&plan, &bags, results[0], NULL, TNI_MAXIMUM);
  tni_array ties = tni_plan_rows(&plan, tni_position_dtype(bags.length), bags.length, bags.width);
  describe_bags(&plan, "bags.find_tie", &bags);
  tni_plan_input(&plan, "maxima", TNI_AS_REAL, tni_array_of(results[0]));
  tni_plan_output(&plan, "ties", TNI_AS_INDEX, ties);
  tni_plan_for_items(&plan, bags.length * bags.width);
  tni_runs runs = tni_runs_of(
      tni_route_by_slices(tni_array_of(results[1]), 0, 1, bags.numbers, ties), TNI_MINIMUM);
  tni_plan_fold_afresh(&plan, &runs);
  describe_bags(&plan, "bags.choose_row", &bags);
  tni_plan_index(&plan, "table_rows", weight->spec.sizes[0]);
  tni_plan_output(&plan, "maxima", TNI_AS_REAL, tni_array_of(results[0]));
  tni_plan_updated(&plan, "chosen", TNI_AS_I64, tni_array_of(results[1]));
  tni_plan_for_items(&plan, results[0]->numel);
  return tni_plan_close(&plan);
}

/* The elements of `vector` in the order of the sorted `runs`. */
static tni_array in_order_of(tni_plan *plan, const tni_runs *runs, tni_array vector) {
  if (!vector.storage) return vector;
  tni_array picked = tni_plan_scratch(plan, vector.dtype, TN_INTS(runs->route.length));
  tni_route route = tni_route_by_slices(vector, 0, 1, picked, picked);
  route.indices = tni_without_repeats(runs->sources, 1);
  tni_plan_read(plan, &route, NULL);
  return tni_along_route(&runs->route, picked);
}

/* Here the runs are those of the sorted rows, and their sources are bags. */
tn_error *tni_gpu_spread_bags(tn_tensor *const *results, const tn_tensor *of_bags,
                              const tn_tensor *input, const tn_tensor *bounds,
                              const tn_tensor *scales, int64_t padding) {
  if (results[0]->numel == 0) return NULL;
  tni_plan plan;
  bags bags = open_bags(&plan, results[0], input, bounds, padding);
  tni_route route = tni_route_by_slices(bags.table, 0, 1, bags.rows, tni_array_of(of_bags));
  tni_runs runs =
      bags.length ? tni_plan_sorted_runs(&plan, &route, TNI_ADD) : tni_runs_of(route, TNI_ADD);
  runs.scales = in_order_of(&plan, &runs, tni_array_or(scales, 1));
  runs.sources = in_order_of(&plan, &runs, bags.numbers);
  runs.source_count = runs.skipped = bags.count;
  tni_plan_fold_afresh(&plan, &runs);
  if (padding >= 0)
    tni_plan_copy(&plan, tni_narrowed(bags.table, 0, padding, 1), tni_array_or(NULL, 0));
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_bag_dots(tn_tensor *const *results, const tn_tensor *weight,
                           const tn_tensor *of_bags, const tn_tensor *input,
                           const tn_tensor *bounds, int64_t padding) {
  enum { TERMS_PER_LANE = 8 };
  tni_plan plan;
  bags bags = open_bags(&plan, weight, input, bounds, padding);
  int64_t team = 1;
  while (team < TNI_GROUP_LANES && team * TERMS_PER_LANE < bags.width)
    team *= 2;
  describe_bags(&plan, "bags.dot_with_bag", &bags);
  tni_plan_input(&plan, "of_bags", TNI_AS_REAL, tni_array_of(of_bags));
  tni_plan_output(&plan, "dots", TNI_AS_REAL, tni_array_of(results[0]));
  tni_plan_divisor(&plan, "team", team);
  tni_plan_for_groups(&plan, tni_groups_covering(bags.length, TNI_GROUP_LANES / team));
  return tni_plan_close(&plan);
}
