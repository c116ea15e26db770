#include "lang/constants.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/names.h>

#include "base/memory.h"
#include "lang/unknown.h"

static const struct {
  const char *name;
  tn_value value;
} constants[] = {
    {"true", {.tag = TN_TAG_BOOL, .integer = 1}},
    {"false", {.tag = TN_TAG_BOOL}},
    {"none", {.tag = TN_TAG_NONE}},
    {"pi", {.tag = TN_TAG_FLOAT, .real = M_PI}},
    {"inf", {.tag = TN_TAG_FLOAT, .real = INFINITY}},
    {"nan", {.tag = TN_TAG_FLOAT, .real = NAN}},
    {"no_name", {.tag = TN_TAG_INT, .integer = TN_NO_NAME}},
};

/* `rest` is what follows the part that is a number. */
static _Noreturn void refuse_number(tni_compiler *compiler, const tni_token *token,
                                    const char *rest) {
  const char *text = token->text;
  int length = (int)(rest - text);
  const char *advice = "";
  if (!rest[strspn(rest, "fFlLuU")])
    advice = tni_make_text(compiler, "; write %.*s, without a suffix", length, text);
  else if (*rest == '_')
    advice = "; leave out the '_'";
  else if (strcmp(rest, "i") == 0 || strcmp(rest, "J") == 0)
    advice = tni_make_text(compiler, "; an imaginary one is written %.*sj", length, text);
  else if (!strchr(".eE", *rest))
    advice = tni_make_text(compiler, "; to multiply, write %.*s * %s", length, text, rest);
  tni_reject(compiler, &token->place, "'%.100s' is not a number%s", text, advice);
}

const tni_expr *tni_read_number(tni_compiler *compiler, const tni_token *token) {
  char *end;
  errno = 0;
  bool is_hexadecimal = token->text[1] == 'x' || token->text[1] == 'X';
  tn_value value = tn_value_int(strtoll(token->text, &end, is_hexadecimal ? 16 : 10));
  if (!*end && errno)
    tni_reject(compiler, &token->place, "this does not fit in 64 bits%s",
               is_hexadecimal ? " with a sign" : "; add '.0' for a float");
  if (*end) {
    value = tn_value_float(tni_parse_float(token->text, &end));
    if (isinf(value.real)) tni_reject(compiler, &token->place, "this is too large for a float");
    if (strcmp(end, "j") == 0)
      value = tn_value_complex(0, value.real);
    else if (*end)
      refuse_number(compiler, token, end);
  }
  return tni_make_literal(compiler, &token->place, value);
}

bool tni_names_constant(const char *name, tn_value *value) {
  for (size_t i = 0; i < TNI_COUNT_OF(constants); i++) {
    *value = constants[i].value;
    if (strcmp(name, constants[i].name) == 0) return true;
  }
  *value = tn_value_dtype(tni_dtype_named(name));
  return value->tag == TN_TAG_DTYPE;
}

void tni_consider_constants(tni_guess *guess) {
  for (size_t i = 0; i < TNI_COUNT_OF(constants); i++)
    tni_consider(guess, constants[i].name);
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    tni_consider(guess, tn_dtype_name((tn_dtype)dtype));
}

tn_value tni_constant_value(tni_compiler *compiler, const tni_expr *expr) {
  if (expr->kind == TNI_LITERAL) return expr->value;
  if (expr->kind != TNI_LIST) tni_refuse_as_literal(compiler, expr, "a literal");
  int64_t *ints = tni_make(compiler, expr->count, sizeof *ints);
  double *floats = tni_make(compiler, expr->count, sizeof *floats);
  bool whole = true;
  for (int32_t i = 0; i < expr->count; i++) {
    tn_value item = expr->items[i]->value;
    if (item.tag != TN_TAG_INT && item.tag != TN_TAG_FLOAT)
      tni_refuse_as_literal(compiler, expr->items[i], "a literal int or float");
    whole &= item.tag == TN_TAG_INT;
    ints[i] = item.integer;
    floats[i] = item.tag == TN_TAG_INT ? (double)item.integer : item.real;
  }
  return whole ? tn_value_ints(ints, expr->count) : tn_value_floats(floats, expr->count);
}
