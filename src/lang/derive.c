/* Symbolic differentiation of pointwise formulas, in reverse mode. It gives ordinary backward
 * expressions, and knows only the arithmetic operators: a call uses its callee's backward.
 *
 * A `?:` stays a `?:` in the gradient, and guards the lets that its arms use, so an infinity in the
 * arm not taken cannot spoil it. */
#include "lang/check.h"
#include "lang/inline.h"
#include "lang/parts.h"

enum { MOST_STEPS = 100000 };

typedef struct deriver {
  tni_compiler *compiler;
  tni_entry *entry;
  const tni_expr *forward;
  tni_list lets;     /* those that the formula uses, each after the ones that it uses */
  tni_list adjoints; /* the gradient with respect to each, or NULL for zero */
  tni_list guards;   /* the condition under which each is used at all, or NULL for always */
  const tni_expr *target;
  bool is_result; /* the formula's value is that of the entry */
  int32_t steps;
} deriver;

static const tni_expr *make(deriver *deriver, tni_expr model) {
  model.types = TNI_TYPE_TENSOR;
  model.place = deriver->forward->place;
  return tni_make_expr(deriver->compiler, model);
}

static const tni_expr *binary(deriver *deriver, const tni_expr *a, tni_operator code,
                              const tni_expr *b) {
  return make(deriver, (tni_expr){TNI_OPERATOR, code, TNI_ITEMS(a, b)});
}

static const tni_expr *negate(deriver *deriver, const tni_expr *a) {
  return make(deriver, (tni_expr){TNI_OPERATOR, TNI_NEGATE, TNI_ITEMS(a)});
}

static const tni_expr *real_part(deriver *deriver, const tni_expr *a) {
  return make(deriver, (tni_expr){TNI_PART, TNI_ITEMS(a)});
}

static const tni_expr *sum(deriver *deriver, const tni_expr *a, const tni_expr *b) {
  return a && b ? binary(deriver, a, TNI_ADD, b) : a ? a : b;
}

static const tni_expr *or_zero(deriver *deriver, const tni_expr *a) {
  return a ? a : tni_make_literal(deriver->compiler, deriver->forward->place, tn_value_int(0));
}

static const tni_expr *choose(deriver *deriver, const tni_expr *condition, const tni_expr *if_true,
                              const tni_expr *if_false) {
  if (!if_true && !if_false) return NULL;
  return make(deriver, (tni_expr){TNI_SELECT, TNI_ITEMS(condition, or_zero(deriver, if_true),
                                                        or_zero(deriver, if_false))});
}

static const tni_expr *is_complex(deriver *deriver, const tni_expr *a) {
  return make(deriver, (tni_expr){TNI_BUILTIN, TNI_BUILTIN_is_complex, TNI_ITEMS(a)});
}

static const tni_expr *conjugate(deriver *deriver, const tni_expr *a) {
  if (!(a->types & (TNI_TYPE_TENSOR | TNI_TYPE_COMPLEX))) return a;
  return make(deriver, (tni_expr){TNI_PART, TNI_CONJUGATE, TNI_ITEMS(a)});
}

static const tni_expr *share(deriver *deriver, const tni_expr *a) {
  if (!a || !a->count || a->kind == TNI_LET) return a;
  return tni_make_let(deriver->compiler, deriver->entry, "partial", a);
}

static bool is_target(const deriver *deriver, const tni_expr *expr) {
  return tni_same_value(expr, deriver->target);
}

/* Whether the target is in `expr`, other than within a let. */
static bool contains_target(const deriver *deriver, const tni_expr *expr) {
  tni_spend(deriver->compiler, TNI_VISIT);
  if (!expr || is_target(deriver, expr)) return expr != NULL;
  for (int32_t i = 0; i < expr->count && expr->kind != TNI_LET; i++)
    if (contains_target(deriver, expr->items[i])) return true;
  return false;
}

/* The value of `expr`, which need not be computed again if it is the operator's result. */
static const tni_expr *value_of(deriver *deriver, const tni_expr *expr) {
  return expr == deriver->forward && deriver->is_result
             ? make(deriver, (tni_expr){TNI_RESULT, .name = "result"})
             : expr;
}

static const tni_expr *pull(deriver *deriver, const tni_expr *expr, const tni_expr *seed);

static const tni_expr *pull_operator(deriver *deriver, const tni_expr *expr, const tni_expr *seed) {
  const tni_expr *a = expr->items[0];
  const tni_expr *b = expr->items[expr->count - 1];
  const tni_expr *seed_a = seed;
  const tni_expr *seed_b = seed;
  switch (expr->code) {
  case TNI_ADD: break;
  case TNI_SUBTRACT: seed_b = negate(deriver, seed); break;
  case TNI_NEGATE: return pull(deriver, a, negate(deriver, seed));
  case TNI_MULTIPLY:
    seed_a = binary(deriver, seed, TNI_MULTIPLY, conjugate(deriver, b));
    seed_b = binary(deriver, seed, TNI_MULTIPLY, conjugate(deriver, a));
    break;
  case TNI_DIVIDE:
    /* (a / b) / b overflows later than a / (b * b). */
    seed_a = binary(deriver, seed, TNI_DIVIDE, conjugate(deriver, b));
    seed_b = binary(deriver, negate(deriver, seed), TNI_MULTIPLY,
                    conjugate(deriver, binary(deriver, expr, TNI_DIVIDE, b)));
    break;
  default: return NULL;
  }
  return sum(deriver, pull(deriver, a, seed_a), pull(deriver, b, seed_b));
}

static const tni_expr *pull_part(deriver *deriver, const tni_expr *expr, const tni_expr *seed) {
  const tni_expr *operand = expr->items[0];
  if (expr->code == TNI_CONJUGATE) return pull(deriver, operand, conjugate(deriver, seed));
  const tni_expr *through = real_part(deriver, seed);
  if (expr->code == TNI_IMAGINARY_PART) {
    const tni_expr *unit = tni_make_literal(deriver->compiler, expr->place, tn_value_complex(0, 1));
    through = choose(deriver, is_complex(deriver, operand),
                     binary(deriver, through, TNI_MULTIPLY, unit), NULL);
  }
  return pull(deriver, operand, through);
}

static const tni_expr *pull_call(deriver *deriver, const tni_expr *call, const tni_expr *seed) {
  tni_substitution substitution = {.compiler = deriver->compiler, .owner = deriver->entry};
  const tni_case *form = tni_prepare_inlining(&substitution, call);
  if (!form->gradients && !call->callee->schema)
    tni_derive(deriver->compiler, tni_declaration_of(call->callee));
  if (form->constant) return NULL;
  if (!form->gradients)
    tni_reject(deriver->compiler, call->place, "%s is defined in terms of itself", call->name);
  substitution.result = share(deriver, value_of(deriver, call));
  substitution.grad = form->rule & TNI_RULE_REAL ? real_part(deriver, seed) : seed;

  const tni_expr *total = NULL;
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *gradient = form->gradients[i].expr;
    if (!contains_target(deriver, call->items[i]) || call->callee->params[i].flags & TNI_IS_MASK)
      continue;
    if (!gradient)
      tni_reject(deriver->compiler, call->place, "%s has no backward for '%s'", call->name,
                 call->callee->params[i].name);
    if (gradient->types != TNI_TYPE_NONE)
      total = sum(deriver, total,
                  pull(deriver, call->items[i], tni_substitute(&substitution, gradient)));
  }
  return total;
}

/* What the target receives from `expr` if that has the gradient `seed`; NULL for zero. */
static const tni_expr *pull(deriver *deriver, const tni_expr *expr, const tni_expr *seed) {
  if (!seed || !contains_target(deriver, expr)) return NULL;
  if (is_target(deriver, expr)) return seed;
  if (++deriver->steps > MOST_STEPS)
    tni_reject(deriver->compiler, expr->place, "this formula is too large to differentiate");
  seed = share(deriver, seed);
  switch (expr->kind) {
  case TNI_OPERATOR: return pull_operator(deriver, expr, seed);
  case TNI_PART: return pull_part(deriver, expr, seed);
  case TNI_CALL: return pull_call(deriver, expr, seed);
  case TNI_SELECT:
    return choose(deriver, expr->items[0], pull(deriver, expr->items[1], seed),
                  pull(deriver, expr->items[2], seed));
  case TNI_PRIMITIVE:
    tni_reject(deriver->compiler, expr->place,
               "@%s has no derivative: give the entry a backward, or 'backward none'", expr->name);
  default: return NULL;
  }
}

static void collect_lets(deriver *deriver, const tni_expr *expr) {
  if (!expr) return;
  tni_spend(deriver->compiler, TNI_VISIT);
  if (expr->kind == TNI_LET && tni_position_in(deriver->compiler, &deriver->lets, expr) >= 0)
    return;
  for (int32_t i = 0; i < expr->count; i++)
    collect_lets(deriver, expr->items[i]);
  if (expr->kind != TNI_LET) return;
  tni_append(deriver->compiler, &deriver->lets, expr);
  tni_append(deriver->compiler, &deriver->adjoints, NULL);
  tni_append(deriver->compiler, &deriver->guards, NULL);
}

/* The ways in which the target comes to be used. */
typedef struct usage {
  bool always;
  const tni_expr *when; /* NULL for never, unless `always` */
} usage;

static usage either(deriver *deriver, usage a, usage b) {
  if (a.always || b.always) return (usage){.always = true};
  return (usage){false, a.when && b.when ? binary(deriver, a.when, TNI_OR, b.when)
                        : a.when         ? a.when
                                         : b.when};
}

/* `condition` may be NULL for one that always holds. */
static usage only_if(deriver *deriver, const tni_expr *condition, usage used) {
  if (!condition || (!used.always && !used.when)) return used;
  return (usage){false, used.always ? condition : binary(deriver, condition, TNI_AND, used.when)};
}

static usage usage_in(deriver *deriver, const tni_expr *expr) {
  tni_spend(deriver->compiler, TNI_VISIT);
  usage used = {.always = expr == deriver->target};
  if (!expr || expr->kind == TNI_LET) return used;
  if (expr->kind == TNI_SELECT) {
    const tni_expr *condition = expr->items[0];
    const tni_expr *opposite =
        make(deriver, (tni_expr){TNI_OPERATOR, TNI_NOT, TNI_ITEMS(condition)});
    return either(deriver, only_if(deriver, condition, usage_in(deriver, expr->items[1])),
                  only_if(deriver, opposite, usage_in(deriver, expr->items[2])));
  }
  for (int32_t i = 0; i < expr->count; i++)
    used = either(deriver, used, usage_in(deriver, expr->items[i]));
  return used;
}

static const tni_expr *guard_of_target(deriver *deriver, int32_t first_let) {
  usage used = usage_in(deriver, deriver->forward);
  for (int32_t i = first_let; i < deriver->lets.count; i++) {
    const tni_expr *let = deriver->lets.items[i];
    if (deriver->adjoints.items[i])
      used = either(deriver, used,
                    only_if(deriver, deriver->guards.items[i], usage_in(deriver, let->items[0])));
  }
  return share(deriver, used.when);
}

/* Adds up what `target` receives from each result, and from the lets from `first_let` on. */
static const tni_expr *gather(deriver *deriver, const tni_expr *target, int32_t first_let) {
  deriver->target = target;
  const tni_expr *forward = deriver->forward;
  int32_t results = deriver->entry->result_count;
  const tni_expr *total = NULL;
  for (int32_t i = 0; i < results; i++) {
    const tni_expr *grad = make(deriver, (tni_expr){TNI_GRAD, .slot = (uint16_t)i, .name = "grad"});
    total = sum(deriver, total, pull(deriver, results > 1 ? forward->items[i] : forward, grad));
  }
  for (int32_t i = first_let; i < deriver->lets.count; i++) {
    const tni_expr *let = deriver->lets.items[i];
    tni_spend(deriver->compiler, TNI_COMPARISON);
    const tni_expr *part = pull(deriver, let->items[0], deriver->adjoints.items[i]);
    const tni_expr *guard = deriver->guards.items[i];
    total = sum(deriver, total, guard ? choose(deriver, guard, part, NULL) : part);
  }
  return total;
}

static deriver start(tni_compiler *compiler, tni_entry *entry, const tni_expr *formula,
                     bool is_result) {
  deriver deriver = {
      .compiler = compiler, .entry = entry, .forward = formula, .is_result = is_result};
  collect_lets(&deriver, formula);
  for (int32_t i = deriver.lets.count - 1; i >= 0; i--) {
    const tni_expr *let = deriver.lets.items[i];
    if (!(let->types & TNI_TYPE_TENSOR)) continue;
    deriver.adjoints.items[i] = (void *)share(&deriver, gather(&deriver, let, i + 1));
    deriver.guards.items[i] = (void *)guard_of_target(&deriver, i + 1);
  }
  return deriver;
}

const tni_expr *tni_derivative_of(tni_compiler *compiler, tni_entry *entry, const tni_expr *formula,
                                  const tni_expr *target, bool is_result) {
  deriver deriver = start(compiler, entry, formula, is_result);
  return gather(&deriver, target, 0);
}

static const tni_gradient *derive_case(tni_compiler *compiler, tni_entry *entry,
                                       const tni_case *form) {
  deriver deriver = start(compiler, entry, form->forward, true);
  tni_gradient *gradients = tni_make(compiler, TNI_MAX_PARAMS, sizeof *gradients);
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!(entry->operands >> i & 1) || entry->params[i].flags & TNI_IS_MASK) continue;
    const tni_expr *param = make(&deriver, (tni_expr){TNI_PARAM, .slot = (uint16_t)i});
    const tni_expr *gradient = gather(&deriver, param, 0);
    /* Single operators record nothing for an argument that is only compared. */
    gradients[i].expr = !gradient && entry->cases[0].stepwise
                            ? tni_make_literal(compiler, param->place, tn_value_of_tag(TN_TAG_NONE))
                            : or_zero(&deriver, gradient);
    tni_find_uses(compiler, gradients[i].expr, &gradients[i]);
  }
  return gradients;
}

void tni_derive(tni_compiler *compiler, tni_declaration *declaration) {
  if (declaration->deriving) return;
  declaration->deriving = true;
  tni_entry *entry = &declaration->entry;
  for (int32_t i = 0; i < entry->case_count; i++) {
    tni_case *form = (tni_case *)&entry->cases[i];
    bool derivable = form->kind == TNI_POINTWISE || (form->combine && compiler->known);
    if (!derivable || form->constant || form->gradients) continue;
    if (!(form->dtypes & (TNI_FLOATING_DTYPES | TNI_COMPLEX_DTYPES)))
      form->constant = true;
    else
      form->gradients = form->combine ? tni_derive_fold(compiler, declaration, form)
                                      : derive_case(compiler, entry, form);
  }
  if (compiler->known) tni_check_gradient_limits(compiler, declaration);
}
