#include <stdio.h>
#include <string.h>

#include "bindings.h"
#include "files.h"
#include "generator.h"
#include "selection.h"
#include "typing.h"

static const char usage[] =
    "usage: tenon-gen --check [SELECTION] FILE.ops...\n"
    "       tenon-gen --library|--python|--typescript|--haskell FOLDER [SELECTION] FILE.ops...\n"
    "SELECTION is any number of these:\n"
    "  --keep LIST     keep only the operators in such files, and what they need\n"
    "  --caller FILE.c and the entries that such files call\n"
    "  --without PART  leave out gpu, complex, half or tuning\n";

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
  const char *name = tni_make_text(compiler, "reference/%s.md", family->stem);
  if (!has_public_entries(family)) {
    (void)remove(tni_make_text(compiler, "%s/%s", job->folder, name)); /* of an earlier list */
    return;
  }
  tni_text page = {0};
  emit_reference_page(&page, family);
  save(job, compiler, name, &page);
}

typedef struct request {
  job job; /* first, since it is what a task gets */
  const struct product *product;
  selection selection;
} request;

typedef struct output {
  const char *name; /* NULL after the last */
  void (*emit)(tni_text *, tni_compiler *);
} output;

static void generate_outputs(job *job, tni_compiler *compiler, const output *outputs) {
  for (; outputs->name; outputs++) {
    tni_text text = start_file();
    outputs->emit(&text, compiler);
    save(job, compiler, outputs->name, &text);
  }
}

static void generate_library(request *request, tni_compiler *compiler) {
  /* The library's own C is the same whatever is kept, so these declare the whole table. */
  static const output internal[] = {{"generated/entries.h", emit_entries_header},
                                    {"generated/natives.h", emit_natives_header},
                                    {0}};
  static const output of_kept[] = {{"generated/registry.c", emit_registry},
                                   {"generated/schemas.c", emit_schemas},
                                   {"generated/c_functions.c", emit_c_functions},
                                   {"include/tenon/ops.h", emit_ops_header},
                                   {"include/tenon/keywords.h", emit_keywords_header},
                                   {0}};
  job *job = &request->job;
  generate_outputs(job, compiler, internal);
  family left_out = {compiler, .declarations = narrow_table(compiler, &request->selection),
                     .selection = &request->selection};
  tni_text text = start_file();
  emit_entries(&text, &left_out);
  save(job, compiler, "generated/left_out.c", &text);

  family *families = tni_make(compiler, (size_t)job->count, sizeof *families);
  for (int32_t i = 0; i < job->count; i++) {
    families[i] = family_of(compiler, &job->sources[i]);
    families[i].selection = &request->selection;
    generate_family(job, &families[i]);
  }
  tni_text index = {0};
  emit_reference_index(&index, families, job->count);
  save(job, compiler, "reference/README.md", &index);
  generate_outputs(job, compiler, of_kept);
}

typedef struct product {
  const char *option;
  void (*generate_binding)(job *, tni_compiler *);
} product;

static const product check = {.option = "--check"}, library = {.option = "--library"};

static const product *product_of(const char *option) {
  static const product bindings[] = {{"--python", generate_python},
                                     {"--typescript", generate_typescript},
                                     {"--haskell", generate_haskell}};
  for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++)
    if (strcmp(bindings[i].option, option) == 0) return &bindings[i];
  if (strcmp(library.option, option) == 0) return &library;
  return strcmp(check.option, option) == 0 ? &check : NULL;
}

static void generate(tni_compiler *compiler, void *context) {
  request *request = context;
  check_public_names(compiler);
  derive_typings(compiler); /* while the table is whole, so that every build has the same types */
  if (request->product == &library) {
    generate_library(request, compiler);
    return;
  }
  narrow_table(compiler, &request->selection);
  if (request->product != &check) request->product->generate_binding(&request->job, compiler);
}

/* Returns whether `option` and `value` are a part of a selection. */
static bool take_option(selection *selection, const char *option, const char *value) {
  paths *files = strcmp(option, "--keep") == 0     ? &selection->lists
                 : strcmp(option, "--caller") == 0 ? &selection->callers
                                                   : NULL;
  bool *part = strcmp(option, "--without") != 0 ? NULL
               : strcmp(value, "gpu") == 0      ? &selection->without_gpu
               : strcmp(value, "complex") == 0  ? &selection->without_complex
               : strcmp(value, "half") == 0     ? &selection->without_half
               : strcmp(value, "tuning") == 0   ? &selection->without_tuning
                                                : NULL;
  if (files) files->items[files->count++] = value;
  if (part) *part = true;
  return files || part;
}

int main(int argc, char **argv) {
  const char *lists[argc], *callers[argc];
  request request = {{.program = "tenon-gen"},
                     argc > 2 ? product_of(argv[1]) : NULL,
                     {.lists.items = lists, .callers.items = callers}};
  int first = 2;
  if (request.product && request.product != &check) request.job.folder = argv[first++];
  while (first + 1 < argc && take_option(&request.selection, argv[first], argv[first + 1]))
    first += 2;
  if (!request.product || first == argc || strncmp(argv[first], "--", 2) == 0) {
    (void)fputs(usage, stderr);
    return 2;
  }
  request.job.count = argc - first;
  return run_job(&request.job, argv + first, generate);
}
