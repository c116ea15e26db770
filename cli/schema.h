/* Reading operators' schemas, and printing JSON. */
#ifndef TENON_CLI_SCHEMA_H
#define TENON_CLI_SCHEMA_H

#include <jansson.h>
#include <tenon/call.h>

enum { MOST_PARAMS = 32 };

/* Fails, with a suggestion, if there is no such operator. */
const tn_op *find_operator(const char *name);

/* That of the whole table if `op` is NULL. */
json_t *schema_of(const tn_op *op);
void print_schema(const tn_op *op);

/* Whether `overload` is listed under its own name, and not under an alias or in-place form. */
bool is_own_name(const json_t *op, const json_t *overload);

/* Whether the parameter or result takes values with this tag. */
bool takes(const json_t *param, const char *tag);

/* Whether its type mentions this word, as "Dim[]?" does "Dim". */
bool has_type(const json_t *param, const char *word);

/* NULL if there is none. */
const json_t *param_named(const json_t *overload, const char *name);

/* NULL if it is absent or no string. */
const char *text_of(const json_t *object, const char *key);

bool is_set(const json_t *object, const char *key);
bool lists(const json_t *strings, const char *text);

/* A JSON string of any bytes, such as a path's. Where they are not UTF-8, it keeps only ASCII. */
json_t *text_json(const char *text);

/* Prints `json` on one line, and releases it. */
void print_json(json_t *json);

#endif
