/* The generated half of the npm package. Its signatures are written with the types of
 * bindings/node/types/rules.d.ts. */
#ifndef TENON_GEN_TYPESCRIPT_H
#define TENON_GEN_TYPESCRIPT_H

#include "emit/c_text.h"
#include "lang/compiler.h"

/* A public name, with its overloads. */
typedef struct ts_name {
  const char *name;
  tni_list bindings;
  bool is_function, is_method, is_attribute;
  const struct ts_name *same_as; /* the name that it only respells, or NULL */
} ts_name;

/* How a call gives a parameter. */
typedef enum ts_passing {
  TS_IN_OPTIONS,
  TS_POSITIONAL,
  TS_MAY_BE_LEFT_OUT, /* positional */
  TS_SPREAD,          /* a list, as the remaining arguments */
  TS_THIS,
  TS_OWNER /* the tensor that has an attribute */
} ts_passing;

/* One signature: one of the ways to call an overload. */
typedef struct ts_form {
  tni_compiler *compiler;
  const tni_binding *binding;
  const tni_entry *entry;
  ts_passing passing[TNI_MAX_PARAMS];
  /* What the result's type reads, and so must be inferred. */
  uint32_t generic_params;
  bool generic_options;
  const char *outcome; /* of a shape rule that may give a message, or NULL */
} ts_form;

/* text.c */
const char *ts_string(tni_compiler *compiler, const char *text);

/* As the key of an object; and as a variable, which gets a dollar sign if the word is reserved. */
const char *ts_key(tni_compiler *compiler, const char *name);
const char *ts_variable(tni_compiler *compiler, const char *name);

/* The description and the table's signature of each of `bindings`. */
void ts_emit_doc(tni_text *out, int indent, const tni_binding *const *bindings, int32_t count);

/* `list` and `item` with `separator` between, unless `list` is empty. */
const char *ts_join(tni_compiler *compiler, const char *list, const char *separator,
                    const char *item);

/* types.c */
const char *ts_param_type(const ts_form *form, int32_t at);
const char *ts_type_parameter(const ts_form *form, int32_t at);
bool ts_takes_out(const ts_form *form);

/* Also notes in `form` what it reads. */
const char *ts_result_type(ts_form *form);

/* schemas.c and exports.c: the files, from a list of ts_name. */
void ts_emit_schemas(tni_text *out, tni_compiler *compiler, tni_list names);
void ts_emit_operators(tni_text *out, tni_compiler *compiler, tni_list names);
void ts_emit_operator_types(tni_text *out, tni_compiler *compiler, tni_list names);
void ts_emit_methods(tni_text *out, tni_compiler *compiler, tni_list names);

#endif
