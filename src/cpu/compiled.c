#include "cpu/compiled.h"

#include <string.h>

#include "cpu/interpreter/interpreter.h"
#include "lang/joint.h"

/* A hash of the loop's source, and of the vector math that it is compiled with. So a change to
 * either, be it a corrected result or another number of lanes, retires the old loops by itself. */
static uint64_t fingerprint_of(tni_compiler *compiler, tni_c_loop loop) {
  tni_text text = {0};
  loop.name = "loop";
  tni_text_add(&text, "%s", TNI_MATH_DIGEST);
  tni_emit_c_loop(&text, &loop);
  bool whole = tni_text_is_whole(&text);
  uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
  for (size_t i = 0; whole && i < text.length; i++)
    hash = (hash ^ (unsigned char)text.data[i]) * 0x100000001b3;
  tni_text_free(&text);
  if (!whole) tni_escape(compiler, tni_out_of_memory());
  return hash;
}

/* Only a scan gets a sweep. A reduction keeps the interpreter's, which runs the compiled combine,
 * so that its terms pair up in the same way. */
static void add_places(tni_compiler *compiler, tni_list *places, const tni_entry *entry,
                       const tni_formula *formula, tni_kernel *kernel) {
  for (tni_compute type = 0; type < TNI_COMPUTE_COUNT; type++) {
    if (!formula->programs[type]) continue;
    tni_loop_place *place = tni_make(compiler, 1, sizeof *place);
    place->loop = tni_plan_c_loop(compiler, entry, formula, type);
    place->loop.is_static = true;
    place->loop.has_sweep &= entry->cases[formula->case_index].kind == TNI_SCAN;
    place->kernel = kernel;
    place->is_joint = kernel != &formula->kernel;
    place->fingerprint = fingerprint_of(compiler, place->loop);
    tni_append(compiler, places, place);
  }
}

/* The interpreter has kept only the scripts of a joint gradient, so it is joined again. */
static const tni_formula *formula_of(tni_compiler *compiler, const tni_case *form,
                                     const tni_joint_gradient *joint) {
  const tni_formula *gradients[TNI_MAX_RESULTS];
  for (int32_t i = 0; i < joint->kernel.output_count; i++)
    gradients[i] = (const tni_formula *)form->gradients[joint->params[i]].kernel;
  tni_joined *joined = tni_make(compiler, 1, sizeof *joined);
  tn_error *error =
      tni_join_formulas(&compiler->arena, gradients, joint->kernel.output_count, joined);
  if (error) tni_escape(compiler, error);
  return &joined->formula;
}

tni_list tni_list_loop_places(tni_compiler *compiler) {
  tni_list places = {0};
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_declaration *declaration = compiler->declarations.items[i];
    const tni_entry *entry = &declaration->entry;
    for (int32_t at = 0; at < declaration->formulas.count; at++) {
      tni_formula *formula = declaration->formulas.items[at];
      add_places(compiler, &places, entry, formula, &formula->kernel);
    }
    for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++)
      for (tni_joint_gradient *joint = form->joint; joint; joint = joint->next)
        add_places(compiler, &places, entry, formula_of(compiler, form, joint), &joint->kernel);
  }
  return places;
}

static const tn_module_loop *find_loop(const tn_module *module, tni_isa isa, uint64_t fingerprint) {
  for (int32_t i = 0; i < module->isa_count; i++) {
    const tn_module_loops *set = module->loops[i];
    if (strcmp(set->isa, tni_isa_name(isa)) != 0) continue;
    for (int32_t at = 0; at < set->count; at++)
      if (set->loops[at].fingerprint == fingerprint) return &set->loops[at];
  }
  return NULL;
}

/* A scan goes one element at a time, so the baseline's sweep serves every instruction set. */
static void attach_sweep(tni_compiler *compiler, const tni_c_loop *loop, tni_sweep *sweep) {
  typedef tni_sweep *variants[TNI_VARIANTS];
  tni_case *form = (tni_case *)&loop->entry->cases[loop->formula->case_index];
  variants *sweeps = (variants *)form->sweeps;
  if (!sweeps) sweeps = tni_make(compiler, TNI_COMPUTE_COUNT, sizeof *sweeps);
  for (int variant = 0; variant < TNI_VARIANTS; variant++)
    sweeps[loop->type][variant] = sweep;
  form->sweeps = (tni_sweep *const(*)[TNI_VARIANTS])sweeps;
}

int32_t tni_attach_loops(tni_compiler *compiler, const tn_module *module) {
  tni_list places = tni_list_loop_places(compiler);
  int32_t left = 0;
  for (int32_t i = 0; i < places.count; i++) {
    const tni_loop_place *place = places.items[i];
    tni_compute type = place->loop.type;
    for (tni_isa isa = 0; isa < TNI_ISA_COUNT; isa++) {
      const tn_module_loop *found = find_loop(module, isa, place->fingerprint);
      if (found) place->kernel->loops[type][isa] = found->loop;
      if (found && found->sweep) attach_sweep(compiler, &place->loop, found->sweep);
    }
    left += !place->kernel->loops[type][tni_active_isa];
  }
  return left;
}
