/* A module's loops for one instruction set. */
#include <ctype.h>
#include <inttypes.h>

#include "cpu/compiled.h"
#include "emit/c_source.h"
#include "module.h"

static bool is_new(const tni_list *places, const tni_loop_place *place) {
  for (int32_t i = 0; i < places->count; i++)
    if (((const tni_loop_place *)places->items[i])->fingerprint == place->fingerprint) return false;
  return true;
}

static void emit_loop(tni_text *out, tni_compiler *compiler, tni_loop_place *place,
                      int32_t number) {
  tni_c_loop *loop = &place->loop;
  loop->name = tni_formula_stem(compiler, loop->entry, number, loop->formula);
  if (place->is_joint)
    OUT(out, "\n/* several gradients in one pass */");
  else
    tni_emit_formula_comment(out, loop->entry, loop->formula);
  tni_emit_c_loop(out, loop);
}

static void emit_table(tni_text *out, const module *module, const char *isa,
                       const tni_list *places) {
  OUT(out, "\nstatic const tn_module_loop loops[] = {\n");
  for (int32_t i = 0; i < places->count; i++) {
    const tni_loop_place *place = places->items[i];
    OUT(out, "    {0x%016" PRIx64 ", ", place->fingerprint);
    tni_emit_c_loop_name(out, &place->loop, "");
    OUT(out, ", ");
    if (place->loop.has_sweep) tni_emit_c_loop_name(out, &place->loop, "_sweep");
    OUT(out, "%s},\n", place->loop.has_sweep ? "" : "NULL");
  }
  OUT(out, "    {0}};\n\nconst tn_module_loops tni_loops_of_%s_%s = {\"%s\", %d, loops};\n",
      module->name, isa, isa, places->count);
}

void emit_module_loops(tni_text *out, const module *module, int32_t isa) {
  const char *name = module->isas.items[isa];
  OUT(out, "#define TNI_ISA %s\n#define TNI_ISA_", name);
  for (const char *c = name; *c; c++)
    OUT(out, "%c", toupper((unsigned char)*c));
  OUT(out, "\n#include <tenon/module.h>\n\n");
  tni_emit_c_includes(out);

  tni_list written = {0};
  for (int32_t i = 0; i < module->places.count; i++) {
    tni_loop_place *place = tni_make(module->compiler, 1, sizeof *place);
    *place = *(const tni_loop_place *)module->places.items[i];
    if (!is_new(&written, place)) continue;
    place->loop.has_sweep &= isa == 0;
    emit_loop(out, module->compiler, place, i);
    tni_append(module->compiler, &written, place);
  }
  emit_table(out, module, name, &written);
}
