#include "lang/rewrite.h"

#include "lang/chain.h"
#include "lang/inline.h"
#include "lang/parts.h"

typedef void visitor(tni_pass *pass, const tni_expr **root, bool may_write);

static void visit_steps(tni_pass *pass, visitor *visit, const tni_step *steps, int32_t count) {
  for (tni_step *step = (tni_step *)steps; count-- > 0; step++) {
    visit(pass, &step->expr, !step->message && step->expr->kind == TNI_CALL);
    visit(pass, &step->message, false);
  }
}

static void visit_roots(tni_pass *pass, visitor *visit) {
  const tni_entry *entry = &pass->declaration->entry;
  if (!pass->on_gradients) visit_steps(pass, visit, entry->steps, entry->step_count);
  for (int32_t at = 0; at < entry->case_count; at++) {
    tni_case *form = (tni_case *)&entry->cases[at];
    if (pass->on_gradients) {
      bool included = form->gradients && (form->kind != TNI_POINTWISE || pass->in_formulas);
      for (int32_t i = 0; included && i < entry->param_count; i++)
        visit(pass, (const tni_expr **)&form->gradients[i].expr, false);
    } else if (form->kind == TNI_COMPOSITE) {
      visit(pass, &form->condition, false);
      visit_steps(pass, visit, form->steps, form->step_count);
      visit(pass, &form->forward, form->forward && form->forward->kind == TNI_CALL);
    } else if (pass->in_formulas) {
      visit(pass, &form->forward, false);
      visit(pass, &form->combine, false);
      visit(pass, &form->finish, false);
    }
  }
}

/* A user's operator may write to an argument that is not `mut`. */
static bool callee_writes(tni_compiler *compiler, const tni_expr *call) {
  tni_expr without_arguments = *call;
  without_arguments.count = 0;
  return tni_may_write(compiler, &without_arguments);
}

/* Sets `in_loop` for the items of `expr`, and returns what it was. */
static bool enter(tni_pass *pass, const tni_expr *expr) {
  bool was_in_loop = pass->in_loop;
  pass->in_loop = expr->kind == TNI_FOR || (was_in_loop && expr->kind != TNI_LET);
  return was_in_loop;
}

static void survey(tni_pass *pass, const tni_expr **root, bool may_write) {
  const tni_expr *expr = *root;
  if (!expr) return;
  if (expr->kind == TNI_LET) {
    bool is_new = !pass->references[expr->slot];
    pass->references[expr->slot] += pass->in_loop ? 2 : 1;
    if (!is_new) return;
  }
  tni_spend(pass->compiler, TNI_VISIT);
  pass->writes |= expr->kind == TNI_CALL && !may_write && callee_writes(pass->compiler, expr);
  bool was_in_loop = enter(pass, expr);
  for (int32_t i = 0; i < expr->count; i++)
    survey(pass, (const tni_expr **)&expr->items[i], false);
  pass->in_loop = was_in_loop;
}

tni_pass tni_start_pass(tni_compiler *compiler, tni_declaration *declaration, bool on_gradients) {
  size_t locals = (size_t)declaration->entry.local_count;
  tni_pass pass = {compiler, declaration, on_gradients,
                   .lets = tni_make(compiler, locals, sizeof(const tni_expr *)),
                   .references = tni_make(compiler, locals, sizeof(int32_t))};
  visit_roots(&pass, survey);
  return pass;
}

static void rewrite_root(tni_pass *pass, const tni_expr **root, bool may_write) {
  (void)may_write;
  if (*root) *root = pass->rewrite(pass, *root);
}

void tni_run_pass(tni_pass *pass) {
  if (!pass->writes) visit_roots(pass, rewrite_root);
}

const tni_expr *tni_rewrite_items(tni_pass *pass, const tni_expr *expr) {
  if (!expr->count || expr->kind == TNI_LOOP_ITEM) return expr;
  if (expr->kind == TNI_LET && pass->lets[expr->slot]) return pass->lets[expr->slot];
  tni_expr *copy = tni_make_expr(pass->compiler, *expr);
  bool was_in_loop = enter(pass, expr);
  for (int32_t i = 0; i < copy->count; i++)
    if (copy->items[i]) ((const tni_expr **)copy->items)[i] = pass->rewrite(pass, copy->items[i]);
  pass->in_loop = was_in_loop;
  if (expr->kind == TNI_LET) pass->lets[expr->slot] = copy;
  return copy;
}

/* The size of `expr` as a tree, or more than `most` if it is larger, or has a loop. */
static int32_t size_of(const tni_expr *expr, int32_t most) {
  int32_t size = expr && expr->kind == TNI_FOR ? most + 1 : 1;
  for (int32_t i = 0; expr && i < expr->count && size <= most; i++)
    size += size_of(expr->items[i], most - size);
  return size;
}

static bool is_only_steps(tni_compiler *compiler, const tni_entry *entry) {
  const tni_case *form = &entry->cases[0];
  if (form->kind != TNI_COMPOSITE || !form->forward || form->condition || entry->step_count ||
      form->step_count || form->gradients || form->constant || form->dtypes != TNI_ALL_DTYPES ||
      entry->namings.count || form->namings.count || entry->kind == TNI_REDUCTION ||
      entry->roles.requires_grad != TNI_NO_PARAM)
    return false;
  const tni_expr *root = tni_behind_lets(form->forward);
  return form->stepwise || (root->callee && root->callee->cases[0].stepwise) ||
         tni_is_link(compiler, root);
}

/* Whether a real call would take the arguments as they are, and get a tensor among them. */
static bool fits_exactly(const tni_expr *call) {
  bool has_tensor = false;
  for (int32_t i = 0; i < call->count; i++) {
    const tni_param *param = &call->callee->params[i];
    const tni_expr *item = call->items[i];
    if (!item) continue;
    if (item->types & ~param->types || param->flags & (TNI_IS_MASK | TNI_IS_DIM | TNI_IS_NAME) ||
        (param->choice_count && item->kind != TNI_LITERAL))
      return false;
    has_tensor |= item->types == TNI_TYPE_TENSOR;
  }
  return has_tensor;
}

/* The steps bring lets with them, which a loop would compute only in its first round. */
static const tni_expr *expand(tni_pass *pass, const tni_expr *expr) {
  expr = tni_rewrite_items(pass, expr);
  while (!pass->in_loop && expr->kind == TNI_CALL && fits_exactly(expr) &&
         !callee_writes(pass->compiler, expr)) {
    const tni_expr *steps = expr->callee->cases[0].forward;
    int32_t size = size_of(steps, pass->budget);
    if (size > pass->budget || !is_only_steps(pass->compiler, expr->callee)) break;
    pass->budget -= size;
    tni_substitution substitution = {.compiler = pass->compiler,
                                     .owner = &pass->declaration->entry};
    tni_bind_arguments(&substitution, expr);
    expr = tni_substitute(&substitution, steps);
  }
  return expr;
}

void tni_expand_calls(tni_compiler *compiler, tni_declaration *declaration, bool on_gradients) {
  tni_pass pass = tni_start_pass(compiler, declaration, on_gradients);
  pass.rewrite = expand;
  pass.in_formulas = true;
  pass.budget = 2 * TNI_MAX_LINKS;
  tni_run_pass(&pass);
}
