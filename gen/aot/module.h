/* A user's operators as the C files of a tn_module. */
#ifndef TENON_GEN_AOT_MODULE_H
#define TENON_GEN_AOT_MODULE_H

#include "../c_interface.h"
#include "../files.h"

typedef struct module {
  tni_compiler *compiler;
  const job *job;
  const char *header;         /* the file's name */
  const char *name;           /* in C */
  tni_list isas;              /* their names; the first is the baseline */
  tni_list functions, places; /* c_function, tni_loop_place */
} module;

void emit_module_header(tni_text *out, const module *module);
void emit_module_functions(tni_text *out, const module *module);
void emit_module_loops(tni_text *out, const module *module, int32_t isa);

#endif
