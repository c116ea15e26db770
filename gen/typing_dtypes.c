/* Follows dtype rules through an entry's cases and calls.
 *
 * Promotion is not associative, since a tensor without axes counts for less. So rules are composed
 * only over one set of parameters: as tables from its promoted dtype, to which a rule is then
 * fitted. */
#include "typing.h"

static const tni_dtype_typing unknown = {.override = TNI_NO_PARAM};

typedef struct walk {
  tni_compiler *compiler;
  const tni_entry *entry;
} walk;

/* A result for each promoted dtype of `params`, or TN_NO_DTYPE where it is not known. */
typedef struct table {
  uint32_t params;
  tn_dtype results[TNI_DTYPE_END];
} table;

static tn_dtype apply(tni_dtype_typing typing, tn_dtype promoted) {
  if (typing.fixed || !typing.params) return typing.fixed;
  return tni_result_dtype(typing.rule, tni_common_dtype(typing.rule, promoted));
}

/* The promoted dtypes of `params` that the entry takes. */
static tni_dtype_set dtypes_taken(const tni_entry *entry, uint32_t params) {
  uint32_t first = entry->operands & (0U - entry->operands);
  tni_dtype_set taken = 0;
  for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++) {
    bool is_formula = form->kind < TNI_COMPOSITE;
    bool applies = is_formula ? params == entry->operands && entry->roles.dtype == TNI_NO_PARAM
                              : params == first && first == 1 && !entry->params[0].dtype_group;
    taken |= applies ? form->dtypes : TNI_ALL_DTYPES;
  }
  return taken;
}

static bool fits(tni_dtype_typing typing, const table *table, tni_dtype_set taken) {
  for (tn_dtype dtype = TN_BOOL; dtype < (tn_dtype)TNI_DTYPE_END; dtype++)
    if (taken >> dtype & 1 && apply(typing, dtype) != table->results[dtype]) return false;
  return true;
}

static tni_dtype_typing fit(const tni_entry *entry, const table *table) {
  static const uint8_t rules[] = {0, TNI_RULE_FLOAT, TNI_RULE_WIDEN, TNI_RULE_REAL,
                                  TNI_RULE_FLOAT | TNI_RULE_REAL};
  tni_dtype_set taken = dtypes_taken(entry, table->params);
  for (size_t i = 0; i < sizeof rules && table->params; i++) {
    tni_dtype_typing typing = {TNI_NO_PARAM, .params = table->params, .rule = rules[i]};
    if (fits(typing, table, taken)) return typing;
  }
  for (tn_dtype dtype = TN_BOOL; dtype < (tn_dtype)TNI_DTYPE_END; dtype++) {
    tni_dtype_typing typing = {TNI_NO_PARAM, .fixed = dtype};
    if (fits(typing, table, taken)) return typing;
  }
  return unknown;
}

/* What holds of both. */
static tni_dtype_typing common(const tni_entry *entry, tni_dtype_typing a, tni_dtype_typing b) {
  if (a.override != b.override) return unknown;
  tni_dtype_typing both = unknown;
  if (!a.params || !b.params || a.params == b.params) {
    table table = {.params = a.params | b.params};
    for (tn_dtype dtype = TN_BOOL; dtype < (tn_dtype)TNI_DTYPE_END; dtype++)
      table.results[dtype] = apply(a, dtype) == apply(b, dtype) ? apply(a, dtype) : TN_NO_DTYPE;
    both = fit(entry, &table);
  }
  both.override = a.override;
  return both;
}

/* The promotion of two tensors, unless it depends on which of them has axes. */
static tn_dtype promote_tensors(tn_dtype a, tn_dtype b) {
  if (!a || !b) return TN_NO_DTYPE;
  tn_dtype low = a < b ? a : b;
  tn_dtype high = a < b ? b : a;
  if (low == high || low == tni_real_dtype(high)) return high;
  return tni_is_inexact(low) || tni_category_of(low) == tni_category_of(high) ? TN_NO_DTYPE : high;
}

/* The promotion of a tensor and a number, unless it depends on which of `types` that has. */
static tn_dtype promote_number(tn_dtype dtype, tni_types types) {
  unsigned higher = types & TNI_TYPE_NUMBER & (0U - (TNI_TYPE_INT << tni_category_of(dtype)));
  if (!dtype || !higher) return dtype;
  return types == TNI_TYPE_INT ? TN_INT64 : types == TNI_TYPE_FLOAT ? TN_FLOAT32 : TN_NO_DTYPE;
}

static tni_dtype_typing dtype_of(const walk *walk, const tni_expr *expr);

/* `rule` over arguments that are computed. */
static tni_dtype_typing compose(const walk *walk, const tni_expr *const *arguments, int32_t count,
                                tni_dtype_typing rule) {
  table table = {0};
  int32_t tensors = 0;
  for (int32_t i = 0; i < count; i++) {
    if (!(arguments[i]->types & TNI_TYPE_TENSOR)) continue;
    tni_dtype_typing typing = dtype_of(walk, arguments[i]);
    if (count == 1 && !rule.rule) return typing;
    if (arguments[i]->types != TNI_TYPE_TENSOR || typing.override != TNI_NO_PARAM ||
        (table.params && typing.params && table.params != typing.params))
      return unknown;
    table.params |= typing.params;
    for (tn_dtype dtype = TN_BOOL; dtype < (tn_dtype)TNI_DTYPE_END; dtype++)
      table.results[dtype] = tensors ? promote_tensors(table.results[dtype], apply(typing, dtype))
                                     : apply(typing, dtype);
    tensors++;
  }
  for (tn_dtype *result = table.results; result < table.results + TNI_DTYPE_END; result++) {
    if (!tensors) *result = TN_BOOL;
    for (int32_t i = 0; i < count; i++)
      if (!(arguments[i]->types & TNI_TYPE_TENSOR))
        *result = promote_number(*result, arguments[i]->types);
    if (*result) *result = apply(rule, *result);
  }
  return fit(walk->entry, &table);
}

/* A tensor or number that reaches the body as it was given. An int for a float does not. */
static bool is_plain_operand(const tni_entry *entry, int32_t at) {
  if (at == TNI_NO_PARAM) return false;
  const tni_param *param = &entry->params[at];
  return !param->dtype_group && !(param->flags & TNI_FROM_TENSOR) &&
         !(param->types & TNI_TYPE_LIST) &&
         (param->types & (TNI_TYPE_INT | TNI_TYPE_FLOAT)) != TNI_TYPE_FLOAT;
}

static tni_dtype_typing promote(const walk *walk, const tni_expr *const *arguments, int32_t count,
                                tni_dtype_typing rule) {
  tni_dtype_typing direct = {TNI_NO_PARAM, .rule = rule.rule};
  for (int32_t i = 0; i < count; i++) {
    int32_t param = param_of(arguments[i]);
    if (!is_plain_operand(walk->entry, param)) return compose(walk, arguments, count, rule);
    direct.params |= 1U << param;
  }
  return direct;
}

static tni_dtype_typing promote_arguments(const walk *walk, const tni_expr *call,
                                          tni_dtype_typing rule) {
  if (!rule.params) return (tni_dtype_typing){TNI_NO_PARAM, .fixed = rule.fixed};
  const tni_expr *arguments[TNI_MAX_PARAMS];
  int32_t count = 0;
  for (int32_t at = 0; at < call->count; at++) {
    const tni_expr *argument = rule.params >> at & 1 ? argument_of(walk->compiler, call, at) : NULL;
    if (argument && argument->types != TNI_TYPE_NONE) arguments[count++] = argument;
  }
  return promote(walk, arguments, count, rule);
}

/* The dtype that the expression `chosen` gives; or `otherwise`, where that is none. */
static tni_dtype_typing chosen_dtype(const walk *walk, const tni_expr *chosen,
                                     tni_dtype_typing otherwise) {
  chosen = tni_behind_lets(chosen);
  if (chosen->types == TNI_TYPE_NONE) return otherwise;
  if (chosen->kind == TNI_LITERAL)
    return (tni_dtype_typing){TNI_NO_PARAM, .fixed = (tn_dtype)chosen->value.integer};
  if (chosen->kind == TNI_BUILTIN && chosen->code == TNI_BUILTIN_dtype)
    return dtype_of(walk, chosen->items[0]);
  if (chosen->kind == TNI_BUILTIN && chosen->code == TNI_BUILTIN_result_type)
    return promote(walk, chosen->items, chosen->count, (tni_dtype_typing){.params = ~0U});
  if (chosen->kind == TNI_OPERATOR && chosen->code == TNI_DEFAULT)
    return chosen_dtype(walk, chosen->items[0], chosen_dtype(walk, chosen->items[1], otherwise));
  if (chosen->kind != TNI_PARAM || chosen->types & ~(TNI_TYPE_DTYPE | TNI_TYPE_NONE))
    return unknown;
  const tni_param *param = &walk->entry->params[chosen->slot];
  bool has_default = param->flags & TNI_HAS_DEFAULT && param->fallback.tag == TN_TAG_DTYPE;
  if (!(param->types & TNI_TYPE_NONE))
    return (tni_dtype_typing){(int8_t)chosen->slot, .fixed = has_default
                                                                 ? (tn_dtype)param->fallback.integer
                                                                 : TN_NO_DTYPE};
  if (has_default || otherwise.override != TNI_NO_PARAM) otherwise = unknown;
  otherwise.override = (int8_t)chosen->slot;
  return otherwise;
}

static tni_dtype_typing dtype_of(const walk *walk, const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  if (expr->types != TNI_TYPE_TENSOR) return unknown;
  if (expr->kind == TNI_PARAM)
    return is_plain_operand(walk->entry, expr->slot)
               ? (tni_dtype_typing){TNI_NO_PARAM, .params = 1U << expr->slot}
               : unknown;
  if (is_branch(expr))
    return common(walk->entry, dtype_of(walk, expr->items[1]), dtype_of(walk, expr->items[2]));
  tni_typing typing;
  const tni_expr *call = call_behind(walk->compiler, expr, &typing);
  if (!call) return unknown;
  tni_dtype_typing dtype = promote_arguments(walk, call, typing.dtype);
  if (typing.dtype.override == TNI_NO_PARAM) return dtype;
  return chosen_dtype(walk, argument_of(walk->compiler, call, typing.dtype.override), dtype);
}

static tni_dtype_typing dtype_of_formula(const tni_entry *entry, const tni_case *form) {
  uint8_t rule = form->rule & (TNI_RULE_FLOAT | TNI_RULE_WIDEN | TNI_RULE_REAL);
  tni_dtype_typing typing = {entry->roles.dtype, .rule = rule};
  if (form->rule & TNI_RULE_BOOL) return (tni_dtype_typing){TNI_NO_PARAM, .fixed = TN_BOOL};
  if (rule & TNI_RULE_REAL && typing.override != TNI_NO_PARAM) return unknown;
  for (int32_t at = 0; at < entry->param_count; at++) {
    if (!(entry->operands >> at & 1) || entry->params[at].flags & TNI_IS_MASK) continue;
    typing.params |= 1U << at;
    if (form->rule & TNI_RULE_SAME) break;
  }
  return typing;
}

/* The views that reinterpret elements; any other keeps its dtype. */
static bool changes_dtype(tni_native view) {
  return is_call_of(view, "reinterpret") || is_call_of(view, "window") ||
         is_call_of(view, "as_real") || is_call_of(view, "as_complex");
}

static tni_dtype_typing dtype_of_case(const walk *walk, const tni_case *form, int32_t result) {
  if (form->kind < TNI_COMPOSITE) return dtype_of_formula(walk->entry, form);
  if (form->view.arguments)
    return changes_dtype(form->view) ? unknown : (tni_dtype_typing){TNI_NO_PARAM, .params = 1};
  if (!result && (is_call_of(form->shape, "like") || is_call_of(form->shape, "sized")))
    return chosen_dtype(walk, form->shape.arguments->items[1], unknown);
  const tni_expr *expr = result_of(walk->compiler, walk->entry, form, result);
  return expr ? dtype_of(walk, expr) : unknown;
}

tni_dtype_typing derive_dtype(tni_compiler *compiler, const tni_entry *entry, int32_t result) {
  const walk walk = {compiler, entry};
  tni_dtype_typing dtype = dtype_of_case(&walk, entry->cases, result);
  /* The first is taken with itself too, which gives the plainest rule that says the same. */
  for (int32_t i = 0; i < entry->case_count; i++)
    dtype = common(entry, dtype, dtype_of_case(&walk, &entry->cases[i], result));
  return dtype;
}
