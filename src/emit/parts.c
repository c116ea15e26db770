#include "emit/parts.h"

#include <string.h>

static void *copy_of(tni_compiler *compiler, const void *items, int32_t count, size_t bytes) {
  return memcpy(tni_make(compiler, (size_t)count + 1, bytes), items, (size_t)count * bytes);
}

tni_declaration *tni_lower_again(tni_compiler *compiler, const tni_entry *entry) {
  tni_declaration *declaration = tni_make(compiler, 1, sizeof *declaration);
  tni_case *cases = copy_of(compiler, entry->cases, entry->case_count, sizeof *cases);
  for (tni_case *form = cases; form < cases + entry->case_count; form++)
    if (form->gradients)
      form->gradients =
          copy_of(compiler, form->gradients, entry->param_count, sizeof *form->gradients);
  declaration->entry = *entry;
  declaration->entry.cases = cases;
  tni_lower_entry(compiler, declaration);
  return declaration;
}

typedef struct search {
  tni_compiler *compiler;
  const tni_list *parts; /* or NULL */
  tni_list callees, lets;
  tni_list names; /* of the callees, and of the symbols that are applied to tensors */
} search;

static const char *name_of(const search *search, const tni_entry *callee) {
  for (int32_t i = 0; callee->is_private && search->parts && i < search->parts->count; i++)
    if (search->parts->items[i] == callee) return tni_make_text(search->compiler, "part %d", i);
  return tni_short_name(callee->name);
}

static void find_calls(search *search, const tni_expr *expr) {
  if (!expr || (expr->kind == TNI_LET && !tni_append_new(search->compiler, &search->lets, expr)))
    return;
  for (int32_t i = 0; i < expr->count; i++)
    find_calls(search, expr->items[i]);
  if (expr->callee && tni_append_new(search->compiler, &search->callees, expr->callee))
    tni_append(search->compiler, &search->names, name_of(search, expr->callee));
  if (expr->kind == TNI_OPERATOR && expr->types & TNI_TYPE_TENSOR && expr->code != TNI_DEFAULT &&
      expr->code < TNI_INDEX)
    tni_append_new(search->compiler, &search->names, tni_operator_symbols[expr->code]);
  if (expr->kind == TNI_SELECT && expr->items[0]->types & TNI_TYPE_TENSOR)
    tni_append_new(search->compiler, &search->names, "?:");
}

static void find_forward_calls(search *search, const tni_entry *entry, const tni_case *form) {
  if (form->kind != TNI_COMPOSITE) return;
  for (int32_t i = 0; i < entry->step_count; i++)
    find_calls(search, entry->steps[i].expr);
  for (int32_t i = 0; i < form->step_count; i++)
    find_calls(search, form->steps[i].expr);
  find_calls(search, form->forward);
}

/* The entries that a case calls as operators, gradients included, rather than within a formula. */
static tni_list callees_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form) {
  search search = {.compiler = compiler};
  find_forward_calls(&search, entry, form);
  for (int32_t i = 0; i < entry->param_count && form->gradients; i++)
    if (form->kind != TNI_POINTWISE) find_calls(&search, form->gradients[i].expr);
  return search.callees;
}

void tni_gather_parts(tni_compiler *compiler, const tni_entry *entry, tni_list *parts) {
  if (!tni_append_new(compiler, parts, entry)) return;
  for (int32_t i = 0; i < entry->case_count; i++) {
    tni_list callees = callees_of(compiler, entry, &entry->cases[i]);
    for (int32_t at = 0; at < callees.count; at++) {
      const tni_entry *callee = callees.items[at];
      if (callee->is_private) tni_gather_parts(compiler, callee, parts);
    }
  }
}

const char *tni_makeup_of(tni_compiler *compiler, const tni_entry *entry, const tni_case *form,
                          const tni_list *parts) {
  static const char *const formulas[] = {"", "pointwise", "a reduction", "a scan"};
  if (form->kind < TNI_COMPOSITE) return formulas[form->kind];
  if (form->view.arguments) return "a view, which computes nothing";
  if (form->kind == TNI_NATIVE) return "native code";
  if (form->body.arguments) return "a C function that calls operators";
  search search = {.compiler = compiler, .parts = parts};
  find_forward_calls(&search, entry, form);
  const char *text = "a composite";
  for (int32_t i = 0; i < search.names.count; i++) {
    const char *joint = i == 0 ? " of " : i + 1 < search.names.count ? ", " : " and ";
    text = tni_make_text(compiler, "%s%s%s", text, joint, (const char *)search.names.items[i]);
  }
  return text;
}

const tni_expr *tni_formula_expr(const tni_entry *entry, const tni_formula *formula,
                                 int32_t *param) {
  const tni_case *form = &entry->cases[formula->case_index];
  const tni_kernel *kernel = &formula->kernel;
  for (*param = 0; *param < entry->param_count && form->gradients; ++*param)
    if (form->gradients[*param].kernel == kernel) return form->gradients[*param].expr;
  *param = TNI_NO_PARAM;
  return kernel == form->combine_kernel  ? form->combine
         : kernel == form->finish_kernel ? form->finish
                                         : form->forward;
}
