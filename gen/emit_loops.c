/* The loops of a family, in a file that is built for each instruction set and one that is not. */
#include "generator.h"

static void emit_loops(tni_text *out, const family *family, bool vector) {
  size_t start_length = out->length;
  for (int32_t i = 0; i < family->declarations.count; i++) {
    const tni_declaration *declaration = family->declarations.items[i];
    for (int32_t j = 0; j < declaration->formulas.count; j++) {
      const tni_formula *formula = declaration->formulas.items[j];
      for (tni_compute type = 0; type < TNI_COMPUTE_COUNT; type++) {
        if (!formula->programs[type] || tni_is_per_isa(type) != vector) continue;
        if (out->length == start_length) tni_emit_c_includes(out, vector);
        tni_c_loop loop = tni_plan_c_loop(family->compiler, &declaration->entry, formula, type);
        loop.name = formula_name(family->compiler, declaration, formula);
        tni_emit_c_loop(out, &loop);
      }
    }
  }
  if (out->length == start_length) OUT(out, "typedef int there_are_no_loops;\n");
}

void emit_vector_loops(tni_text *out, const family *family) {
  emit_loops(out, family, true);
}

void emit_scalar_loops(tni_text *out, const family *family) {
  emit_loops(out, family, false);
}
