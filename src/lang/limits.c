/* Bounds what a call of a user's entry can take, in stack and in steps, with all that it calls.
 * Built-in entries count as one step. */
#include "lang/compiler.h"

enum { DEEPEST = 800, DEPTH_OF_A_CALL = 20, MOST_STEPS = 1000000, BEING_MEASURED = -1 };

typedef struct survey {
  tni_compiler *compiler;
  tni_declaration *declaration;
  tni_list *order;     /* NULL once every entry of the text is measured */
  int32_t *let_depths; /* by slot; 0 until measured */
  int32_t depth, steps;
} survey;

static void measure_entry(tni_compiler *compiler, tni_declaration *declaration, tni_list *order,
                          int32_t above);

static void check_depth(const survey *survey, const tni_expr *expr, int32_t depth) {
  if (depth > DEEPEST)
    tni_reject(survey->compiler, expr->place,
               "with its lets and the operators that it calls, this nests over %d deep", DEEPEST);
}

static void add_steps(survey *survey, const tni_expr *expr, int32_t steps) {
  survey->steps += steps;
  if (survey->steps > MOST_STEPS)
    tni_reject(survey->compiler, expr->place,
               "with the operators that it calls, %s expands to over %d steps",
               survey->declaration->entry.name, MOST_STEPS);
}

static int32_t measure_callee(survey *survey, const tni_expr *call, int32_t above) {
  const tni_entry *callee = call->callee;
  if (callee->depth == BEING_MEASURED)
    tni_reject(survey->compiler, call->place,
               "%s is defined in terms of itself, and recursion is not allowed", callee->name);
  if (survey->order && !callee->schema && !callee->depth)
    measure_entry(survey->compiler, tni_declaration_of(callee), survey->order, above);
  add_steps(survey, call, callee->expansion);
  return callee->depth;
}

/* How deep `expr` nests; a call holds its arguments on the stack, so five count as a level. `above`
 * counts the levels that this search has gone down. */
static int32_t measure(survey *survey, const tni_expr *expr, int32_t above) {
  if (!expr) return 0;
  if (expr->kind == TNI_LET && survey->let_depths[expr->slot])
    return survey->let_depths[expr->slot];
  check_depth(survey, expr, above);
  add_steps(survey, expr, 1);
  tni_spend(survey->compiler, TNI_VISIT);
  int32_t depth = expr->kind == TNI_CALL ? measure_callee(survey, expr, above + 1) : 0;
  for (int32_t i = 0; i < expr->count; i++) {
    int32_t item = measure(survey, expr->items[i], above + 1);
    if (item > depth) depth = item;
  }
  depth += 1 + (expr->kind == TNI_CALL || expr->kind == TNI_BUILTIN ? expr->count / 5 : 0);
  check_depth(survey, expr, depth);
  if (expr->kind == TNI_LET) survey->let_depths[expr->slot] = depth;
  if (depth > survey->depth) survey->depth = depth;
  return depth;
}

static void measure_steps(survey *survey, const tni_step *steps, int32_t count, int32_t above) {
  for (int32_t i = 0; i < count; i++) {
    measure(survey, steps[i].expr, above);
    measure(survey, steps[i].message, above);
  }
}

static void measure_namings(survey *survey, tni_namings namings, int32_t above) {
  for (int32_t i = 0; i < namings.count; i++)
    measure(survey, namings.items[i].expr, above);
}

static survey start_survey(tni_compiler *compiler, tni_declaration *declaration, tni_list *order) {
  return (survey){compiler, declaration, order,
                  .let_depths =
                      tni_make(compiler, (size_t)declaration->entry.local_count, sizeof(int32_t))};
}

static void measure_entry(tni_compiler *compiler, tni_declaration *declaration, tni_list *order,
                          int32_t above) {
  tni_entry *entry = &declaration->entry;
  survey survey = start_survey(compiler, declaration, order);
  entry->depth = BEING_MEASURED;
  above += DEPTH_OF_A_CALL;
  measure_steps(&survey, entry->steps, entry->step_count, above);
  measure_namings(&survey, entry->namings, above);
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++) {
    const tni_expr *const parts[] = {form->condition, form->forward, form->init, form->combine,
                                     form->finish};
    for (size_t i = 0; i < sizeof parts / sizeof(const tni_expr *); i++)
      measure(&survey, parts[i], above);
    measure_steps(&survey, form->steps, form->step_count, above);
    measure_namings(&survey, form->namings, above);
  }
  entry->depth = survey.depth + DEPTH_OF_A_CALL;
  entry->expansion = survey.steps;
  tni_append(compiler, order, declaration);
}

/* A backward may call its own entry, since each order of gradient runs only when asked for. */
void tni_check_gradient_limits(tni_compiler *compiler, tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  survey survey = start_survey(compiler, declaration, NULL);
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++)
    for (int32_t i = 0; form->gradients && i < entry->param_count; i++)
      measure(&survey, form->gradients[i].expr, 0);
}

tni_list tni_check_limits(tni_compiler *compiler) {
  tni_list order = {0};
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    tni_declaration *declaration = compiler->declarations.items[i];
    compiler->in_hand = declaration->place;
    if (!declaration->entry.depth) measure_entry(compiler, declaration, &order, 0);
  }
  for (int32_t i = 0; i < order.count; i++)
    tni_check_gradient_limits(compiler, order.items[i]);
  return order;
}
