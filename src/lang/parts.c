#include "lang/parts.h"

#include <string.h>

#include "lang/chain.h"
#include "lang/check.h"
#include "lang/formula.h"

bool tni_same_value(const tni_expr *a, const tni_expr *b) {
  bool by_slot = (a->kind >= TNI_PARAM && a->kind <= TNI_PARTIAL) || a->kind == TNI_LOOP_ITEM;
  return a == b || (by_slot && a->kind == b->kind && a->slot == b->slot);
}

const tni_expr *tni_literal_behind(const tni_expr *expr) {
  expr = tni_behind_lets(expr);
  return expr->kind == TNI_LITERAL ? expr : NULL;
}

const tni_expr *tni_make_call(tni_compiler *compiler, const tni_entry *callee,
                              const tni_expr *const *args, int32_t count, const tni_place *place) {
  const tni_expr *items[TNI_MAX_PARAMS] = {0};
  for (int32_t i = 0; i < count; i++)
    items[i] = args[i];
  return tni_make_expr(compiler,
                       (tni_expr){TNI_CALL, .count = (uint16_t)callee->param_count,
                                  .types = callee->results[0].types, .items = items,
                                  .callee = callee, .name = callee->name, .place = place});
}

const tni_expr *tni_make_param(tni_compiler *compiler, const tni_entry *entry, int32_t slot,
                               const tni_place *place) {
  const tni_param *param = &entry->params[slot];
  return tni_make_expr(compiler,
                       (tni_expr){TNI_PARAM, .slot = (uint16_t)slot, .types = param->types,
                                  .name = param->name, .place = place});
}

tni_declaration *tni_new_part(tni_compiler *compiler, const tni_declaration *owner) {
  static const tni_result tensor = {"result", TNI_TYPE_TENSOR, TNI_NO_PARAM};
  tni_declaration *part = tni_make(compiler, 1, sizeof *part);
  part->entry = (tni_entry){.name = owner->entry.name,
                            .is_private = true,
                            .result_count = 1,
                            .params = tni_make(compiler, TNI_MAX_PARAMS, sizeof(tni_param)),
                            .results = &tensor};
  memset(&part->entry.roles, TNI_NO_PARAM, sizeof part->entry.roles);
  part->entry.roles.receiver = 0;
  part->place = owner->place;
  part->file = owner->file;
  part->suffix = tni_make_text(compiler, "part%d", compiler->declarations.count);
  part->doc = part->signature = part->source = "";
  part->owner = owner->owner ? owner->owner : owner;
  tni_append(compiler, &compiler->declarations, part);
  return part;
}

const tni_expr *tni_add_param(tni_compiler *compiler, tni_declaration *part, tni_param param) {
  tni_entry *entry = &part->entry;
  if (entry->param_count == TNI_MAX_PARAMS)
    tni_reject(compiler, part->place, "a formula cannot use so many operands");
  param.layouts = 0; /* a formula reads elements by their strides */
  ((tni_param *)entry->params)[entry->param_count] = param;
  if (param.types & TNI_TYPE_TENSOR) entry->operands |= 1u << entry->param_count;
  return tni_make_param(compiler, entry, entry->param_count++, part->place);
}

void tni_set_cases(tni_compiler *compiler, tni_entry *entry, const tni_case *cases, int32_t count) {
  entry->cases = memcpy(tni_make(compiler, (size_t)count, sizeof *cases), cases,
                        (size_t)count * sizeof *cases);
  entry->case_count = count;
  entry->kind = cases[count - 1].kind;
}

void tni_replace(tni_transplant *transplant, const tni_expr *leaf, const tni_expr *copy) {
  tni_append(transplant->compiler, &transplant->originals, leaf);
  tni_append(transplant->compiler, &transplant->copies, copy);
}

const tni_expr *tni_transplant_expr(tni_transplant *transplant, const tni_expr *expr) {
  tni_compiler *compiler = transplant->compiler;
  if (!expr) return NULL;
  tni_spend(compiler, (size_t)transplant->originals.count * TNI_COMPARISON);
  for (int32_t i = 0; i < transplant->originals.count; i++)
    if (tni_same_value(transplant->originals.items[i], expr)) return transplant->copies.items[i];
  if (tni_literal_behind(expr)) return tni_literal_behind(expr);
  if (expr->kind == TNI_LET) {
    const tni_expr *copy = tni_transplant_expr(transplant, expr->items[0]);
    if (copy->kind != TNI_LET && copy->count)
      copy = tni_make_let(compiler, transplant->entry, expr->name, copy);
    tni_replace(transplant, expr, copy);
    return copy;
  }
  tni_expr *copy = tni_make_expr(compiler, *expr);
  for (int32_t i = 0; i < copy->count; i++)
    ((const tni_expr **)copy->items)[i] = tni_transplant_expr(transplant, copy->items[i]);
  return copy->types & TNI_TYPE_TENSOR ? tni_spell_out_division(compiler, copy) : copy;
}

static void derive_and_lower(tni_compiler *compiler, void *declaration) {
  tni_derive(compiler, declaration);
  tni_lower_entry(compiler, declaration);
}

void tni_settle_part(tni_compiler *compiler, tni_declaration *declaration) {
  tni_entry *entry = &declaration->entry;
  tni_case first = entry->cases[0];
  if (!first.stepwise && !declaration->owner) return;
  int32_t declared = compiler->declarations.count;
  tn_error *error = tni_attempt(compiler, derive_and_lower, declaration);
  declaration->lowered = !error;
  if (!error) return;
  tn_error_release(error);
  compiler->declarations.count = declared;
  declaration->formulas.count = 0;
  first.stepwise = NULL;
  tni_set_cases(compiler, entry, &first, 1);
}
