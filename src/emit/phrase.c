#include "emit/phrase.h"

#include <inttypes.h>
#include <string.h>

#include "emit/c_text.h"
#include "lang/formula.h"

typedef struct writer {
  tni_text text;
  const tni_entry *entry;
  bool finishes; /* the partial results are a total and a count */
} writer;

/* How tightly each form binds. */
enum { SELECTION, COMPARISON = 4, SUM, PRODUCT, UNARY, POSTFIX };

static int strength_of(tni_operator code) {
  if (code <= TNI_AND) return SELECTION + 1 + (int)code;
  if (code <= TNI_IN) return COMPARISON;
  if (code <= TNI_SUBTRACT) return SUM;
  return code <= TNI_REMAINDER ? PRODUCT : code <= TNI_NOT ? UNARY : POSTFIX;
}

static void write_expr(writer *writer, const tni_expr *expr, int least);

static void write_literal(tni_text *text, tn_value value) {
  switch (value.tag) {
  case TN_TAG_NONE: OUT(text, "none"); break;
  case TN_TAG_BOOL: OUT(text, "%s", value.integer ? "true" : "false"); break;
  case TN_TAG_INT: OUT(text, "%" PRId64, value.integer); break;
  case TN_TAG_FLOAT: tni_text_add_float(text, value.real); break;
  case TN_TAG_COMPLEX: OUT(text, "(%g%+gj)", value.parts[0], value.parts[1]); break;
  case TN_TAG_STRING: OUT(text, "\"%s\"", value.string); break;
  case TN_TAG_DTYPE: OUT(text, "%s", tn_dtype_name((tn_dtype)value.integer)); break;
  default: OUT(text, value.count ? "[...]" : "[]");
  }
}

/* The arguments after one that was left to its default go by their keywords. */
static void write_items(writer *writer, const tni_expr *expr, const char *name, const char *pair) {
  OUT(&writer->text, "%s%c", name, pair[0]);
  for (int32_t i = 0, written = 0; i < expr->count; i++) {
    if (!expr->items[i]) continue;
    if (written) OUT(&writer->text, ", ");
    if (expr->kind == TNI_CALL && (written < i || expr->callee->params[i].flags & TNI_KEYWORD_ONLY))
      OUT(&writer->text, "%s=", expr->callee->params[i].name);
    write_expr(writer, expr->items[i], SELECTION);
    written++;
  }
  OUT(&writer->text, "%c", pair[1]);
}

static void write_operator(writer *writer, const tni_expr *expr, int strength) {
  const char *symbol = tni_operator_symbols[expr->code];
  if (strength == UNARY) OUT(&writer->text, "%s", symbol);
  write_expr(writer, expr->items[0], strength);
  if (strength == UNARY) return;
  for (int32_t i = 1; i < expr->count; i++) {
    OUT(&writer->text, strength < POSTFIX ? " %s " : "%s",
        strength < POSTFIX ? symbol : (i == 1 ? "[" : ":"));
    write_expr(writer, expr->items[i], strength < POSTFIX ? strength + 1 : SELECTION);
  }
  if (strength == POSTFIX) OUT(&writer->text, "]");
}

static void write_by_kind(writer *writer, const tni_expr *expr, int strength) {
  static const char *const parts[] = {"real", "imag", "conj"};
  static const char *const partials[2][2] = {{"a", "b"}, {"total", "count"}};
  const tni_entry *entry = writer->entry;
  tni_text *text = &writer->text;
  switch (expr->kind) {
  case TNI_LITERAL: write_literal(text, expr->value); break;
  case TNI_PARAM: OUT(text, "%s", entry->params[expr->slot].name); break;
  case TNI_RESULT: OUT(text, "%s", entry->results[expr->slot].name); break;
  case TNI_GRAD:
    OUT(text, entry->result_count > 1 ? "grad_%s" : "grad", entry->results[expr->slot].name);
    break;
  case TNI_PARTIAL: OUT(text, "%s", partials[writer->finishes][expr->slot]); break;
  case TNI_OPERATOR: write_operator(writer, expr, strength); break;
  case TNI_SELECT:
    for (int i = 0; i < 3; i++) {
      write_expr(writer, expr->items[i], i ? SELECTION : SELECTION + 1);
      OUT(text, "%s", i == 0 ? " ? " : i == 1 ? " : " : "");
    }
    break;
  case TNI_IS:
    write_expr(writer, expr->items[0], SUM);
    OUT(text, " is %s", tni_types_phrase(expr->slot).text);
    break;
  case TNI_CALL: write_items(writer, expr, tni_short_name(expr->callee->name), "()"); break;
  case TNI_BUILTIN:
    if (tni_builtins[expr->code].is_fact) {
      write_expr(writer, expr->items[0], POSTFIX);
      OUT(text, ".%s", tni_builtins[expr->code].name);
    } else {
      write_items(writer, expr, tni_builtins[expr->code].name, "()");
    }
    break;
  case TNI_PRIMITIVE:
    OUT(text, "@");
    write_items(writer, expr, tni_primitives[expr->code].name, "()");
    break;
  case TNI_PART: write_items(writer, expr, parts[expr->code], "()"); break;
  case TNI_LIST: write_items(writer, expr, "", "[]"); break;
  default: OUT(text, "...");
  }
}

/* In brackets if it binds less tightly than `least`. Stopping once the text is full keeps shared
 * lets from being written out over and over. */
static void write_expr(writer *writer, const tni_expr *expr, int least) {
  while (expr && expr->kind == TNI_LET)
    expr = expr->items[0];
  if (!expr || !tni_text_is_whole(&writer->text)) return;
  int strength = expr->kind == TNI_OPERATOR ? strength_of((tni_operator)expr->code)
                 : expr->kind == TNI_SELECT ? SELECTION
                 : expr->kind == TNI_IS     ? COMPARISON
                                            : POSTFIX;
  if (strength < least) OUT(&writer->text, "(");
  write_by_kind(writer, expr, strength);
  if (strength < least) OUT(&writer->text, ")");
}

tni_phrase tni_expr_phrase(const tni_entry *entry, const tni_case *form, const tni_expr *expr) {
  enum { LONGEST = 200 };
  tni_phrase phrase = {""};
  writer writer = {tni_text_in(phrase.text, LONGEST), entry, expr == form->finish};
  write_expr(&writer, expr, SELECTION);
  if (tni_text_is_whole(&writer.text)) return phrase;
  char *space = strrchr(phrase.text, ' '); /* so that no character is cut in two */
  memcpy(space ? space : phrase.text, " ...", sizeof " ...");
  return phrase;
}
