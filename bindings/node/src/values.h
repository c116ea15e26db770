/* Plain values, to and from JavaScript. */
#ifndef TENON_NODE_VALUES_H
#define TENON_NODE_VALUES_H

#include "addon.h"

/* Number.MAX_SAFE_INTEGER */
#define TNJS_SAFE_INTEGER INT64_C(9007199254740991)

napi_value tnjs_null(tnjs *js);
napi_value tnjs_bool(tnjs *js, bool truth);
napi_value tnjs_number(tnjs *js, double number);
napi_value tnjs_bigint(tnjs *js, int64_t integer);
napi_value tnjs_array(tnjs *js, size_t length);

/* A number where that is exact, and otherwise a bigint. */
napi_value tnjs_integer(tnjs *js, int64_t integer);
napi_value tnjs_integers(tnjs *js, tn_ints list);

/* NULL gives null. */
napi_value tnjs_string(tnjs *js, const char *text);

/* For a value that is no list, tensor or generator. */
napi_value tnjs_scalar(tnjs *js, tn_value value);

/* These fail if `value` is the NULL of a failure. */
bool tnjs_set(tnjs *js, napi_value object, const char *name, napi_value value);
bool tnjs_set_item(tnjs *js, napi_value array, int64_t index, napi_value value);

napi_value tnjs_item(tnjs *js, napi_value array, uint32_t index);
napi_valuetype tnjs_type_of(tnjs *js, napi_value value);

/* Messages call the value `what`. */
bool tnjs_read_bool(tnjs *js, const char *what, napi_value value, bool *truth);

/* A copy, for the caller to free. */
char *tnjs_read_text(tnjs *js, const char *what, napi_value value);

/* TN_NO_DTYPE if none has that name. */
tn_dtype tnjs_dtype_named(const char *name);

#endif
