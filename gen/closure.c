/* Sparse and packed tensors would bring much with them. So the walk first assumes that every tensor
 * is strided, and starts again whenever it meets an entry that makes another layout. */
#include "closure.h"

#include <string.h>

#include "base/layout.h"
#include "base/memory.h"
#include "lang/op.h"

typedef struct walk {
  tni_compiler *compiler;
  closure found;
  const tni_entry *entry; /* in hand */
  tni_list seen[2];       /* expressions that cannot be evaluated, and those that can */
  tni_list functions;     /* the names of the C bodies, and of what those call */
  tni_list running;       /* callers */
  unsigned layouts, made; /* a bit for each that is assumed, and each that has been met */
} walk;

/* The bit of a layout's name, or 0. */
static unsigned layout_named(const char *name) {
  for (size_t i = 0; i < TNI_COUNT_OF(tni_layout_names); i++)
    if (strcmp(tni_layout_names[i], name) == 0) return 1u << i;
  return 0;
}

/* No other C makes a tensor that is not strided, except from one that is not either. */
static unsigned layouts_made_by(const char *body) {
  if (strcmp(body, "as_packed") == 0) return layout_named("packed");
  if (strcmp(body, "as_sparse") != 0) return 0;
  return layout_named("sparse_csr") | layout_named("row_sparse");
}

/* The layouts whose name `expr` may give; none if it may give anything else. */
static unsigned layouts_in(const walk *walk, const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  if (expr->kind == TNI_BUILTIN && expr->code == TNI_BUILTIN_layout) {
    const tni_expr *tensor = expr->items[0];
    unsigned taken = tensor->kind == TNI_PARAM ? walk->entry->params[tensor->slot].layouts : 0;
    return taken ? walk->layouts & taken : walk->layouts;
  }
  bool is_string = expr->kind == TNI_LITERAL && expr->value.tag == TN_TAG_STRING;
  return is_string ? layout_named(expr->value.string) : 0;
}

/* A set of the values that a condition may have. */
enum { FAILS = 1, HOLDS = 2, EITHER = FAILS | HOLDS };

static int negation(int truth) {
  return truth == EITHER ? EITHER : EITHER - truth;
}

static int equality(const walk *walk, const tni_expr *expr) {
  unsigned left = layouts_in(walk, expr->items[0]), right = layouts_in(walk, expr->items[1]);
  if (!left || !right) return EITHER;
  if (!(left & right)) return FAILS;
  return left == right && __builtin_popcount(left) == 1 ? HOLDS : EITHER;
}

static int truth_of(const walk *walk, const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  if (expr->kind != TNI_OPERATOR || expr->types != TNI_TYPE_BOOL) return EITHER;
  if (expr->code == TNI_EQUAL) return equality(walk, expr);
  if (expr->code == TNI_NOT_EQUAL) return negation(equality(walk, expr));
  if (expr->code == TNI_NOT) return negation(truth_of(walk, expr->items[0]));
  if (expr->code != TNI_AND && expr->code != TNI_OR) return EITHER;
  int settling = expr->code == TNI_OR ? HOLDS : FAILS;
  int left = truth_of(walk, expr->items[0]), right = truth_of(walk, expr->items[1]);
  return left == settling || right == settling ? settling : left | right;
}

/* False if a parameter takes only layouts that no tensor has. */
static bool can_be_called(const walk *walk, const tni_entry *entry) {
  for (const tni_param *param = entry->params; param < entry->params + entry->param_count; param++)
    if (param->layouts && !(param->layouts & walk->layouts) && !(param->types & TNI_TYPE_NONE))
      return false;
  return true;
}

static void reach(walk *walk, const tni_entry *entry, bool is_needed) {
  tni_append_new(walk->compiler, &walk->found.mentioned, entry);
  if (is_needed) tni_append_new(walk->compiler, &walk->found.kept, entry);
}

static void visit(walk *walk, const tni_expr *expr, bool is_live) {
  if (!expr || !tni_append_new(walk->compiler, &walk->seen[is_live], expr)) return;
  if (expr->callee) reach(walk, expr->callee, is_live && can_be_called(walk, expr->callee));
  int truth = expr->kind == TNI_SELECT ? truth_of(walk, expr->items[0]) : EITHER;
  for (int32_t i = 0; i < expr->count; i++)
    visit(walk, expr->items[i], is_live && (i == 0 || truth & (i == 1 ? HOLDS : FAILS)));
}

static void visit_checks(walk *walk, const tni_step *steps, int32_t count, tni_namings namings) {
  for (int32_t i = 0; i < count; i++) {
    visit(walk, steps[i].expr, true);
    visit(walk, steps[i].message, true);
  }
  for (int32_t i = 0; i < namings.count; i++)
    visit(walk, namings.items[i].expr, true);
}

static void visit_case(walk *walk, const tni_entry *entry, const tni_case *form) {
  const tni_expr *body = form->body.arguments;
  const tni_expr *const exprs[] = {form->condition,
                                   form->forward,
                                   form->init,
                                   form->combine,
                                   form->finish,
                                   form->strides,
                                   form->shape.arguments,
                                   form->kernel.arguments,
                                   form->view.arguments,
                                   body};
  for (size_t i = 0; i < TNI_COUNT_OF(exprs); i++)
    visit(walk, exprs[i], true);
  visit_checks(walk, form->steps, form->step_count, form->namings);
  for (int32_t i = 0; form->gradients && i < entry->param_count; i++)
    visit(walk, form->gradients[i].expr, true);
  if (!body) return;
  walk->made |= layouts_made_by(body->name);
  tni_append(walk->compiler, &walk->functions,
             tni_make_text(walk->compiler, "tni_body_%s", body->name));
}

/* An entry keeps at least one case; and all, if it has formulas, since those count them. */
static void visit_cases(walk *walk, const tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  bool is_settled = false, has_live = false;
  for (int32_t i = 0; i < entry->case_count; i++) {
    const tni_case *form = &entry->cases[i];
    bool is_last_hope = !has_live && i + 1 == entry->case_count;
    bool may_go = form->condition && !declaration->formulas.count && !is_last_hope;
    int truth = may_go ? truth_of(walk, form->condition) : EITHER;
    if (is_settled || truth == FAILS) {
      tni_append(walk->compiler, &walk->found.dead_cases, form);
      continue;
    }
    visit_case(walk, entry, form);
    has_live = true;
    is_settled = truth == HOLDS;
  }
}

/* Without all the overloads of a name, a call could reach another one than in a whole build. */
static void reach_overloads(walk *walk, const tni_declaration *declaration) {
  tni_compiler *compiler = walk->compiler;
  for (int32_t i = 0; i < compiler->bindings.count && !declaration->entry.is_private; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (binding->declaration != declaration) continue;
    const tn_op *op = tni_make_op(compiler, tni_find_binding(compiler, binding->name), false);
    for (int32_t at = 0; at < op->overload_count; at++)
      reach(walk, op->overloads[at].entry, true);
  }
}

static void visit_declaration(walk *walk, const tni_declaration *declaration) {
  const tni_entry *entry = walk->entry = &declaration->entry;
  visit_checks(walk, entry->steps, entry->step_count, entry->namings);
  visit_cases(walk, declaration);
  for (int32_t i = 0; i < declaration->formulas.count; i++) {
    const tni_kernel *kernel = declaration->formulas.items[i];
    for (int32_t at = 0; at < kernel->operand_count; at++)
      visit(walk, kernel->operands[at], true);
  }
  reach_overloads(walk, declaration);
}

static bool is_kept(walk *walk, const tni_entry *entry) {
  return tni_position_in(walk->compiler, &walk->found.kept, entry) >= 0;
}

static void reach_sparse_forms(walk *walk) {
  tni_compiler *compiler = walk->compiler;
  if (!(walk->layouts & layouts_made_by("as_sparse"))) return;
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_declaration *form = compiler->declarations.items[i];
    for (int32_t at = 0; at < form->sparse_form_of.count; at++) {
      const tni_token *name = form->sparse_form_of.items[at];
      const tn_op *served = tni_find_op(compiler, name->text);
      for (int32_t each = 0; each < served->overload_count; each++)
        if (is_kept(walk, served->overloads[each].entry)) reach(walk, &form->entry, true);
    }
  }
}

static bool may_run(const walk *walk, const caller *caller) {
  for (int32_t i = 0; caller->dialect && i < walk->found.kept.count; i++) {
    const tni_entry *entry = walk->found.kept.items[i];
    if (strncmp(entry->name, caller->dialect, strlen(caller->dialect)) == 0) return true;
  }
  for (int32_t i = 0; i < caller->defines.count; i++)
    for (int32_t at = 0; at < walk->functions.count; at++)
      if (strcmp(caller->defines.items[i], walk->functions.items[at]) == 0) return true;
  return !caller->dialect && !caller->is_body;
}

static void reach_all(walk *walk, const tni_list *entries, bool are_needed) {
  for (int32_t i = 0; i < entries->count; i++)
    reach(walk, entries->items[i], are_needed);
}

static void visit_caller(walk *walk, const caller *caller) {
  reach_all(walk, &caller->typed, true);
  reach_all(walk, &caller->needed, false);
  reach_all(walk, &caller->optional, false);
  if (!may_run(walk, caller) || !tni_append_new(walk->compiler, &walk->running, caller)) return;
  for (int32_t i = 0; i < caller->needed.count; i++)
    reach(walk, caller->needed.items[i], can_be_called(walk, caller->needed.items[i]));
  for (int32_t i = 0; i < caller->calls.count; i++)
    tni_append(walk->compiler, &walk->functions, caller->calls.items[i]);
}

static void walk_from(walk *walk, const tni_list *listed, const tni_list *callers) {
  const tni_list *kept = &walk->found.kept;
  reach_all(walk, listed, true);
  for (int32_t done = 0, running = -1; done < kept->count || running < walk->running.count;) {
    running = walk->running.count;
    while (done < kept->count)
      visit_declaration(walk, kept->items[done++]);
    reach_sparse_forms(walk);
    for (int32_t i = 0; i < callers->count; i++)
      visit_caller(walk, callers->items[i]);
  }
}

closure close_over(tni_compiler *compiler, const tni_list *listed, tni_list callers) {
  for (unsigned layouts = layout_named("strided");;) {
    walk walk = {compiler, .layouts = layouts, .made = layouts};
    walk_from(&walk, listed, &callers);
    if (walk.made == layouts) return walk.found;
    layouts = walk.made;
  }
}
