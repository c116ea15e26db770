#include "selection.h"

#include "closure.h"
#include "lang/formula.h"
#include "operator_list.h"

static tni_declaration *stand_in_for(tni_compiler *compiler, const tni_declaration *declaration) {
  const tni_place *place = declaration->place;
  const char *reason =
      declaration->entry.is_private
          ? tni_make_text(compiler, "'%s' was left out of this build", declaration->entry.name)
          : "it was left out of this build; add it to TENON_OPERATORS";
  tni_step *refusal = tni_make(compiler, 1, sizeof *refusal);
  *refusal =
      (tni_step){tni_make_literal(compiler, place, tn_value_bool(false)),
                 tni_make_literal(compiler, place, tn_value_string(reason)), TN_ERROR_DEFINITION};
  tni_case *form = tni_make(compiler, 1, sizeof *form);
  *form = (tni_case){.kind = TNI_COMPOSITE,
                     .dtypes = TNI_ALL_DTYPES,
                     .step_count = 1,
                     .steps = refusal,
                     .forward = tni_make_literal(compiler, place, tn_value_of_tag(TN_TAG_NONE))};
  tni_declaration *copy = tni_make(compiler, 1, sizeof *copy);
  *copy = *declaration;
  copy->formulas = (tni_list){0};
  copy->entry.kind = TNI_COMPOSITE;
  copy->entry.step_count = copy->entry.namings.count = copy->entry.dtype_groups = 0;
  copy->entry.cases = form;
  copy->entry.case_count = 1;
  return copy;
}

static void drop_dead_cases(tni_compiler *compiler, closure *closure, tni_entry *entry) {
  tni_case *live = tni_make(compiler, (size_t)entry->case_count, sizeof *live);
  int32_t count = 0;
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++)
    if (tni_position_in(compiler, &closure->dead_cases, form) < 0) live[count++] = *form;
  entry->cases = live;
  entry->case_count = count;
}

static bool is_kept(tni_compiler *compiler, closure *closure, const tni_declaration *declaration) {
  return tni_position_in(compiler, &closure->kept, declaration) >= 0;
}

static tni_list keep_listed(tni_compiler *compiler, const selection *selection) {
  tni_list listed = read_operator_lists(compiler, selection->lists);
  closure closure = close_over(compiler, &listed, read_callers(compiler, selection->callers));
  tni_list declarations = {0}, bindings = {0}, stand_ins = {0};
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    tni_declaration *declaration = compiler->declarations.items[i];
    if (is_kept(compiler, &closure, declaration)) {
      tni_append(compiler, &declarations, declaration);
    } else if (tni_position_in(compiler, &closure.mentioned, declaration) >= 0) {
      tni_append(compiler, &stand_ins, stand_in_for(compiler, declaration));
    }
  }
  for (int32_t i = 0; i < compiler->bindings.count; i++) {
    const tni_binding *binding = compiler->bindings.items[i];
    if (is_kept(compiler, &closure, binding->declaration)) tni_append(compiler, &bindings, binding);
  }
  for (int32_t i = 0; i < declarations.count; i++)
    drop_dead_cases(compiler, &closure, declarations.items[i]);
  compiler->declarations = declarations;
  compiler->bindings = bindings;
  return stand_ins;
}

/* All of this is in the compiler's arena, and const only to the library. */
static void drop_kernels(const selection *selection, tni_declaration *declaration) {
  for (int32_t i = 0; selection->without_gpu && i < declaration->entry.case_count; i++)
    ((tni_case *)declaration->entry.cases)[i].portable = false;
  for (int32_t i = 0; selection->without_complex && i < declaration->formulas.count; i++)
    ((tni_formula *)declaration->formulas.items[i])->programs[TNI_C128] = NULL;
}

tni_list narrow_table(tni_compiler *compiler, const selection *selection) {
  tni_list stand_ins = selection->lists.count ? keep_listed(compiler, selection) : (tni_list){0};
  for (int32_t i = 0; i < compiler->declarations.count; i++)
    drop_kernels(selection, compiler->declarations.items[i]);
  return stand_ins;
}
