#include <string.h>

#include "lang/advice.h"
#include "lang/check.h"
#include "lang/unknown.h"

enum { WHOLE = TNI_TYPE_BOOL | TNI_TYPE_INT, ELEMENTS = TNI_TYPE_TENSOR | TNI_TYPE_NUMBER };

static tni_types item_types(tni_types list) {
  return (tni_types)((list & TNI_TYPE_INTS ? TNI_TYPE_INT : 0) |
                     (list & TNI_TYPE_FLOATS ? TNI_TYPE_FLOAT : 0) |
                     (list & TNI_TYPE_TENSORS ? TNI_TYPE_TENSOR : 0));
}

static tni_types list_types(tni_types items) {
  return items & TNI_TYPE_TENSOR  ? TNI_TYPE_TENSORS
         : items & TNI_TYPE_FLOAT ? TNI_TYPE_FLOATS
                                  : TNI_TYPE_INTS;
}

static uint16_t new_local(tni_compiler *compiler, tni_entry *entry, const tni_place *place) {
  if (entry->local_count == UINT16_MAX) tni_reject(compiler, place, "this entry is too large");
  return (uint16_t)entry->local_count++;
}

tni_expr *tni_make_let(tni_compiler *compiler, tni_entry *entry, const char *name,
                       const tni_expr *operand) {
  return tni_make_expr(compiler,
                       (tni_expr){TNI_LET, .slot = new_local(compiler, entry, operand->place),
                                  .types = operand->types, TNI_ITEMS(operand), .name = name,
                                  .place = operand->place});
}

const tni_expr *tni_make_index(tni_compiler *compiler, const tni_expr *list, int32_t index) {
  const tni_expr *position = tni_make_literal(compiler, list->place, tn_value_int(index));
  return tni_make_expr(compiler,
                       (tni_expr){TNI_OPERATOR, TNI_INDEX, TNI_ITEMS(list, position),
                                  .types = item_types(list->types), .place = list->place});
}

const tni_expr *tni_check_as(tni_checker *checker, const tni_expr *expr, tni_types types,
                             const char *role) {
  const tni_expr *checked = tni_check_expr(checker, expr);
  bool any_list = checked->kind == TNI_LIST && checked->count == 0 && types & TNI_TYPE_LIST;
  if (!(checked->types & types) && !any_list)
    tni_reject(checker->compiler, expr->place, "%s must be %s, got %s%s", role,
               tni_types_phrase(types).text, tni_types_phrase(checked->types).text,
               tni_suggest_result(checked).text);
  return checked;
}

const tni_expr *tni_visible(const tni_checker *checker, const char *name) {
  for (int32_t i = checker->visible.count - 1; i >= 0; i--) {
    const tni_expr *found = checker->visible.items[i];
    if (strcmp(found->name, name) == 0) return found;
    tni_spend(checker->compiler, TNI_COMPARISON);
  }
  return NULL;
}

static const tni_expr *check_name(tni_checker *checker, const tni_expr *expr) {
  const tni_expr *found = tni_visible(checker, expr->name);
  if (!found) tni_refuse_name(checker, expr, NULL, NULL);
  if (found->kind == TNI_PARAM) checker->used_params |= 1u << found->slot;
  if (found->kind == TNI_LET) return found;
  tni_expr *here = tni_make_expr(checker->compiler, *found);
  here->place = expr->place;
  return here;
}

static const tni_expr *check_field(tni_checker *checker, const tni_expr *expr) {
  const tni_expr *subject = expr->items[0];
  if (subject->kind == TNI_NAME && !tni_visible(checker, subject->name))
    tni_refuse_name(checker, subject, expr->name, NULL);
  subject = tni_check_expr(checker, subject);
  const tni_expr *origin = tni_behind_lets(subject);
  const tni_entry *several =
      origin->kind == TNI_CALL && origin->callee->result_count > 1 ? origin->callee : NULL;
  for (int32_t i = 0; several && i < several->result_count; i++)
    if (strcmp(several->results[i].name, expr->name) == 0)
      return tni_make_index(checker->compiler, subject, i);
  for (int code = 0; code < TNI_BUILTIN_COUNT && subject->types & TNI_TYPE_TENSOR; code++)
    if (tni_builtins[code].is_fact && strcmp(tni_builtins[code].name, expr->name) == 0)
      return tni_make_expr(checker->compiler,
                           (tni_expr){TNI_BUILTIN, (uint8_t)code, TNI_ITEMS(subject),
                                      .types = tni_builtins[code].result, .name = expr->name,
                                      .place = expr->place});
  tni_refuse_field(checker, expr, subject, several);
}

static tni_types arithmetic_types(tni_operator code, tni_types left, tni_types right) {
  tni_types types = 0;
  if (left & TNI_TYPE_NUMBER && right & TNI_TYPE_NUMBER) {
    types = (left | right) & (TNI_TYPE_FLOAT | TNI_TYPE_COMPLEX);
    if (left & WHOLE && right & WHOLE) types |= code == TNI_DIVIDE ? TNI_TYPE_FLOAT : TNI_TYPE_INT;
  }
  if (code == TNI_ADD && left & TNI_TYPE_LIST && right & TNI_TYPE_LIST)
    types |= list_types(item_types(left | right));
  if (code == TNI_MULTIPLY && right & TNI_TYPE_INT) types |= left & TNI_TYPE_LIST;
  return types;
}

/* Zero if the operator cannot apply. An operator of one operand has it on both sides. */
static tni_types operator_types(tni_operator code, tni_types left, tni_types right) {
  bool on_tensors = (left | right) & TNI_TYPE_TENSOR && left & ELEMENTS && right & ELEMENTS;
  bool on_numbers = left & TNI_TYPE_NUMBER && right & TNI_TYPE_NUMBER;
  tni_types tensor = on_tensors ? TNI_TYPE_TENSOR : 0;
  switch (code) {
  case TNI_DEFAULT: return (left & ~TNI_TYPE_NONE) | right;
  case TNI_OR:
  case TNI_AND:
  case TNI_NOT: return tensor | (left & TNI_TYPE_BOOL && right & ELEMENTS ? TNI_TYPE_BOOL : 0);
  case TNI_EQUAL:
  case TNI_NOT_EQUAL:
    return tensor |
           (on_numbers || left & right & ~TNI_TYPE_TENSOR || left == TNI_TYPE_NONE ||
                    right == TNI_TYPE_NONE || (left & TNI_TYPE_LIST && right & TNI_TYPE_LIST)
                ? TNI_TYPE_BOOL
                : 0);
  case TNI_LESS:
  case TNI_LESS_EQUAL:
  case TNI_GREATER:
  case TNI_GREATER_EQUAL: return tensor | (on_numbers ? TNI_TYPE_BOOL : 0);
  case TNI_IN:
    return left & TNI_TYPE_NUMBER && right & (TNI_TYPE_INTS | TNI_TYPE_FLOATS) ? TNI_TYPE_BOOL : 0;
  case TNI_INDEX: return right & TNI_TYPE_INT ? item_types(left) : 0;
  case TNI_SLICE: return right & (TNI_TYPE_INT | TNI_TYPE_NONE) ? left & TNI_TYPE_LIST : 0;
  case TNI_NEGATE: return tensor | arithmetic_types(TNI_SUBTRACT, left, right);
  default: return tensor | arithmetic_types(code, left, right);
  }
}

/* A copy of `expr` with its items checked, and the union of their types. */
static tni_expr *check_items(tni_checker *checker, const tni_expr *expr) {
  tni_expr *checked = tni_make_expr(checker->compiler, *expr);
  const tni_expr **items = (const tni_expr **)checked->items;
  for (int32_t i = 0; i < expr->count; i++) {
    items[i] = tni_check_expr(checker, items[i]);
    checked->types |= items[i]->types;
  }
  return checked;
}

static const tni_expr *check_operator(tni_checker *checker, const tni_expr *expr) {
  const tni_expr *last = expr->items[expr->count - 1];
  if (expr->code == TNI_FLOOR_DIVIDE && last->kind == TNI_NAME && !tni_visible(checker, last->name))
    tni_refuse_name(checker, last, NULL, tni_word_advice("//"));
  tni_expr *checked = check_items(checker, expr);
  const tni_expr *left = checked->items[0];
  const tni_expr *right = checked->items[checked->count - 1];
  checked->types = operator_types(expr->code, left->types, right->types);
  if (!checked->types && left->types == TNI_TYPE_TENSOR && expr->code >= TNI_INDEX)
    tni_reject(checker->compiler, expr->place,
               "only a list takes a subscript; " TNI_SUBSCRIPT_ADVICE);
  if (!checked->types)
    tni_reject(checker->compiler, expr->place, "'%s' does not apply to %s%s%s%s",
               tni_operator_symbols[expr->code], tni_types_phrase(left->types).text,
               expr->count > 1 ? " and " : "",
               expr->count > 1 ? tni_types_phrase(right->types).text : "",
               tni_suggest_result(checked).text);
  if (expr->code == TNI_SLICE && !(checked->items[1]->types & (TNI_TYPE_INT | TNI_TYPE_NONE)))
    tni_reject(checker->compiler, expr->items[1]->place, "a slice must start at an int, got %s",
               tni_types_phrase(checked->items[1]->types).text);
  if (left->kind == TNI_PARAM && (expr->code == TNI_EQUAL || expr->code == TNI_NOT_EQUAL))
    tni_check_choice(checker->compiler, &checker->entry->params[left->slot], right);
  if (checker->in_formula && checked->types & TNI_TYPE_TENSOR &&
      (expr->code == TNI_FLOOR_DIVIDE || expr->code == TNI_REMAINDER)) {
    checked->name = expr->code == TNI_REMAINDER ? "remainder" : "floor_divide";
    return tni_resolve_call(checker, checked, expr);
  }
  return checked;
}

static const tni_expr *check_select(tni_checker *checker, const tni_expr *expr) {
  const tni_expr *condition =
      tni_check_as(checker, expr->items[0], TNI_TYPE_BOOL | TNI_TYPE_TENSOR, "a condition");
  bool by_element = !(condition->types & TNI_TYPE_BOOL);
  tni_types allowed = by_element ? ELEMENTS : UINT16_MAX;
  const tni_expr *if_true = tni_check_as(checker, expr->items[1], allowed, "this choice");
  const tni_expr *if_false = tni_check_as(checker, expr->items[2], allowed, "this choice");
  tni_types types =
      (by_element ? 0 : if_true->types | if_false->types) |
      (condition->types & TNI_TYPE_TENSOR && if_true->types & ELEMENTS && if_false->types & ELEMENTS
           ? TNI_TYPE_TENSOR
           : 0);
  return tni_make_expr(checker->compiler,
                       (tni_expr){TNI_SELECT, TNI_ITEMS(condition, if_true, if_false),
                                  .types = types, .place = expr->place});
}

static const tni_expr *check_list(tni_checker *checker, const tni_expr *expr) {
  tni_expr *checked = check_items(checker, expr);
  for (int32_t i = 0; i < checked->count; i++)
    if (!(checked->items[i]->types & (ELEMENTS | TNI_TYPE_NONE | TNI_TYPE_STRING)))
      tni_reject(checker->compiler, expr->items[i]->place, "a list cannot hold %s",
                 tni_types_phrase(checked->items[i]->types).text);
  checked->types = list_types(checked->types);
  return checked;
}

static const tni_expr *check_comprehension(tni_checker *checker, const tni_expr *expr) {
  tni_compiler *compiler = checker->compiler;
  const tni_expr *list =
      tni_check_as(checker, expr->items[0]->items[0], TNI_TYPE_LIST, "what a loop runs over");
  const tni_expr *item = tni_make_expr(
      compiler, (tni_expr){TNI_LOOP_ITEM, .slot = new_local(compiler, checker->entry, expr->place),
                           .types = item_types(list->types), TNI_ITEMS(list),
                           .name = expr->items[0]->name, .place = expr->place});
  tni_append(compiler, &checker->visible, item);
  const tni_expr *element = tni_check_as(checker, expr->items[1], ELEMENTS, "an item of a list");
  const tni_expr *condition =
      expr->items[2] ? tni_check_as(checker, expr->items[2], TNI_TYPE_BOOL, "a condition") : NULL;
  checker->visible.count--;
  return tni_make_expr(compiler,
                       (tni_expr){TNI_FOR, TNI_ITEMS(item, element, condition),
                                  .types = list_types(element->types), .place = expr->place});
}

const tni_expr *tni_check_expr(tni_checker *checker, const tni_expr *expr) {
  switch (expr->kind) {
  case TNI_LITERAL: return expr;
  case TNI_NAME: return check_name(checker, expr);
  case TNI_FIELD: return check_field(checker, expr);
  case TNI_OPERATOR: return check_operator(checker, expr);
  case TNI_SELECT: return check_select(checker, expr);
  case TNI_LIST: return check_list(checker, expr);
  case TNI_FOR: return check_comprehension(checker, expr);
  case TNI_CALL:
  case TNI_PRIMITIVE: return tni_check_call(checker, expr);
  case TNI_KEYWORD: tni_reject(checker->compiler, expr->place, "only an operator takes keywords");
  default: {
    tni_expr *checked = check_items(checker, expr);
    checked->types = expr->kind == TNI_IS ? TNI_TYPE_BOOL : TNI_TYPE_STRING;
    return checked;
  }
  }
}
