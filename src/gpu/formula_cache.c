/* The texts of the formulas that have run on a GPU. An entry keeps no programs, so each is lowered
 * again when it is first needed. */
#include "base/system.h"
#include "base/table.h"
#include "emit/parts.h"
#include "gpu/formula_text.h"

static tni_table texts;

typedef struct job {
  const tni_entry *entry;
  const tni_kernel *kernel;
  tni_compute type;
  tni_formula_use use;
  tni_text text;
} job;

/* The kernel that stands in `again` where the job's does in `form`; or NULL. */
static const tni_kernel *counterpart(const job *job, const tni_case *form, const tni_case *again) {
  if (form->forward_kernel == job->kernel) return again->forward_kernel;
  if (form->combine_kernel == job->kernel) return again->combine_kernel;
  if (form->finish_kernel == job->kernel) return again->finish_kernel;
  for (int32_t i = 0; i < job->entry->param_count && form->gradients; i++)
    if (form->gradients[i].kernel == job->kernel) return again->gradients[i].kernel;
  return NULL;
}

static void lower_and_write(tni_compiler *compiler, void *context) {
  job *job = context;
  const tni_entry *again = &tni_lower_again(compiler, job->entry)->entry;
  const tni_kernel *kernel = NULL;
  for (int32_t i = 0; i < again->case_count && !kernel; i++)
    kernel = counterpart(job, &job->entry->cases[i], &again->cases[i]);
  if (kernel) tni_write_formula(&job->text, (const tni_formula *)kernel, job->type, job->use);
}

static tn_error *make_text(job *job) {
  tni_compiler compiler = {0};
  tn_error *error = tni_compile(&compiler, NULL, 0, lower_and_write, job);
  tni_arena_free(&compiler.arena);
  if (!error && (!job->text.data || !tni_text_is_whole(&job->text))) error = tni_out_of_memory();
  if (error) tni_text_free(&job->text);
  return error;
}

tn_error *tni_formula_text(const tni_entry *entry, const tni_kernel *kernel, tni_compute type,
                           tni_formula_use use, const char **text) {
  char name[64];
  tni_text key = tni_text_in(name, sizeof name);
  tni_text_add(&key, "%p %d %d", (const void *)kernel, (int)type, (int)use);
  tni_lock(TNI_LOCK_SHADERS);
  tni_row *row = tni_table_add(&texts, name);
  tn_error *error = row ? NULL : tni_out_of_memory();
  if (row && !row->value) {
    job job = {entry, kernel, type, use, {0}};
    if (!(error = make_text(&job))) row->value = job.text.data;
  }
  *text = row ? row->value : NULL;
  tni_unlock(TNI_LOCK_SHADERS);
  return error;
}
