#include <string.h>

#include "lang/check.h"
#include "lang/unknown.h"

enum { ELEMENTS = TNI_TYPE_TENSOR | TNI_TYPE_NUMBER };

static void show(tni_checker *checker, tni_expr_kind kind, int32_t slot, const char *name,
                 tni_types types) {
  tni_append(checker->compiler, &checker->visible,
             tni_make_expr(checker->compiler,
                           (tni_expr){kind, .slot = (uint16_t)slot, .types = types, .name = name}));
}

static bool is_formula(tni_kind kind) {
  return kind == TNI_POINTWISE || kind == TNI_REDUCTION || kind == TNI_SCAN;
}

static void add_let(tni_checker *checker, const char *name, const tni_expr *value) {
  tni_expr *let = tni_make_let(checker->compiler, checker->entry, name, value);
  tni_gradient uses = {0};
  tni_find_uses(checker->compiler, value, &uses);
  /* A bool is left in the formula, where it may rule out an arm that the type cannot compute. */
  let->code = uses.mentions && value->types != TNI_TYPE_BOOL && !(value->types & ~TNI_TYPE_NUMBER);
  tni_append(checker->compiler, &checker->visible, let);
}

static void check_let(tni_checker *checker, const tni_statement *statement) {
  const tni_list *names = &statement->names;
  if (names->count == 1) {
    add_let(checker, names->items[0], tni_check_expr(checker, statement->step.expr));
    return;
  }
  const tni_expr *list = tni_check_as(checker, statement->step.expr, TNI_TYPE_LIST, "this");
  if (list->kind == TNI_CALL && list->callee->result_count > 1 &&
      list->callee->result_count != names->count)
    tni_reject(checker->compiler, statement->place, "%s has %d results, not %d", list->name,
               list->callee->result_count, names->count);
  list = tni_make_let(checker->compiler, checker->entry, "", list);
  for (int32_t i = 0; i < names->count; i++)
    add_let(checker, names->items[i], tni_make_index(checker->compiler, list, i));
}

static void refuse_gradient_names(tni_compiler *compiler, const tni_expr *expr);

static tni_naming check_naming(tni_checker *checker, tni_naming naming) {
  naming.expr = tni_check_as(checker, naming.expr,
                             TNI_TYPE_INTS | TNI_TYPE_TENSOR | TNI_TYPE_TENSORS, "names");
  refuse_gradient_names(checker->compiler, naming.expr);
  return naming;
}

static const tni_step *check_statements(tni_checker *checker, const tni_list *statements,
                                        int32_t *count, tni_namings *namings) {
  tni_list steps = {0};
  tni_naming *named = tni_make(checker->compiler, (size_t)statements->count, sizeof *named);
  *namings = (tni_namings){0, named};
  for (int32_t i = 0; i < statements->count; i++) {
    const tni_statement *statement = statements->items[i];
    if (statement->names.count) {
      check_let(checker, statement);
      continue;
    }
    if (statement->naming.expr) {
      named[namings->count++] = check_naming(checker, statement->naming);
      continue;
    }
    tni_step *step = tni_make(checker->compiler, 1, sizeof *step);
    *step = statement->step;
    if (step->message) {
      step->expr = tni_check_as(checker, step->expr, TNI_TYPE_BOOL, "what a check tests");
      step->message = tni_check_expr(checker, step->message);
    } else {
      step->expr = tni_check_expr(checker, step->expr);
      /* An earlier let must not see the effect. */
      for (int32_t at = 0; at < checker->visible.count; at++) {
        tni_step *forced = tni_make(checker->compiler, 1, sizeof *forced);
        forced->expr = checker->visible.items[at];
        if (forced->expr->kind == TNI_LET) tni_append(checker->compiler, &steps, forced);
      }
    }
    tni_append(checker->compiler, &steps, step);
  }
  tni_step *array = tni_make(checker->compiler, (size_t)steps.count, sizeof *array);
  for (int32_t i = 0; i < steps.count; i++)
    array[i] = *(const tni_step *)steps.items[i];
  *count = steps.count;
  return array;
}

static void check_native(tni_checker *checker, tni_native *native) {
  const tni_expr *call = native->arguments;
  if (!call) return;
  if (call->kind != TNI_CALL || strpbrk(call->name, ".:") || call->count > TNI_MAX_PARAMS)
    tni_reject(checker->compiler, call->place, "expected a call of a C function");
  tni_expr *list = tni_make_expr(checker->compiler, *call);
  list->kind = TNI_LIST;
  for (int32_t i = 0; i < list->count; i++)
    ((const tni_expr **)list->items)[i] = tni_check_expr(checker, list->items[i]);
  native->arguments = list;
}

/* An expression that also sees two partial results. */
static const tni_expr *check_partial(tni_checker *checker, const tni_expr *expr, const char *first,
                                     const char *second) {
  if (!expr) return NULL;
  show(checker, TNI_PARTIAL, 0, first, TNI_TYPE_TENSOR);
  show(checker, TNI_PARTIAL, 1, second, TNI_TYPE_TENSOR);
  const tni_expr *checked = tni_check_as(checker, expr, ELEMENTS, "a formula");
  checker->visible.count -= 2;
  return checked;
}

static bool computes(const tni_case *form) {
  return form->forward || form->combine || form->shape.arguments || form->kernel.arguments ||
         form->view.arguments || form->body.arguments;
}

static bool has_callbacks(const tni_checker *checker) {
  return checker->entry == (const tni_entry *)checker->compiler->served;
}

static bool writes_beside_results(const tni_entry *entry) {
  int32_t written = 0;
  for (int32_t i = 0; i < entry->param_count; i++)
    written += (entry->params[i].flags & TNI_WRITTEN) != 0;
  return written > (entry->results[0].written == TNI_NO_PARAM ? 0 : entry->result_count);
}

static const char *missing_or_stray(const tni_checker *checker, const tni_case *form,
                                    bool has_rule) {
  const tni_entry *entry = checker->entry;
  bool folds = form->kind == TNI_REDUCTION || form->kind == TNI_SCAN;
  bool has_native = form->shape.arguments || form->kernel.arguments || form->strides;
  if (form->kind == TNI_NO_KIND) return "'kind' is missing";
  if (writes_beside_results(entry) && form->kind != TNI_COMPOSITE)
    return "only a composite can have a mut parameter that is not a result";
  if (is_formula(form->kind) && !has_rule) return "'dtypes SET -> RULE' is missing";
  if (is_formula(form->kind) && !entry->operands) return "a formula needs a tensor parameter";
  if (folds && (!form->init || !form->combine)) return "'init' or 'combine' is missing";
  if (folds && entry->result_count > 1) return "a reduction or scan has one result";
  if (!folds && (form->init || form->combine)) return "only a reduction or scan has a 'combine'";
  if (form->kind != TNI_REDUCTION && form->finish) return "only a reduction has a 'finish'";
  if (form->kind == TNI_SCAN &&
      (entry->roles.dim == TNI_NO_PARAM || entry->params[entry->roles.dim].types != TNI_TYPE_INT))
    return "a scan needs a parameter 'dim: Dim'";
  if (form->kind != TNI_NATIVE && (has_native || form->view.arguments))
    return "only a native entry has a 'shape', 'kernel', 'strides' or 'view'";
  if (form->portable && !form->kernel.arguments) return "only a 'kernel' has 'devices'";
  if (form->body.arguments)
    return form->kind != TNI_COMPOSITE || form->forward
               ? "a 'body' replaces a composite's 'forward'"
               : NULL;
  if (form->kind != TNI_NATIVE) return folds || form->forward ? NULL : "'forward' is missing";
  if (entry->results[0].types != TNI_TYPE_TENSOR) return "a native entry gives tensors, not a list";
  if (form->forward) return "a native entry has a 'kernel', not a 'forward'";
  if (has_callbacks(checker)) return NULL;
  if (form->view.arguments)
    return has_native || !(entry->operands & 1) || entry->result_count > 1
               ? "a view is of the first parameter, and has no 'shape' or 'kernel'"
               : NULL;
  bool writes = entry->results[0].written != TNI_NO_PARAM;
  return (writes ? form->kernel : form->shape).arguments ? NULL : "'shape' or 'kernel' is missing";
}

static void check_forward(tni_checker *checker, tni_case *form) {
  const tni_entry *entry = checker->entry;
  tni_types types = entry->result_count > 1  ? TNI_TYPE_LIST
                    : is_formula(form->kind) ? ELEMENTS
                                             : entry->results[0].types;
  form->forward = tni_check_as(checker, form->forward, types, "the result");
  bool listed = form->forward->kind == TNI_LIST;
  if (entry->result_count > 1 &&
      (listed ? form->forward->count != entry->result_count : is_formula(form->kind)))
    tni_reject(checker->compiler, form->forward->place, "expected %d results, in brackets",
               entry->result_count);
}

static void check_computation(tni_checker *checker, tni_case *form, const tni_place *place) {
  const tni_entry *entry = checker->entry;
  if (form->combine && !form->forward)
    form->forward = tni_make_expr(
        checker->compiler,
        (tni_expr){TNI_NAME, .name = entry->params[__builtin_ctz(entry->operands)].name,
                   .place = place});
  if (form->forward) check_forward(checker, form);
  if (form->init) form->init = tni_check_as(checker, form->init, TNI_TYPE_NUMBER, "init");
  form->combine = check_partial(checker, form->combine, "a", "b");
  form->finish = check_partial(checker, form->finish, "total", "count");
  if (form->strides)
    form->strides = tni_check_as(checker, form->strides,
                                 TNI_TYPE_INTS | TNI_TYPE_STRING | TNI_TYPE_NONE, "strides");
  check_native(checker, &form->shape);
  check_native(checker, &form->kernel);
  check_native(checker, &form->view);
  check_native(checker, &form->body);
  if (form->view.arguments) checker->used_params |= 1;
  const int8_t served[] = {entry->roles.dim, entry->roles.keepdim, entry->roles.dtype};
  for (size_t i = 0; i < sizeof served && form->combine; i++)
    if (served[i] != TNI_NO_PARAM) checker->used_params |= 1u << served[i];
}

/* Only a backward sees the results and their gradients, but it may take them through a let. So they
 * are visible throughout, unless a parameter hides them, and refused here. */
static void refuse_gradient_names(tni_compiler *compiler, const tni_expr *expr) {
  if (!expr) return;
  tni_gradient uses = {0};
  tni_find_uses(compiler, expr, &uses);
  if (uses.mentions >> TNI_MAX_PARAMS)
    tni_reject(compiler, expr->place, "only a backward can use the results and their gradients");
}

static void check_forward_only(tni_compiler *compiler, const tni_case *form) {
  const tni_expr *const parts[] = {
      form->condition,       form->forward,          form->init,
      form->combine,         form->finish,           form->strides,
      form->shape.arguments, form->kernel.arguments, form->view.arguments,
      form->body.arguments};
  for (size_t i = 0; i < sizeof parts / sizeof(const tni_expr *); i++)
    refuse_gradient_names(compiler, parts[i]);
  for (int32_t i = 0; i < form->step_count; i++) {
    refuse_gradient_names(compiler, form->steps[i].expr);
    refuse_gradient_names(compiler, form->steps[i].message);
  }
}

static const tni_gradient *check_backwards(tni_checker *checker, const tni_case *form,
                                           const tni_list *backwards) {
  if (!backwards->count) return NULL;
  const tni_entry *entry = checker->entry;
  tni_gradient *gradients = tni_make(checker->compiler, TNI_MAX_PARAMS, sizeof *gradients);
  for (int32_t i = 0; i < backwards->count; i++) {
    const tni_expr *clause = backwards->items[i];
    int32_t at = tni_param_named(entry, clause->name);
    const char *cause =
        at == TNI_NO_PARAM || !(entry->params[at].types & (TNI_TYPE_TENSOR | TNI_TYPE_TENSORS))
            ? "is not a tensor parameter"
        : gradients[at].expr ? "already has a backward"
        : form->constant     ? "cannot have a backward beside 'backward none'"
                             : NULL;
    if (cause)
      tni_reject(checker->compiler, clause->place, "'%s' %s%s", clause->name, cause,
                 at == TNI_NO_PARAM ? tni_suggest_param(entry, clause->name).text : "");
    tni_types types = entry->params[at].types & TNI_TYPE_TENSORS ? TNI_TYPE_TENSORS : ELEMENTS;
    gradients[at].expr =
        tni_check_as(checker, clause->items[0], types | TNI_TYPE_NONE, "a gradient");
    tni_find_uses(checker->compiler, gradients[at].expr, &gradients[at]);
  }
  return gradients;
}

/* The clauses of a case, with those that it inherits. */
static tni_clauses inherit(const tni_clauses *own, const tni_clauses *given) {
  tni_clauses merged = *given;
  if (!computes(&given->form)) {
    merged.form = own->form;
    merged.form.condition = given->form.condition;
    merged.form.dtypes = given->form.dtypes;
    merged.form.rule = given->form.rule;
    if (given->form.finish) merged.form.finish = given->form.finish;
    merged.form.inherits = !given->backwards.count && !given->form.constant;
    if (merged.form.inherits)
      merged.backwards = own->backwards;
    else
      merged.form.constant = given->form.constant;
  }
  merged.form.kind = given->form.kind ? given->form.kind : own->form.kind;
  if (!given->form.dtypes) {
    merged.form.dtypes = own->form.dtypes;
    merged.form.rule = own->form.rule;
    merged.has_rule = own->has_rule;
  }
  return merged;
}

static tni_case check_case(tni_checker *checker, const tni_clauses *clauses) {
  tni_case form = clauses->form;
  const char *cause = missing_or_stray(checker, &form, clauses->has_rule);
  if (!cause) cause = tni_unfit_signature(checker->entry, clauses);
  if (cause) tni_reject(checker->compiler, clauses->place, "%s", cause);
  int32_t visible = checker->visible.count;
  checker->in_formula = is_formula(form.kind);
  if (form.condition)
    form.condition = tni_check_as(checker, form.condition, TNI_TYPE_BOOL, "a case's condition");
  form.steps = check_statements(checker, &clauses->statements, &form.step_count, &form.namings);
  for (int32_t i = 0; i < form.namings.count; i++)
    if (form.namings.items[i].role == TNI_LOOKUP)
      tni_reject(checker->compiler, form.namings.items[i].expr->place,
                 "a 'lookup' belongs to the whole entry, not to a case");
  check_computation(checker, &form, clauses->place);
  check_forward_only(checker->compiler, &form);
  checker->in_formula = form.kind == TNI_POINTWISE;
  form.gradients = check_backwards(checker, &form, &clauses->backwards);
  if (!form.dtypes) form.dtypes = TNI_ALL_DTYPES;
  form.constant |= is_formula(form.kind) && form.rule & TNI_RULE_BOOL;
  if (form.combine && !form.gradients && !form.constant && !checker->entry->is_private &&
      !checker->compiler->known)
    tni_reject(checker->compiler, clauses->place, "a backward, or 'backward none', is missing");
  checker->visible.count = visible;
  return form;
}

static void show_signature(tni_checker *checker) {
  const tni_entry *entry = checker->entry;
  for (int32_t i = 0; i < entry->result_count; i++) {
    const tni_result *result = &entry->results[i];
    show(checker, TNI_RESULT, i, result->name, result->types);
    show(checker, TNI_GRAD, i,
         entry->result_count > 1 ? tni_make_text(checker->compiler, "grad_%s", result->name)
                                 : "grad",
         result->types);
  }
  for (int32_t i = 0; i < entry->param_count; i++) {
    const tni_param *param = &entry->params[i];
    show(checker, TNI_PARAM, i, param->name,
         param->types & (tni_types) ~(param->dtype_group ? TNI_TYPE_NUMBER : 0));
  }
}

static void refuse_unused(const tni_checker *checker, const tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  for (int32_t i = 0; i < entry->param_count; i++) {
    bool served = i == entry->roles.inplace || i == entry->roles.requires_grad ||
                  entry->params[i].flags & (TNI_IS_HINT | TNI_WRITTEN);
    for (int32_t at = 0; at < entry->case_count; at++)
      served |= i == entry->roles.device && entry->cases[at].kind == TNI_NATIVE;
    if (!served && !(checker->used_params >> i & 1))
      tni_reject(checker->compiler, declaration->param_places[i], "'%s' is never used",
                 entry->params[i].name);
  }
}

static bool moves_elements(const tni_case *form) {
  return form->view.arguments && strcmp(form->view.arguments->name, "unchanged") != 0;
}

/* Formulas, views and callbacks find elements by their strides. */
static void check_layouts(const tni_checker *checker, tni_declaration *declaration) {
  const tni_entry *entry = &declaration->entry;
  for (const tni_param *param = entry->params; param < entry->params + entry->param_count;
       param++) {
    if (param->layouts <= 1) continue;
    declaration->infers_kind = false;
    for (const tni_case *form = entry->cases; form < entry->cases + entry->case_count; form++)
      if (is_formula(form->kind) || moves_elements(form) || has_callbacks(checker))
        tni_reject(checker->compiler, declaration->place,
                   "'%s' can only be strided in a formula, a view or an entry with callbacks",
                   param->name);
  }
}

void tni_check_entry(tni_compiler *compiler, tni_declaration *declaration) {
  tni_entry *entry = &declaration->entry;
  const tni_clauses *own = &declaration->own;
  tni_checker checker = {compiler, entry, .in_formula = is_formula(own->form.kind)};
  if (own->has_rule && own->form.kind && !checker.in_formula && !declaration->cases.count)
    tni_reject(compiler, own->place, "only a formula's dtypes have a rule");
  show_signature(&checker);
  entry->steps = check_statements(&checker, &own->statements, &entry->step_count, &entry->namings);
  check_forward_only(compiler, &(tni_case){.steps = entry->steps, .step_count = entry->step_count});

  tni_case *cases = tni_make(compiler, (size_t)declaration->cases.count + 1, sizeof *cases);
  int32_t count = 0;
  for (; count < declaration->cases.count; count++) {
    tni_clauses merged = inherit(own, declaration->cases.items[count]);
    cases[count] = check_case(&checker, &merged);
  }
  if (!count || (cases[count - 1].condition && (computes(&own->form) || has_callbacks(&checker)))) {
    tni_clauses last = *own;
    last.statements.count = 0;
    cases[count++] = check_case(&checker, &last);
  }
  entry->cases = cases;
  entry->case_count = count;
  check_layouts(&checker, declaration);
  if (!has_callbacks(&checker)) refuse_unused(&checker, declaration);
}
