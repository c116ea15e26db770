/* The loops of a family, in a file that is built for each instruction set. */
#include "generator.h"
#include "selection.h"

void emit_loops(tni_text *out, const family *family) {
  size_t start_length = out->length;
  for (int32_t i = 0; i < family->declarations.count; i++) {
    const tni_declaration *declaration = family->declarations.items[i];
    for (int32_t j = 0; j < declaration->formulas.count; j++) {
      const tni_formula *formula = declaration->formulas.items[j];
      for (tni_compute type = 0; type < TNI_COMPUTE_COUNT; type++) {
        if (!formula->programs[type]) continue;
        if (out->length == start_length) tni_emit_c_includes(out);
        tni_c_loop loop = tni_plan_c_loop(family->compiler, &declaration->entry, formula, type);
        loop.name = formula_name(family->compiler, declaration, formula);
        loop.without_half = family->selection->without_half;
        bool is_built_once = family->selection->without_tuning && type != TNI_F32;
        if (is_built_once) OUT(out, "\n#ifdef TNI_ISA_BASELINE");
        tni_emit_c_loop(out, &loop);
        if (is_built_once) OUT(out, "#endif\n");
      }
    }
  }
  if (out->length == start_length) OUT(out, "typedef int there_are_no_loops;\n");
}
