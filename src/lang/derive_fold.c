/* The gradient of a user's reduction or scan that gives none: the chain rule through `finish`,
 * `combine` and `map`. The derivative of each becomes a pointwise part, so it runs as one loop and
 * has gradients of its own. */
#include "lang/check.h"
#include "lang/parts.h"

enum { INEXACT = TNI_FLOATING_DTYPES | TNI_COMPLEX_DTYPES };

typedef struct fold {
  tni_compiler *compiler;
  tni_declaration *declaration;
  const tni_case *form;
  const tni_expr *sizes, *dim; /* of the operands, broadcast; the axes that are folded */
} fold;

/* What a formula's names, other than the parameters, stand for. */
typedef struct given {
  const tni_expr *grad, *partials[2];
  bool widens; /* 16-bit tensor parameters */
} given;

#define CALL(fold, aid, ...)                                                                       \
  tni_make_call((fold)->compiler, (fold)->compiler->known->aid, (const tni_expr *[]){__VA_ARGS__}, \
                sizeof((const tni_expr *[]){__VA_ARGS__}) / sizeof(const tni_expr *),              \
                (fold)->declaration->place)

static const tni_expr *make(const fold *fold, tni_expr model) {
  model.place = fold->declaration->place;
  if (!model.types) model.types = TNI_TYPE_TENSOR;
  return tni_make_expr(fold->compiler, model);
}

static const tni_expr *literal(const fold *fold, tn_value value) {
  return tni_make_literal(fold->compiler, fold->declaration->place, value);
}

static const tni_expr *named(const fold *fold, const char *name, const tni_expr *expr) {
  return tni_make_let(fold->compiler, &fold->declaration->entry, name, expr);
}

static const tni_expr *param(const fold *fold, int32_t slot) {
  return tni_make_param(fold->compiler, &fold->declaration->entry, slot, fold->declaration->place);
}

static const tni_expr *widened(const fold *fold, const tni_expr *expr) {
  return expr->types == TNI_TYPE_TENSOR ? CALL(fold, from_half, expr) : expr;
}

static const tni_expr *broadcast_sizes(const fold *fold) {
  const tni_expr *none = literal(fold, tn_value_ints(NULL, 0));
  const tni_expr *sizes = NULL;
  for (uint32_t rest = fold->declaration->entry.operands; rest; rest &= rest - 1) {
    const tni_expr *operand = param(fold, __builtin_ctz(rest));
    const tni_expr *shape = make(fold, (tni_expr){TNI_BUILTIN, TNI_BUILTIN_shape,
                                                  .types = TNI_TYPE_INTS, TNI_ITEMS(operand)});
    const tni_expr *is_tensor = make(fold, (tni_expr){TNI_IS, .slot = TNI_TYPE_TENSOR,
                                                      .types = TNI_TYPE_BOOL, TNI_ITEMS(operand)});
    shape = make(fold,
                 (tni_expr){TNI_SELECT, .types = TNI_TYPE_INTS, TNI_ITEMS(is_tensor, shape, none)});
    sizes = !sizes ? shape
                   : make(fold, (tni_expr){TNI_BUILTIN, TNI_BUILTIN_broadcast_sizes,
                                           .types = TNI_TYPE_INTS, TNI_ITEMS(sizes, shape)});
  }
  return named(fold, "sizes", sizes);
}

typedef struct cut {
  const fold *fold;
  const given *given;
  tni_declaration *part;
  tni_transplant transplant;
  tni_list args, lets;
} cut;

/* Makes `leaf` a parameter of the part, for which its call passes `arg`. */
static void add_operand(cut *cut, const tni_expr *leaf, const tni_expr *arg) {
  const fold *fold = cut->fold;
  tni_param operand = {.name = leaf->name ? leaf->name : "an operand", .types = arg->types};
  if (leaf->kind == TNI_PARAM)
    operand.flags = fold->declaration->entry.params[leaf->slot].flags & TNI_IS_MASK;
  tni_replace(&cut->transplant, leaf, tni_add_param(fold->compiler, cut->part, operand));
  tni_append(fold->compiler, &cut->args, arg);
}

/* A gradient is added before the formula is searched, so it is never new here. */
static void add_leaf(cut *cut, const tni_expr *leaf) {
  for (int32_t i = 0; i < cut->transplant.originals.count; i++)
    if (tni_same_value(cut->transplant.originals.items[i], leaf)) return;
  add_operand(cut, leaf,
              leaf->kind == TNI_PARTIAL ? cut->given->partials[leaf->slot]
              : cut->given->widens      ? widened(cut->fold, leaf)
                                        : leaf);
}

static void add_operands(cut *cut, const tni_expr *expr) {
  if (!expr) return;
  if ((expr->kind >= TNI_PARAM && expr->kind <= TNI_PARTIAL) ||
      (expr->kind == TNI_LET && expr->code)) {
    add_leaf(cut, expr);
    return;
  }
  tni_spend(cut->fold->compiler, TNI_VISIT);
  if (expr->kind == TNI_LET && !tni_append_new(cut->fold->compiler, &cut->lets, expr)) return;
  for (int32_t i = 0; i < expr->count; i++)
    add_operands(cut, expr->items[i]);
}

/* A call that computes `formula`. If there is a gradient, the result has at least its shape. */
static const tni_expr *apply(const fold *fold, const tni_expr *formula, given given, uint8_t rule) {
  if (formula->kind == TNI_GRAD) return given.grad;
  tni_compiler *compiler = fold->compiler;
  tni_declaration *part = tni_new_part(compiler, fold->declaration);
  cut cut = {fold, &given, part, .transplant = {.compiler = compiler, .entry = &part->entry}};
  if (given.grad) add_operand(&cut, make(fold, (tni_expr){TNI_GRAD, .name = "grad"}), given.grad);
  add_operands(&cut, formula);
  tni_case form = {.kind = TNI_POINTWISE,
                   .dtypes = INEXACT,
                   .rule = rule | TNI_RULE_UNROUNDED,
                   .forward = tni_transplant_expr(&cut.transplant, formula)};
  tni_set_cases(compiler, &part->entry, &form, 1);
  return tni_make_call(compiler, &part->entry, (const tni_expr *const *)cut.args.items,
                       cut.args.count, part->place);
}

static const tni_expr *through_partial(const fold *fold, const tni_expr *formula, uint16_t slot,
                                       given given) {
  const tni_expr *derivative = tni_derivative_of(fold->compiler, &fold->declaration->entry, formula,
                                                 make(fold, (tni_expr){TNI_PARTIAL, .slot = slot}),
                                                 formula == fold->form->finish);
  return apply(fold, derivative ? derivative : literal(fold, tn_value_int(0)), given, 0);
}

/* The totals that `finish` was given, from a copy of the entry that has none. Its numbers are
 * computed here, from the arguments as they were before they were widened. */
static const tni_expr *unfinished(const fold *fold) {
  tni_compiler *compiler = fold->compiler;
  const tni_entry *entry = &fold->declaration->entry;
  const tni_case *form = fold->form;
  tni_declaration *part = tni_new_part(compiler, fold->declaration);
  cut cut = {fold, &(given){0}, part, .transplant = {.compiler = compiler, .entry = &part->entry}};
  for (int32_t i = 0; i < entry->param_count; i++)
    add_operand(&cut, param(fold, i), widened(fold, param(fold, i)));
  add_operands(&cut, form->forward);
  tni_append(compiler, &cut.args, form->init);
  part->entry.roles.dim = entry->roles.dim;
  part->entry.roles.keepdim = entry->roles.keepdim;
  part->entry.roles.dtype = entry->roles.dtype;
  tni_case plain = {
      .kind = TNI_REDUCTION,
      .dtypes = form->dtypes | TNI_DTYPE_BIT(TN_FLOAT32),
      .rule = form->rule,
      .forward = tni_transplant_expr(&cut.transplant, form->forward),
      .init = tni_add_param(compiler, part, (tni_param){"init", .types = TNI_TYPE_NUMBER}),
      .combine = form->combine};
  tni_set_cases(compiler, &part->entry, &plain, 1);
  return tni_make_call(compiler, &part->entry, (const tni_expr *const *)cut.args.items,
                       cut.args.count, part->place);
}

static bool uses_total(tni_compiler *compiler, const tni_expr *expr, tni_list *lets) {
  if (!expr || (expr->kind == TNI_LET && !tni_append_new(compiler, lets, expr))) return false;
  tni_spend(compiler, TNI_VISIT);
  for (int32_t i = 0; i < expr->count; i++)
    if (uses_total(compiler, expr->items[i], lets)) return true;
  return expr->kind == TNI_PARTIAL && expr->slot == 0;
}

static const tni_expr *through_finish(const fold *fold, const tni_expr *grad) {
  tni_entry *entry = &fold->declaration->entry;
  const tni_expr *finish = fold->form->finish;
  const tni_expr *derivative = tni_derivative_of(fold->compiler, entry, finish,
                                                 make(fold, (tni_expr){.kind = TNI_PARTIAL}), true);
  if (!derivative) derivative = literal(fold, tn_value_int(0));
  given given = {widened(fold, grad),
                 .partials[1] = CALL(fold, reduced_count, fold->sizes, fold->dim)};
  if (uses_total(fold->compiler, derivative, &(tni_list){0})) given.partials[0] = unfinished(fold);
  return apply(fold, derivative, given, 0);
}

/* The running totals along the last axis of `lines`. */
static const tni_expr *running_totals(const fold *fold, const tni_expr *lines,
                                      const tni_expr *start) {
  tni_compiler *compiler = fold->compiler;
  tni_declaration *scan = fold->declaration;
  if (!scan->owner || fold->form->kind != TNI_SCAN) {
    scan = tni_new_part(compiler, fold->declaration);
    tni_case form = {.kind = TNI_SCAN, .dtypes = INEXACT, .combine = fold->form->combine};
    form.forward = tni_add_param(compiler, scan, (tni_param){"terms", .types = TNI_TYPE_TENSOR});
    form.init = tni_add_param(compiler, scan, (tni_param){"start", .types = TNI_TYPE_NUMBER});
    scan->entry.roles.dim =
        (int8_t)tni_add_param(compiler, scan, (tni_param){"dim", .types = TNI_TYPE_INT})->slot;
    tni_set_cases(compiler, &scan->entry, &form, 1);
  }
  const tni_expr *args[] = {lines, start, literal(fold, tn_value_int(-1))};
  return tni_make_call(compiler, &scan->entry, args, 3, scan->place);
}

/* Takes the terms as combined one by one, which needs no inverse of `combine`. */
static const tni_expr *through_combine(const fold *fold, const tni_expr *seeds) {
  const tni_case *form = fold->form;
  const tni_expr *last = literal(fold, tn_value_int(-1));
  const tni_expr *dtype = make(
      fold, (tni_expr){TNI_BUILTIN, TNI_BUILTIN_dtype, .types = TNI_TYPE_DTYPE, TNI_ITEMS(seeds)});
  const tni_expr *mapped = form->forward->kind == TNI_PARAM
                               ? form->forward
                               : apply(fold, form->forward, (given){.widens = true}, form->rule);
  const tni_expr *terms =
      named(fold, "terms", CALL(fold, lined_up, mapped, fold->sizes, fold->dim, dtype));
  const tni_expr *totals = named(fold, "totals", running_totals(fold, terms, form->init));
  const tni_expr *later =
      named(fold, "later", CALL(fold, slice, terms, last, literal(fold, tn_value_int(1))));
  const tni_expr *slopes =
      through_partial(fold, form->combine, 0,
                      (given){CALL(fold, ones_like, later),
                              .partials = {CALL(fold, slice, totals, last, NULL, last), later}});
  const tni_expr *adjoints =
      CALL(fold, through_totals, CALL(fold, lined_up, seeds, fold->sizes, fold->dim, dtype), slopes,
           literal(fold, tn_value_bool(form->kind == TNI_REDUCTION)));
  const tni_expr *lines = through_partial(
      fold, form->combine, 1,
      (given){adjoints, .partials = {CALL(fold, delay, totals, last, form->init), terms}});
  return CALL(fold, lined_down, lines, fold->sizes, fold->dim);
}

static bool adds(const tni_expr *combine) {
  return combine->kind == TNI_OPERATOR && combine->code == TNI_ADD &&
         combine->items[0]->kind == TNI_PARTIAL && combine->items[1]->kind == TNI_PARTIAL &&
         combine->items[0]->slot != combine->items[1]->slot;
}

/* The gradient of each term that is combined. */
static const tni_expr *gradient_of_terms(const fold *fold) {
  const tni_case *form = fold->form;
  const tni_expr *seeds = make(fold, (tni_expr){TNI_GRAD, .name = "grad"});
  if (form->finish) seeds = through_finish(fold, seeds);
  if (form->kind == TNI_REDUCTION)
    seeds = CALL(fold, expand, CALL(fold, unreduce, seeds, fold->sizes, fold->dim), fold->sizes);
  if (!adds(form->combine)) return through_combine(fold, named(fold, "seeds", seeds));
  return form->kind == TNI_SCAN ? CALL(fold, through_sums, seeds, fold->dim) : seeds;
}

const tni_gradient *tni_derive_fold(tni_compiler *compiler, tni_declaration *declaration,
                                    const tni_case *form) {
  tni_entry *entry = &declaration->entry;
  fold fold = {.compiler = compiler, .declaration = declaration, .form = form};
  fold.sizes = broadcast_sizes(&fold);
  fold.dim = entry->roles.dim == TNI_NO_PARAM ? literal(&fold, tn_value_of_tag(TN_TAG_NONE))
                                              : param(&fold, entry->roles.dim);
  const tni_expr *grad = named(&fold, "grad", gradient_of_terms(&fold));
  tni_gradient *gradients = tni_make(compiler, TNI_MAX_PARAMS, sizeof *gradients);
  for (int32_t i = 0; i < entry->param_count; i++) {
    if (!(entry->operands >> i & 1) || entry->params[i].flags & TNI_IS_MASK) continue;
    const tni_expr *derivative =
        tni_derivative_of(compiler, entry, form->forward, param(&fold, i), false);
    gradients[i].expr = derivative ? apply(&fold, derivative, (given){.grad = grad}, 0)
                                   : literal(&fold, tn_value_of_tag(TN_TAG_NONE));
    tni_find_uses(compiler, gradients[i].expr, &gradients[i]);
  }
  return gradients;
}
