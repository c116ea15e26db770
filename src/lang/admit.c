/* What a user's text may hold, and what it may leave out. */
#include "lang/compiler.h"

static void refuse_c_functions(tni_compiler *compiler, const tni_clauses *clauses) {
  const tni_case *form = &clauses->form;
  const tni_expr *const calls[] = {form->shape.arguments, form->kernel.arguments,
                                   form->view.arguments, form->body.arguments};
  const tni_place *place = form->kind == TNI_NATIVE ? clauses->place : NULL;
  for (size_t i = 0; i < sizeof calls / sizeof(const tni_expr *); i++)
    if (calls[i]) place = calls[i]->place;
  if (place)
    tni_reject(compiler, place,
               "only the built-in table can name C functions; define a native operator with "
               "callbacks instead");
}

static void refuse_built_in_name(tni_compiler *compiler, const tni_declaration *declaration,
                                 const char *name) {
  if (!declaration->entry.is_private && compiler->known->is_built_in(name))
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

void tni_admit_declaration(tni_compiler *compiler, tni_declaration *declaration) {
  refuse_c_functions(compiler, &declaration->own);
  for (int32_t i = 0; i < declaration->cases.count; i++)
    refuse_c_functions(compiler, declaration->cases.items[i]);
  refuse_built_in_name(compiler, declaration, declaration->entry.name);
  for (int32_t i = 0; i < declaration->aliases.count; i++)
    refuse_built_in_name(compiler, declaration, declaration->aliases.items[i]);
  supply_kind(declaration);
}
