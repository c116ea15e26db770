/* The variants of rules that line up the axes of several tensors. */
#include "python/plan.h"

static void add_with_number(plan *plan, int32_t tensor, int32_t number) {
  variant made = {.result_axes = "*_S", .is_typed = true};
  give_axes(&made, tensor, "*_S");
  bool is_scalar = param_at(plan, number)->types & TNI_TYPE_FLOAT;
  variant tied = made;
  if (is_scalar && tie(plan, &tied) && tied.tie) {
    variant whole = tied;
    whole.tie = "_WithInt[_R]";
    pin(&whole, number, "int", false);
    if (!plan->dtype.rule && plan->dtype.params == (BIT(tensor) | BIT(number))) add(plan, whole);
    pin(&tied, number, "float", false);
    add(plan, tied);
    if (!is_settled(plan)) add_wrong(plan, tied);
  }
  tni_types types = param_at(plan, number)->types;
  pin(&made, number, is_scalar ? "_Number" : types & TNI_TYPE_INT ? "_Extent" : "bool", false);
  add(plan, made);
}

static void add_pair(plan *plan, const char *left, const char *right, const char *result_axes) {
  variant made = mapping(plan, left, result_axes);
  give_axes(&made, plan->params[1], right);
  add_complete(plan, made);
}

static void plan_two_broadcast(plan *plan) {
  int32_t left = plan->params[0];
  int32_t right = plan->params[1];
  bool is_reflected = plan->form->is_positional && plan->form->receiver == right;
  if (is_reflected) {
    variant bare = {.is_bare = true};
    pin(&bare, right, "_Bare", false);
    pin(&bare, left, "_Number", false);
    add(plan, bare);
    add_with_number(plan, right, left);
    return;
  }
  add_bare(plan, left);
  add_bare(plan, right);
  add_pair(plan, "*_S", "*_S", "*_S");
  if (may_be_number(plan, right)) add_with_number(plan, left, right);
  if (may_be_number(plan, left)) add_with_number(plan, right, left);
  for (int32_t rank = 0; rank < MAX_RANK; rank++) {
    const char *shorter = run_of(plan, 0, rank);
    const char *longer = joined(plan, "*_S", shorter);
    add_pair(plan, longer, shorter, longer);
    add_pair(plan, shorter, longer, longer);
  }
  if (!may_be_number(plan, left) || !may_be_number(plan, right)) return;
  variant numbers = {.is_bare = true};
  pin(&numbers, left, "_Number", false);
  pin(&numbers, right, "_Number", false);
  add(plan, numbers);
}

void plan_broadcast(plan *plan) {
  int32_t operands[TNI_MAX_OPERANDS];
  int32_t count = 0;
  bool is_optional = false;
  for (int32_t i = 0; i < plan->count; i++) {
    tni_types types = param_at(plan, plan->params[i])->types;
    if (types & TNI_TYPE_TENSOR) operands[count++] = plan->params[i];
    is_optional |= (types & TNI_TYPE_NONE) != 0;
  }
  if (plan->count == 2 && count == 2 && !is_optional) {
    plan_two_broadcast(plan);
    return;
  }
  variant same = {.result_axes = "*_S", .is_typed = true};
  for (int32_t i = 0; i < count; i++) {
    add_bare(plan, operands[i]);
    same.axes[operands[i]] = "*_S";
    same.or_plain |= BIT(operands[i]);
  }
  if (count) {
    same.or_plain &= ~BIT(operands[0]);
    same.required |= BIT(operands[0]);
    add_complete(plan, same);
    if (plan->form->receiver == TNI_NO_PARAM) add_wrong(plan, same);
  }
  add(plan, (variant){0});
}

void plan_matmul(plan *plan) {
  add_bare(plan, plan->params[0]);
  add_bare(plan, plan->params[1]);
  add_pair(plan, "*_S, _K", "_K, _N", "*_S, _N");
  add_pair(plan, "*_S, _M, _K", "*_S, _K, _N", "*_S, _M, _N");
  add_pair(plan, "*_S, _K", "_K", "*_S");
  add_pair(plan, "_K", "*_S, _K, _N", "*_S, _N");
  for (int32_t rank = 0; rank < MAX_RANK - 2; rank++) {
    const char *shorter = run_of(plan, 0, rank);
    const char *longer = joined(plan, "*_S", shorter);
    const char *result = joined(plan, longer, "_M, _N");
    add_pair(plan, joined(plan, shorter, "_M, _K"), joined(plan, longer, "_K, _N"), result);
    if (rank)
      add_pair(plan, joined(plan, longer, "_M, _K"), joined(plan, shorter, "_K, _N"), result);
  }
}

void plan_linear(plan *plan) {
  add_bare(plan, plan->params[0]);
  add_bare(plan, plan->params[1]);
  add_pair(plan, "*_S, _K", "_N, _K", "*_S, _N");
  add_pair(plan, "*_S, _K", "_K", "*_S");
}
