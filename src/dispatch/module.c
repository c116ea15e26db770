/* Operators that were compiled ahead of time. */
#include <string.h>
#include <tenon/module.h>

#include "cpu/compiled.h"
#include "dispatch/c_function.h"
#include "dispatch/define.h"
#include "tensor/scope.h"

/* The state of a module, which lies in its own arena. */
typedef struct state {
  tni_arena arena;
  tni_definition definition;
  tni_c_function *functions;
  int32_t interpreted;
} state;

typedef struct loading {
  const tn_module *module;
  state *state;
} loading;

static const tni_entry *entry_of(tni_compiler *compiler, const tn_module_function *function) {
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_declaration *declaration = compiler->declarations.items[i];
    if (!declaration->entry.is_private && strcmp(declaration->entry.name, function->entry) == 0 &&
        strcmp(declaration->suffix ? declaration->suffix : "", function->suffix) == 0)
      return &declaration->entry;
  }
  tni_escape(compiler, tni_fail(TN_ERROR_DEFINITION, "%s: the module's text does not define it",
                                function->name));
}

static void make_state(tni_compiler *compiler, void *context) {
  loading *loading = context;
  const tn_module *module = loading->module;
  state *state = loading->state = tni_make(compiler, 1, sizeof *state);
  state->definition = tni_complete_definition(compiler, module->files[0].name);
  state->interpreted = tni_attach_loops(compiler, module);
  state->functions = tni_make(compiler, (size_t)module->function_count, sizeof *state->functions);
  for (int32_t i = 0; i < module->function_count; i++) {
    const tn_module_function *function = &module->functions[i];
    state->functions[i] = (tni_c_function){function->name,
                                           {entry_of(compiler, function), function->in_place},
                                           function->option_count,
                                           function->options};
  }
}

static tn_error *compile(const tn_module *module, state **made) {
  tni_known known = tni_known_to_modules();
  known.may_be_hidden = true; /* this library may have gained an operator of the same name */
  tni_compiler compiler = {.known = &known};
  tni_source *sources =
      tni_arena_take(&compiler.arena, (size_t)module->file_count * sizeof *sources);
  if (!sources) return tni_out_of_memory();
  for (int32_t i = 0; i < module->file_count; i++) {
    const tn_module_file *file = &module->files[i];
    sources[i] = (tni_source){.file = file->name, .text = file->text, .length = file->length};
  }
  loading loading = {.module = module};
  tn_error *error = tni_compile(&compiler, sources, module->file_count, make_state, &loading);
  if (error) {
    tni_arena_free(&compiler.arena);
    return error;
  }
  *made = loading.state;
  (*made)->arena = compiler.arena;
  return NULL;
}

/* Threads that come at once each compile the text, and all keep the first result. So there is no
 * lock for a fork to find taken, and a failure is not remembered. */
static tn_error *load(tn_module *module, const state **loaded) {
  if (!module) return tni_fail(TN_ERROR_ARGUMENT, "expected a module, got NULL");
  if ((*loaded = __atomic_load_n(&module->state, __ATOMIC_ACQUIRE))) return NULL;
  if (module->field_count != TN_MODULE_FIELDS)
    return tni_fail(TN_ERROR_ARGUMENT, "the module has %u fields, but this library knows %d",
                    module->field_count, TN_MODULE_FIELDS);
  state *made;
  TNI_TRY(compile(module, &made));
  void *first = NULL;
  if (!__atomic_compare_exchange_n(&module->state, &first, made, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_ACQUIRE)) {
    tni_arena arena = made->arena;
    tni_arena_free(&arena);
  }
  *loaded = first ? first : made;
  return NULL;
}

static void deliver_failure(const tn_module_function *function, tn_error *error, void *results) {
  switch (function->result_tag) {
  case TN_TAG_TENSOR:
    for (int32_t i = 0; i < function->result_count; i++)
      ((tn_tensor **)results)[i] = tni_deliver(NULL, tni_error_retain(error));
    tn_error_release(error);
    break;
  case TN_TAG_TENSORS: *(tn_tensors *)results = tni_deliver_list((tn_tensors){0}, error); break;
  case TN_TAG_INTS: *(tn_ints *)results = tni_deliver_ints((tn_ints){0}, error); break;
  default: *(tn_value *)results = tn_value_of_tag(TN_TAG_NONE); tni_report(error, NULL);
  }
}

void tn_module_call(tn_module *module, int32_t index, tn_value *args, const void *options,
                    void *results) {
  const tn_module_function *given = &module->functions[index];
  const state *state;
  tn_error *error = load(module, &state);
  if (error) {
    deliver_failure(given, error, results);
    return;
  }
  const tni_c_function *function = &state->functions[index];
  if (given->result_count > 1)
    tni_call_for_several(function, args, options, results);
  else if (given->result_tag == TN_TAG_TENSOR)
    *(tn_tensor **)results = tni_call_for_tensor(function, args, options);
  else if (given->result_tag == TN_TAG_TENSORS)
    *(tn_tensors *)results = tni_call_for_list(function, args, options);
  else if (given->result_tag == TN_TAG_INTS)
    *(tn_ints *)results = tni_call_for_ints(function, args, options);
  else
    *(tn_value *)results = tni_call_for_number(function, args, options);
}

static tn_error *define(tn_module *module, const tn_op **last) {
  const state *state;
  TNI_TRY(load(module, &state));
  const tni_list *ops = &state->definition.ops;
  for (int32_t i = 0; i < ops->count; i++) {
    const tn_op *op = ops->items[i];
    if (tni_is_built_in(op->name))
      return tni_fail(
          TN_ERROR_DEFINITION,
          "'%s' is a built-in operator, so only its typed function reaches the module's", op->name);
  }
  TNI_TRY(tni_register((const tn_op *const *)ops->items, ops->count, NULL));
  *last = state->definition.last;
  return NULL;
}

const tn_op *tn_module_define(tn_module *module, tn_error **error) {
  const tn_op *last = NULL;
  tni_report(define(module, &last), error);
  return last;
}

int32_t tn_module_interpreted(tn_module *module) {
  const state *state;
  tn_error *error = load(module, &state);
  if (!error) return state->interpreted;
  tni_report(error, NULL);
  return -1;
}
