/* The generator: reads the table, and writes what derives from it. One emitter a file. */
#ifndef TENON_GEN_GENERATOR_H
#define TENON_GEN_GENERATOR_H

#include "emit/c_loops.h"
#include "emit/c_text.h"

/* The entries of one file of the table. */
typedef struct family {
  tni_compiler *compiler;
  const char *stem, *text; /* of the file's name; and what it holds */
  tni_list declarations;
  const struct selection *selection;
} family;

void emit_loops(tni_text *out, const family *family);
void emit_entries(tni_text *out, const family *family);

void emit_entries_header(tni_text *out, tni_compiler *compiler);
void emit_natives_header(tni_text *out, tni_compiler *compiler);
void emit_registry(tni_text *out, tni_compiler *compiler);
void emit_schemas(tni_text *out, tni_compiler *compiler);
void emit_ops_header(tni_text *out, tni_compiler *compiler);
void emit_keywords_header(tni_text *out, tni_compiler *compiler);
void emit_c_functions(tni_text *out, tni_compiler *compiler);

/* The reference: a page for each family, and an index. */
void emit_reference_page(tni_text *out, const family *family);
void emit_reference_index(tni_text *out, const family *families, int32_t count);
bool has_public_entries(const family *family);

/* Pieces that one emitter writes for another. */
void emit_thunk(tni_text *out, const char *name, const char *clause, const tni_expr *call);
void emit_example(tni_text *out, tni_compiler *compiler, const tni_declaration *declaration,
                  const tni_example *example);

/* An alias in nn.functional or in a dialect only respells a name, so it adds nothing in C. */
bool has_c_name(const tni_binding *binding);

/* Rejects two entries that would have the same C name, and public ones that lack their docs. */
void check_public_names(tni_compiler *compiler);

/* The name of a formula's loops, to which their type and instruction set are added. */
const char *formula_name(tni_compiler *compiler, const tni_declaration *declaration,
                         const tni_formula *formula);

#endif
