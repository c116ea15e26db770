/* Chooses the variants of a form by its shape rule. */
#include <string.h>

#include "python/plan.h"

static void plan_identity(plan *plan) {
  variant same = mapping(plan, "*_S", "*_S");
  bool is_plain = plan->dtype.fixed == TN_BOOL || plan->dtype.fixed == TN_INT64;
  same.is_typed = plan->dtype.override != TNI_NO_PARAM || (plan->dtype.fixed && !is_plain);
  if (same.is_typed) add_bare(plan, plan->params[0]);
  add_complete(plan, same);
  add_without_tensor(plan, plan->params[0]);
}

/* A result without axes: always, or unless the parameters of a loss say otherwise. */
static void plan_scalar(plan *plan) {
  const slot *first = plan->form->slots;
  if (plan->form->slot_count && first->param->types == TNI_TYPE_TENSOR) {
    variant made = {.result_axes = "", .is_typed = true};
    const tni_param *reduction = plan->count ? param_at(plan, plan->params[0]) : NULL;
    const char *choices = "";
    for (int32_t i = 0; reduction && i < reduction->choice_count; i++)
      if (strcmp(reduction->choices[i], "none") != 0)
        choices = joined(plan, choices, quoted(plan->compiler, reduction->choices[i]));
    if (*choices)
      pin(&made, plan->params[0], tni_make_text(plan->compiler, "Literal[%s]", choices),
          reduction->fallback.tag == TN_TAG_STRING &&
              strcmp(reduction->fallback.string, "none") != 0);
    if (plan->count > 1) pin(&made, plan->params[1], "Literal[True] | None", true);
    add_bare(plan, first->index);
    if (*choices || !reduction) add_complete(plan, made);
    if (!reduction) return;
  }
  add_general(plan, (variant){0});
}

/* The rule, unless the form hides one of its parameters, or an operand may be a list. */
static tni_shape_rule usable_rule(const form *form, const tni_shape_typing *shape) {
  bool has_operand = shape->rule != TNI_SHAPE_SCALAR && shape->rule != TNI_SHAPE_LOSS;
  for (int32_t i = 0; i < shape->count; i++) {
    const slot *slot = slot_of(form, shape->params[i]);
    if (!slot || slot->param->types & TNI_TYPE_TENSORS) return TNI_UNKNOWN_SHAPE;
    if (i == 0 && has_operand && !(slot->param->types & TNI_TYPE_TENSOR)) return TNI_UNKNOWN_SHAPE;
  }
  return shape->rule;
}

tni_list variants_of(const form *form) {
  const tni_typing *typing = typings_of(form->compiler, form->declaration);
  plan plan = {form, form->compiler, .count = typing->shape.count, .dtype = typing->dtype};
  for (int32_t i = 0; i < plan.count; i++)
    plan.params[i] = (unsigned char)typing->shape.params[i];
  if (form->is_constructor || returned_param(form) != TNI_NO_PARAM || !has_typed_result(form)) {
    add(&plan, (variant){.is_bare = true});
    return plan.variants;
  }
  tni_shape_rule rule = usable_rule(form, &typing->shape);
  switch (rule) {
  case TNI_SHAPE_IDENTITY: plan_identity(&plan); break;
  case TNI_SHAPE_BROADCAST: plan_broadcast(&plan); break;
  case TNI_SHAPE_MATMUL: plan_matmul(&plan); break;
  case TNI_SHAPE_LINEAR: plan_linear(&plan); break;
  case TNI_SHAPE_REDUCTION:
  case TNI_SHAPE_STRICT_REDUCTION: plan_reduction(&plan); break;
  case TNI_SHAPE_SCALAR:
  case TNI_SHAPE_LOSS: plan_scalar(&plan); break;
  case TNI_SHAPE_TRANSPOSE:
  case TNI_SHAPE_PERMUTE:
  case TNI_SHAPE_REVERSE:
  case TNI_SHAPE_ADJOINT:
  case TNI_SHAPE_UNSQUEEZE: plan_rearrangement(&plan, rule); break;
  default: add_general(&plan, (variant){0}); break;
  }
  return plan.variants;
}
