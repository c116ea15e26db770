#include "lang/unknown.h"

#include <string.h>

#include "lang/advice.h"
#include "lang/constants.h"
#include "lang/formula.h"

tni_phrase tni_hint(const char *advice, const tni_guess *guess) {
  if (!advice) return tni_did_you_mean(guess);
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  tni_text_add(&text, "; %s", advice);
  return phrase;
}

static void consider_params(tni_guess *guess, const tni_entry *entry) {
  for (int32_t i = 0; i < entry->param_count; i++)
    tni_consider(guess, entry->params[i].name);
}

tni_phrase tni_suggest_param(const tni_entry *entry, const char *name) {
  tni_guess guess = {.typed = name};
  consider_params(&guess, entry);
  return tni_did_you_mean(&guess);
}

tni_phrase tni_suggest_operator(const char *misused) {
  return tni_hint(tni_function_advice(misused), &(tni_guess){0});
}

/* A call with several results that `expr` is, or that an operator in it takes for a list. */
static const tni_entry *several_results(const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  if (expr->kind == TNI_CALL) return expr->callee->result_count > 1 ? expr->callee : NULL;
  for (int32_t i = 0; expr->kind == TNI_OPERATOR && i < expr->count; i++)
    if (expr->items[i]->types == TNI_TYPE_TENSORS) return several_results(expr->items[i]);
  return NULL;
}

tni_phrase tni_suggest_result(const tni_expr *misfit) {
  const tni_entry *entry = misfit ? several_results(misfit) : NULL;
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  if (entry)
    tni_text_add(&text, "; choose a result of %s, such as .%s%s", entry->name,
                 entry->results[0].name, tni_suggest_operator(entry->name).text);
  return phrase;
}

tni_phrase tni_suggest_choice(const tni_param *param, const char *value) {
  tni_guess guess = {.typed = value};
  tni_phrase phrase;
  tni_text text = tni_text_in(phrase.text, sizeof phrase.text);
  for (int32_t i = 0; i < param->choice_count; i++) {
    tni_consider(&guess, param->choices[i]);
    tni_text_add(&text, "%s\"%s\"", i ? ", " : ", which are ", param->choices[i]);
  }
  return guess.best || !tni_text_is_whole(&text) ? tni_did_you_mean(&guess) : phrase;
}

static void consider_builtins(tni_guess *guess, bool facts) {
  for (int code = 0; code < TNI_BUILTIN_COUNT; code++)
    if (tni_builtins[code].is_fact == facts) tni_consider(guess, tni_builtins[code].name);
}

static bool is_builtin(const char *name, bool fact) {
  for (int code = 0; code < TNI_BUILTIN_COUNT; code++)
    if (tni_builtins[code].is_fact == fact && strcmp(tni_builtins[code].name, name) == 0)
      return true;
  return false;
}

static bool is_callable(tni_compiler *compiler, const char *name) {
  return is_builtin(name, false) || tni_find_op(compiler, name);
}

/* The text's own operators come first, to win ties. */
static void consider_operators(tni_compiler *compiler, tni_guess *guess) {
  for (int32_t i = 0; i < compiler->bindings.count; i++)
    tni_consider(guess, ((const tni_binding *)compiler->bindings.items[i])->name);
  const tn_op *op;
  for (int32_t i = 0; compiler->known && (op = compiler->known->at(i)); i++)
    tni_consider(guess, op->name);
  if (guess->best) guess->best = tni_short_name(guess->best);
}

_Noreturn void tni_refuse_name(tni_checker *checker, const tni_expr *name, const char *field,
                               const char *otherwise) {
  tni_compiler *compiler = checker->compiler;
  const char *whole = field ? tni_make_text(compiler, "%s.%s", name->name, field) : name->name;
  tni_guess guess = {.typed = name->name};
  for (int32_t i = checker->visible.count - 1; i >= 0; i--)
    tni_consider(&guess, ((const tni_expr *)checker->visible.items[i])->name);
  if (!guess.best) guess.typed = whole;
  tni_consider_constants(&guess);
  const char *advice = tni_name_advice(whole);
  if (!advice && !guess.best) advice = otherwise;
  if (!advice && !guess.best && is_callable(compiler, whole))
    advice = tni_make_text(compiler, "to call it, write %s(...)", whole);
  tni_reject(compiler, name->place, "there is no '%s' here%s", guess.typed,
             tni_hint(advice, &guess).text);
}

_Noreturn void tni_refuse_field(tni_checker *checker, const tni_expr *field,
                                const tni_expr *subject, const tni_entry *results) {
  tni_compiler *compiler = checker->compiler;
  tni_guess guess = {.typed = field->name};
  for (int32_t i = 0; results && i < results->result_count; i++)
    tni_consider(&guess, results->results[i].name);
  if (subject->types & TNI_TYPE_TENSOR) consider_builtins(&guess, true);
  const char *advice = tni_field_advice(field->name);
  if (!advice && !results && is_callable(compiler, field->name))
    advice = tni_make_text(compiler, "write %s(x)", field->name);
  if (results)
    tni_reject(compiler, field->place, "%s has no result '%s'%s", results->name, field->name,
               tni_did_you_mean(&guess).text);
  tni_reject(compiler, field->place, "%s has no field '%s'%s",
             tni_types_phrase(subject->types).text, field->name, tni_hint(advice, &guess).text);
}

_Noreturn void tni_refuse_method(tni_compiler *compiler, const tni_place *place,
                                 const char *subject, const char *method) {
  const char *advice = tni_field_advice(method);
  if (!advice && is_builtin(method, true))
    advice = tni_make_text(compiler, "write %s.%s, without brackets", subject, method);
  if (!advice) advice = tni_make_text(compiler, "write %s(%s, ...)", method, subject);
  tni_reject(compiler, place, "there are no methods here; %s", advice);
}

_Noreturn void tni_refuse_operator(tni_checker *checker, const tni_expr *call) {
  tni_compiler *compiler = checker->compiler;
  const char *name = call->name;
  const char *first = tni_make_copy(compiler, name, strcspn(name, "."));
  const char *dot = strrchr(name, '.');
  if (dot && tni_visible(checker, first))
    tni_refuse_method(compiler, call->place, tni_make_copy(compiler, name, (size_t)(dot - name)),
                      dot + 1);
  tni_guess guess = {.typed = name};
  consider_builtins(&guess, false);
  consider_operators(compiler, &guess);
  tn_value constant;
  const char *advice = tni_function_advice(name);
  if (tni_visible(checker, name) ||
      (tni_names_constant(name, &constant) && call->count == 1 && constant.tag != TN_TAG_DTYPE))
    advice = tni_make_text(compiler, "to multiply, write %s * (...)", name);
  else if (is_builtin(name, true))
    advice = tni_make_text(compiler, "write x.%s", name);
  tni_reject(compiler, call->place, "there is no operator '%s'%s", name,
             tni_hint(advice, &guess).text);
}

_Noreturn void tni_refuse_primitive(tni_compiler *compiler, const tni_expr *call) {
  tni_guess guess = {.typed = call->name};
  for (int code = 0; code < TNI_PRIMITIVE_COUNT; code++)
    tni_consider(&guess, tni_primitives[code].name);
  const char *advice = is_callable(compiler, call->name) ? "call it without the '@'" : NULL;
  tni_reject(compiler, call->place, "there is no primitive '%s'%s", call->name,
             tni_hint(advice, &guess).text);
}

_Noreturn void tni_refuse_as_literal(tni_compiler *compiler, const tni_expr *expr,
                                     const char *wanted) {
  tni_guess guess = {.typed = expr->kind == TNI_NAME || expr->kind == TNI_FIELD ? expr->name : ""};
  tni_consider_constants(&guess);
  tni_reject(compiler, expr->place, "expected %s%s", wanted,
             tni_hint(tni_name_advice(guess.typed), &guess).text);
}

static bool has_keyword(const tn_op *op, const char *keyword) {
  for (int32_t i = 0; i < op->overload_count; i++)
    if (tni_param_named(op->overloads[i].entry, keyword) != TNI_NO_PARAM) return true;
  return false;
}

void tni_check_keywords(tni_compiler *compiler, const tn_op *op, const tni_expr *call) {
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *item = call->items[i];
    if (item->kind != TNI_KEYWORD || has_keyword(op, item->name)) continue;
    tni_guess guess = {.typed = item->name};
    for (int32_t overload = 0; overload < op->overload_count; overload++)
      consider_params(&guess, op->overloads[overload].entry);
    if (strcmp(item->name, "axis") == 0 && has_keyword(op, "dim")) guess.best = "dim";
    tni_reject(compiler, item->place, "in this call of %s, there is no keyword '%s'%s", call->name,
               item->name, tni_did_you_mean(&guess).text);
  }
}
