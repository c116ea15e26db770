#include "dispatch/define.h"

#include <string.h>
#include <tenon/define.h>

#include "cpu/interpreter/interpreter.h"
#include "dispatch/laws.h"
#include "dispatch/registry.h"
#include "generated/entries.h"
#include "tensor/scope.h"

#define AID(name) .name = &tni_entry_##name,
const tni_known tni_known_operators = {tn_op_find, tn_op_at, tni_is_built_in, TNI_EACH_AID(AID)};

static const tn_op *built_in_at(int32_t index) {
  return index < tni_op_count ? tn_op_at(index) : NULL;
}

tni_known tni_known_to_modules(void) {
  tni_known known = tni_known_operators;
  known.find = tni_find_built_in;
  known.at = built_in_at;
  return known;
}

static const char *last_public_name(tni_compiler *compiler, const tni_place *start) {
  for (int32_t i = compiler->declarations.count - 1; i >= 0; i--) {
    const tni_entry *entry = compiler->declarations.items[i];
    if (!entry->is_private) return entry->name;
  }
  tni_reject(compiler, start, "the text defines no operator, or only private ones");
}

tni_definition tni_complete_definition(tni_compiler *compiler, const char *file) {
  tni_definition definition = {0};
  const char *last = last_public_name(compiler, &(tni_place){.file = file, .line = 1, .column = 1});
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    tni_declaration *declaration = compiler->declarations.items[i];
    tni_entry *entry = &declaration->entry;
    tn_error *error = tni_prepare_entry(&compiler->arena, declaration);
    if (error) tni_escape(compiler, error);
    tni_check_laws(compiler, declaration);
    entry->schema = entry->is_private ? "" : tni_entry_schema(compiler, declaration, NULL);
  }
  for (int32_t first = 0; first < compiler->bindings.count;
       first += tni_overload_count(compiler, first)) {
    const tn_op *op = tni_make_op(compiler, first, false);
    if (op->overload_count) tni_append(compiler, &definition.ops, op);
    if (strcmp(op->name, last) == 0) definition.last = op;
  }
  return definition;
}

typedef struct request {
  tni_compiler_task *task;
  void *context;
  const char *file;
  tni_definition definition;
} request;

static void complete(tni_compiler *compiler, void *context) {
  request *request = context;
  if (request->task && compiler->declarations.count) request->task(compiler, request->context);
  request->definition = tni_complete_definition(compiler, request->file);
}

tn_error *tni_define(tni_source source, tni_compiler_task *task, void *context,
                     const tn_op **last) {
  tni_compiler compiler = {.known = &tni_known_operators, .has_callbacks = task != NULL};
  source.file = tni_arena_copy(&compiler.arena, source.file, strlen(source.file));
  if (!source.file) return tni_out_of_memory();
  request request = {task, context, .file = source.file};
  tn_error *error = tni_compile(&compiler, &source, 1, complete, &request);
  tni_definition definition = request.definition;
  if (!error)
    error = tni_register((const tn_op *const *)definition.ops.items, definition.ops.count,
                         &compiler.arena);
  if (error) tni_arena_free(&compiler.arena);
  *last = error ? NULL : definition.last;
  return error;
}

const tn_op *tn_define_source(const char *file, const char *text, size_t length, tn_error **error) {
  const tn_op *last = NULL;
  tni_source source = {.file = file ? file : "<text>", .text = text, .length = length};
  tni_report(text ? tni_define(source, NULL, NULL, &last)
                  : tni_fail(TN_ERROR_ARGUMENT, "define: text must be a string, got NULL"),
             error);
  return last;
}

const tn_op *tn_define(const char *text, tn_error **error) {
  return tn_define_source(NULL, text, text ? strlen(text) : 0, error);
}
