/* A merge sort. A group sorts a tile, which holds several short rows or a part of a long one.
 * Passes then merge the parts in pairs. If few elements are wanted, the best of each part are
 * sorted afresh instead. */
#include "gpu/kernels/sorting.h"

static int64_t bits_of_infinity(tn_dtype dtype) {
  switch (dtype) {
  case TN_FLOAT16: return 0x7C00;
  case TN_BFLOAT16: return 0x7F80;
  case TN_FLOAT32: return 0x7F800000;
  case TN_FLOAT64: return 0x7FF0000000000000;
  default: return 0;
  }
}

void tni_plan_keyed_kernel(tni_plan *plan, const char *kernel, tn_dtype dtype,
                           tni_key_order order) {
  bool has_sign = dtype != TN_BOOL && dtype != TN_UINT8 && order != TNI_ALREADY_KEYS;
  uint64_t sign = (uint64_t)has_sign << ((8 * tni_element_bytes(dtype) - 1) & 63);
  tni_plan_kernel(plan, kernel, tni_key_dtype(dtype));
  tni_plan_number(plan, "key_sign", TNI_AS_WHOLE, tn_value_int((int64_t)sign));
  tni_plan_number(plan, "key_infinity", TNI_AS_WHOLE, tn_value_int(bits_of_infinity(dtype)));
  tni_plan_number(plan, "key_flip", TNI_AS_WHOLE, tn_value_int(-(order == TNI_DESCENDING)));
  tni_plan_number(plan, "key_of_nan", TNI_AS_WHOLE, tn_value_int(-(order == TNI_ASCENDING)));
}

/* Rows that are on their way to being sorted. At first the keys are the elements themselves, and
 * there are no positions. */
typedef struct draft {
  tni_array keys, positions;
  tni_key_order order;
  int64_t rows, length;
  tn_dtype position_dtype;
} draft;

/* So that a tile's keys and their origins fit in 16 KB. */
static int32_t elements_per_lane(const draft *draft) {
  return tni_key_dtype(draft->keys.dtype) == TN_INT64 ? 4 : 8;
}

static int64_t tile_length(const draft *draft) {
  return (int64_t)elements_per_lane(draft) * TNI_GROUP_LANES;
}

static draft next_draft(tni_plan *plan, const draft *from, int64_t length) {
  draft next = *from;
  next.keys = tni_plan_rows(plan, tni_key_dtype(from->keys.dtype), from->rows, length);
  next.positions = tni_plan_rows(plan, from->position_dtype, from->rows, length);
  next.order = TNI_ALREADY_KEYS;
  next.length = length;
  return next;
}

/* The last draft has no keys. */
static void start_pass(tni_plan *plan, const char *kernel, const draft *from, const draft *to) {
  tni_plan_keyed_kernel(plan, kernel, from->keys.dtype, from->order);
  tni_plan_constant(plan, "EACH", elements_per_lane(from));
  tni_plan_input(plan, "keys", TNI_AS_BITS, from->keys);
  if (from->positions.storage) tni_plan_input(plan, "positions", TNI_AS_I64, from->positions);
  if (to->keys.storage) tni_plan_output(plan, "new_keys", TNI_AS_BITS, to->keys);
  tni_plan_output(plan, "new_positions", TNI_AS_I64, to->positions);
  tni_plan_index(plan, "length", from->length);
  tni_plan_index(plan, "new_length", to->length);
}

/* Keeps the first `kept` of each part. */
static void sort_tiles(tni_plan *plan, const draft *from, const draft *to, int64_t kept) {
  int64_t tile = tile_length(from), parts = tni_groups_covering(from->length, tile), span = 1;
  while (span < from->length && span < tile)
    span *= 2;
  start_pass(plan, "merge_sort.sort_tile", from, to);
  tni_plan_flag(plan, "IS_FIRST", !from->positions.storage);
  tni_plan_index(plan, "rows", from->rows);
  tni_plan_index(plan, "kept", kept);
  tni_plan_divisor(plan, "span", span);
  tni_plan_divisor(plan, "parts", parts);
  tni_plan_for_groups(plan, parts * tni_groups_covering(from->rows, tile / span));
}

static void merge_runs(tni_plan *plan, const draft *from, const draft *to, int64_t run) {
  int64_t parts = tni_groups_covering(to->length, tile_length(from));
  start_pass(plan, "merge_sort.merge_tile", from, to);
  tni_plan_index(plan, "run", run);
  tni_plan_divisor(plan, "parts", parts);
  tni_plan_for_groups(plan, parts * from->rows);
}

static void find_order(tni_plan *plan, draft now, const draft *last) {
  int64_t tile = tile_length(&now), wanted = last->length;
  while (now.length > tile && wanted <= tile / 2) {
    int64_t rest = now.length % tile;
    draft best =
        next_draft(plan, &now, now.length / tile * wanted + (rest < wanted ? rest : wanted));
    sort_tiles(plan, &now, &best, wanted);
    now = best;
  }
  if (now.length <= tile) {
    sort_tiles(plan, &now, last, wanted);
    return;
  }
  draft drafts[2] = {next_draft(plan, &now, now.length)};
  if (now.length > 2 * tile) drafts[1] = next_draft(plan, &now, now.length);
  sort_tiles(plan, &now, &drafts[0], tile);
  for (int64_t run = tile, at = 0; run < now.length; run *= 2, at = !at)
    merge_runs(plan, &drafts[at], 2 * run < now.length ? &drafts[!at] : last, run);
}

void tni_plan_sort(tni_plan *plan, tni_array input, bool descending, const tni_array *sorted,
                   tni_array positions) {
  if (plan->error || !tni_array_numel(&positions)) return;
  int64_t length = tni_row_length(&input);
  draft first = {.keys = input,
                 .order = descending ? TNI_DESCENDING : TNI_ASCENDING,
                 .rows = tni_array_numel(&input) / length,
                 .length = length,
                 .position_dtype = tni_position_dtype(length)};
  find_order(plan, first, &(draft){.positions = positions, .length = tni_row_length(&positions)});
  if (sorted) tni_plan_pick(plan, *sorted, input, positions);
}

void tni_plan_pick(tni_plan *plan, tni_array picked, tni_array input, tni_array positions) {
  int64_t count = tni_array_numel(&positions), length = tni_row_length(&input);
  if (plan->error || !count) return;
  tni_plan_kernel(plan, "merge_sort.pick", TN_INT32);
  tni_plan_input(plan, "input", TNI_AS_BITS, input);
  tni_plan_input(plan, "positions", TNI_AS_INDEX, positions);
  tni_plan_output(plan, "picked", TNI_AS_BITS, picked);
  tni_plan_index(plan, "length", length);
  tni_plan_divisor(plan, "count", count / (tni_array_numel(&input) / length));
  tni_plan_for_items(plan, count);
}
