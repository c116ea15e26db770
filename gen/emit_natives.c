/* The prototypes of the C functions that native entries name, and the thunks that call them. */
#include <string.h>

#include "generator.h"

typedef struct passing {
  tni_types types;
  bool may_be_none;
  const char *c_type;
  const char *unpack; /* applied to an argument */
} passing;

static const passing *passing_of(tni_types types) {
  static const passing ways[] = {
      {TNI_TYPE_TENSOR, true, "const tn_tensor *", "tni_as_tensor"},
      {TNI_TYPE_DTYPE, true, "tn_dtype ", "tni_as_dtype"},
      {TNI_TYPE_STRING, true, "const char *", "tni_as_string"},
      {TNI_TYPE_GENERATOR, true, "tn_generator *", "tni_as_generator"},
      {TNI_TYPE_BOOL, false, "bool ", "tni_as_int"},
      {TNI_TYPE_INT, false, "int64_t ", "tni_as_int"},
      {TNI_TYPE_FLOAT, false, "double ", "tni_real_part"},
      {TNI_TYPE_INTS, false, "tn_ints ", "tni_as_ints"},
      {TNI_TYPE_FLOATS, false, "tn_floats ", "tni_as_floats"},
      {TNI_TYPE_TENSORS, false, "tn_tensors ", "tni_as_tensors"},
      {0, false, "tn_value ", ""},
  };
  const passing *way = ways;
  while (way->types && way->types != (way->may_be_none ? types & ~TNI_TYPE_NONE : types))
    way++;
  return way;
}

static const char *prefix_of(const char *clause) {
  return strcmp(clause, "kernel") == 0 ? "cpu" : clause;
}

void emit_thunk(tni_text *out, const char *name, const char *clause, const tni_expr *call) {
  OUT(out, "static tn_error *%s(void *target, const tn_value *arguments) {\n", name);
  if (!call->count) OUT(out, "  (void)arguments;\n");
  OUT(out, "  return tni_%s_%s(target", prefix_of(clause), call->name);
  for (int32_t i = 0; i < call->count; i++)
    OUT(out, ", %s(arguments[%d])", passing_of(call->items[i]->types)->unpack, i);
  OUT(out, ");\n}\n");
}

typedef struct prototype {
  const char *name, *types;
  const tni_place *place;
} prototype;

static void emit_prototype(tni_text *out, tni_compiler *compiler, tni_list *seen,
                           const char *clause, const char *target, const tni_expr *call) {
  if (!call) return;
  prototype *made = tni_make(compiler, 1, sizeof *made);
  *made = (prototype){tni_make_text(compiler, "tni_%s_%s", prefix_of(clause), call->name), target,
                      call->place};
  for (int32_t i = 0; i < call->count; i++) {
    const char *type = passing_of(call->items[i]->types)->c_type;
    int length = (int)strlen(type);
    made->types =
        tni_make_text(compiler, "%s, %.*s", made->types, length - (type[length - 1] == ' '), type);
  }
  for (int32_t i = 0; i < seen->count; i++) {
    const prototype *other = seen->items[i];
    if (strcmp(other->name, made->name) != 0) continue;
    if (strcmp(other->types, made->types) == 0) return;
    tni_reject(compiler, call->place, "%s takes (%s) here, but (%s) at %s:%d", made->name,
               made->types, other->types, other->place->file, other->place->line);
  }
  tni_append(compiler, seen, made);
  OUT(out, "tn_error *%s(%s);\n", made->name, made->types);
  /* Whether or not it has one yet, so that adding one recompiles little. */
  if (strcmp(clause, "kernel") == 0)
    OUT(out, "tn_error *tni_gpu_%s(%s);\n", call->name, made->types);
}

void emit_natives_header(tni_text *out, tni_compiler *compiler) {
  OUT(out, "#ifndef TENON_GENERATED_NATIVES_H\n#define TENON_GENERATED_NATIVES_H\n\n"
           "#include \"tensor/unpack.h\"\n\nstruct tni_body;\n\n");
  tni_list seen = {0};
  for (int32_t i = 0; i < compiler->declarations.count; i++) {
    const tni_entry *entry = compiler->declarations.items[i];
    for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++) {
      emit_prototype(out, compiler, &seen, "shape", "tni_spec *", form->shape.arguments);
      emit_prototype(out, compiler, &seen, "view", "tni_view *", form->view.arguments);
      emit_prototype(out, compiler, &seen, "kernel", "tn_tensor *const *", form->kernel.arguments);
      emit_prototype(out, compiler, &seen, "body", "struct tni_body *", form->body.arguments);
    }
  }
  OUT(out, "\n#endif\n");
}
