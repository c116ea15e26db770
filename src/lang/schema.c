/* The JSON schema of an entry. docs/schema.md describes it. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "lang/compiler.h"
#include "lang/typing.h"

static const char *const kinds[] = {"", "pointwise", "reduction", "scan", "composite", "native"};

enum { JSON_WORK = 16 }; /* for each byte of it */

static json_t *float_json(double value) {
  if (isfinite(value)) return json_real(value);
  return json_pack("{ss}", "float", isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static json_t *value_json(tn_value value) {
  switch (value.tag) {
  case TN_TAG_BOOL: return json_boolean(value.integer);
  case TN_TAG_INT: return json_integer(value.integer);
  case TN_TAG_FLOAT: return float_json(value.real);
  case TN_TAG_COMPLEX:
    return json_pack("{s[oo]}", "complex", float_json(value.parts[0]), float_json(value.parts[1]));
  case TN_TAG_STRING: return json_string(value.string);
  case TN_TAG_DTYPE: return json_pack("{ss}", "dtype", tn_dtype_name((tn_dtype)value.integer));
  case TN_TAG_NONE: return json_null();
  default: break;
  }
  json_t *list = json_array();
  for (int32_t i = 0; i < value.count; i++)
    json_array_append_new(list, value.tag == TN_TAG_INTS ? json_integer(value.ints[i])
                                                         : float_json(value.floats[i]));
  return list;
}

static json_t *literal_json(const tni_expr *expr) {
  if (expr->kind == TNI_LITERAL) return value_json(expr->value);
  if (expr->kind == TNI_CALL)
    return json_pack("{soss}", "tensor", literal_json(expr->items[0]), "dtype",
                     tn_dtype_name((tn_dtype)expr->value.integer));
  json_t *list = json_array();
  for (int32_t i = 0; i < expr->count; i++)
    json_array_append_new(list, literal_json(expr->items[i]));
  return list;
}

static json_t *strings_json(const char *const *strings, int32_t count) {
  json_t *list = json_array();
  for (int32_t i = 0; i < count; i++)
    json_array_append_new(list, json_string(strings[i]));
  return list;
}

static json_t *tags_json(tni_types types) {
  static const char *const tags[] = {"none",   "tensor", "bool",      "int",  "float",  "complex",
                                     "string", "dtype",  "generator", "ints", "floats", "tensors"};
  json_t *list = json_array();
  for (size_t tag = 0; tag < sizeof tags / sizeof *tags; tag++)
    if (types >> tag & 1) json_array_append_new(list, json_string(tags[tag]));
  return list;
}

/* The keys that few parameters have. */
static json_t *extras_json(const tni_param *param) {
  tni_types accepted = (param->flags & TNI_FROM_TENSOR ? TNI_TYPE_TENSOR : 0) |
                       (param->flags & TNI_FROM_TEXT ? TNI_TYPE_STRING : 0);
  return json_pack("{ss* so* ss* so* so*}", "alias", param->alias, "accepts",
                   accepted ? tags_json(accepted) : NULL, "handler",
                   param->flags & TNI_IS_PAIR    ? "pair"
                   : param->flags & TNI_CASELESS ? "caseless"
                                                 : NULL,
                   "dtype_group", param->dtype_group ? json_integer(param->dtype_group - 1) : NULL,
                   "init", param->flags & TNI_IS_INIT ? json_true() : NULL);
}

static json_t *params_json(const tni_declaration *declaration) {
  json_t *list = json_array();
  for (int32_t i = 0; i < declaration->entry.param_count; i++) {
    const tni_param *param = &declaration->entry.params[i];
    json_t *item = json_pack(
        "{sssssosbsbsbso*so*}", "name", param->name, "type", declaration->param_types[i], "tags",
        tags_json(param->types), "keyword_only", param->flags & TNI_KEYWORD_ONLY, "variadic",
        param->flags & TNI_VARIADIC, "written", param->flags & TNI_WRITTEN, "default",
        param->flags & TNI_HAS_DEFAULT ? value_json(param->fallback) : NULL, "choices",
        param->choice_count ? strings_json(param->choices, param->choice_count) : NULL);
    json_object_update_new(item, extras_json(param));
    json_array_append_new(list, item);
  }
  return list;
}

static json_t *layer_params_json(tni_list params) {
  json_t *list = json_array();
  for (int32_t i = 0; i < params.count; i++) {
    const tni_layer_param *item = params.items[i];
    bool has_default = item->param.flags & TNI_HAS_DEFAULT;
    json_array_append_new(list, json_pack("{ssssso*ss*}", "name", item->name, "param",
                                          item->param.name, "default",
                                          has_default ? value_json(item->param.fallback) : NULL,
                                          "otherwise", item->otherwise));
  }
  return list;
}

static json_t *layer_json(const tni_layer *layer) {
  if (!layer->name) return NULL;
  return json_pack("{sssososb}", "name", layer->name, "settings",
                   layer_params_json(layer->settings), "inputs", layer_params_json(layer->inputs),
                   "training", layer->takes_mode);
}

static json_t *shape_typing_json(const tni_entry *entry, const tni_typing *typing) {
  if (!typing || !typing->shape.rule) return NULL;
  json_t *params = json_array();
  for (int32_t i = 0; i < typing->shape.count; i++)
    json_array_append_new(params, json_string(entry->params[typing->shape.params[i]].name));
  return json_pack("{ssso}", "rule", tni_shape_rule_names[typing->shape.rule], "params", params);
}

static json_t *dtype_typing_json(const tni_entry *entry, const tni_typing *typing) {
  if (!typing || !tni_knows_dtype(typing->dtype)) return NULL;
  tni_dtype_typing dtype = typing->dtype;
  json_t *params = dtype.params ? json_array() : NULL;
  for (int32_t i = 0; i < entry->param_count; i++)
    if (dtype.params >> i & 1) json_array_append_new(params, json_string(entry->params[i].name));
  return json_pack("{ss* ss* ss* so*}", "override",
                   dtype.override == TNI_NO_PARAM ? NULL : entry->params[dtype.override].name,
                   "fixed", dtype.fixed ? tn_dtype_name(dtype.fixed) : NULL, "rule",
                   dtype.params ? tni_dtype_rule_name(dtype.rule) : NULL, "params", params);
}

static json_t *results_json(const tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  json_t *list = json_array();
  for (int32_t i = 0; i < entry->result_count; i++) {
    const tni_result *result = &entry->results[i];
    const tni_typing *typing = declaration->typings ? &declaration->typings[i] : NULL;
    json_array_append_new(
        list,
        json_pack("{sssoss*so*so*}", "name", result->name, "tags", tags_json(result->types), "is",
                  result->written == TNI_NO_PARAM ? NULL : entry->params[result->written].name,
                  "shape", shape_typing_json(entry, typing), "dtype",
                  dtype_typing_json(entry, typing)));
  }
  return list;
}

static json_t *case_json(const tni_entry *entry, const tni_case *form) {
  json_t *dtypes = json_array();
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (form->dtypes >> dtype & 1)
      json_array_append_new(dtypes, json_string(tn_dtype_name((tn_dtype)dtype)));
  bool inherits = form->kind == TNI_COMPOSITE && !form->gradients && !form->constant;
  json_t *differentiable = json_array();
  for (int32_t i = 0; i < entry->param_count; i++) {
    const tni_expr *gradient = form->gradients ? form->gradients[i].expr : NULL;
    bool by_callback = form->gradients && form->gradients[i].mentions;
    if (gradient ? gradient->types != TNI_TYPE_NONE
                 : (inherits || by_callback) &&
                       entry->params[i].types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS))
      json_array_append_new(differentiable, json_string(entry->params[i].name));
  }
  const tni_expr *rule = form->view.arguments ? form->view.arguments : form->shape.arguments;
  return json_pack("{sssoss*ss*sbso}", "kind", kinds[form->kind], "dtypes", dtypes, "dtype_rule",
                   form->kind >= TNI_COMPOSITE ? NULL : tni_dtype_rule_name(form->rule),
                   "shape_rule", rule ? rule->name : NULL, "view",
                   form->view.arguments || entry->returns_views, "differentiable", differentiable);
}

static json_t *example_json(const tni_entry *entry, const tni_example *example) {
  json_t *args = json_object();
  for (int32_t i = 0; i < entry->param_count; i++)
    if (example->call->items[i])
      json_object_set_new(args, entry->params[i].name, literal_json(example->call->items[i]));
  return json_pack("{sssoso*}", "text", example->text, "args", args, "expected",
                   example->expected ? literal_json(example->expected) : NULL);
}

const char *tni_entry_schema(tni_compiler *compiler, const tni_declaration *declaration,
                             const char *c_name) {
  const tni_entry *entry = &declaration->entry;
  compiler->in_hand = declaration->place;
  bool is_random = tni_is_random(compiler, entry);
  json_t *cases = json_array();
  for (int32_t i = 0; i < entry->case_count; i++)
    json_array_append_new(cases, case_json(entry, &entry->cases[i]));
  json_t *examples = json_array();
  for (int32_t i = 0; i < declaration->examples.count; i++)
    json_array_append_new(examples, example_json(entry, declaration->examples.items[i]));
  json_t *schema = json_pack(
      "{ss ss* ss* ss ss ss so so so ss* sb so* so* so so ss}", "name", entry->name, "suffix",
      declaration->suffix, "c_name", c_name, "kind",
      kinds[entry->kind ? entry->kind : entry->cases[0].kind], "signature", declaration->signature,
      "doc", declaration->doc, "aliases",
      strings_json((const char *const *)declaration->aliases.items, declaration->aliases.count),
      "params", params_json(declaration), "results", results_json(declaration), "receiver",
      entry->roles.receiver ? entry->params[entry->roles.receiver].name : NULL, "random", is_random,
      "surrogate", declaration->is_surrogate ? json_true() : NULL, "module",
      layer_json(&declaration->layer), "cases", cases, "examples", examples, "source",
      declaration->source);
  char *text = json_dumps(schema, JSON_COMPACT);
  json_decref(schema);
  if (!text) tni_escape(compiler, tni_out_of_memory());
  const char *kept = tni_arena_copy(&compiler->arena, text, strlen(text));
  free(text);
  if (!kept) tni_escape(compiler, tni_out_of_memory());
  tni_spend(compiler, strlen(kept) * JSON_WORK);
  return kept;
}
