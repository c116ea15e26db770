#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generator.h"

static const char usage[] = "usage: tenon-gen --check FILE.ops...\n"
                            "       tenon-gen --output FOLDER FILE.ops...\n";

typedef struct job {
  const char *folder;
  tni_source *sources;
  int32_t count;
  bool failed;
} job;

/* On failure, leaves the cause in errno. */
static bool read_file(const char *path, tni_text *text) {
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  FILE *copy = open_memstream(&text->data, &text->length);
  char block[1 << 16];
  for (size_t count; copy && (count = fread(block, 1, sizeof block, file)) > 0;)
    if (fwrite(block, 1, count, copy) != count) break;
  bool whole = copy && feof(file) && !ferror(copy);
  int cause = errno;
  if (copy) whole &= fclose(copy) == 0;
  (void)fclose(file);
  errno = cause;
  return whole;
}

static bool write_file(const char *path, const tni_text *text) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  bool whole = fwrite(text->data, 1, text->length, file) == text->length;
  return fclose(file) == 0 && whole;
}

/* A file that has not changed is left alone, so that nothing is compiled again for it. */
static void save(job *job, tni_compiler *compiler, const char *name, tni_text *text) {
  const char *path = tni_make_text(compiler, "%s/%s", job->folder, name);
  const char *draft = tni_make_text(compiler, "%s.new", path);
  tni_text old = {0};
  bool whole = tni_text_is_whole(text);
  bool same = whole && read_file(path, &old) && old.length == text->length &&
              memcmp(old.data, text->data, old.length) == 0;
  if (!same && !(whole && write_file(draft, text) && rename(draft, path) == 0)) {
    (void)fprintf(stderr, "tenon-gen: cannot write %s: %s\n", path,
                  strerror(whole ? errno : ENOMEM));
    (void)remove(draft);
    job->failed = true;
  }
  free(old.data);
  tni_text_free(text);
}

static tni_text start_file(void) {
  tni_text text = {0};
  OUT(&text, "/* Generated from the table of operators. */\n");
  return text;
}

/* "ops/dialects/mxnet/elementwise.ops" gives "dialects_mxnet_elementwise". */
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
  } outputs[] = {
      {"entries.c", emit_entries}, {"scalar.c", emit_scalar_loops}, {"simd.c", emit_vector_loops}};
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

static void generate(tni_compiler *compiler, void *context) {
  static const struct {
    const char *name;
    void (*emit)(tni_text *, tni_compiler *);
  } outputs[] = {{"generated/entries.h", emit_entries_header},
                 {"generated/natives.h", emit_natives_header},
                 {"generated/registry.c", emit_registry},
                 {"generated/c_functions.c", emit_c_functions},
                 {"include/tenon/ops.h", emit_ops_header},
                 {"include/tenon/keywords.h", emit_keywords_header}};
  job *job = context;
  check_public_names(compiler);
  if (!job->folder) return;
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

static void run(job *job, char **paths) {
  for (int32_t i = 0; i < job->count; i++) {
    tni_text text = {0};
    if (!read_file(paths[i], &text)) {
      (void)fprintf(stderr, "tenon-gen: cannot read %s: %s\n", paths[i], strerror(errno));
      job->failed = true;
    }
    job->sources[i] = (tni_source){paths[i], text.data, text.length};
  }
  if (job->failed) return;
  tni_compiler compiler = {0};
  tn_error *error = tni_compile(&compiler, job->sources, job->count, generate, job);
  if (error) (void)fprintf(stderr, "%s\n", tn_error_message(error));
  job->failed |= error != NULL;
  tn_error_release(error);
  tni_arena_free(&compiler.arena);
}

int main(int argc, char **argv) {
  bool writes = argc > 3 && strcmp(argv[1], "--output") == 0;
  if (!writes && (argc < 3 || strcmp(argv[1], "--check") != 0)) {
    (void)fputs(usage, stderr);
    return 2;
  }
  int first = writes ? 3 : 2;
  job job = {.folder = writes ? argv[2] : NULL, .count = argc - first};
  job.sources = calloc((size_t)job.count, sizeof *job.sources);
  if (!job.sources) return 1;
  run(&job, argv + first);
  for (int32_t i = 0; i < job.count; i++)
    free((void *)job.sources[i].text);
  free(job.sources);
  return job.failed;
}
