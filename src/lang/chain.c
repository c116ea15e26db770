#include "lang/chain.h"

#include "lang/formula.h"
#include "lang/inline.h"
#include "lang/parts.h"

enum { ELEMENTS = TNI_TYPE_TENSOR | TNI_TYPE_NUMBER };

const tni_expr *tni_spell_out_division(tni_compiler *compiler, const tni_expr *expr) {
  if (expr->kind != TNI_OPERATOR || (expr->code != TNI_FLOOR_DIVIDE && expr->code != TNI_REMAINDER))
    return expr;
  const tni_known *known = compiler->known;
  return tni_make_call(compiler,
                       expr->code == TNI_REMAINDER ? known->remainder : known->floor_divide,
                       expr->items, 2, expr->place);
}

/* Whether `condition` holds just because the `missing` parameters are tensors. */
static bool holds_for_tensors(tni_compiler *compiler, const tni_expr *condition, uint32_t missing) {
  tni_gradient uses = {0};
  tni_find_uses(compiler, condition, &uses);
  return !(uses.mentions & ~(tni_uses)missing) && tni_decide(condition) == 1;
}

/* Whether a tensor that fusion leaves out would be missed. Its dtype can be had from another. */
static bool needs_tensor(tni_compiler *compiler, const tni_expr *expr, uint32_t missing,
                         bool only_its_dtype) {
  if (!expr) return false;
  tni_spend(compiler, TNI_VISIT);
  if (expr->kind == TNI_PARAM) return missing >> expr->slot & 1 && !only_its_dtype;
  if (expr->kind == TNI_LOOP_ITEM) return true; /* which cannot be inlined */
  if (expr->kind == TNI_OPERATOR && expr->code == TNI_OR &&
      holds_for_tensors(compiler, expr->items[0], missing))
    return false;
  if (expr->kind == TNI_BUILTIN)
    only_its_dtype = expr->code == TNI_BUILTIN_dtype ||
                     (expr->code >= TNI_BUILTIN_is_bool && expr->code <= TNI_BUILTIN_highest);
  else if (expr->kind != TNI_LET)
    only_its_dtype = expr->kind == TNI_IS || tni_compares_with_none(expr);
  for (int32_t i = 0; i < expr->count; i++)
    if (needs_tensor(compiler, expr->items[i], missing, only_its_dtype)) return true;
  return false;
}

static void add_checks(tni_compiler *compiler, tni_list *conditions, const tni_step *steps,
                       int32_t count) {
  for (int32_t i = 0; i < count; i++)
    tni_append(compiler, conditions, steps[i].expr);
}

static const tni_expr *negation(tni_compiler *compiler, const tni_expr *condition) {
  return tni_make_expr(
      compiler, (tni_expr){TNI_OPERATOR, TNI_NOT, .types = TNI_TYPE_BOOL, TNI_ITEMS(condition)});
}

/* The case that a formula would inline for `call`, or NULL if there is none. `conditions` gets what
 * must hold for a real call to take that case too. */
static const tni_case *case_of(tni_compiler *compiler, const tni_expr *call, tni_list *conditions) {
  const tni_entry *callee = call->callee;
  int8_t inplace = callee->roles.inplace;
  if (call->code || callee->writes || callee->namings.count ||
      __builtin_popcount(callee->operands) > TNI_MAX_LEAVES || callee->result_count > 1 ||
      callee->cases[0].stepwise || (inplace != TNI_NO_PARAM && call->items[inplace]) ||
      callee->roles.requires_grad != TNI_NO_PARAM || callee->roles.device != TNI_NO_PARAM)
    return NULL;
  tni_substitution substitution = {.compiler = compiler};
  tni_bind_arguments(&substitution, call);
  add_checks(compiler, conditions, callee->steps, callee->step_count);
  for (const tni_case *form = callee->cases; form < callee->cases + callee->case_count; form++) {
    int holds = tni_decide_case(&substitution, form);
    if (holds < 0 && !form->inherits) return NULL;
    if (holds < 0 || (form->condition && tni_is_users(callee)))
      tni_append(compiler, conditions,
                 holds > 0 ? form->condition : negation(compiler, form->condition));
    if (holds <= 0) continue;
    add_checks(compiler, conditions, form->steps, form->step_count);
    return form->kind == TNI_POINTWISE && !form->namings.count ? form : NULL;
  }
  return NULL;
}

typedef struct trial {
  const tni_expr *call;
  tni_compute type;
} trial;

/* Lowers the call alone, since a callee may use facts that a formula cannot inline. */
static void try_lowering(tni_compiler *compiler, void *context) {
  const trial *trial = context;
  tni_expr *call = tni_make_expr(compiler, *trial->call);
  for (uint16_t i = 0; i < call->count; i++) {
    const tni_expr *item = call->items[i];
    if (item && !tni_literal_behind(item))
      ((const tni_expr **)call->items)[i] = tni_make_expr(
          compiler, (tni_expr){TNI_PARAM, .slot = i, .types = item->types, .name = "an argument"});
  }
  tni_formula formula = {.kernel.output_count = 1};
  tni_lower(compiler, call->callee, &formula, call, trial->type, 0);
}

/* Whether a real call computes a number from its arguments, in double precision or from their own
 * dtypes, which the formula of a chain would compute in its loop. */
static bool prepares_numbers(tni_compiler *compiler, const tni_expr *expr, tni_list *lets) {
  if (!expr || (expr->kind == TNI_LET && !tni_append_new(compiler, lets, expr))) return false;
  tni_spend(compiler, TNI_VISIT);
  if (expr->kind == TNI_LET && expr->code) return true;
  for (int32_t i = 0; i < expr->count; i++)
    if (prepares_numbers(compiler, expr->items[i], lets)) return true;
  return false;
}

static bool mentions_grad(tni_compiler *compiler, const tni_expr *expr) {
  tni_gradient uses = {0};
  tni_find_uses(compiler, expr, &uses);
  return uses.mentions & TNI_USES_GRAD(0);
}

/* Whether a backward is plainly linear in `grad`. A chain sums over broadcast axes last, and single
 * operators at each step, which is the same only for such a backward. */
static bool is_linear(tni_compiler *compiler, const tni_expr *expr, tni_list *lets) {
  const tni_expr *const *items = expr->items;
  tni_spend(compiler, TNI_VISIT);
  if (expr->kind == TNI_LITERAL) return !expr->value.integer && expr->types != TNI_TYPE_COMPLEX;
  if (expr->kind == TNI_LET)
    return !tni_append_new(compiler, lets, expr) || is_linear(compiler, items[0], lets);
  if (expr->kind == TNI_SELECT || expr->callee == compiler->known->where)
    return !mentions_grad(compiler, items[0]) && is_linear(compiler, items[1], lets) &&
           is_linear(compiler, items[2], lets);
  if (expr->kind == TNI_PART) return is_linear(compiler, items[0], lets);
  if (expr->kind != TNI_OPERATOR) return expr->kind == TNI_GRAD;
  if (expr->code == TNI_ADD || expr->code == TNI_SUBTRACT || expr->code == TNI_NEGATE)
    return is_linear(compiler, items[0], lets) && is_linear(compiler, items[expr->count - 1], lets);
  if (expr->code != TNI_MULTIPLY && expr->code != TNI_DIVIDE) return false;
  if (!mentions_grad(compiler, items[1])) return is_linear(compiler, items[0], lets);
  return expr->code == TNI_MULTIPLY && !mentions_grad(compiler, items[0]) &&
         is_linear(compiler, items[1], lets);
}

static bool inlines_faithfully(tni_compiler *compiler, const tni_entry *callee,
                               const tni_case *form) {
  for (int32_t i = 0; form->gradients && i < callee->param_count; i++)
    if (form->gradients[i].expr && !is_linear(compiler, form->gradients[i].expr, &(tni_list){0}))
      return false;
  return !prepares_numbers(compiler, form->forward, &(tni_list){0});
}

/* Tests hold each built-in operator to the same values within a chain. A user's needs more care. */
static bool is_pointwise_call(tni_compiler *compiler, const tni_expr *call) {
  const tni_entry *callee = call->callee;
  if (callee->kind != TNI_POINTWISE) return false;
  tni_list conditions = {0};
  const tni_case *form = case_of(compiler, call, &conditions);
  if (!form || (tni_is_users(callee) && !inlines_faithfully(compiler, callee, form))) return false;
  uint32_t computed = 0;
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *item = call->items[i];
    if (!item || tni_literal_behind(item)) continue;
    bool is_operand = callee->operands >> i & 1;
    if (item->types & ~((is_operand ? ELEMENTS : TNI_TYPE_NUMBER) | TNI_TYPE_NONE)) return false;
    if (!(item->types & TNI_TYPE_TENSOR)) continue;
    if (form->gradients && !form->gradients[i].expr && !(callee->params[i].flags & TNI_IS_MASK))
      return false;
    if (item->kind != TNI_PARAM) computed |= 1u << i;
  }
  for (int32_t i = 0; i < conditions.count; i++)
    if (needs_tensor(compiler, conditions.items[i], computed, false)) return false;
  trial trial = {call, form->dtypes & TNI_FLOATING_DTYPES ? TNI_F64 : TNI_I64};
  tn_error *error = tni_attempt(compiler, try_lowering, &trial);
  tn_error_release(error);
  return !error;
}

static bool items_are(const tni_expr *expr, tni_types types) {
  for (int32_t i = 0; i < expr->count; i++)
    if (expr->items[i]->types & ~types || expr->items[i]->types == TNI_TYPE_NONE) return false;
  return true;
}

/* A bool that is no tensor chooses between whole tensors, so it cannot be fused. */
bool tni_is_link(tni_compiler *compiler, const tni_expr *expr) {
  if (!(expr->types & TNI_TYPE_TENSOR)) return false;
  if (expr->kind == TNI_CALL) return is_pointwise_call(compiler, expr);
  if (expr->kind != TNI_SELECT && expr->kind != TNI_OPERATOR) return false;
  bool is_logic = expr->code == TNI_OR || expr->code == TNI_AND || expr->code == TNI_NOT;
  if (expr->kind == TNI_SELECT || is_logic)
    return expr->items[0]->types == TNI_TYPE_TENSOR && items_are(expr, ELEMENTS);
  if (expr->code == TNI_EQUAL || expr->code == TNI_NOT_EQUAL) return items_are(expr, ELEMENTS);
  return expr->code >= TNI_LESS && expr->code <= TNI_NEGATE &&
         items_are(expr, ELEMENTS | TNI_TYPE_NONE);
}

static tni_link link_of_operator(tni_operator code) {
  tni_link link = {.dtypes = TNI_ALL_DTYPES};
  if (code < TNI_IN || code == TNI_NOT) link.rule = TNI_RULE_BOOL;
  if (code >= TNI_LESS && code < TNI_IN) link.dtypes &= (tni_dtype_set)~TNI_COMPLEX_DTYPES;
  if (code == TNI_DIVIDE) link.rule = TNI_RULE_FLOAT;
  link.refuses_bools = code == TNI_SUBTRACT || code == TNI_NEGATE;
  return link;
}

bool tni_is_test(tni_compiler *compiler, const tni_expr *link) {
  if (link->kind == TNI_SELECT) return false;
  return (link->kind == TNI_CALL ? case_of(compiler, link, &(tni_list){0})->rule
                                 : link_of_operator(link->code).rule) &
         TNI_RULE_BOOL;
}

typedef struct describer {
  tni_compiler *compiler;
  tni_entry *entry;
  tni_chain *chain;
  const tni_expr *lets[TNI_MAX_LINKS]; /* that name each link, if one does */
} describer;

static bool is_leaf(const tni_expr *expr) {
  return expr->kind == TNI_PARAM || (expr->kind == TNI_LET && expr->code);
}

/* A leaf that has the dtype of `expr`, as far as any does. A condition is the last choice. */
static const tni_expr *stand_in(const tni_expr *expr) {
  for (int32_t i = expr->count - 1; i >= 0 && !is_leaf(expr); i--)
    if (expr->items[i] && expr->items[i]->types & TNI_TYPE_TENSOR) return stand_in(expr->items[i]);
  return expr;
}

/* What a real call would require of a number, or of none. */
static const tni_expr *type_guard(tni_compiler *compiler, const tni_param *param,
                                  const tni_expr *item) {
  tni_types taken = param->types;
  if (taken & TNI_TYPE_FLOAT) taken |= TNI_TYPE_INT;
  if (taken & TNI_TYPE_TENSOR) taken |= TNI_TYPE_NUMBER;
  if (!(item->types & ~taken)) return NULL;
  return tni_make_expr(compiler,
                       (tni_expr){TNI_IS, .slot = taken, .types = TNI_TYPE_BOOL, TNI_ITEMS(item)});
}

static tni_link link_of_call(describer *describer, const tni_expr *call) {
  tni_compiler *compiler = describer->compiler;
  tni_list *guards = &describer->chain->guards;
  tni_list conditions = {0};
  const tni_case *form = case_of(compiler, call, &conditions);
  tni_expr *outline = tni_make_expr(compiler, *call);
  for (int32_t i = 0; i < call->count; i++) {
    if (!call->items[i]) continue;
    const tni_expr *item = ((const tni_expr **)outline->items)[i] = stand_in(call->items[i]);
    const tni_expr *guard = type_guard(compiler, &call->callee->params[i], item);
    if (guard) tni_append(compiler, guards, guard);
  }
  tni_substitution substitution = {.compiler = compiler, .owner = describer->entry};
  tni_bind_arguments(&substitution, outline);
  for (int32_t i = 0; i < conditions.count; i++)
    tni_append(compiler, guards, tni_substitute(&substitution, conditions.items[i]));
  return (tni_link){.dtypes = form->dtypes, .rule = form->rule};
}

/* A choice runs as `where`, which checks that an int fits. No formula holds a literal that does
 * not. */
static tni_link link_of_choice(describer *describer, const tni_expr *choice) {
  tni_compiler *compiler = describer->compiler;
  tni_link link = {.dtypes = TNI_ALL_DTYPES};
  bool may_not_fit = false;
  for (int32_t i = 1; i < choice->count; i++)
    may_not_fit |= choice->items[i]->types & TNI_TYPE_INT && !tni_literal_behind(choice->items[i]);
  if (may_not_fit)
    link = link_of_call(describer, tni_make_call(compiler, compiler->known->where, choice->items,
                                                 choice->count, choice->place));
  link.masks = 1;
  return link;
}

static uint16_t describe(describer *describer, const tni_expr *expr);

static uint16_t describe_leaf(describer *describer, const tni_expr *leaf) {
  tni_list *leaves = &describer->chain->leaves;
  int32_t at = 0;
  while (at < leaves->count && !tni_same_value(leaves->items[at], leaf))
    at++;
  if (at == leaves->count) tni_append(describer->compiler, leaves, leaf);
  return (uint16_t)(TNI_FIRST_LEAF + at);
}

static uint16_t describe_let(describer *describer, const tni_expr *let) {
  for (int32_t i = 0; i < describer->chain->links.count; i++)
    if (describer->lets[i] == let) return (uint16_t)(TNI_FIRST_LINK + i);
  uint16_t value = describe(describer, let->items[0]);
  if (value >= TNI_FIRST_LINK && !describer->lets[value - TNI_FIRST_LINK])
    describer->lets[value - TNI_FIRST_LINK] = let;
  return value;
}

/* The bit among a link's `numbers` for the argument of a parameter that takes no tensor. */
static uint32_t describe_number(describer *describer, const tni_param *param,
                                const tni_expr *item) {
  if (!(item->types & TNI_TYPE_NUMBER)) return 0;
  bool becomes_float = param->types & TNI_TYPE_FLOAT && !(param->types & TNI_TYPE_INT);
  return 1u << (becomes_float ? TN_TAG_FLOAT : describe(describer, item));
}

static uint16_t describe(describer *describer, const tni_expr *expr) {
  if (expr->kind == TNI_LITERAL) return (uint16_t)expr->value.tag;
  if (is_leaf(expr)) return describe_leaf(describer, expr);
  if (expr->kind == TNI_LET) return describe_let(describer, expr);
  tni_link *link = tni_make(describer->compiler, 1, sizeof *link);
  *link = expr->kind == TNI_CALL     ? link_of_call(describer, expr)
          : expr->kind == TNI_SELECT ? link_of_choice(describer, expr)
                                     : link_of_operator(expr->code);
  for (int32_t i = 0; i < expr->count; i++) {
    const tni_expr *item = expr->items[i];
    if (expr->callee) {
      const tni_param *param = &expr->callee->params[i];
      if (!item) item = tni_make_literal(describer->compiler, expr->place, param->fallback);
      if (!(param->types & TNI_TYPE_TENSOR) && link->rule & TNI_RULE_NUMBERS)
        link->numbers |= describe_number(describer, param, item);
      if (!(param->types & TNI_TYPE_TENSOR) || item->types == TNI_TYPE_NONE) continue;
      if (param->flags & TNI_IS_MASK) link->masks |= (uint16_t)(1u << link->input_count);
    }
    uint16_t input = describe(describer, item);
    link->inputs[link->input_count++] = input;
    if (link->rule & TNI_RULE_BOOL && input < TNI_FIRST_LINK)
      tni_append(describer->compiler, &describer->chain->compared, item);
  }
  tni_chain *chain = describer->chain;
  tni_append(describer->compiler, &chain->links, link);
  chain->rule = (chain->rule | link->rule) & TNI_RULE_FLOAT;
  if (link->rule & TNI_RULE_BOOL) chain->rule |= TNI_RULE_BOOL;
  return (uint16_t)(TNI_FIRST_LINK + chain->links.count - 1);
}

const tni_chain *tni_describe_chain(tni_compiler *compiler, tni_entry *entry,
                                    const tni_expr *formula) {
  describer describer = {compiler, entry, .chain = tni_make(compiler, 1, sizeof(tni_chain))};
  describe(&describer, formula);
  if (describer.chain->rule & TNI_RULE_BOOL) describer.chain->rule = TNI_RULE_BOOL;
  return describer.chain;
}
