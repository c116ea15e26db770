/* What the variants of every shape rule are made with, their dtypes included. */
#include "python/plan.h"

const char *const letters[MAX_RANK] = {"_A", "_B", "_C", "_D", "_E"};

const tni_param *param_at(const plan *plan, int32_t index) {
  return slot_of(plan->form, index)->param;
}

void add(plan *plan, variant model) {
  variant *copy = tni_make(plan->compiler, 1, sizeof *copy);
  *copy = model;
  tni_append(plan->compiler, &plan->variants, copy);
}

void add_wrong(plan *plan, variant model) {
  model.is_wrong = model.is_typed = true;
  model.result_axes = "_Mismatch";
  add(plan, model);
}

void pin(variant *variant, int32_t index, const char *type, bool has_default) {
  variant->types[index] = type;
  variant->required =
      has_default ? variant->required & ~BIT(index) : variant->required | BIT(index);
}

void give_axes(variant *variant, int32_t index, const char *axes) {
  variant->axes[index] = axes;
  variant->required |= BIT(index);
}

const char *joined(const plan *plan, const char *first, const char *second) {
  return tni_make_text(plan->compiler, "%s%s%s", first, *first && *second ? ", " : "", second);
}

const char *run_of(const plan *plan, int32_t first, int32_t end) {
  const char *axes = "";
  for (int32_t i = first; i < end; i++)
    axes = joined(plan, axes, letters[i]);
  return axes;
}

bool may_be_number(const plan *plan, int32_t index) {
  return index != plan->form->receiver && param_at(plan, index)->types & TNI_TYPE_NUMBER;
}

/* Whether the operands of the dtype rule are all there, and are tensors or any real number. */
static bool can_tie(const plan *plan) {
  bool has_tensor = false;
  for (uint32_t rest = plan->dtype.params; rest; rest &= rest - 1) {
    const slot *slot = slot_of(plan->form, __builtin_ctz(rest));
    if (!slot || slot->param->types & TNI_TYPE_LIST) return false;
    has_tensor |= (slot->param->types & TNI_TYPE_TENSOR) != 0;
  }
  return has_tensor && !plan->dtype.fixed;
}

bool is_settled(const plan *plan) {
  return plan->form->receiver != TNI_NO_PARAM && plan->dtype.params & BIT(plan->form->receiver);
}

static const char *rule_protocol(const plan *plan) {
  switch (plan->dtype.rule) {
  case TNI_RULE_FLOAT: return "_ToFloat[_R]";
  case TNI_RULE_WIDEN: return "_ToWide[_R]";
  case TNI_RULE_REAL: return "_ToReal[_R]";
  case TNI_RULE_FLOAT | TNI_RULE_REAL: return "_ToFloatReal[_R]";
  default: break;
  }
  uint32_t operands = plan->dtype.params;
  return is_settled(plan) || !(operands & (operands - 1)) ? "_R" : "_Same[_R]";
}

bool tie(const plan *plan, variant *variant) {
  const slot *override = slot_of(plan->form, plan->dtype.override);
  if (plan->dtype.override != TNI_NO_PARAM) {
    if (!override || !(override->param->types & TNI_TYPE_NONE)) return false;
    if (!can_tie(plan) && !(plan->dtype.fixed && variant->is_typed)) return false;
    pin(variant, override->index, "None", override->param->fallback.tag == TN_TAG_NONE);
  }
  if (!can_tie(plan)) return plan->dtype.override != TNI_NO_PARAM;
  bool has_numbers = false;
  for (uint32_t rest = plan->dtype.params; rest; rest &= rest - 1) {
    int32_t index = __builtin_ctz(rest);
    bool is_tensor = variant->axes[index] && !(variant->or_plain & BIT(index));
    has_numbers |= !is_tensor && may_be_number(plan, index);
  }
  bool is_kept = has_numbers && !(plan->dtype.rule & TNI_RULE_FLOAT);
  if (is_kept && plan->dtype.rule & TNI_RULE_REAL) return false;
  variant->tie = is_kept ? "_Inexact[_R]" : rule_protocol(plan);
  variant->number = has_numbers ? "float" : NULL;
  return true;
}

static bool takes_all_dtypes(const plan *plan, const variant *tied) {
  return !(plan->dtype.params & (plan->dtype.params - 1)) && !tied->number;
}

void add_typed(plan *plan, variant model) {
  variant tied = model;
  if (!tie(plan, &tied)) {
    add(plan, model);
    return;
  }
  add(plan, tied);
  if (takes_all_dtypes(plan, &tied)) return;
  if (is_settled(plan) || tied.number) {
    if (!is_settled(plan)) add_wrong(plan, tied);
    add(plan, model);
  } else if (!plan->dtype.rule) { /* the protocols of the other rules take any mixture already */
    tied.tie = "_Inexact[_R]";
    add(plan, tied);
  }
}

void add_complete(plan *plan, variant model) {
  add_typed(plan, model);
  const variant *last = plan->variants.items[plan->variants.count - 1];
  if (plan->dtype.override != TNI_NO_PARAM && last->types[plan->dtype.override]) add(plan, model);
}

void add_general(plan *plan, variant model) {
  variant tied = model;
  bool is_free =
      plan->dtype.override == TNI_NO_PARAM && tie(plan, &tied) && takes_all_dtypes(plan, &tied);
  add(plan, is_free ? tied : model);
}

void add_bare(plan *plan, int32_t index) {
  variant bare = {.is_bare = true};
  const form *form = plan->form;
  bool takes_arrays = form->is_positional && index != form->receiver;
  const char *type = form->dialect == TENSORFLOW ? "_Bare | _Data"
                     : takes_arrays              ? "_Bare | _NdArray"
                                                 : "_Bare";
  pin(&bare, index, type, false);
  add(plan, bare);
}

variant mapping(const plan *plan, const char *axes, const char *result_axes) {
  variant made = {.result_axes = result_axes, .is_typed = true};
  give_axes(&made, plan->params[0], axes);
  return made;
}

variant ranked(const plan *plan) {
  variant made = {0};
  pin(&made, plan->params[0], "_Ranked", false);
  return made;
}

bool is_function(const plan *plan) {
  return plan->form->receiver != plan->params[0];
}

void add_without_tensor(plan *plan, int32_t index) {
  const slot *slot = slot_of(plan->form, index);
  if (index == plan->form->receiver) return;
  const char *others = usual_annotation(plan->form, slot, NULL, NULL);
  variant made = {.is_bare = true};
  pin(&made, index, others, true);
  if (*others) add(plan, made);
}

bool defaults_to(const tni_param *param, int64_t value) {
  tn_value given = param->fallback;
  if (given.tag == TN_TAG_INTS) return given.count == 1 && given.ints[0] == value;
  return (given.tag == TN_TAG_INT || given.tag == TN_TAG_BOOL) && given.integer == value;
}

void pin_dim(const plan *plan, variant *variant, int32_t index, int value, int synonym) {
  const tni_param *param = param_at(plan, index);
  const char *type = value == synonym
                         ? tni_make_text(plan->compiler, "Literal[%d]", value)
                         : tni_make_text(plan->compiler, "Literal[%d, %d]", value, synonym);
  pin(variant, index, type, defaults_to(param, value) || defaults_to(param, synonym));
}

void pin_axis(const plan *plan, variant *variant, int32_t index, const char *letter) {
  pin(variant, index, tni_make_text(plan->compiler, "type[%s]", letter), false);
}

variant unknown_at(const plan *plan, int32_t place) {
  return mapping(plan, joined(plan, run_of(plan, 0, place), "Never, *_S"), NULL);
}
