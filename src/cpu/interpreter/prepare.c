/* Making the formulas of an entry runnable. */
#include <string.h>

#include "cpu/interpreter/script.h"
#include "lang/joint.h"

static tn_error *write_scripts(tni_arena *arena, const tni_formula *formula, tni_kernel *kernel) {
  const tni_script **scripts = tni_arena_take(arena, TNI_COMPUTE_COUNT * sizeof *scripts);
  if (!scripts) return tni_out_of_memory();
  for (tni_compute type = 0; type < TNI_COMPUTE_COUNT; type++)
    if (formula->programs[type] && !(scripts[type] = tni_write_script(arena, formula, type)))
      return tni_out_of_memory();
  kernel->scripts = scripts;
  return NULL;
}

static tn_error *add_joint(tni_arena *arena, tni_case *form, const tni_joined *joined,
                           const int32_t *params) {
  const tni_formula *formula = &joined->formula;
  tni_joint_gradient *joint = tni_arena_take(arena, sizeof *joint);
  void *operands = tni_arena_take(arena, sizeof formula->operands);
  if (!joint || !operands) return tni_out_of_memory();
  joint->kernel = formula->kernel;
  joint->kernel.operands = memcpy(operands, formula->operands, sizeof formula->operands);
  memcpy(joint->params, params, (size_t)formula->kernel.output_count * sizeof *params);
  memcpy(joint->reads, joined->reads, sizeof joint->reads);
  TNI_TRY(write_scripts(arena, formula, &joint->kernel));
  joint->next = form->joint;
  form->joint = joint;
  return NULL;
}

static tn_error *join_gradients(tni_arena *arena, const tni_entry *entry, tni_case *form) {
  const tni_formula *gradients[TNI_MAX_PARAMS];
  int32_t params[TNI_MAX_PARAMS];
  int32_t count = 0;
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!form->gradients[i].kernel) continue;
    gradients[count] = (const tni_formula *)form->gradients[i].kernel;
    params[count++] = i;
  }
  tn_error *error = NULL;
  for (int32_t first = 0; first + 1 < count && !error;) {
    tni_arena scratch = {0};
    tni_joined joined;
    error = tni_join_formulas(&scratch, gradients + first, count - first, &joined);
    if (!error && joined.formula.kernel.output_count > 1)
      error = add_joint(arena, form, &joined, params + first);
    first += joined.formula.kernel.output_count;
    tni_arena_free(&scratch);
  }
  return error;
}

tn_error *tni_prepare_entry(tni_arena *arena, tni_declaration *declaration) {
  for (int32_t i = 0; i < declaration->formulas.count; i++) {
    tni_formula *formula = declaration->formulas.items[i];
    TNI_TRY(write_scripts(arena, formula, &formula->kernel));
  }
  for (int32_t i = 0; i < declaration->entry.case_count; i++) {
    tni_case *form = (tni_case *)&declaration->entry.cases[i];
    form->joint = NULL;
    if (form->kind == TNI_POINTWISE && form->gradients)
      TNI_TRY(join_gradients(arena, &declaration->entry, form));
  }
  return NULL;
}
