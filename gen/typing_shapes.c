/* Follows shape rules through an entry's cases and calls. Whatever no rule says exactly is unknown.
 */
#include <string.h>

#include "typing.h"

static const tni_shape_typing unknown = {.rule = TNI_UNKNOWN_SHAPE};

typedef struct walk {
  tni_compiler *compiler;
  const tni_entry *entry;
} walk;

/* The shape that the parameters in the set `params` broadcast to. */
static tni_shape_typing broadcast_of(const tni_entry *entry, uint32_t params) {
  tni_shape_typing shape = {0};
  for (int32_t at = 0; at < entry->param_count; at++) {
    if (!(params >> at & 1 && entry->params[at].types & TNI_TYPE_TENSOR)) continue;
    if (shape.count == TNI_MAX_OPERANDS || entry->params[at].types & TNI_TYPE_LIST) return unknown;
    shape.params[shape.count++] = (int8_t)at;
  }
  shape.rule = shape.count > 1 ? TNI_SHAPE_BROADCAST
               : shape.count   ? TNI_SHAPE_IDENTITY
                               : TNI_SHAPE_SCALAR;
  return shape;
}

bool is_same_shape(tni_shape_typing a, tni_shape_typing b) {
  return a.rule == b.rule && a.count == b.count && memcmp(a.params, b.params, (size_t)a.count) == 0;
}

static tni_shape_typing common(tni_shape_typing a, tni_shape_typing b) {
  return is_same_shape(a, b) ? a : unknown;
}

static tni_shape_typing shape_of(const walk *walk, const tni_expr *expr);

static tni_shape_typing broadcast_arguments(const walk *walk, const tni_expr *call,
                                            tni_shape_typing rule) {
  uint32_t params = 0;
  tni_shape_typing other = {.rule = TNI_SHAPE_SCALAR}; /* of the arguments that have another rule */
  for (int32_t i = 0; i < rule.count; i++) {
    tni_shape_typing shape = shape_of(walk, argument_of(walk->compiler, call, rule.params[i]));
    if (shape.rule == TNI_SHAPE_IDENTITY || shape.rule == TNI_SHAPE_BROADCAST)
      for (int32_t at = 0; at < shape.count; at++)
        params |= 1U << shape.params[at];
    else if (shape.rule != TNI_SHAPE_SCALAR)
      other = other.rule == TNI_SHAPE_SCALAR ? shape : common(other, shape);
    if (!other.rule) return unknown;
  }
  if (other.rule == TNI_SHAPE_SCALAR) return broadcast_of(walk->entry, params);
  return params ? unknown : other;
}

/* The parameter that an argument stands for: a tensor of its shape, or else the very value. */
static int32_t stands_for(const walk *walk, const tni_expr *argument) {
  if (!(argument->types & TNI_TYPE_TENSOR)) return param_of(argument);
  tni_shape_typing shape = shape_of(walk, argument);
  bool is_tensor = shape.rule == TNI_SHAPE_IDENTITY &&
                   walk->entry->params[shape.params[0]].types == TNI_TYPE_TENSOR;
  return is_tensor ? shape.params[0] : TNI_NO_PARAM;
}

static bool is_none_or_false(const tni_expr *expr) {
  return expr->kind == TNI_LITERAL && (expr->value.tag == TN_TAG_NONE ||
                                       (expr->value.tag == TN_TAG_BOOL && !expr->value.integer));
}

static tni_shape_typing shape_of_call(const walk *walk, const tni_expr *call,
                                      tni_shape_typing rule) {
  if (rule.rule == TNI_SHAPE_IDENTITY || rule.rule == TNI_SHAPE_BROADCAST)
    return broadcast_arguments(walk, call, rule);
  if (rule.rule == TNI_SHAPE_REDUCTION) {
    while (rule.count > 1 &&
           is_none_or_false(argument_of(walk->compiler, call, rule.params[rule.count - 1])))
      rule.count--;
    if (rule.count == 1) return (tni_shape_typing){.rule = TNI_SHAPE_SCALAR};
  }
  for (int32_t i = 0; i < rule.count; i++) {
    rule.params[i] = (int8_t)stands_for(walk, argument_of(walk->compiler, call, rule.params[i]));
    if (rule.params[i] == TNI_NO_PARAM) return unknown;
  }
  return rule;
}

static tni_shape_typing shape_of(const walk *walk, const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  if (expr->types & TNI_TYPE_LIST) return unknown;
  if (!(expr->types & TNI_TYPE_TENSOR)) return (tni_shape_typing){.rule = TNI_SHAPE_SCALAR};
  if (expr->kind == TNI_PARAM) return broadcast_of(walk->entry, 1U << expr->slot);
  if (is_branch(expr))
    return common(shape_of(walk, expr->items[1]), shape_of(walk, expr->items[2]));
  tni_typing typing;
  const tni_expr *call = call_behind(walk->compiler, expr, &typing);
  return call ? shape_of_call(walk, call, typing.shape) : unknown;
}

static tni_shape_typing shape_of_reduction(const tni_entry *entry) {
  tni_roles roles = entry->roles;
  if (roles.dim == TNI_NO_PARAM)
    return roles.keepdim == TNI_NO_PARAM ? (tni_shape_typing){.rule = TNI_SHAPE_SCALAR} : unknown;
  tni_shape_typing operands = broadcast_of(entry, entry->operands);
  if (operands.rule != TNI_SHAPE_IDENTITY) return unknown;
  return (tni_shape_typing){TNI_SHAPE_REDUCTION,
                            roles.keepdim == TNI_NO_PARAM ? 2 : 3,
                            {operands.params[0], roles.dim, roles.keepdim}};
}

static tni_shape_typing shape_of_native(const walk *walk, const tni_case *form) {
  if (is_call_of(form->view, "unchanged")) return broadcast_of(walk->entry, 1);
  if (is_call_of(form->shape, "like")) return shape_of(walk, form->shape.arguments->items[0]);
  int32_t size =
      is_call_of(form->shape, "sized") ? param_of(form->shape.arguments->items[0]) : TNI_NO_PARAM;
  return size == TNI_NO_PARAM ? unknown : (tni_shape_typing){TNI_SHAPE_CREATION, 1, {(int8_t)size}};
}

static tni_shape_typing shape_of_case(const walk *walk, const tni_case *form, int32_t result) {
  if (form->kind == TNI_NATIVE) return result ? unknown : shape_of_native(walk, form);
  if (form->kind == TNI_REDUCTION) return shape_of_reduction(walk->entry);
  if (form->kind != TNI_COMPOSITE) return broadcast_of(walk->entry, walk->entry->operands);
  const tni_expr *expr = result_of(walk->compiler, walk->entry, form, result);
  return expr ? shape_of(walk, expr) : unknown;
}

tni_shape_typing derive_shape(tni_compiler *compiler, const tni_entry *entry, int32_t result) {
  const walk walk = {compiler, entry};
  tni_shape_typing shape = shape_of_case(&walk, entry->cases, result);
  for (int32_t i = 1; i < entry->case_count; i++)
    shape = common(shape, shape_of_case(&walk, &entry->cases[i], result));
  bool of_a_number =
      shape.rule == TNI_SHAPE_IDENTITY && entry->params[shape.params[0]].types != TNI_TYPE_TENSOR;
  return of_a_number ? unknown : shape;
}
