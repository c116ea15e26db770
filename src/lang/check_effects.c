/* A backward computes its lets again from what was saved. That is wrong for a let that draws random
 * numbers or is changed in place, so those are refused. So is a write within a formula, which
 * could change the shape of an operand under its loop. */
#include "lang/compiler.h"

typedef bool predicate(const tni_expr *expr, const void *context);

static bool contains(tni_compiler *compiler, const tni_expr *expr, predicate *holds,
                     const void *context, tni_list *seen) {
  if (!expr) return false;
  tni_spend(compiler, TNI_VISIT);
  if (holds(expr, context)) return true;
  if (expr->kind == TNI_LET && !tni_append_new(compiler, seen, expr)) return false;
  for (int32_t i = 0; i < expr->count; i++)
    if (contains(compiler, expr->items[i], holds, context, seen)) return true;
  return false;
}

typedef struct search {
  tni_compiler *compiler;
  tni_list *entries; /* those already looked into, since entries may call each other in a circle */
} search;

static bool entry_is_random(const search *search, const tni_entry *entry);

static bool calls_random(const tni_expr *expr, const void *search) {
  return expr->callee && entry_is_random(search, expr->callee);
}

static bool is_random(const search *search, const tni_expr *expr) {
  return contains(search->compiler, expr, calls_random, search, &(tni_list){0});
}

static bool entry_is_random(const search *search, const tni_entry *entry) {
  if (!tni_append_new(search->compiler, search->entries, entry)) return false;
  for (int32_t i = 0; i < entry->param_count; i++)
    if (entry->params[i].types & TNI_TYPE_GENERATOR) return true;
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++) {
    if (form->kind == TNI_COMPOSITE && is_random(search, form->forward)) return true;
    for (int32_t i = 0; i < form->step_count; i++)
      if (is_random(search, form->steps[i].expr)) return true;
  }
  return false;
}

bool tni_is_random(tni_compiler *compiler, const tni_entry *entry) {
  return entry_is_random(&(search){compiler, &(tni_list){0}}, entry);
}

bool tni_may_draw(tni_compiler *compiler, const tni_expr *expr) {
  return is_random(&(search){compiler, &(tni_list){0}}, expr);
}

bool tni_call_writes(const tni_expr *call) {
  int8_t inplace = call->callee->roles.inplace;
  return call->code || call->callee->writes || (inplace != TNI_NO_PARAM && call->items[inplace]);
}

static bool writes(const search *search, const tni_expr *expr);

static bool steps_write(const search *search, const tni_step *steps, int32_t count) {
  for (int32_t i = 0; i < count; i++)
    if (writes(search, steps[i].expr)) return true;
  return false;
}

static bool namings_write(const search *search, tni_namings namings) {
  for (int32_t i = 0; i < namings.count; i++)
    if (writes(search, namings.items[i].expr)) return true;
  return false;
}

/* A built-in entry, which has no `depth`, writes only to what its signature says. */
static bool calls_writer(const tni_expr *expr, const void *context) {
  const search *search = context;
  const tni_entry *entry = expr->callee;
  if (!entry) return false;
  if (tni_call_writes(expr)) return true;
  if (!tni_is_users(entry) || !tni_append_new(search->compiler, search->entries, entry))
    return false;
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++)
    if (writes(search, form->condition) || writes(search, form->forward) ||
        steps_write(search, form->steps, form->step_count) || namings_write(search, form->namings))
      return true;
  return steps_write(search, entry->steps, entry->step_count) ||
         namings_write(search, entry->namings);
}

static bool writes(const search *search, const tni_expr *expr) {
  return contains(search->compiler, expr, calls_writer, search, &(tni_list){0});
}

bool tni_may_write(tni_compiler *compiler, const tni_expr *expr) {
  return writes(&(search){compiler, &(tni_list){0}}, expr);
}

static void refuse_write(tni_compiler *compiler, const tni_expr *formula) {
  if (tni_may_write(compiler, formula))
    tni_reject(compiler, formula->place, "a formula cannot use a call that writes in place");
}

static void check_formulas(tni_compiler *compiler, const tni_entry *entry, const tni_case *form) {
  refuse_write(compiler, form->forward);
  refuse_write(compiler, form->init);
  refuse_write(compiler, form->finish);
  for (int32_t i = 0; form->gradients && !form->combine && i < entry->param_count; i++)
    refuse_write(compiler, form->gradients[i].expr);
}

static bool is_same(const tni_expr *expr, const void *other) {
  return expr == other;
}

/* The let whose tensor, or a view of it, an in-place call writes to; or NULL. */
static const tni_expr *written_let(const tni_expr *expr) {
  while (expr && expr->kind == TNI_CALL)
    expr = expr->count ? expr->items[0] : NULL;
  return expr && expr->kind == TNI_LET ? expr : NULL;
}

static void check_steps(tni_compiler *compiler, const tni_entry *entry, const tni_case *form,
                        const tni_step *steps, int32_t count) {
  for (const tni_step *step = steps; count-- > 0; step++) {
    tni_spend(compiler, TNI_COMPARISON);
    if (step->message || step->expr->kind == TNI_LET) continue;
    if (form->kind != TNI_COMPOSITE)
      tni_reject(compiler, step->expr->place, "only a composite can use 'do'");
    if ((form->gradients || form->constant) && entry->writes)
      tni_reject(compiler, step->expr->place,
                 "beside a backward, only the forward can write to a mut parameter");
    const tni_expr *let = written_let(step->expr);
    for (int32_t i = 0; let && form->gradients && i < entry->param_count; i++)
      if (contains(compiler, form->gradients[i].expr, is_same, let, &(tni_list){0}))
        tni_reject(compiler, step->expr->place, "this changes '%s', which a backward uses",
                   let->name);
  }
}

void tni_check_effects(tni_compiler *compiler, tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++) {
    check_steps(compiler, entry, form, entry->steps, entry->step_count);
    check_steps(compiler, entry, form, form->steps, form->step_count);
    if (form->kind < TNI_COMPOSITE) check_formulas(compiler, entry, form);
    for (int32_t i = 0; form->gradients && i < entry->param_count; i++)
      if (tni_may_draw(compiler, form->gradients[i].expr))
        tni_reject(compiler, form->gradients[i].expr->place,
                   "a backward would draw other random numbers; pass them in as an argument");
  }
}
