/* Which formulas an entry has, and for which types. */
#include "lang/formula.h"

#include <string.h>

typedef uint32_t type_set;

enum { INEXACT_TYPES = 1 << TNI_F32 | 1 << TNI_F64 | 1 << TNI_C128, DEAREST = 64 };

/* The type that operands of `dtype` are computed in, or that the forward formula gives for them. */
static tni_compute type_of(const tni_case *form, tn_dtype dtype, bool of_results) {
  tn_dtype common = tni_common_dtype(form->rule, dtype);
  tni_compute type = tni_compute_type(of_results ? tni_result_dtype(form->rule, common) : common);
  return of_results && form->kind == TNI_SCAN ? tni_scan_type(type) : type;
}

static type_set types_of(const tni_case *form, bool of_results) {
  type_set types = 0;
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (form->dtypes >> dtype & 1) types |= 1u << type_of(form, (tn_dtype)dtype, of_results);
  return types;
}

int tni_cost_of(tni_primitive code) {
  if (code == TNI_PRIMITIVE_div || code == TNI_PRIMITIVE_sqrt) return 2;
  if (code >= TNI_PRIMITIVE_sinpi && code <= TNI_PRIMITIVE_i1e) return 32;
  bool dear = code == TNI_PRIMITIVE_pow || code == TNI_PRIMITIVE_gcd ||
              (code >= TNI_PRIMITIVE_fmod && code <= TNI_PRIMITIVE_atanh);
  return dear ? 8 : 0;
}

static void assess(tni_kernel *kernel, const tni_program *program) {
  int cost = 1 + program->instructions.count / 8;
  for (int32_t i = 0; i < program->instructions.count; i++) {
    tni_primitive code = ((const tni_instruction *)program->instructions.items[i])->code;
    kernel->may_fault |= code == TNI_PRIMITIVE_quotient || code == TNI_PRIMITIVE_residue;
    cost += tni_cost_of(code);
  }
  if (cost > kernel->cost) kernel->cost = (uint8_t)(cost < DEAREST ? cost : DEAREST);
}

typedef struct site {
  tni_compiler *compiler;
  tni_declaration *declaration;
  int32_t case_index;
} site;

static tni_formula *start_formula(site site, const char *role, int32_t outputs) {
  tni_formula *formula = tni_make(site.compiler, 1, sizeof *formula);
  formula->role = role;
  formula->case_index = site.case_index;
  formula->kernel.output_count = outputs;
  formula->kernel.operands = formula->operands;
  tni_append(site.compiler, &site.declaration->formulas, formula);
  return formula;
}

static const tni_kernel *lower_for(site site, tni_formula *formula, const tni_expr *expr,
                                   type_set types, uint8_t rule) {
  for (int type = 0; type < TNI_COMPUTE_COUNT; type++) {
    if (!(types >> type & 1)) continue;
    tni_lower(site.compiler, &site.declaration->entry, formula, expr, (tni_compute)type, rule);
    assess(&formula->kernel, formula->programs[type]);
  }
  site.compiler->lowering = TNI_COMPUTE_COUNT;
  return &formula->kernel;
}

/* A formula whose first two operands are the partial results, used or not. */
static tni_formula *start_on_partials(site site, const char *role) {
  tni_formula *formula = start_formula(site, role, 1);
  for (uint16_t slot = 0; slot < 2; slot++)
    formula->operands[formula->kernel.operand_count++] =
        tni_make_expr(site.compiler, (tni_expr){TNI_PARTIAL, .slot = slot, .types = TNI_TYPE_TENSOR,
                                                .name = "partial"});
  return formula;
}

static void lower_fold(site site, tni_case *form) {
  type_set types = types_of(form, true);
  if (form->forward->kind != TNI_PARAM || form->rule & (TNI_RULE_BOOL | TNI_RULE_REAL))
    form->forward_kernel = lower_for(site, start_formula(site, "map", 1), form->forward,
                                     types_of(form, false), form->rule);
  tni_formula *combine = start_on_partials(site, "combine");
  form->combine_kernel = lower_for(site, combine, form->combine, types, 0);
  if (combine->kernel.operand_count > 2 || combine->kernel.may_fault)
    tni_reject(site.compiler, form->combine->place,
               "combine can use only 'a' and 'b', and cannot divide integers");
  if (!form->finish) return;
  form->finish_kernel = lower_for(site, start_on_partials(site, "finish"), form->finish, types, 0);
  for (int32_t i = 2; i < form->finish_kernel->operand_count; i++)
    if (form->finish_kernel->operands[i]->types & TNI_TYPE_TENSOR)
      tni_reject(site.compiler, form->finish_kernel->operands[i]->place,
                 "finish can use only 'total', 'count' and numbers");
}

static void refuse_primitives(tni_compiler *compiler, const tni_expr *expr, tni_list *seen) {
  if (!expr) return;
  tni_spend(compiler, TNI_VISIT);
  if (expr->kind == TNI_PRIMITIVE)
    tni_reject(compiler, expr->place, "a gradient needs @%s, but can use only operators",
               expr->name);
  if (expr->kind == TNI_LET && !tni_append_new(compiler, seen, expr)) return;
  for (int32_t i = 0; i < expr->count; i++)
    refuse_primitives(compiler, expr->items[i], seen);
}

static void lower_pointwise(site site, tni_case *form) {
  const tni_entry *entry = &site.declaration->entry;
  type_set types = types_of(form, false);
  form->forward_kernel = lower_for(site, start_formula(site, "forward", entry->result_count),
                                   form->forward, types, form->rule);
  for (int32_t i = 0; i < entry->param_count && form->gradients; i++) {
    tni_gradient *gradient = (tni_gradient *)&form->gradients[i];
    const tni_expr *expr = gradient->expr;
    refuse_primitives(site.compiler, expr, &(tni_list){0});
    if (expr && expr->kind != TNI_GRAD && expr->kind != TNI_LITERAL)
      gradient->kernel = lower_for(site, start_formula(site, entry->params[i].name, 1), expr,
                                   types & INEXACT_TYPES, 0);
  }
}

static void lower_case(tni_compiler *compiler, void *context) {
  const site *site = context;
  tni_case *form = (tni_case *)&site->declaration->entry.cases[site->case_index];
  compiler->lowering = TNI_COMPUTE_COUNT;
  if (form->kind == TNI_POINTWISE) lower_pointwise(*site, form);
  if (form->kind == TNI_REDUCTION || form->kind == TNI_SCAN) lower_fold(*site, form);
}

/* The dtypes of `form` that need a formula for `type`. */
static tni_dtype_set needing(const tni_case *form, tni_compute type) {
  tni_dtype_set dtypes = 0;
  for (int dtype = TN_BOOL; dtype < TNI_DTYPE_END; dtype++)
    if (type_of(form, (tn_dtype)dtype, false) == type ||
        (form->combine && type_of(form, (tn_dtype)dtype, true) == type))
      dtypes |= TNI_DTYPE_BIT(dtype);
  return dtypes & form->dtypes;
}

/* A user's formula loses the dtypes that it cannot run on, as `x < 0` cannot on complex numbers, so
 * that a call with them is refused. It is a mistake only if that leaves none. */
static void lower_where_possible(site site) {
  tni_compiler *compiler = site.compiler;
  tni_case *form = (tni_case *)&site.declaration->entry.cases[site.case_index];
  tni_dtype_set declared = form->dtypes;
  int32_t formulas = site.declaration->formulas.count;
  for (tn_error *error; (error = tni_attempt(compiler, lower_case, &site));) {
    tn_error_release(error);
    site.declaration->formulas.count = formulas;
    tni_dtype_set lost = needing(form, compiler->lowering);
    form->dtypes &= (tni_dtype_set)~lost;
    if (lost && form->dtypes) continue;
    form->dtypes = declared;
    lower_case(compiler, &site); /* which fails for the first of them */
  }
}

void tni_lower_entry(tni_compiler *compiler, tni_declaration *declaration) {
  for (int32_t i = 0; i < declaration->entry.case_count && !declaration->lowered; i++) {
    site site = {compiler, declaration, i};
    if (compiler->known)
      lower_where_possible(site);
    else
      lower_case(compiler, &site);
  }
}
