#include "signature.h"

#include <jansson.h>
#include <string.h>

static const json_t *overloads_of(tnjs_signature *signature) {
  if (!signature->schema) {
    char *text = tn_op_schema(signature->op);
    signature->schema = text ? json_loads(text, 0, NULL) : NULL;
    tn_free_text(text);
  }
  return json_object_get(signature->schema, "overloads");
}

static bool is_text(const json_t *value, const char *text) {
  return text && json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static size_t index_named(const json_t *params, const char *name) {
  size_t index;
  const json_t *param;
  json_array_foreach(params, index, param) {
    if (is_text(json_object_get(param, "name"), name) ||
        is_text(json_object_get(param, "alias"), name))
      break;
  }
  return index;
}

/* NULL if the overload has no such parameter. */
static const json_t *param_of(const json_t *overload, bool as_method, size_t position,
                              const char *keyword) {
  const json_t *params = json_object_get(overload, "params");
  if (keyword) return json_array_get(params, index_named(params, keyword));
  const char *receiver = json_string_value(json_object_get(overload, "receiver"));
  if (as_method && receiver && position <= index_named(params, receiver)) position--;
  return json_array_get(params, position);
}

static bool has_tag(const json_t *param, const char *tag) {
  const json_t *tags = json_object_get(param, "tags");
  for (size_t at = 0; at < json_array_size(tags); at++)
    if (is_text(json_array_get(tags, at), tag)) return true;
  return false;
}

bool tnjs_takes(tnjs_signature *signature, const char *tag, int32_t position, const char *keyword) {
  const json_t *overloads = overloads_of(signature);
  for (size_t i = 0; i < json_array_size(overloads); i++) {
    const json_t *param =
        param_of(json_array_get(overloads, i), signature->as_method, (size_t)position, keyword);
    if (has_tag(param, tag)) return true;
  }
  return false;
}

bool tnjs_none_is_not_default(tnjs_signature *signature, int32_t position) {
  const json_t *overloads = overloads_of(signature);
  for (size_t i = 0; i < json_array_size(overloads); i++) {
    const json_t *param =
        param_of(json_array_get(overloads, i), signature->as_method, (size_t)position, NULL);
    const json_t *fallback = json_object_get(param, "default");
    if (fallback && !json_is_null(fallback) && has_tag(param, "none")) return true;
  }
  return false;
}

bool tnjs_returns_written(tnjs_signature *signature) {
  if (tn_op_flags(signature->op) & TN_OP_IN_PLACE) return true;
  if (signature->effect == TNJS_UNREAD) {
    const json_t *results = json_object_get(json_array_get(overloads_of(signature), 0), "results");
    bool writes = json_object_get(json_array_get(results, 0), "is") != NULL;
    signature->effect = writes ? TNJS_WRITES : TNJS_ONLY_READS;
  }
  return signature->effect == TNJS_WRITES;
}

void tnjs_free_signature(tnjs_signature *signature) {
  json_decref(signature->schema);
}
