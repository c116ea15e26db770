/* What a user's text may hold, and what it may leave out. */
#include "lang/compiler.h"

static void refuse_c_functions(tni_compiler *compiler, const tni_clauses *clauses, bool is_served) {
  const tni_case *form = &clauses->form;
  const tni_expr *const calls[] = {form->shape.arguments, form->kernel.arguments,
                                   form->view.arguments, form->body.arguments};
  const tni_place *place = form->kind == TNI_NATIVE && !is_served ? clauses->place : NULL;
  for (size_t i = 0; i < sizeof calls / sizeof(const tni_expr *); i++)
    if (calls[i]) place = calls[i]->place;
  if (place)
    tni_reject(compiler, place,
               "only the built-in table can name C functions; define a native operator with "
               "callbacks instead");
}

static void refuse_built_in_name(tni_compiler *compiler, const tni_declaration *declaration,
                                 const char *name) {
  const tni_known *known = compiler->known;
  if (!declaration->entry.is_private && !known->may_be_hidden && known->is_built_in(name))
    tni_reject(compiler, declaration->place,
               "'%s' is a built-in operator; choose another name, such as 'my::%s'", name, name);
}

/* A composite of no declared kind becomes pointwise later, if all its steps are. */
static void supply_kind(tni_declaration *declaration) {
  tni_clauses *own = &declaration->own;
  if (own->form.kind || own->form.init || own->form.combine) return;
  declaration->infers_kind = !own->has_rule;
  declaration->entry.kind = own->form.kind = own->has_rule ? TNI_POINTWISE : TNI_COMPOSITE;
}

static void admit_served(tni_compiler *compiler, tni_declaration *declaration) {
  tni_entry *entry = &declaration->entry;
  tni_case *own = &declaration->own.form;
  const char *cause = (own->kind && own->kind != TNI_NATIVE) || own->forward
                          ? "is native, and has no 'forward'"
                      : entry->is_private ? "cannot be private"
                                          : NULL;
  bool has_strides = own->strides;
  for (int32_t i = 0; i < declaration->cases.count; i++)
    has_strides |= ((const tni_clauses *)declaration->cases.items[i])->form.strides != NULL;
  if (has_strides) cause = "gives contiguous results, and has no 'strides'";
  for (int32_t i = 0; i < entry->result_count; i++)
    if (entry->results[i].types != TNI_TYPE_TENSOR) cause = "gives a fixed number of tensors";
  if (cause) tni_reject(compiler, declaration->place, "an entry with callbacks %s", cause);
  entry->kind = own->kind = TNI_NATIVE;
}

/* A built-in entry has checks that keep an `alpha` of 0.5 from being truncated for integers. */
static void promote_numbers(tni_clauses *clauses) {
  if (clauses->has_rule && !(clauses->form.rule & TNI_RULE_SAME))
    clauses->form.rule |= TNI_RULE_NUMBERS;
}

void tni_admit_declaration(tni_compiler *compiler, tni_declaration *declaration) {
  bool is_served = declaration == compiler->served;
  refuse_c_functions(compiler, &declaration->own, is_served);
  for (int32_t i = 0; i < declaration->cases.count; i++)
    refuse_c_functions(compiler, declaration->cases.items[i], is_served);
  refuse_built_in_name(compiler, declaration, declaration->entry.name);
  for (int32_t i = 0; i < declaration->aliases.count; i++)
    refuse_built_in_name(compiler, declaration, declaration->aliases.items[i]);
  if (is_served) admit_served(compiler, declaration);
  supply_kind(declaration);
  promote_numbers(&declaration->own);
  for (int32_t i = 0; i < declaration->cases.count; i++)
    promote_numbers(declaration->cases.items[i]);
}
