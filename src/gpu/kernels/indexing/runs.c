/* A long run is never walked term by term. Blocks of 16, 256, ... positions that lie within one run
 * are totalled first, each from 16 of the size below, and the run's thread takes the largest blocks
 * that fit. That also keeps long sums accurate. */
#include "gpu/kernels/indexing/runs.h"

#include <math.h>

#include "gpu/kernels/sorting.h"

enum { LEVEL_BITS = 4 };

tni_runs tni_plan_sorted_runs(tni_plan *plan, const tni_route *route, tni_action action) {
  tni_array lines = tni_without_repeats(route->indices, route->axis);
  tn_ints sizes = {lines.sizes, lines.rank}, all = {route->indices.sizes, lines.rank};
  tn_dtype key_dtype = tni_position_dtype(route->size);
  tni_array keys = lines;
  if (keys.dtype != key_dtype) {
    keys = tni_plan_scratch(plan, key_dtype, sizes);
    tni_plan_copy(plan, keys, lines);
  }
  tni_array sorted = tni_plan_scratch(plan, key_dtype, sizes);
  tni_array sources = tni_plan_scratch(plan, tni_position_dtype(route->length), sizes);
  tni_runs runs = tni_runs_of(*route, action);
  if (plan->error) return runs;
  tni_array sorted_rows = tni_axis_moved(sorted, route->axis, -1);
  tni_plan_sort(plan, tni_axis_moved(keys, route->axis, -1), false, &sorted_rows,
                tni_axis_moved(sources, route->axis, -1));
  runs.route.indices = tni_expanded(sorted, all);
  runs.sources = tni_expanded(sources, all);
  runs.has_sources = true;
  return runs;
}

static tn_dtype working_dtype(const tni_runs *runs) {
  return tni_port_dtype(TNI_AS_VALUE, runs->route.indexed.dtype);
}

static tn_value identity_of(const tni_runs *runs) {
  tn_dtype dtype = working_dtype(runs);
  int64_t most = dtype == TN_INT64 ? INT64_MAX : INT32_MAX;
  switch (runs->action) {
  case TNI_ADD: return tn_value_float(-0.0);
  case TNI_MAXIMUM:
    return tni_is_inexact(dtype) ? tn_value_float(-INFINITY) : tn_value_int(-most - 1);
  case TNI_MINIMUM: return tni_is_inexact(dtype) ? tn_value_float(INFINITY) : tn_value_int(most);
  default: return tn_value_int(1);
  }
}

static void describe_runs(tni_plan *plan, const char *kernel, const tni_runs *runs,
                          tni_port_type type) {
  const tni_route *route = &runs->route;
  tni_plan_kernel(plan, kernel, working_dtype(runs));
  tni_plan_input(plan, "plain", type, route->plain);
  tni_plan_input(plan, "indices", TNI_AS_INDEX, route->indices);
  tni_plan_input(plan, "sources", TNI_AS_INDEX, runs->sources);
  tni_plan_flag(plan, "HAS_SOURCES", runs->has_sources);
  tni_plan_index(plan, "source_count", runs->source_count);
  tni_plan_index(plan, "size", route->size);
  tni_plan_divisor(plan, "length", route->length);
  tni_plan_divisor(plan, "inner", route->inner);
}

/* The totals of the blocks are [outer, count, inner], with the smallest size first. */
typedef struct blocks {
  tni_array totals;
  int64_t count;
} blocks;

static void describe_fold(tni_plan *plan, const char *kernel, const tni_runs *runs,
                          const blocks *blocks) {
  describe_runs(plan, kernel, runs, TNI_AS_VALUE);
  tni_plan_constant(plan, "LEVEL_BITS", LEVEL_BITS);
  tni_plan_input(plan, "scales", TNI_AS_VALUE, runs->scales);
  tni_plan_index(plan, "skipped", runs->skipped);
  tni_plan_index(plan, "action", runs->action);
  tni_plan_number(plan, "identity", TNI_AS_VALUE, identity_of(runs));
  tni_plan_updated(plan, "blocks", TNI_AS_VALUE, tni_by_offset(blocks->totals));
  tni_plan_index(plan, "block_count", blocks->count);
}

static blocks total_blocks(tni_plan *plan, const tni_runs *runs, bool has_long_runs) {
  const tni_route *route = &runs->route;
  int64_t smallest = has_long_runs ? route->length >> LEVEL_BITS : 0;
  blocks blocks = {0};
  for (int64_t count = smallest; count; count >>= LEVEL_BITS)
    blocks.count += count;
  blocks.totals = tni_plan_scratch(plan, working_dtype(runs),
                                   TN_INTS(route->outer * blocks.count * route->inner + 1));
  for (int64_t count = smallest, first = 0, span = 1; count; first += count, count >>= LEVEL_BITS) {
    describe_fold(plan, "runs.total_block", runs, &blocks);
    tni_plan_index(plan, "span", span <<= LEVEL_BITS);
    tni_plan_index(plan, "first_block", first);
    tni_plan_divisor(plan, "level_count", count);
    tni_plan_for_items(plan, route->outer * count * route->inner);
  }
  return blocks;
}

static void fold_runs(tni_plan *plan, const tni_runs *runs, bool has_long_runs) {
  const tni_route *route = &runs->route;
  int64_t count = route->outer * route->length * route->inner;
  if (count == 0 || route->size == 0) return;
  blocks blocks = total_blocks(plan, runs, has_long_runs);
  tni_array earlier = route->plain;
  if (runs->action == TNI_RUNNING_PRODUCT) {
    earlier = tni_plan_scratch(plan, earlier.dtype, (tn_ints){earlier.sizes, earlier.rank});
    describe_fold(plan, "runs.fold_earlier", runs, &blocks);
    tni_plan_input(plan, "indexed", TNI_AS_VALUE, route->indexed);
    tni_plan_output(plan, "earlier", TNI_AS_VALUE, earlier);
    tni_plan_for_items(plan, count);
  }
  describe_fold(plan, "runs.fold_run", runs, &blocks);
  tni_plan_updated(plan, "indexed", TNI_AS_VALUE, route->indexed);
  tni_plan_for_items(plan, count);
  if (runs->action == TNI_RUNNING_PRODUCT) tni_plan_copy(plan, route->plain, earlier);
}

void tni_plan_fold_runs(tni_plan *plan, const tni_runs *runs) {
  fold_runs(plan, runs, true);
}

void tni_plan_fold_afresh(tni_plan *plan, const tni_runs *runs) {
  tn_value start = runs->action == TNI_ADD ? tn_value_int(0) : identity_of(runs);
  tni_plan_copy(plan, runs->route.indexed, tni_array_of_value(start));
  fold_runs(plan, runs, true);
}

void tni_plan_write(tni_plan *plan, const tni_route *route, tni_action action, bool distinct) {
  int64_t count = route->outer * route->length * route->inner;
  if (count == 0 || plan->error) return;
  tni_array terms = tni_without_repeats(route->plain, -1);
  bool needs_order =
      !distinct && route->length > 1 && (action != TNI_WRITE || tni_array_numel(&terms) > 1);
  tni_runs runs =
      needs_order ? tni_plan_sorted_runs(plan, route, action) : tni_runs_of(*route, action);
  if (action != TNI_WRITE) {
    fold_runs(plan, &runs, needs_order);
    return;
  }
  describe_runs(plan, "runs.write_last", &runs, TNI_AS_BITS);
  tni_plan_output(plan, "indexed", TNI_AS_BITS, route->indexed);
  tni_plan_for_items(plan, count);
}
