/* In a checked example, a tensor is a call with no callee: item 0 is its nested list of numbers,
 * and its value is its dtype. */
#include <string.h>

#include "lang/check.h"
#include "lang/unknown.h"

enum { DEEPEST = 16 };

typedef struct survey {
  int32_t rank; /* -1 until a number is reached */
  int32_t sizes[DEEPEST];
  int32_t widest_tag;
} survey;

static void survey_numbers(tni_compiler *compiler, const tni_expr *expr, int32_t depth,
                           survey *found) {
  if (expr->kind == TNI_LIST && depth < DEEPEST) {
    if (found->rank < 0) found->sizes[depth] = expr->count;
    if ((found->rank >= 0 && depth >= found->rank) || found->sizes[depth] != expr->count)
      tni_reject(compiler, expr->place, "these lists are not all of one length");
    for (int32_t i = 0; i < expr->count; i++)
      survey_numbers(compiler, expr->items[i], depth + 1, found);
    return;
  }
  if (expr->kind != TNI_LITERAL || !(expr->types & TNI_TYPE_NUMBER))
    tni_refuse_as_literal(compiler, expr, "a literal number");
  if (found->rank < 0) found->rank = depth;
  if (found->rank != depth) tni_reject(compiler, expr->place, "expected a list");
  if (expr->value.tag > found->widest_tag) found->widest_tag = expr->value.tag;
}

tn_dtype tni_natural_dtype(tni_compiler *compiler, const tni_expr *numbers) {
  survey found = {.rank = -1};
  survey_numbers(compiler, numbers, 0, &found);
  return found.widest_tag == TN_TAG_BOOL      ? TN_BOOL
         : found.widest_tag == TN_TAG_INT     ? TN_INT64
         : found.widest_tag == TN_TAG_COMPLEX ? TN_COMPLEX64
                                              : TN_FLOAT32;
}

static const tni_expr *check_tensor(tni_compiler *compiler, const tni_expr *expr) {
  tn_value dtype = {0};
  if (expr->kind == TNI_CALL) {
    if (expr->count == 2) dtype = expr->items[1]->value;
    if (strcmp(expr->name, "tensor") != 0 || expr->count != (dtype.tag == TN_TAG_DTYPE ? 2 : 1))
      tni_reject(compiler, expr->place, "expected tensor(values) or tensor(values, dtype)");
    expr = expr->items[0];
  }
  tn_dtype natural = tni_natural_dtype(compiler, expr);
  return tni_make_expr(compiler, (tni_expr){TNI_CALL, TNI_ITEMS(expr), .place = expr->place,
                                            .value = dtype.tag ? dtype : tn_value_dtype(natural)});
}

static const tni_expr *check_argument(tni_compiler *compiler, const tni_param *param,
                                      const tni_expr *expr) {
  bool is_list = expr->kind == TNI_LIST;
  if (is_list && param->types & TNI_TYPE_TENSORS) {
    tni_expr *list = tni_make_expr(compiler, *expr);
    for (int32_t i = 0; i < list->count; i++)
      ((const tni_expr **)list->items)[i] = check_tensor(compiler, list->items[i]);
    return list;
  }
  for (int32_t i = 0; is_list && param->flags & TNI_IS_NAME && i < expr->count; i++)
    if (expr->items[i]->kind != TNI_LITERAL ||
        expr->items[i]->types & ~(TNI_TYPE_STRING | TNI_TYPE_NONE))
      tni_reject(compiler, expr->items[i]->place, "expected a name in quotes, or none");
  if (is_list && param->flags & TNI_IS_NAME) return expr;
  if (is_list && param->types & (TNI_TYPE_INTS | TNI_TYPE_FLOATS)) {
    tni_natural_dtype(compiler, expr);
    return expr;
  }
  if (expr->kind == TNI_LITERAL &&
      (expr->types & param->types || !(param->types & TNI_TYPE_TENSOR)))
    return tni_check_choice(compiler, param, expr), expr;
  if (expr->kind != TNI_CALL && !(param->types & TNI_TYPE_TENSOR))
    tni_refuse_as_literal(
        compiler, expr,
        tni_make_text(compiler, "%s for '%s'", tni_types_phrase(param->types).text, param->name));
  return check_tensor(compiler, expr);
}

static void check_example(tni_compiler *compiler, const tni_entry *entry, tni_example *example) {
  const tni_expr *call = example->call;
  const char *last_word = strrchr(entry->name, '.');
  if (call->kind != TNI_CALL || (strcmp(call->name, entry->name) != 0 &&
                                 (!last_word || strcmp(call->name, last_word + 1) != 0)))
    tni_reject(compiler, call->place, "an example must be a call of %s", entry->name);
  tni_check_keywords(
      compiler, &(tn_op){.overload_count = 1, .overloads = &(tni_overload){.entry = entry}}, call);
  const tni_expr *arranged[TNI_MAX_PARAMS];
  const char *reason = tni_arrange_arguments(compiler, entry, call, arranged);
  if (reason) tni_reject(compiler, call->place, "in this example, %s", reason);
  for (int32_t at = 0; at < entry->param_count; at++)
    if (arranged[at]) arranged[at] = check_argument(compiler, &entry->params[at], arranged[at]);
  example->call = tni_make_expr(
      compiler, (tni_expr){TNI_CALL, .count = (uint16_t)entry->param_count, .items = arranged});

  const tni_expr *expected = example->expected;
  bool several = entry->result_count > 1 || entry->results[0].types & TNI_TYPE_TENSORS;
  if (!expected) return;
  if (!several) tni_natural_dtype(compiler, expected);
  int32_t optional = 0;
  for (int32_t i = 0; i < entry->result_count; i++)
    optional += (entry->results[i].types & TNI_TYPE_NONE) != 0;
  int32_t missing = entry->result_count > 1 ? entry->result_count - expected->count : 0;
  if (several && (expected->kind != TNI_LIST || missing < 0 || missing > optional))
    tni_reject(compiler, expected->place, "expected the values of each result");
  for (int32_t i = 0; several && i < expected->count; i++)
    tni_natural_dtype(compiler, expected->items[i]);
}

void tni_check_examples(tni_compiler *compiler, tni_declaration *declaration) {
  for (int32_t i = 0; i < declaration->examples.count; i++)
    check_example(compiler, &declaration->entry, declaration->examples.items[i]);
}
