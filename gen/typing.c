#include "typing.h"

#include <string.h>

#include "lang/op.h"

int32_t param_of(const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  return expr->kind == TNI_PARAM ? expr->slot : TNI_NO_PARAM;
}

const tni_expr *argument_of(tni_compiler *compiler, const tni_expr *call, int32_t at) {
  if (call->items[at]) return tni_behind_lets(call->items[at]);
  return tni_make_literal(compiler, call->place, call->callee->params[at].fallback);
}

/* The call that a symbol makes when it is given tensors; any other expression as it is. */
static const tni_expr *as_call(tni_compiler *compiler, const tni_expr *expr) {
  static const char *const names[TNI_OPERATOR_COUNT] = {
      [TNI_OR] = "logical_or",       [TNI_AND] = "logical_and",
      [TNI_NOT] = "logical_not",     [TNI_EQUAL] = "eq",
      [TNI_NOT_EQUAL] = "ne",        [TNI_LESS] = "lt",
      [TNI_LESS_EQUAL] = "le",       [TNI_GREATER] = "gt",
      [TNI_GREATER_EQUAL] = "ge",    [TNI_ADD] = "add",
      [TNI_SUBTRACT] = "sub",        [TNI_MULTIPLY] = "mul",
      [TNI_DIVIDE] = "div",          [TNI_FLOOR_DIVIDE] = "floor_divide",
      [TNI_REMAINDER] = "remainder", [TNI_NEGATE] = "neg"};
  const char *name = expr->kind == TNI_OPERATOR ? names[expr->code]
                     : expr->kind == TNI_SELECT ? "where"
                                                : NULL;
  const tn_op *op = name ? tni_find_op(compiler, name) : NULL;
  if (!op || expr->types != TNI_TYPE_TENSOR) return expr;
  const tni_entry *callee = op->overloads[0].entry;
  const tni_expr *items[TNI_MAX_PARAMS] = {0};
  memcpy(items, expr->items, expr->count * sizeof(const tni_expr *));
  return tni_make_expr(compiler, (tni_expr){TNI_CALL, .count = (uint16_t)callee->param_count,
                                            .items = items, .callee = callee});
}

bool is_branch(const tni_expr *expr) {
  return expr->kind == TNI_SELECT && !(expr->items[0]->types & TNI_TYPE_TENSOR);
}

const tni_expr *call_behind(tni_compiler *compiler, const tni_expr *expr, tni_typing *typing) {
  expr = as_call(compiler, expr);
  int64_t index = 0;
  bool is_item = expr->kind == TNI_OPERATOR && expr->code == TNI_INDEX;
  if (is_item) {
    if (expr->items[1]->kind != TNI_LITERAL) return NULL;
    index = expr->items[1]->value.integer;
    expr = tni_behind_lets(expr->items[0]);
  }
  if (expr->kind != TNI_CALL || tni_call_writes(expr)) return NULL;
  int32_t count = expr->callee->result_count;
  if (is_item != (count > 1) || index < 0 || index >= count) return NULL;
  *typing = typings_of(compiler, tni_declaration_of(expr->callee))[index];
  return expr;
}

static const tni_expr *item_of(tni_compiler *compiler, const tni_expr *list, int32_t index) {
  list = tni_behind_lets(list);
  if (list->kind == TNI_LIST) return list->items[index];
  if (is_branch(list))
    return tni_make_expr(
        compiler, (tni_expr){TNI_SELECT,
                             TNI_ITEMS(list->items[0], item_of(compiler, list->items[1], index),
                                       item_of(compiler, list->items[2], index)),
                             .types = TNI_TYPE_TENSOR});
  const tni_expr *position = tni_make_literal(compiler, list->place, tn_value_int(index));
  return tni_make_expr(compiler, (tni_expr){TNI_OPERATOR, TNI_INDEX, TNI_ITEMS(list, position),
                                            .types = TNI_TYPE_TENSOR});
}

const tni_expr *result_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form,
                          int32_t index) {
  if (!form->forward) return NULL;
  return entry->result_count > 1 ? item_of(compiler, form->forward, index) : form->forward;
}

bool is_call_of(tni_native native, const char *name) {
  return native.arguments && strcmp(native.arguments->name, name) == 0;
}

static tni_typing declared_typing(const tni_declaration *declaration, int32_t result) {
  tni_typing typing = {.dtype.override = TNI_NO_PARAM};
  for (int32_t i = 0; i < declaration->typed.count; i++) {
    const tni_typed_clause *clause = declaration->typed.items[i];
    if (clause->result != result && clause->result != TNI_NO_PARAM) continue;
    if (clause->typing.shape.rule) typing.shape = clause->typing.shape;
    if (tni_knows_dtype(clause->typing.dtype)) typing.dtype = clause->typing.dtype;
  }
  return typing;
}

static tni_typing typing_of(tni_compiler *compiler, const tni_declaration *declaration,
                            int32_t result) {
  const tni_entry *entry = &declaration->entry;
  tni_typing typing = declared_typing(declaration, result);
  int32_t written = entry->results[result].written;
  if (written != TNI_NO_PARAM) {
    if (!typing.dtype.params) typing.dtype.params = 1U << written;
    return typing; /* some, such as resize_, change its shape */
  }
  if (!typing.shape.rule) typing.shape = derive_shape(compiler, entry, result);
  if (!tni_knows_dtype(typing.dtype)) typing.dtype = derive_dtype(compiler, entry, result);
  return typing;
}

const tni_typing *typings_of(tni_compiler *compiler, const tni_declaration *declaration) {
  if (declaration->typings) return declaration->typings;
  const tni_entry *entry = &declaration->entry;
  tni_typing *typings = tni_make(compiler, TNI_MAX_RESULTS, sizeof *typings);
  for (int32_t i = 0; i < TNI_MAX_RESULTS; i++)
    typings[i].dtype.override = TNI_NO_PARAM;
  /* Set first, so that an entry which calls itself finds that nothing is known. */
  tni_declaration_of(entry)->typings = typings;
  for (int32_t i = 0; i < entry->result_count; i++)
    if (entry->results[i].types == TNI_TYPE_TENSOR)
      typings[i] = typing_of(compiler, declaration, i);
  return typings;
}

void derive_typings(tni_compiler *compiler) {
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    typings_of(compiler, compiler->declarations.items[i]);
}
