/* The variants of reductions, by their dim and keepdim. */
#include "python/plan.h"

static void pin_keepdim(const plan *plan, variant *variant, bool keeps) {
  if (plan->count < 3) return;
  const tni_param *param = param_at(plan, plan->params[2]);
  if (!keeps && param->types & TNI_TYPE_NONE)
    pin(variant, plan->params[2], "Literal[False] | None", !defaults_to(param, true));
  else
    pin(variant, plan->params[2], keeps ? "Literal[True]" : "Literal[False]",
        defaults_to(param, keeps));
}

/* Adds a variant of a reduction that drops what it reduces. */
static void add_dropping(plan *plan, variant model) {
  pin_keepdim(plan, &model, false);
  add_typed(plan, model);
}

static void plan_literal_dims(plan *plan, int32_t dim) {
  for (int32_t place = 0; place < MAX_RANK; place++) {
    const char *before = run_of(plan, 0, place);
    const char *through = run_of(plan, 0, place + 1);
    variant front = mapping(plan, joined(plan, through, "*_S"), joined(plan, before, "*_S"));
    pin_dim(plan, &front, dim, place, place);
    add_dropping(plan, front);
    variant back = mapping(plan, joined(plan, "*_S", through),
                           joined(plan, "*_S", run_of(plan, 1, place + 1)));
    pin_dim(plan, &back, dim, -place - 1, -place - 1);
    add_dropping(plan, back);
  }
}

static void plan_named_dims(plan *plan, int32_t dim) {
  for (int32_t place = 0; place < MAX_RANK; place++) {
    variant unknown = unknown_at(plan, place);
    pin_axis(plan, &unknown, dim, "_Axis");
    add_dropping(plan, unknown);
    variant found = mapping(plan, joined(plan, run_of(plan, 0, place + 1), "*_S"),
                            joined(plan, run_of(plan, 0, place), "*_S"));
    pin_axis(plan, &found, dim, letters[place]);
    add_dropping(plan, found);
  }
  variant last = mapping(plan, "*_S, _A", "*_S");
  pin_axis(plan, &last, dim, "_A");
  add_dropping(plan, last);
}

static void add_wrong_reductions(plan *plan, int32_t dim) {
  const tni_param *param = param_at(plan, dim);
  variant wrong = ranked(plan);
  if (slot_of(plan->form, plan->dtype.override)) {
    if (!tie(plan, &wrong)) return;
    wrong.tie = NULL;
  }
  variant kept = wrong;
  pin_keepdim(plan, &kept, true);
  if (plan->count > 2) add_wrong(plan, kept);
  bool has_default = param->fallback.tag == TN_TAG_NONE;
  for (int place = -MAX_RANK; place < MAX_RANK; place++)
    has_default |= defaults_to(param, place);
  pin(&wrong, dim, param->types & TNI_TYPE_NONE ? "_Place | None" : "_Place", has_default);
  pin_keepdim(plan, &wrong, false);
  add_wrong(plan, wrong);
}

/* The calls with unknown axes, but for those that name an axis which the tensor lacks. */
static void add_other_reductions(plan *plan, int32_t dim) {
  bool takes_names = param_at(plan, dim)->flags & TNI_IS_DIM;
  add_general(plan, (variant){.is_typed = true, .no_axis = takes_names ? BIT(dim) : 0});
  int32_t excuses[] = {plan->count > 2 ? plan->params[2] : TNI_NO_PARAM, plan->dtype.override};
  for (size_t i = 0; takes_names && i < sizeof excuses / sizeof *excuses; i++) {
    if (excuses[i] < 0 || !slot_of(plan->form, excuses[i])) continue;
    variant made = {.is_typed = true, .required = BIT(excuses[i])};
    pin_axis(plan, &made, dim, "_Axis");
    add_general(plan, made);
  }
}

void plan_reduction(plan *plan) {
  add_bare(plan, plan->params[0]);
  variant whole = mapping(plan, "*_S", "");
  if (plan->count == 1) {
    add_complete(plan, whole);
    add_without_tensor(plan, plan->params[0]);
    return;
  }
  int32_t dim = plan->params[1];
  const tni_param *param = param_at(plan, dim);
  tn_value usual = param->fallback;
  if (param->types & TNI_TYPE_NONE) {
    pin(&whole, dim, "None", usual.tag == TN_TAG_NONE);
    add_dropping(plan, whole);
  }
  bool empty_is_all =
      typings_of(plan->compiler, plan->form->declaration)->shape.rule == TNI_SHAPE_REDUCTION;
  if (empty_is_all && param->flags & TNI_HAS_DEFAULT && usual.tag == TN_TAG_INTS && !usual.count) {
    pin(&whole, dim, "tuple[()]", true);
    add_dropping(plan, whole);
  }
  plan_literal_dims(plan, dim);
  if (param->flags & TNI_IS_DIM) plan_named_dims(plan, dim);
  if (plan->count > 2) {
    variant kept = mapping(plan, "*_S", "*_S");
    pin_keepdim(plan, &kept, true);
    add_typed(plan, kept);
  }
  if (is_function(plan)) add_wrong_reductions(plan, dim);
  add_other_reductions(plan, dim);
}
