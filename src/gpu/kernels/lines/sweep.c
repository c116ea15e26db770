#include "gpu/kernels/lines/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  WARP = 32,
  ENOUGH_GROUPS = 512, /* to fill a large GPU */
  /* Elements for each lane: */
  FEWEST = 4,
  WORTH_A_BARRIER = 32,
  WORTH_A_LAUNCH = 32,
  MOST = 256
};

/* The other axes keep their order. The last of them go after the line's, if they step less. */
static void order_axes(tni_sweep *sweep, const tni_array *leader, uint32_t axes) {
  int64_t least_step = INT64_MAX;
  for (int32_t axis = 0; axis < leader->rank; axis++) {
    int64_t step = llabs(leader->strides[axis]);
    *(axes >> axis & 1 ? &sweep->length : &sweep->lines) *= leader->sizes[axis];
    if (axes >> axis & 1 && leader->sizes[axis] > 1 && step && step < least_step) least_step = step;
  }
  int32_t first_inner = leader->rank;
  for (; first_inner > 0; first_inner--) {
    int32_t axis = first_inner - 1;
    if (axes >> axis & 1) continue;
    if (leader->sizes[axis] > 1 && llabs(leader->strides[axis]) >= least_step) break;
    sweep->inner *= leader->sizes[axis];
  }
  int32_t by_memory[TN_MAX_RANK], count = 0;
  tni_memory_order(leader, by_memory);
  for (int32_t axis = 0; axis < first_inner; axis++)
    if (!(axes >> axis & 1)) sweep->order[count++] = axis;
  for (int32_t i = 0; i < leader->rank; i++)
    if (axes >> by_memory[i] & 1) sweep->order[count++] = by_memory[i];
  for (int32_t axis = first_inner; axis < leader->rank; axis++)
    if (!(axes >> axis & 1)) sweep->order[count++] = axis;
}

static int64_t strips_of(const tni_sweep *sweep) {
  return tni_groups_covering(sweep->lines, TNI_GROUP_LANES / sweep->depth);
}

static void form_teams(tni_sweep *sweep) {
  while (sweep->abreast < WARP && sweep->abreast < sweep->inner)
    sweep->abreast *= 2;
  for (; sweep->abreast * sweep->depth < TNI_GROUP_LANES; sweep->depth *= 2) {
    bool is_cheap = sweep->abreast * sweep->depth < WARP || strips_of(sweep) < ENOUGH_GROUPS;
    if (sweep->length <= sweep->depth * (is_cheap ? FEWEST : WORTH_A_BARRIER)) break;
  }
}

/* Each part's team reads the tallies of all the parts, so there are fewer of those than elements in
 * one. */
static void cut_lines(tni_sweep *sweep) {
  int64_t each = tni_groups_covering(sweep->length, sweep->depth);
  if (each <= WORTH_A_LAUNCH || !sweep->lines) return;
  int64_t parts = tni_groups_covering(ENOUGH_GROUPS, strips_of(sweep));
  if (parts > each / (2L * FEWEST)) parts = each / (2L * FEWEST);
  if (parts * MOST < each) parts = tni_groups_covering(each, MOST);
  int64_t most = (int64_t)sqrt((double)sweep->length) / 2;
  sweep->part = tni_groups_covering(each, parts < most ? parts : most) * sweep->depth;
  sweep->parts = tni_groups_covering(sweep->length, sweep->part);
}

tni_sweep tni_sweep_over(tni_array leader, uint32_t axes) {
  tni_sweep sweep = {leader.rank,  .lines = 1, .length = 1, .inner = 1,
                     .abreast = 1, .depth = 1, .parts = 1};
  memcpy(sweep.sizes, leader.sizes, sizeof sweep.sizes);
  order_axes(&sweep, &leader, axes);
  form_teams(&sweep);
  sweep.part = sweep.length;
  cut_lines(&sweep);
  return sweep;
}

tni_array tni_swept(const tni_sweep *sweep, tni_array array) {
  return tni_permuted(tni_expanded(array, (tn_ints){sweep->sizes, sweep->rank}), sweep->order);
}

/* A kernel without parts never reaches its port of tallies, so these stand for it. */
static const char unused_tallies[] = "fn load_tallies(i: index) -> real { return 0.0; }\n"
                                     "fn store_tallies(i: index, x: real) {}\n";

bool tni_plan_sweep(tni_plan *plan, tni_sweep *sweep, tni_sweep_kind kind) {
  bool is_cut = sweep->parts > 1 && kind != TNI_WRITES_UNTALLIED;
  bool concludes = !is_cut || sweep->has_tallies;
  if (!concludes)
    sweep->tallies = tni_plan_scratch(plan, tni_real_of(plan->signature.dtype),
                                      (tn_ints){(int64_t[]){sweep->lines, sweep->parts, 3}, 3});
  if (is_cut)
    tni_plan_updated(plan, "tallies", TNI_AS_REAL, sweep->tallies);
  else
    tni_plan_text(plan, unused_tallies);
  int64_t launched = concludes && kind == TNI_WRITES_LINES ? 1 : sweep->parts;
  tni_plan_flag(plan, "TALLIES", !sweep->has_tallies);
  tni_plan_flag(plan, "CONCLUDES", concludes);
  tni_plan_index(plan, "lines", sweep->lines);
  tni_plan_index(plan, "length", sweep->length);
  tni_plan_index(plan, "part", sweep->part);
  tni_plan_index(plan, "parts", sweep->parts);
  tni_plan_index(plan, "breadth", TNI_GROUP_LANES / sweep->depth);
  tni_plan_divisor(plan, "launched", launched);
  tni_plan_divisor(plan, "inner", sweep->inner);
  tni_plan_divisor(plan, "abreast", sweep->abreast);
  tni_plan_divisor(plan, "depth", sweep->depth);
  tni_plan_for_groups(plan, strips_of(sweep) * launched);
  sweep->has_tallies = !concludes;
  return !concludes;
}
