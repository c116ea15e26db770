#include <string.h>

#include "lang/check.h"
#include "lang/formula.h"
#include "lang/unknown.h"

enum { ELEMENTS = TNI_TYPE_TENSOR | TNI_TYPE_NUMBER };

void tni_check_choice(tni_compiler *compiler, const tni_param *param, const tni_expr *expr) {
  if (!param->choice_count || expr->value.tag != TN_TAG_STRING) return;
  for (int32_t i = 0; i < param->choice_count; i++)
    if (strcmp(param->choices[i], expr->value.string) == 0) return;
  tni_reject(compiler, expr->place, "\"%.200s\" is not among the values of '%s'%s",
             expr->value.string, param->name, tni_suggest_choice(param, expr->value.string).text);
}

const char *tni_arrange_arguments(tni_compiler *compiler, const tni_entry *entry,
                                  const tni_expr *call, const tni_expr **arranged) {
  memset(arranged, 0, TNI_MAX_PARAMS * sizeof(const tni_expr *));
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *item = call->items[i];
    bool by_keyword = item->kind == TNI_KEYWORD;
    int32_t at = by_keyword ? tni_param_named(entry, item->name) : i;
    if (at == TNI_NO_PARAM) return tni_make_text(compiler, "there is no keyword '%s'", item->name);
    if (at >= entry->param_count || (!by_keyword && entry->params[at].flags & TNI_KEYWORD_ONLY))
      return "there are too many positional arguments";
    if (arranged[at]) return tni_make_text(compiler, "'%s' is given twice", entry->params[at].name);
    arranged[at] = by_keyword ? item->items[0] : item;
  }
  for (int32_t at = 0; at < entry->param_count; at++)
    if (!arranged[at] && !(entry->params[at].flags & TNI_HAS_DEFAULT))
      return tni_make_text(compiler, "'%s' is missing", entry->params[at].name);
  return NULL;
}

/* The types that dispatch converts to those of `param`. */
static tni_types accepted_types(const tni_entry *entry, const tni_param *param) {
  tni_types types = param->types;
  if (types & TNI_TYPE_FLOATS) types |= TNI_TYPE_FLOAT | TNI_TYPE_INTS;
  if (types & (TNI_TYPE_FLOAT | TNI_TYPE_INTS)) types |= TNI_TYPE_INT;
  if (param->flags & (TNI_IS_DIM | TNI_IS_NAME)) types |= TNI_TYPE_STRING;
  if (types & TNI_TYPE_TENSOR && entry->kind == TNI_POINTWISE) types |= TNI_TYPE_NUMBER;
  return types;
}

/* Why the arguments cannot fit, or NULL. `*surely` says whether they do whatever their values, and
 * `*culprit` is set if one of them is to blame. */
static const char *misfit(tni_compiler *compiler, const tni_entry *entry, const tni_expr *call,
                          const tni_expr **arranged, bool *surely, const tni_expr **culprit) {
  const char *reason = tni_arrange_arguments(compiler, entry, call, arranged);
  *surely = true;
  for (int32_t at = 0; at < entry->param_count && !reason; at++) {
    const tni_expr *item = arranged[at];
    const tni_param *param = &entry->params[at];
    if (!item || (item->kind == TNI_LIST && !item->count && param->types & TNI_TYPE_LIST)) continue;
    tni_types accepted = accepted_types(entry, param);
    *surely &= !(item->types & ~accepted);
    /* That both may be none is not enough. */
    tni_types wanted = item->types == TNI_TYPE_NONE ? item->types : item->types & ~TNI_TYPE_NONE;
    if (wanted & accepted) continue;
    *culprit = item;
    reason = tni_make_text(compiler, "'%s' must be %s, got %s", param->name,
                           tni_types_phrase(param->types).text, tni_types_phrase(item->types).text);
  }
  return reason;
}

static tni_types result_types(const tni_entry *callee, const tni_expr *const *arranged) {
  if (callee->result_count > 1) return TNI_TYPE_TENSORS;
  if (callee->kind != TNI_POINTWISE) return callee->results[0].types;
  bool may_get_tensor = false;
  bool may_get_none = true;
  for (int32_t at = 0; at < callee->param_count; at++) {
    if (!arranged[at] || !(callee->operands >> at & 1)) continue;
    may_get_tensor |= (arranged[at]->types & TNI_TYPE_TENSOR) != 0;
    may_get_none &= arranged[at]->types != TNI_TYPE_TENSOR;
  }
  return (may_get_tensor ? TNI_TYPE_TENSOR : 0) | (may_get_none ? TNI_TYPE_NUMBER : 0);
}

/* Where `argument` of `call` stands in `written`; a let has a place of its own. */
static const tni_place *place_of(const tni_expr *argument, const tni_expr *call,
                                 const tni_expr *written) {
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *item = call->items[i];
    if (item->kind != TNI_KEYWORD && item == argument) return written->items[i]->place;
    if (item->kind == TNI_KEYWORD && item->items[0] == argument)
      return written->items[i]->items[0]->place;
  }
  return call->place;
}

/* Takes the first overload that surely fits, or else the first that may. */
const tni_expr *tni_resolve_call(tni_checker *checker, const tni_expr *call,
                                 const tni_expr *written) {
  tni_compiler *compiler = checker->compiler;
  const tn_op *op = tni_find_op(compiler, call->name);
  if (!op) tni_refuse_operator(checker, call);
  tni_check_keywords(compiler, op, call);
  const tni_expr *arranged[TNI_MAX_PARAMS];
  const tni_overload *chosen = NULL;
  const tni_expr *culprit = NULL;
  const char *reasons = "";
  bool surely = false;
  for (int32_t i = 0; i < op->overload_count && !(chosen && surely); i++) {
    const char *reason =
        misfit(compiler, op->overloads[i].entry, call, arranged, &surely, &culprit);
    if (reason) {
      if (!strstr(reasons, reason))
        reasons = tni_make_text(compiler, "%.600s%s%s", reasons, *reasons ? "; or " : "", reason);
      surely = false;
    } else if (!chosen || surely) {
      chosen = &op->overloads[i];
    }
  }
  if (!chosen)
    tni_reject(compiler, op->overload_count > 1 ? call->place : place_of(culprit, call, written),
               "in this call of %s, %s%s%s", call->name, reasons, tni_suggest_result(culprit).text,
               tni_suggest_operator(op->name).text);

  const tni_entry *callee = chosen->entry;
  tni_arrange_arguments(compiler, callee, call, arranged);
  for (int32_t at = 0; at < callee->param_count; at++)
    if (arranged[at]) tni_check_choice(compiler, &callee->params[at], arranged[at]);
  return tni_make_expr(compiler,
                       (tni_expr){TNI_CALL, chosen->in_place, .items = arranged,
                                  .count = (uint16_t)callee->param_count,
                                  .types = result_types(callee, arranged), .callee = callee,
                                  .name = call->name, .place = call->place});
}

/* A call of something that is not an entry: `model` gives its kind, code and type. */
static const tni_expr *check_fixed(tni_checker *checker, const tni_expr *call, tni_expr model,
                                   const tni_builtin_info *info) {
  if (call->count < info->least || call->count > info->most)
    tni_reject(checker->compiler, call->place, "%s takes %s%d argument%s, got %d", call->name,
               info->least == info->most ? "" : "up to ", info->most, info->most > 1 ? "s" : "",
               call->count);
  const tni_expr *items[TNI_MAX_PARAMS];
  for (int32_t i = 0; i < call->count; i++)
    items[i] = tni_check_as(checker, call->items[i], i ? info->rest : info->first, "this argument");
  model.items = items;
  model.count = call->count;
  model.name = call->name;
  model.place = call->place;
  return tni_make_expr(checker->compiler, model);
}

static const tni_expr *check_primitive(tni_checker *checker, const tni_expr *call) {
  if (!checker->in_formula)
    tni_reject(checker->compiler, call->place, "only a formula can use a primitive");
  for (int code = 0; code < TNI_PRIMITIVE_COUNT; code++) {
    if (strcmp(tni_primitives[code].name, call->name) != 0) continue;
    int count = tni_primitives[code].operands;
    return check_fixed(
        checker, call, (tni_expr){TNI_PRIMITIVE, (uint8_t)code, .types = TNI_TYPE_TENSOR},
        &(tni_builtin_info){.least = count, .most = count, .first = ELEMENTS, .rest = ELEMENTS});
  }
  tni_refuse_primitive(checker->compiler, call);
}

/* A power of two numbers is a float, as their quotient is. As an int, 2 ** -n would be 0. */
static const tni_expr *as_base(tni_compiler *compiler, const tni_expr *base,
                               const tni_expr *exponent) {
  enum { WHOLE = TNI_TYPE_BOOL | TNI_TYPE_INT };
  if ((base->types | exponent->types) & TNI_TYPE_TENSOR || !(base->types & WHOLE) ||
      !(exponent->types & WHOLE))
    return base;
  const tni_expr *one = tni_make_literal(compiler, base->place, tn_value_float(1));
  return tni_make_expr(compiler,
                       (tni_expr){TNI_OPERATOR, TNI_MULTIPLY, TNI_ITEMS(base, one),
                                  .types = TNI_TYPE_FLOAT | (base->types & TNI_TYPE_COMPLEX),
                                  .place = base->place});
}

const tni_expr *tni_check_call(tni_checker *checker, const tni_expr *call) {
  if (call->kind == TNI_PRIMITIVE) return check_primitive(checker, call);
  for (int code = 0; code < TNI_BUILTIN_COUNT; code++) {
    const tni_builtin_info *info = &tni_builtins[code];
    if (!info->is_fact && strcmp(info->name, call->name) == 0)
      return check_fixed(checker, call,
                         (tni_expr){TNI_BUILTIN, (uint8_t)code, .types = info->result}, info);
  }
  static const char *const parts[] = {"real", "imag", "conj"};
  for (uint8_t part = 0; part <= TNI_CONJUGATE && checker->in_formula; part++) {
    if (strcmp(call->name, parts[part]) != 0) continue;
    tni_types types = part == TNI_CONJUGATE ? ELEMENTS : TNI_TYPE_TENSOR | TNI_TYPE_FLOAT;
    return check_fixed(checker, call, (tni_expr){TNI_PART, part, .types = types},
                       &(tni_builtin_info){.least = 1, .most = 1, .first = ELEMENTS});
  }

  if (!tni_find_op(checker->compiler, call->name)) {
    const tni_expr *borrowed = tni_check_borrowed_backward(checker, call);
    if (!borrowed) tni_refuse_operator(checker, call);
    return borrowed;
  }
  tni_expr *checked = tni_make_expr(checker->compiler, *call);
  const tni_expr **items = (const tni_expr **)checked->items;
  for (int32_t i = 0; i < call->count; i++) {
    if (items[i]->kind == TNI_KEYWORD) {
      tni_expr keyword = *items[i];
      const tni_expr *value = tni_check_expr(checker, keyword.items[0]);
      keyword.items = &value;
      items[i] = tni_make_expr(checker->compiler, keyword);
    } else {
      items[i] = tni_check_expr(checker, items[i]);
    }
  }
  if (call->code == TNI_AS_POWER) items[0] = as_base(checker->compiler, items[0], items[1]);
  return tni_resolve_call(checker, checked, call);
}
