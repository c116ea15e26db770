#include "lang/expr.h"

#include <float.h>

#include "base/dtype.h"
#include "base/memory.h"

const char *const tni_operator_symbols[TNI_OPERATOR_COUNT] = {
    "??", "||", "&&", "==", "!=", "<", "<=", ">", ">=", "in",
    "+",  "-",  "*",  "/",  "//", "%", "-",  "!", "[]", "[:]"};

enum {
  NONE = TNI_TYPE_NONE,
  TENSOR = TNI_TYPE_TENSOR,
  BOOL = TNI_TYPE_BOOL,
  INT = TNI_TYPE_INT,
  FLOAT = TNI_TYPE_FLOAT,
  STRING = TNI_TYPE_STRING,
  DTYPE = TNI_TYPE_DTYPE,
  INTS = TNI_TYPE_INTS,
  TENSORS = TNI_TYPE_TENSORS,
  NUMBER = TNI_TYPE_NUMBER,
  LIST = TNI_TYPE_LIST,
  NAMED = TENSOR | TENSORS | INTS | NUMBER | NONE,
  TYPED = TENSOR | DTYPE | NUMBER
};

const tni_builtin_info tni_builtins[TNI_BUILTIN_COUNT] = {
#define FACT(name, result) {#name, true, 1, 1, TENSOR, TENSOR, result},
#define BUILTIN(name, ...) {#name, false, __VA_ARGS__},
#include "lang/builtins.def"
};

static tn_value end_of_range(tn_dtype dtype, bool upper) {
  if (dtype == TN_BOOL) return tn_value_bool(upper);
  if (tni_is_inexact(dtype)) return tn_value_float(upper ? INFINITY : -INFINITY);
  if (dtype == TN_UINT8) return tn_value_int(upper ? UINT8_MAX : 0);
  int64_t highest = INT64_MAX >> (64 - 8 * tni_element_bytes(dtype));
  return tn_value_int(upper ? highest : -highest - 1);
}

tn_value tni_dtype_fact(tni_builtin builtin, tn_dtype dtype) {
  static const struct {
    double epsilon, tiny;
  } floats[TNI_DTYPE_END] = {[TN_FLOAT16] = {0x1p-10, 0x1p-14},
                             [TN_BFLOAT16] = {0x1p-7, FLT_MIN},
                             [TN_FLOAT32] = {FLT_EPSILON, FLT_MIN},
                             [TN_FLOAT64] = {DBL_EPSILON, DBL_MIN}};
  switch (builtin) {
  case TNI_BUILTIN_is_bool: return tn_value_bool(tni_category_of(dtype) == TNI_BOOLEAN);
  case TNI_BUILTIN_is_integer: return tn_value_bool(tni_category_of(dtype) == TNI_INTEGER);
  case TNI_BUILTIN_is_floating: return tn_value_bool(tni_category_of(dtype) == TNI_FLOATING);
  case TNI_BUILTIN_is_complex: return tn_value_bool(tni_category_of(dtype) == TNI_COMPLEX);
  case TNI_BUILTIN_itemsize: return tn_value_int(tni_element_bytes(dtype));
  case TNI_BUILTIN_epsilon: return tn_value_float(floats[tni_real_dtype(dtype)].epsilon);
  case TNI_BUILTIN_tiny: return tn_value_float(floats[tni_real_dtype(dtype)].tiny);
  case TNI_BUILTIN_lowest: return end_of_range(dtype, false);
  case TNI_BUILTIN_highest: return end_of_range(dtype, true);
  default: return tn_value_of_tag(TN_TAG_NONE);
  }
}

tni_phrase tni_types_phrase(tni_types types) {
  static const struct {
    tni_types types;
    const char *words;
  } names[] = {
      {TENSOR, "a tensor"},
      {NUMBER, "a number"},
      {BOOL, "a bool"},
      {INT, "an int"},
      {FLOAT, "a float"},
      {TNI_TYPE_COMPLEX, "a complex number"},
      {STRING, "a string"},
      {DTYPE, "a dtype"},
      {TNI_TYPE_GENERATOR, "a generator"},
      {LIST, "a list"},
      {INTS, "a list of ints"},
      {TNI_TYPE_FLOATS, "a list of floats"},
      {TENSORS, "a list of tensors"},
      {NONE, "none"},
  };
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  for (size_t i = 0; i < TNI_COUNT_OF(names); i++) {
    if ((types & names[i].types) != names[i].types) continue;
    tni_text_add(&text, "%s%s", text.length ? " or " : "", names[i].words);
    types &= (tni_types)~names[i].types;
  }
  return phrase;
}
