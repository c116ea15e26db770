#include "schema.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"

const tn_op *find_operator(const char *name) {
  const tn_op *op = tn_op_find(name);
  if (op) return op;
  const char *meant = tn_op_suggest(name);
  if (meant) fail(FAILURE, "there is no operator '%s'; did you mean '%s'?", name, meant);
  fail(FAILURE, "there is no operator '%s'; 'tenon ops' lists them, and --ops adds yours", name);
}

static char *schema_text(const tn_op *op) {
  char *text = tn_op_schema(op);
  if (!text) fail(FAILURE, "out of memory");
  return text;
}

json_t *schema_of(const tn_op *op) {
  char *text = schema_text(op);
  json_error_t error;
  json_t *schema = json_loads(text, 0, &error);
  tn_free_text(text);
  if (!schema) fail(FAILURE, "cannot read the schema: %s", error.text);
  return schema;
}

void print_schema(const tn_op *op) {
  char *text = schema_text(op);
  puts(text);
  tn_free_text(text);
}

bool is_own_name(const json_t *op, const json_t *overload) {
  return strcmp(text_of(op, "name"), text_of(overload, "name")) == 0;
}

bool takes(const json_t *param, const char *tag) {
  return lists(json_object_get(param, "tags"), tag);
}

bool has_type(const json_t *param, const char *word) {
  const char *type = text_of(param, "type");
  return type && strstr(type, word);
}

const json_t *param_named(const json_t *overload, const char *name) {
  size_t index;
  const json_t *param;
  json_array_foreach(json_object_get(overload, "params"), index, param) {
    if (strcmp(text_of(param, "name"), name) == 0) return param;
  }
  return NULL;
}

const char *text_of(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

bool is_set(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

bool lists(const json_t *strings, const char *text) {
  for (size_t i = 0; i < json_array_size(strings); i++)
    if (strcmp(json_string_value(json_array_get(strings, i)), text) == 0) return true;
  return false;
}

json_t *text_json(const char *text) {
  json_t *string = json_string(text);
  if (string) return string;
  char *plain = allocate(strlen(text) + 1);
  for (size_t i = 0; text[i]; i++)
    plain[i] = (unsigned char)text[i] < 0x80 ? text[i] : '?';
  string = json_string(plain);
  free(plain);
  return string;
}

void print_json(json_t *json) {
  json_dumpf(json, stdout, JSON_ENCODE_ANY);
  putchar('\n');
  json_decref(json);
}
