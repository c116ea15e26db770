#include "files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

const char *load_text(tni_compiler *compiler, const char *path) {
  tni_text text = {0};
  const char *cause = !read_file(path, &text)            ? strerror(errno)
                      : strlen(text.data) != text.length ? "it is not text in UTF-8"
                                                         : NULL;
  const char *kept = cause ? NULL : tni_arena_copy(&compiler->arena, text.data, text.length);
  free(text.data);
  if (cause) tni_escape(compiler, tni_fail(TN_ERROR_FILE, "cannot read %s: %s", path, cause));
  if (!kept) tni_escape(compiler, tni_out_of_memory());
  return kept;
}

static bool write_file(const char *path, const tni_text *text) {
  FILE *file = fopen(path, "wb");
  if (!file) return false;
  bool whole = fwrite(text->data, 1, text->length, file) == text->length;
  return fclose(file) == 0 && whole;
}

void save(job *job, tni_compiler *compiler, const char *name, tni_text *text) {
  const char *path = tni_make_text(compiler, "%s/%s", job->folder, name);
  const char *draft = tni_make_text(compiler, "%s.new", path);
  tni_text old = {0};
  bool whole = tni_text_is_whole(text);
  bool same = whole && read_file(path, &old) && old.length == text->length &&
              memcmp(old.data, text->data, old.length) == 0;
  if (!same && !(whole && write_file(draft, text) && rename(draft, path) == 0)) {
    (void)fprintf(stderr, "%s: cannot write %s: %s\n", job->program, path,
                  strerror(whole ? errno : ENOMEM));
    (void)remove(draft);
    job->failed = true;
  }
  free(old.data);
  tni_text_free(text);
}

static void compile(job *job, tni_compiler_task *task) {
  tni_compiler compiler = {.known = job->known};
  tn_error *error = tni_compile(&compiler, job->sources, job->count, task, job);
  if (error) (void)fprintf(stderr, "%s\n", tn_error_message(error));
  job->failed |= error != NULL;
  tn_error_release(error);
  tni_arena_free(&compiler.arena);
}

int run_job(job *job, char **paths, tni_compiler_task *task) {
  job->sources = calloc((size_t)job->count, sizeof *job->sources);
  if (!job->sources) return 1;
  for (int32_t i = 0; i < job->count; i++) {
    tni_text text = {0};
    if (!read_file(paths[i], &text)) {
      (void)fprintf(stderr, "%s: cannot read %s: %s\n", job->program, paths[i], strerror(errno));
      job->failed = true;
    }
    job->sources[i] = (tni_source){.file = paths[i], .text = text.data, .length = text.length};
  }
  if (!job->failed) compile(job, task);
  for (int32_t i = 0; i < job->count; i++)
    free((void *)job->sources[i].text);
  free(job->sources);
  return job->failed;
}
