/* What an expression needs of the arguments and results, and so what a gradient must save. */
#include "lang/compiler.h"

enum { DEEPEST = 4 * TNI_MAX_NESTING };

typedef struct search {
  tni_compiler *compiler;
  tni_gradient *found;
  tni_list seen[2]; /* lets, by whether their elements were wanted */
} search;

bool tni_compares_with_none(const tni_expr *expr) {
  return expr->kind == TNI_OPERATOR && (expr->code == TNI_EQUAL || expr->code == TNI_NOT_EQUAL) &&
         (expr->items[0]->types == TNI_TYPE_NONE || expr->items[1]->types == TNI_TYPE_NONE);
}

/* Whether `expr` reads the elements of its item `index`, given whether its own are wanted. */
static bool reads_item(const tni_expr *expr, int32_t index, bool wanted) {
  switch (expr->kind) {
  case TNI_BUILTIN: return expr->code == TNI_BUILTIN_item;
  case TNI_IS:
  case TNI_MESSAGE: return false;
  case TNI_LET:
  case TNI_LOOP_ITEM: return wanted;
  case TNI_FOR: return index != 0;
  case TNI_OPERATOR:
    if (expr->code == TNI_INDEX || expr->code == TNI_SLICE || expr->code == TNI_DEFAULT)
      return wanted;
    return !tni_compares_with_none(expr);
  default: return true;
  }
}

static void visit(search *search, const tni_expr *expr, bool for_elements, int32_t depth) {
  if (!expr || (expr->kind == TNI_LET &&
                !tni_append_new(search->compiler, &search->seen[for_elements], expr)))
    return;
  tni_spend(search->compiler, TNI_VISIT);
  if (depth > DEEPEST)
    tni_reject(search->compiler, expr->place,
               "with its lets, this or its gradient nests over %d deep", DEEPEST);
  tni_uses use = expr->kind == TNI_PARAM    ? TNI_USES_PARAM(expr->slot)
                 : expr->kind == TNI_RESULT ? TNI_USES_RESULT(expr->slot)
                 : expr->kind == TNI_GRAD   ? TNI_USES_GRAD(expr->slot)
                                            : 0;
  search->found->mentions |= use;
  if (for_elements) search->found->elements |= use;
  for (int32_t i = 0; i < expr->count; i++)
    visit(search, expr->items[i], reads_item(expr, i, for_elements), depth + 1);
}

void tni_find_uses(tni_compiler *compiler, const tni_expr *expr, tni_gradient *gradient) {
  visit(&(search){.compiler = compiler, .found = gradient}, expr, true, 0);
}
