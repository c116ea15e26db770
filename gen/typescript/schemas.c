/* The signatures of the operators, as functions and as methods.
 *
 * JavaScript has no keywords, so a call gives some parameters by position and the rest in an object
 * of options. Each place where that cut is offered is a signature of its own. */
#include <string.h>

#include "typescript.h"

/* How many optional parameters may be given by position with the later ones still among the
 * options. Every signature costs each user's compiler some time. */
enum { OPTIONAL_CUTS = 2 };

static bool is_required(const tni_param *param) {
  return !(param->flags & (TNI_HAS_DEFAULT | TNI_VARIADIC));
}

static bool takes_tensors(const tni_param *param) {
  return param->types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS);
}

/* "" if there are none. */
static const char *option_fields(const ts_form *form, bool *any_required) {
  tni_compiler *compiler = form->compiler;
  const char *fields = "";
  for (int32_t at = 0; at < form->entry->param_count; at++) {
    const tni_param *param = &form->entry->params[at];
    if (form->passing[at] != TS_IN_OPTIONS) continue;
    *any_required |= is_required(param);
    fields = ts_join(compiler, fields, "; ",
                     tni_make_text(compiler, "%s%s: %s", ts_key(compiler, param->name),
                                   is_required(param) ? "" : "?", ts_param_type(form, at)));
  }
  if (!ts_takes_out(form)) return fields;
  bool is_one = form->entry->result_count == 1 && form->entry->results[0].types & TNI_TYPE_TENSOR;
  return ts_join(compiler, fields, "; ", is_one ? "out?: Tensor" : "out?: readonly Tensor[]");
}

/* A variadic list may be followed by options, and spread ints may not. */
static const char *last_parameter(const ts_form *form, int32_t spread) {
  tni_compiler *compiler = form->compiler;
  bool required = false;
  const char *fields = option_fields(form, &required);
  const char *options = form->generic_options
                            ? tni_make_text(compiler, "Given<Own, { %s }>", fields)
                            : tni_make_text(compiler, "Options<{ %s }>", fields);
  if (spread == TNI_NO_PARAM) {
    for (int32_t at = 0; at < form->entry->param_count; at++)
      required &= form->passing[at] != TS_MAY_BE_LEFT_OUT;
    return *fields ? tni_make_text(compiler, "options%s: %s", required ? "" : "?", options) : "";
  }
  const tni_param *param = &form->entry->params[spread];
  const char *name = ts_variable(compiler, param->name);
  if (!(param->flags & TNI_VARIADIC))
    return tni_make_text(compiler, "...%s: %s", name,
                         form->generic_params >> spread & 1 ? ts_type_parameter(form, spread)
                                                            : ts_param_type(form, spread));
  return tni_make_text(compiler, "...%s: %s[...Tensor[], %s]", name, required ? "" : "Tensor[] | ",
                       options);
}

/* The first tensor is where a shape rule's message appears. */
static const char *positional_parameter(ts_form *form, int32_t at) {
  tni_compiler *compiler = form->compiler;
  const tni_param *param = &form->entry->params[at];
  bool is_generic = form->generic_params >> at & 1;
  const char *type = is_generic ? ts_type_parameter(form, at) : ts_param_type(form, at);
  if (form->outcome && is_generic && param->types & TNI_TYPE_TENSOR &&
      !(param->types & TNI_TYPE_NONE)) {
    type = tni_make_text(compiler, "%s & Valid<%s>", type, form->outcome);
    form->outcome = NULL;
  }
  return tni_make_text(compiler, "%s%s: %s",
                       form->passing[at] == TS_THIS ? "this" : ts_variable(compiler, param->name),
                       form->passing[at] == TS_MAY_BE_LEFT_OUT ? "?" : "", type);
}

static const char *parameters(ts_form *form) {
  const char *list = "";
  int32_t spread = TNI_NO_PARAM;
  int32_t receiver = (unsigned char)form->entry->roles.receiver;
  if (form->entry->param_count && form->passing[receiver] == TS_THIS)
    list = positional_parameter(form, receiver);
  for (int32_t at = 0; at < form->entry->param_count; at++) {
    if (form->passing[at] == TS_SPREAD) spread = at;
    if (form->passing[at] == TS_POSITIONAL || form->passing[at] == TS_MAY_BE_LEFT_OUT)
      list = ts_join(form->compiler, list, ",\n      ", positional_parameter(form, at));
  }
  const char *last = last_parameter(form, spread);
  return *last ? ts_join(form->compiler, list, ",\n      ", last) : list;
}

static const char *type_parameters(const ts_form *form) {
  tni_compiler *compiler = form->compiler;
  const char *list = "";
  for (uint32_t rest = form->generic_params; rest; rest &= rest - 1) {
    int32_t at = __builtin_ctz(rest);
    const char *type = ts_param_type(form, at);
    list =
        ts_join(compiler, list, ", ",
                tni_make_text(compiler, "%s%s extends %s", strcmp(type, "Tensor") ? "const " : "",
                              ts_type_parameter(form, at), type));
  }
  if (form->generic_options) list = ts_join(compiler, list, ", ", "const Own = {}");
  return *list ? tni_make_text(compiler, "<%s>", list) : "";
}

static void emit_form(tni_text *out, ts_form form) {
  const char *result = ts_result_type(&form);
  const char *generics = type_parameters(&form);
  OUT(out, "    %s(\n      %s\n    ): %s;\n", generics, parameters(&form), result);
}

/* As `takes_spread` in src/dispatch/by_name.c. */
static bool takes_spread_ints(const tni_entry *entry, int32_t at) {
  const tni_param *param = &entry->params[at];
  for (int32_t later = at + 1; later < entry->param_count; later++)
    if (is_required(&entry->params[later])) return false;
  return param->types & TNI_TYPE_INTS && !(param->types & TNI_TYPE_INT) &&
         !(param->flags & (TNI_FROM_TEXT | TNI_HOLDS_NONE)) &&
         (at == 0 || (at == 1 && entry->operands & 1));
}

/* The parameters that a call may give by position, in order. */
typedef struct positions {
  int32_t params[TNI_MAX_PARAMS];
  int32_t count;
  int32_t required; /* up to the last that has no default */
  int32_t leading;  /* the tensors without a default that come first */
} positions;

static positions positions_of(const ts_form *form) {
  positions found = {0};
  for (int32_t at = 0; at < form->entry->param_count; at++) {
    const tni_param *param = &form->entry->params[at];
    if (form->passing[at] == TS_THIS || param->flags & TNI_KEYWORD_ONLY) continue;
    bool has_default = param->flags & TNI_HAS_DEFAULT;
    found.leading += found.leading == found.count && takes_tensors(param) && !has_default;
    found.params[found.count++] = at;
    if (!has_default) found.required = found.count;
  }
  return found;
}

static void emit_forms(tni_text *out, tni_compiler *compiler, const tni_binding *binding,
                       bool as_method) {
  const tni_entry *entry = &binding->declaration->entry;
  ts_form form = {.compiler = compiler, .binding = binding, .entry = entry};
  if (as_method) form.passing[entry->roles.receiver] = TS_THIS;
  positions all = positions_of(&form);
  int32_t last_cut = all.required + OPTIONAL_CUTS;
  ts_emit_doc(out, 4, &binding, 1);
  for (int32_t cut = 0; cut <= all.count; cut++) {
    const tni_param *before = cut ? &entry->params[all.params[cut - 1]] : NULL;
    if (cut)
      form.passing[all.params[cut - 1]] = cut > last_cut + 1 ? TS_MAY_BE_LEFT_OUT : TS_POSITIONAL;
    bool is_offered = cut >= all.required
                          ? cut <= last_cut || cut == all.count
                          : cut == all.leading || (cut > all.leading && takes_tensors(before));
    if (is_offered) emit_form(out, form);
  }
  if (!all.count) return;
  int32_t last = all.params[all.count - 1];
  form.passing[last] = TS_SPREAD;
  if (entry->params[last].flags & TNI_VARIADIC || takes_spread_ints(entry, last))
    emit_form(out, form);
}

static void emit_attribute(tni_text *out, tni_compiler *compiler, const ts_name *name) {
  const tni_binding *binding = name->bindings.items[0];
  ts_form form = {compiler, binding, &binding->declaration->entry, .passing = {TS_OWNER}};
  ts_emit_doc(out, 2, &binding, 1);
  OUT(out, "  readonly %s: %s;\n", ts_key(compiler, name->name), ts_result_type(&form));
}

static void emit_member(tni_text *out, tni_compiler *compiler, const ts_name *name,
                        bool as_method) {
  const char *key = ts_key(compiler, name->name);
  if (as_method)
    ts_emit_doc(out, 2, (const tni_binding **)name->bindings.items, name->bindings.count);
  if (name->same_as && (!as_method || name->same_as->is_method)) {
    OUT(out, "  %s: %s[%s];\n", key, as_method ? "TensorMethods" : "BuiltInSchemas",
        ts_string(compiler, name->same_as->name));
    return;
  }
  OUT(out, "  %s: {\n", key);
  for (int32_t i = 0; i < name->bindings.count; i++)
    if (!as_method || tni_is_method(name->bindings.items[i]))
      emit_forms(out, compiler, name->bindings.items[i], as_method);
  OUT(out, "  };\n");
}

void ts_emit_schemas(tni_text *out, tni_compiler *compiler, tni_list names) {
  /* A user's compiler then looks only at the signatures that are called. Linting checks all. */
  OUT(out, "// @ts-nocheck\n"
           "import type {\n"
           "  Adjoint, Broadcast, Caseless, Creation, Dim, Floated, Gathered, Given, Int, Into,\n"
           "  Linear, Loss, Many, MatMul, Named, Option, Options, Override, Permute,\n"
           "  Promote, Real, Reduction, Reshape, Result, Reverse, ShapeOf, Spread, ToFloat,\n"
           "  StrictReduction, Transpose, Unsqueeze, Valid, Widen,\n"
           "} from \"../types/rules.js\";\n"
           "import type {\n"
           "  Complex, Device, DType, Float, Generator, Scalar, Shape, Tensor,\n"
           "} from \"../types/values.js\";\n\n"
           "export interface BuiltInSchemas {\n");
  for (int32_t i = 0; i < names.count; i++)
    emit_member(out, compiler, names.items[i], false);
  OUT(out, "}\n\nexport interface TensorMethods {\n");
  for (int32_t i = 0; i < names.count; i++) {
    const ts_name *name = names.items[i];
    if (name->is_method && !name->is_attribute) emit_member(out, compiler, name, true);
  }
  /* Apart, since an interface that mentions `this` is copied whole for each type of tensor. */
  OUT(out, "}\n\nexport interface TensorAttributes {\n"
           "  readonly shape: Shape;\n"
           "  readonly dtype: DType;\n");
  for (int32_t i = 0; i < names.count; i++) {
    const ts_name *name = names.items[i];
    if (name->is_attribute) emit_attribute(out, compiler, name);
  }
  OUT(out, "}\n");
}
