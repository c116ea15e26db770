#include <string.h>
#include <tenon/emit.h>

#include "base/memory.h"
#include "dispatch/registry.h"
#include "emit/c_source.h"
#include "emit/parts.h"
#include "gpu/emit.h"
#include "tensor/scope.h"

static const tni_dialect *const dialects[] = {&tni_wgsl_dialect, &tni_cuda_dialect};

typedef struct job {
  const tn_op *op;
  const tni_dialect *dialect; /* NULL for C */
  tni_text source;
  tn_error *refusal;
} job;

static tn_error *refuse(tni_compiler *compiler, const tn_op *op) {
  tni_list makeups = {0};
  const char *text = "";
  for (int32_t i = 0; i < op->overload_count; i++) {
    const tni_entry *entry = op->overloads[i].entry;
    for (int32_t index = 0; index < entry->case_count; index++) {
      const char *makeup = tni_makeup_of(compiler, entry, &entry->cases[index], NULL);
      bool is_new = true;
      for (int32_t at = 0; at < makeups.count; at++)
        is_new &= strcmp(makeups.items[at], makeup) != 0;
      if (!is_new) continue;
      text = tni_make_text(compiler, "%s%s%s", text, makeups.count ? "; or " : "", makeup);
      tni_append(compiler, &makeups, makeup);
    }
  }
  return tni_fail(TN_ERROR_VALUE, "%s has no formula of its own to emit: it is %s", op->name, text);
}

static void emit_op(tni_compiler *compiler, void *context) {
  job *job = context;
  tni_list parts = {0};
  for (int32_t i = 0; i < job->op->overload_count; i++)
    tni_gather_parts(compiler, job->op->overloads[i].entry, &parts);
  tni_list declarations = {0};
  int32_t formulas = 0;
  for (int32_t i = 0; i < parts.count; i++) {
    const tni_declaration *declaration = tni_lower_again(compiler, parts.items[i]);
    tni_append(compiler, &declarations, declaration);
    formulas += declaration->formulas.count;
  }
  if (!formulas)
    job->refusal = refuse(compiler, job->op);
  else if (job->dialect)
    job->refusal = tni_emit_gpu_source(&job->source, job->dialect, compiler, &parts, &declarations);
  else
    tni_emit_c_source(&job->source, compiler, &parts, &declarations);
}

static tn_error *run(job *job, const char *target_name) {
  if (!job->op || !target_name)
    return tni_fail(TN_ERROR_ARGUMENT, "tn_op_emit: %s is NULL", job->op ? "target" : "op");
  for (size_t i = 0; i < TNI_COUNT_OF(dialects); i++)
    if (strcmp(dialects[i]->name, target_name) == 0) job->dialect = dialects[i];
  if (!job->dialect && strcmp(target_name, "c") != 0)
    return tni_fail(TN_ERROR_VALUE, "the target must be \"c\", \"wgsl\" or \"cuda\", got \"%s\"",
                    target_name);
  tni_compiler compiler = {0};
  tn_error *error = tni_compile(&compiler, NULL, 0, emit_op, job);
  tni_arena_free(&compiler.arena);
  if (error || job->refusal) return error ? error : job->refusal;
  return tni_text_is_whole(&job->source) ? NULL : tni_out_of_memory();
}

char *tn_op_emit(const tn_op *op, const char *target, tn_error **error) {
  job job = {.op = op};
  tn_error *failure = run(&job, target);
  if (failure) tni_text_free(&job.source);
  tni_report(failure, error);
  return job.source.data;
}
