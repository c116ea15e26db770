#include "lang/inline.h"

#include <string.h>

#include "lang/check.h"
#include "lang/formula.h"
#include "lang/unknown.h"

enum { UNDECIDED = -1, LARGEST_CONDITION = 256 };

static bool real_value(const tni_expr *expr, double *real) {
  *real = expr->value.tag == TN_TAG_FLOAT ? expr->value.real : (double)expr->value.integer;
  return expr->kind == TNI_LITERAL && expr->types & (TNI_TYPE_NUMBER & ~TNI_TYPE_COMPLEX);
}

static int decide_equal(const tni_expr *a, const tni_expr *b) {
  if (a->types == TNI_TYPE_NONE || b->types == TNI_TYPE_NONE)
    return a->types == b->types ? 1 : a->types & b->types ? UNDECIDED : 0;
  if (a->value.tag == TN_TAG_STRING && b->value.tag == TN_TAG_STRING)
    return strcmp(a->value.string, b->value.string) == 0;
  return UNDECIDED;
}

static int decide_comparison(tni_operator code, const tni_expr *a, const tni_expr *b) {
  double x;
  double y;
  bool numbers = real_value(a, &x) && real_value(b, &y);
  int equal = numbers ? x == y : decide_equal(a, b);
  if (code == TNI_EQUAL) return equal;
  if (code == TNI_NOT_EQUAL) return equal == UNDECIDED ? UNDECIDED : !equal;
  if (!numbers) return UNDECIDED;
  return code == TNI_LESS         ? x < y
         : code == TNI_LESS_EQUAL ? x <= y
         : code == TNI_GREATER    ? x > y
                                  : x >= y;
}

/* Lets can make a condition exponentially large, so it gives up after `*steps`. */
static int decide(const tni_expr *condition, int32_t *steps) {
  if (--*steps < 0) return UNDECIDED;
  const tni_expr *expr = tni_behind_lets(condition);
  if (expr->value.tag == TN_TAG_BOOL) return (int)expr->value.integer;
  if (expr->kind == TNI_IS) {
    const tni_expr *subject = tni_behind_lets(expr->items[0]);
    tni_types types = subject->kind == TNI_LITERAL ? subject->types : TNI_TYPE_TENSOR;
    return (types & expr->slot) != 0;
  }
  if (expr->kind != TNI_OPERATOR) return UNDECIDED;
  if (expr->code >= TNI_EQUAL && expr->code <= TNI_GREATER_EQUAL)
    return decide_comparison(expr->code, tni_behind_lets(expr->items[0]),
                             tni_behind_lets(expr->items[1]));
  if (expr->code != TNI_NOT && expr->code != TNI_AND && expr->code != TNI_OR) return UNDECIDED;
  int left = decide(expr->items[0], steps);
  if (expr->code == TNI_NOT) return left == UNDECIDED ? UNDECIDED : !left;
  int settling = expr->code == TNI_OR;
  int right = left == settling ? left : decide(expr->items[1], steps);
  return right == settling || left != UNDECIDED ? right : UNDECIDED;
}

int tni_decide(const tni_expr *condition) {
  return decide(condition, &(int32_t){LARGEST_CONDITION});
}

/* The expressions of built-in entries are stored without their names. */
static const char *name_of(const tni_expr *expr) {
  if (expr->name) return expr->name;
  return expr->kind == TNI_CALL        ? expr->callee->name
         : expr->kind == TNI_BUILTIN   ? tni_builtins[expr->code].name
         : expr->kind == TNI_PRIMITIVE ? tni_primitives[expr->code].name
                                       : "a value";
}

static tni_expr *share(tni_substitution *substitution, const char *name, const tni_expr *expr) {
  if (substitution->owner)
    return tni_make_let(substitution->compiler, substitution->owner, name, expr);
  return tni_make_expr(substitution->compiler,
                       (tni_expr){TNI_LET, TNI_ITEMS(expr), .types = expr->types, .name = name,
                                  .place = expr->place});
}

const tni_expr *tni_substitute(tni_substitution *substitution, const tni_expr *expr) {
  if (!expr) return NULL;
  if (expr->kind == TNI_PARAM) return substitution->params[expr->slot];
  if (expr->kind == TNI_RESULT) return substitution->result;
  if (expr->kind == TNI_GRAD) return substitution->grad;
  if (expr->kind == TNI_LET) {
    int32_t known = tni_position_in(substitution->compiler, &substitution->originals, expr);
    if (known >= 0) return substitution->copies.items[known];
    const tni_expr *copy =
        share(substitution, name_of(expr), tni_substitute(substitution, expr->items[0]));
    tni_append(substitution->compiler, &substitution->originals, expr);
    tni_append(substitution->compiler, &substitution->copies, copy);
    return copy;
  }
  tni_expr *copy = tni_make_expr(substitution->compiler, *expr);
  copy->place = substitution->place;
  copy->name = name_of(expr);
  for (int32_t i = 0; i < copy->count; i++)
    ((const tni_expr **)copy->items)[i] = tni_substitute(substitution, copy->items[i]);
  return copy;
}

void tni_bind_arguments(tni_substitution *substitution, const tni_expr *call) {
  tni_compiler *compiler = substitution->compiler;
  const tni_entry *callee = call->callee;
  substitution->place = call->place;
  for (int32_t i = 0; i < callee->param_count; i++) {
    const tni_expr *item = call->items[i];
    if (!item) item = tni_make_literal(compiler, call->place, callee->params[i].fallback);
    bool simple = item->count == 0 || item->kind == TNI_LET;
    substitution->params[i] = simple ? item : share(substitution, callee->params[i].name, item);
  }
}

int tni_decide_case(tni_substitution *substitution, const tni_case *form) {
  if (form->stepwise) return 0;
  return form->condition ? tni_decide(tni_substitute(substitution, form->condition)) : 1;
}

const tni_case *tni_prepare_inlining(tni_substitution *substitution, const tni_expr *call) {
  tni_compiler *compiler = substitution->compiler;
  const tni_entry *callee = call->callee;
  tni_bind_arguments(substitution, call);
  for (int32_t i = 0; i < callee->case_count; i++) {
    const tni_case *form = &callee->cases[i];
    int holds = tni_decide_case(substitution, form);
    if (holds == UNDECIDED && form->inherits) continue;
    if (holds == UNDECIDED)
      tni_reject(compiler, call->place,
                 "the literal arguments do not decide which case of %s this is", callee->name);
    if (!holds) continue;
    if (form->kind != TNI_POINTWISE || callee->result_count > 1 || call->code) break;
    return form;
  }
  tni_reject(compiler, call->place, "a formula cannot call %s, which is not pointwise%s",
             call->name, tni_suggest_operator(callee->name).text);
}
