#include <stdio.h>
#include <string.h>

#include "bindings.h"
#include "files.h"
#include "generator.h"
#include "typing.h"

static const char usage[] = "usage: tenon-gen --check FILE.ops...\n"
                            "       tenon-gen --library FOLDER FILE.ops...\n"
                            "       tenon-gen --python|--typescript|--haskell FOLDER FILE.ops...\n";

static tni_text start_file(void) {
  tni_text text = {0};
  OUT(&text, "/* Generated from the table of operators. */\n");
  return text;
}

/* "ops/dialects/mxnet/elementary.ops" gives "dialects_mxnet_elementary". */
static const char *stem_of(tni_compiler *compiler, const char *path) {
  for (const char *found; (found = strstr(path, "ops/"));)
    path = found + strlen("ops/");
  char *stem = (char *)tni_make_text(compiler, "%.*s", (int)strcspn(path, "."), path);
  for (char *slash; (slash = strchr(stem, '/'));)
    *slash = '_';
  return stem;
}

static family family_of(tni_compiler *compiler, const tni_source *source) {
  family family = {compiler, stem_of(compiler, source->file), .text = source->text};
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_declaration *declaration = compiler->declarations.items[i];
    if (strcmp(declaration->file, source->file) == 0)
      tni_append(compiler, &family.declarations, declaration);
  }
  return family;
}

static void generate_family(job *job, const family *family) {
  static const struct {
    const char *ending;
    void (*emit)(tni_text *, const struct family *);
  } outputs[] = {{"entries.c", emit_entries}, {"simd.c", emit_loops}};
  tni_compiler *compiler = family->compiler;
  for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
    tni_text text = start_file();
    outputs[i].emit(&text, family);
    save(job, compiler, tni_make_text(compiler, "generated/%s.%s", family->stem, outputs[i].ending),
         &text);
  }
  if (!has_public_entries(family)) return;
  tni_text page = {0};
  emit_reference_page(&page, family);
  save(job, compiler, tni_make_text(compiler, "reference/%s.md", family->stem), &page);
}

static void generate_library(job *job, tni_compiler *compiler) {
  static const struct {
    const char *name;
    void (*emit)(tni_text *, tni_compiler *);
  } outputs[] = {{"generated/entries.h", emit_entries_header},
                 {"generated/natives.h", emit_natives_header},
                 {"generated/registry.c", emit_registry},
                 {"generated/c_functions.c", emit_c_functions},
                 {"include/tenon/ops.h", emit_ops_header},
                 {"include/tenon/keywords.h", emit_keywords_header}};
  family *families = tni_make(compiler, (size_t)job->count, sizeof *families);
  for (int32_t i = 0; i < job->count; i++) {
    families[i] = family_of(compiler, &job->sources[i]);
    generate_family(job, &families[i]);
  }
  tni_text index = {0};
  emit_reference_index(&index, families, job->count);
  save(job, compiler, "reference/README.md", &index);
  for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
    tni_text text = start_file();
    outputs[i].emit(&text, compiler);
    save(job, compiler, outputs[i].name, &text);
  }
}

typedef struct product {
  const char *option;
  void (*generate)(job *, tni_compiler *);
} product;

static const product *product_of(const char *option) {
  static const product products[] = {{"--library", generate_library},
                                     {"--python", generate_python},
                                     {"--typescript", generate_typescript},
                                     {"--haskell", generate_haskell}};
  for (size_t i = 0; i < sizeof products / sizeof *products; i++)
    if (strcmp(products[i].option, option) == 0) return &products[i];
  return NULL;
}

typedef struct request {
  job job; /* first, since it is what a task gets */
  const product *product;
} request;

static void generate(tni_compiler *compiler, void *context) {
  request *request = context;
  check_public_names(compiler);
  derive_typings(compiler);
  if (request->product) request->product->generate(&request->job, compiler);
}

int main(int argc, char **argv) {
  const product *product = argc > 3 ? product_of(argv[1]) : NULL;
  if (!product && (argc < 3 || strcmp(argv[1], "--check") != 0)) {
    (void)fputs(usage, stderr);
    return 2;
  }
  int first = product ? 3 : 2;
  request request = {{"tenon-gen", .folder = product ? argv[2] : NULL, .count = argc - first},
                     product};
  return run_job(&request.job, argv + first, generate);
}
