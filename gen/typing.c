#include "typing.h"

#include <string.h>

int32_t param_of(const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  return expr->kind == TNI_PARAM ? expr->slot : TNI_NO_PARAM;
}

const tni_expr *argument_of(tni_compiler *compiler, const tni_expr *call, int32_t at) {
  if (call->items[at]) return tni_behind_lets(call->items[at]);
  return tni_make_literal(compiler, call->place, call->callee->params[at].fallback);
}

const tni_expr *call_behind(tni_compiler *compiler, const tni_expr *expr, tni_typing *typing) {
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
  if (list->kind == TNI_SELECT)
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
