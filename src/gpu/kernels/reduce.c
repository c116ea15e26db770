/* A pass cuts the elements of each result into parts, and leaves a total for each. Passes follow
 * until there is one. The parts go by shape and layout alone, so a result repeats exactly. */
#include "gpu/kernels/formulas.h"

enum {
  MOST_PER_LANE = 64, /* elements in a pass */
  FEWEST_PER_LANE = 4,
  WIDEST_STRIP = 32 /* of results that lie side by side, if there is work for the other lanes */
};

typedef struct pass {
  int64_t results, count;
  bool across; /* the results vary faster than the elements of one */
} pass;

/* The largest tensor among the operands, whose layout the pass follows. */
static tni_array leading_operand(const tni_fold *fold) {
  tn_value leader = fold->map.operands[0];
  for (int32_t i = 1; fold->map.kernel && i < fold->map.kernel->operand_count; i++) {
    const tn_tensor *tensor = tni_as_tensor(fold->map.operands[i]);
    if (tensor && (leader.tag != TN_TAG_TENSOR || tensor->numel > leader.tensor->numel))
      leader = fold->map.operands[i];
  }
  if (fold->map.kernel && !fold->map.kernel->operand_count) leader = tn_value_int(0);
  return tni_expanded(tni_array_of_value(leader), tni_spec_sizes(&fold->input));
}

/* The kept axes stay in their order, and the reduced ones go by memory. */
static pass order_axes(const tni_fold *fold, int32_t *order) {
  tni_array leader = leading_operand(fold);
  int32_t by_memory[TN_MAX_RANK];
  tni_memory_order(&leader, by_memory);
  pass pass = {1, 1, false};
  int32_t reduced = 0;
  for (int32_t i = 0; i < leader.rank; i++) {
    int32_t axis = by_memory[i];
    bool is_reduced = fold->axes >> axis & 1;
    reduced += is_reduced;
    *(is_reduced ? &pass.count : &pass.results) *= leader.sizes[axis];
    if (leader.sizes[axis] > 1 && leader.strides[axis]) pass.across = !is_reduced;
  }
  int32_t next_reduced = pass.across ? 0 : leader.rank - reduced;
  int32_t next_kept = pass.across ? reduced : 0;
  for (int32_t i = 0; i < leader.rank; i++) {
    if (fold->axes >> by_memory[i] & 1) order[next_reduced++] = by_memory[i];
    if (!(fold->axes >> i & 1)) order[next_kept++] = i;
  }
  return pass;
}

/* Two to this many lanes share a result. */
static int32_t depth_bits(pass pass) {
  int64_t strip = !pass.across ? 1 : pass.results < WIDEST_STRIP ? pass.results : WIDEST_STRIP;
  int32_t bits = 0;
  while ((int64_t)FEWEST_PER_LANE << bits < pass.count && strip << (bits + 1) <= TNI_GROUP_LANES)
    bits++;
  return bits;
}

static void give_finish(tni_plan *plan, const char *text, const tni_fold *fold, int64_t count) {
  tni_plan_text(plan, text);
  tni_plan_number(plan, "whole_count", tni_total_type(fold), tn_value_int(count));
  for (int32_t i = 2; text && i < fold->finish.kernel->operand_count; i++)
    tni_plan_input(plan, tni_finish_ports[i], tni_total_type(fold),
                   tni_array_of_value(fold->finish.operands[i]));
}

void tni_plan_reduction(tni_plan *plan, const tni_fold_texts *texts, const tni_fold *fold,
                        const tn_tensor *output) {
  int32_t order[TN_MAX_RANK];
  pass pass = order_axes(fold, order);
  int64_t whole_count = pass.count;
  tni_array partials;
  for (bool is_first = true, is_last = false; !is_last; is_first = false) {
    int32_t bits = depth_bits(pass);
    int64_t part = (int64_t)MOST_PER_LANE << bits;
    int64_t parts = pass.count ? tni_groups_covering(pass.count, part) : 1;
    is_last = parts == 1;
    bool may_fault = (is_first && tni_may_divide_by_zero(&fold->map)) ||
                     (is_last && tni_may_divide_by_zero(&fold->finish));
    tni_plan_fold_kernel(plan, "reduce.fold_part", texts, fold, order, is_first ? NULL : &partials);
    give_finish(plan, is_last ? texts->finish : NULL, fold, whole_count);
    partials = is_last ? tni_array_of(output) : tni_plan_partials(plan, fold, parts * pass.results);
    tni_plan_output(plan, "totals", tni_total_type(fold), partials);
    tni_plan_index(plan, "results", pass.results);
    tni_plan_index(plan, "count", pass.count);
    tni_plan_index(plan, "part", part);
    tni_plan_divisor(plan, "parts", parts);
    tni_plan_divisor(plan, "depth", 1 << bits);
    tni_plan_divisor(plan, "width", TNI_GROUP_LANES >> bits);
    tni_plan_number(plan, "across", TNI_AS_BOOL, tn_value_bool(pass.across));
    if (may_fault) tni_plan_fault(plan);
    tni_plan_for_groups(plan, parts * tni_groups_covering(pass.results, TNI_GROUP_LANES >> bits));
    if (may_fault) tni_plan_await_division(plan);
    pass.count = parts;
  }
}
