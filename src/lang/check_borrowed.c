/* `tanh.backward.input(grad=dy, result=y)` stands for that written backward of a pointwise entry,
 * with the keywords put in. */
#include <string.h>

#include "lang/check.h"
#include "lang/inline.h"
#include "lang/unknown.h"

#define MARK ".backward."

static const tni_entry *find_lender(tni_compiler *compiler, const tni_expr *call, const char *end) {
  const char *name = tni_make_copy(compiler, call->name, (size_t)(end - call->name));
  const tn_op *op = tni_find_op(compiler, name);
  if (!op) return NULL;
  const tni_entry *entry = op->overloads[0].entry;
  if (entry->kind != TNI_POINTWISE || entry->result_count > 1)
    tni_reject(compiler, call->place,
               "%s is not pointwise with one result, so it lends no backward", name);
  if (!entry->cases) tni_reject(compiler, call->place, "%s must be defined before this", name);
  return entry;
}

/* Returns what was given. */
static tni_uses bind_keywords(tni_checker *checker, const tni_expr *call, const tni_entry *lender,
                              tni_substitution *substitution) {
  tni_compiler *compiler = checker->compiler;
  tni_uses given = 0;
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *item = call->items[i];
    if (item->kind != TNI_KEYWORD)
      tni_reject(compiler, item->place, "a backward takes its arguments by keyword");
    int32_t at = tni_param_named(lender, item->name);
    bool is_grad = strcmp(item->name, "grad") == 0;
    if (at == TNI_NO_PARAM && !is_grad && strcmp(item->name, "result") != 0)
      tni_reject(compiler, item->place, "there is no keyword '%s'%s", item->name,
                 tni_suggest_param(lender, item->name).text);
    tni_uses use = at != TNI_NO_PARAM ? TNI_USES_PARAM(at)
                   : is_grad          ? TNI_USES_GRAD(0)
                                      : TNI_USES_RESULT(0);
    if (given & use) tni_reject(compiler, item->place, "'%s' is given twice", item->name);
    given |= use;
    tni_types types =
        TNI_TYPE_NUMBER | (at == TNI_NO_PARAM ? TNI_TYPE_TENSOR : lender->params[at].types);
    const tni_expr *value = tni_check_as(checker, item->items[0], types, "this argument");
    if (value->count) value = tni_make_let(compiler, checker->entry, item->name, value);
    *(at != TNI_NO_PARAM ? &substitution->params[at]
      : is_grad          ? &substitution->grad
                         : &substitution->result) = value;
  }
  return given;
}

/* Returns the parameters that have a default. The others stand for some tensor. */
static tni_uses bind_the_rest(const tni_entry *lender, tni_substitution *substitution) {
  tni_uses defaults = 0;
  for (int32_t i = 0; i < lender->param_count; i++) {
    if (substitution->params[i]) continue;
    substitution->params[i] = substitution->grad;
    if (!(lender->params[i].flags & TNI_HAS_DEFAULT)) continue;
    substitution->params[i] =
        tni_make_literal(substitution->compiler, substitution->place, lender->params[i].fallback);
    defaults |= TNI_USES_PARAM(i);
  }
  return defaults;
}

static const tni_case *choose_case(const tni_entry *lender, tni_substitution *substitution) {
  for (const tni_case *form = lender->cases; form < lender->cases + lender->case_count; form++) {
    int holds = tni_decide_case(substitution, form);
    if (holds > 0 && form->kind == TNI_POINTWISE) return form;
    if (holds && !form->inherits) break;
  }
  tni_reject(substitution->compiler, substitution->place,
             "the literal arguments do not choose a pointwise case of %s", lender->name);
}

const tni_expr *tni_check_borrowed_backward(tni_checker *checker, const tni_expr *call) {
  tni_compiler *compiler = checker->compiler;
  const char *mark = strstr(call->name, MARK);
  const tni_entry *lender = mark ? find_lender(compiler, call, mark) : NULL;
  if (!lender) return NULL;
  if (!checker->in_formula) tni_reject(compiler, call->place, "only a formula can use a backward");
  tni_substitution substitution = {compiler, checker->entry, .place = call->place};
  tni_uses known = bind_keywords(checker, call, lender, &substitution);
  if (!substitution.grad) tni_reject(compiler, call->place, "'grad' is missing");
  known |= bind_the_rest(lender, &substitution);
  const tni_case *form = choose_case(lender, &substitution);
  const char *name = mark + strlen(MARK);
  int32_t param = tni_param_named(lender, name);
  const tni_gradient *gradient =
      param == TNI_NO_PARAM || !form->gradients ? NULL : &form->gradients[param];
  if (!gradient || !gradient->expr || gradient->expr->types == TNI_TYPE_NONE)
    tni_reject(compiler, call->place, "%s has no written backward for '%s'", lender->name, name);
  tni_uses missing = gradient->mentions & ~known;
  if (missing)
    tni_reject(compiler, call->place, "'%s' is missing",
               missing == TNI_USES_RESULT(0) ? "result"
                                             : lender->params[__builtin_ctzll(missing)].name);
  const tni_expr *formula = tni_substitute(&substitution, gradient->expr);
  /* The lets of plain numbers stay ready-made. */
  for (int32_t i = 0; i < substitution.copies.count; i++)
    ((tni_expr *)substitution.copies.items[i])->code =
        ((const tni_expr *)substitution.originals.items[i])->code;
  return formula;
}
