/* The variants of rules that move the axes of one tensor. */
#include "python/plan.h"

/* The first `rank` letters, with two of them swapped. */
static const char *swapped(const plan *plan, int32_t rank, int32_t one, int32_t other) {
  const char *axes = "";
  for (int32_t i = 0; i < rank; i++)
    axes = joined(plan, axes, letters[i == one ? other : i == other ? one : i]);
  return axes;
}

static void add_swaps(plan *plan, int32_t rank) {
  for (int32_t pair = 0; pair < rank * rank; pair++) {
    int32_t one = pair / rank;
    int32_t other = pair % rank;
    variant made = mapping(plan, run_of(plan, 0, rank), swapped(plan, rank, one, other));
    pin_dim(plan, &made, plan->params[1], one, one - rank);
    pin_dim(plan, &made, plan->params[2], other, other - rank);
    add_typed(plan, made);
  }
}

/* Those of which the later axis is at `place`. */
static void add_named_swaps(plan *plan, int32_t place) {
  variant unknown = unknown_at(plan, place);
  pin_axis(plan, &unknown, plan->params[1], "_Axis");
  pin_axis(plan, &unknown, plan->params[2], "_Axis");
  add_typed(plan, unknown);
  for (int32_t pair = 0; pair < 2 * place; pair++) {
    variant made = mapping(plan, joined(plan, run_of(plan, 0, place + 1), "*_S"),
                           joined(plan, swapped(plan, place + 1, pair / 2, place), "*_S"));
    pin_axis(plan, &made, plan->params[1 + pair % 2], letters[pair / 2]);
    pin_axis(plan, &made, plan->params[2 - pair % 2], letters[place]);
    add_typed(plan, made);
  }
}

static void plan_transpose(plan *plan) {
  for (int32_t rank = 1; rank <= MAX_RANK; rank++)
    add_swaps(plan, rank);
  bool takes_names = param_at(plan, plan->params[1])->flags & TNI_IS_DIM;
  for (int32_t place = 0; takes_names && place < MAX_RANK; place++)
    add_named_swaps(plan, place);
  for (int by_name = 0; is_function(plan) && by_name <= takes_names; by_name++) {
    variant wrong = ranked(plan);
    pin(&wrong, plan->params[1], by_name ? "type[_Axis]" : "_Place", false);
    pin(&wrong, plan->params[2], by_name ? "type[_Axis]" : "_Place", false);
    add_wrong(plan, wrong);
  }
}

static void add_order(plan *plan, const char *axes, const char *result_axes, const char **dims,
                      int32_t rank) {
  variant made = mapping(plan, axes, result_axes);
  const char *items = "";
  const char *spread = "";
  for (int32_t i = 0; i < rank; i++) {
    items = joined(plan, items, dims[i]);
    spread = joined(plan, spread, tni_make_text(plan->compiler, "dim%d: %s", i, dims[i]));
  }
  pin(&made, plan->params[1], tni_make_text(plan->compiler, "tuple[%s]", items), false);
  if (plan->form->receiver != TNI_NO_PARAM) made.spread = joined(plan, spread, "/");
  add_typed(plan, made);
}

/* Every order that goes on from the `placed` axes in `dims`, which are the bits of `used`. */
static void add_orders(plan *plan, int32_t rank, const char **dims, int32_t placed, uint32_t used,
                       const char *result_axes) {
  if (placed == rank) add_order(plan, run_of(plan, 0, rank), result_axes, dims, rank);
  for (int32_t axis = 0; placed < rank && axis < rank; axis++) {
    if (used & BIT(axis)) continue;
    dims[placed] = tni_make_text(plan->compiler, "Literal[%d, %d]", axis, axis - rank);
    add_orders(plan, rank, dims, placed + 1, used | BIT(axis),
               joined(plan, result_axes, letters[axis]));
  }
}

static void plan_permute(plan *plan) {
  static const char *named[MAX_RANK] = {"type[_A]", "type[_B]", "type[_C]", "type[_D]", "type[_E]"};
  bool takes_names = param_at(plan, plan->params[1])->flags & TNI_IS_DIM;
  for (int32_t rank = 1; rank <= MAX_RANK; rank++) {
    const char *dims[MAX_RANK];
    if (takes_names) add_order(plan, "*_S", run_of(plan, 0, rank), named, rank);
    add_orders(plan, rank, dims, 0, 0, "");
  }
  variant wrong = ranked(plan);
  pin(&wrong, plan->params[1], "tuple[_Place, ...] | tuple[type[_Axis], ...]", false);
  if (!is_function(plan)) wrong.spread = "dim0: type[_Axis], /, *more: type[_Axis]";
  add_wrong(plan, wrong);
}

static void plan_reverse(plan *plan) {
  const char *reversed = "";
  for (int32_t rank = 0; rank <= MAX_RANK; rank++) {
    if (rank) reversed = joined(plan, letters[rank - 1], reversed);
    add_typed(plan, mapping(plan, run_of(plan, 0, rank), reversed));
  }
}

static void plan_unsqueeze(plan *plan) {
  for (int32_t place = 0; place < MAX_RANK; place++) {
    const char *passed = run_of(plan, 0, place);
    variant front = mapping(plan, joined(plan, passed, "*_S"), joined(plan, passed, "Any, *_S"));
    pin_dim(plan, &front, plan->params[1], place, place);
    add_typed(plan, front);
    variant back = mapping(plan, joined(plan, "*_S", passed), joined(plan, "*_S, Any", passed));
    pin_dim(plan, &back, plan->params[1], -place - 1, -place - 1);
    add_typed(plan, back);
  }
  variant wrong = ranked(plan);
  pin(&wrong, plan->params[1], "_Place", false);
  if (is_function(plan)) add_wrong(plan, wrong);
}

void plan_rearrangement(plan *plan, tni_shape_rule rule) {
  add_bare(plan, plan->params[0]);
  switch (rule) {
  case TNI_SHAPE_TRANSPOSE: plan_transpose(plan); break;
  case TNI_SHAPE_PERMUTE: plan_permute(plan); break;
  case TNI_SHAPE_REVERSE: plan_reverse(plan); break;
  case TNI_SHAPE_UNSQUEEZE: plan_unsqueeze(plan); break;
  default: add_typed(plan, mapping(plan, "*_S, _A, _B", "*_S, _B, _A")); break;
  }
  if (plan->count == 1 && is_function(plan)) add_wrong(plan, ranked(plan));
  add_general(plan, (variant){0});
}
