/* Finds the chains in a user's composites, and makes each a formula. */
#include "lang/chain.h"
#include "lang/check.h"
#include "lang/inline.h"
#include "lang/parts.h"
#include "lang/rewrite.h"

typedef struct leaf {
  const tni_expr *expr;
  int32_t uses; /* by the chain */
  bool final;
} leaf;

/* A chain that grows from its last step towards its operands. */
typedef struct growth {
  int32_t link_count, leaf_count;
  leaf leaves[TNI_MAX_LEAVES];
} growth;

static bool add_leaf(growth *growth, const tni_expr *expr) {
  if (!expr || tni_literal_behind(expr)) return true;
  int32_t at = 0;
  while (at < growth->leaf_count && !tni_same_value(growth->leaves[at].expr, expr))
    at++;
  if (at == TNI_MAX_LEAVES) return false;
  if (at == growth->leaf_count) growth->leaves[growth->leaf_count++] = (leaf){.expr = expr};
  growth->leaves[at].uses++;
  return true;
}

/* A let that is also used elsewhere has to be stored anyway, so it stays a leaf. */
static bool take_in(const tni_pass *pass, growth *chain, int32_t at) {
  leaf *taken = &chain->leaves[at];
  const tni_expr *expr = taken->expr;
  bool is_let = expr->kind == TNI_LET;
  if (taken->final || (is_let && taken->uses < pass->references[expr->slot])) return false;
  const tni_expr *value = tni_behind_lets(expr);
  taken->final = !(is_let && value->kind == TNI_PARAM) && !tni_is_link(pass->compiler, value);
  if (taken->final) return false;
  tni_spend(pass->compiler, sizeof(growth) / 2);
  growth larger = {.link_count = chain->link_count + !is_let};
  for (int32_t i = 0; i < chain->leaf_count; i++)
    if (i != at) larger.leaves[larger.leaf_count++] = chain->leaves[i];
  for (int32_t i = 0; i < expr->count; i++)
    if (!add_leaf(&larger, expr->items[i])) return false;
  if (larger.link_count > TNI_MAX_LINKS) return false;
  *chain = larger;
  return true;
}

/* The newest leaf goes first, which keeps few of them open at a time. */
static const growth *grow(const tni_pass *pass, const tni_expr *root) {
  growth chain = {0};
  add_leaf(&chain, root);
  for (int32_t at = chain.leaf_count - 1; at >= 0; at--)
    if (take_in(pass, &chain, at)) at = chain.leaf_count;
  if (!chain.link_count) return NULL;
  growth *kept = tni_make(pass->compiler, 1, sizeof *kept);
  *kept = chain;
  return kept;
}

static tni_case stepwise_case(const tni_chain *chain, const tni_expr *steps) {
  return (tni_case){
      .stepwise = chain, .kind = TNI_COMPOSITE, .dtypes = TNI_ALL_DTYPES, .forward = steps};
}

static void make_pointwise(tni_compiler *compiler, tni_entry *entry, const tni_expr *formula) {
  const tni_chain *chain = tni_describe_chain(compiler, entry, formula);
  tni_case cases[] = {stepwise_case(chain, formula),
                      {.kind = TNI_POINTWISE,
                       .dtypes = TNI_ALL_DTYPES,
                       .rule = chain->rule | TNI_RULE_UNROUNDED,
                       .constant = chain->rule & TNI_RULE_BOOL,
                       .forward = formula}};
  tni_set_cases(compiler, entry, cases, 2);
}

/* Declares a part whose parameters are the leaves, and lists those as its arguments. */
static tni_declaration *cut_out(tni_pass *pass, const growth *chain, tni_transplant *transplant,
                                tni_list *args) {
  tni_compiler *compiler = pass->compiler;
  tni_declaration *part = tni_new_part(compiler, pass->declaration);
  *transplant = (tni_transplant){.compiler = compiler, .entry = &part->entry};
  for (int32_t i = 0; i < chain->leaf_count; i++) {
    const tni_expr *expr = chain->leaves[i].expr;
    const char *name = expr->kind == TNI_CALL
                           ? tni_make_text(compiler, "the result of %s", tni_short_name(expr->name))
                       : expr->name && *expr->name ? expr->name
                                                   : "an operand";
    tni_replace(transplant, expr,
                tni_add_param(compiler, part, (tni_param){.name = name, .types = expr->types}));
    tni_append(compiler, args, expr);
  }
  return part;
}

static const tni_expr *call_part(tni_pass *pass, tni_declaration *part, tni_list args,
                                 const tni_expr *replaced) {
  tni_result *result = tni_make(pass->compiler, 1, sizeof *result);
  *result = (tni_result){"result", replaced->types, TNI_NO_PARAM};
  part->entry.results = result;
  return tni_rewrite_items(pass, tni_make_call(pass->compiler, &part->entry,
                                               (const tni_expr *const *)args.items, args.count,
                                               replaced->place));
}

static const tni_expr *fuse_chain(tni_pass *pass, const growth *chain, const tni_expr *root) {
  tni_transplant transplant;
  tni_list args = {0};
  tni_declaration *part = cut_out(pass, chain, &transplant, &args);
  make_pointwise(pass->compiler, &part->entry, tni_transplant_expr(&transplant, root));
  return call_part(pass, part, args, root);
}

/* The chain that a call of `sum` or `mean` adds up, if it can become the reduction's map. */
static const growth *summed_chain(const tni_pass *pass, const tni_expr *call) {
  const tni_known *known = pass->compiler->known;
  const tni_entry *callee = call->callee;
  if ((callee != known->sum && callee != known->mean) || call->items[callee->roles.dtype])
    return NULL;
  const tni_expr *dim = call->items[callee->roles.dim];
  const tni_expr *terms = call->items[0];
  if ((dim && dim->types & TNI_TYPE_STRING) || terms->types != TNI_TYPE_TENSOR) return NULL;
  const growth *chain = grow(pass, terms);
  terms = tni_behind_lets(terms);
  return chain && !tni_is_test(pass->compiler, terms) ? chain : NULL;
}

static const tni_expr *fuse_sum(tni_pass *pass, const growth *chain, const tni_expr *call) {
  tni_compiler *compiler = pass->compiler;
  const tni_entry *callee = call->callee;
  tni_transplant transplant;
  tni_list args = {0};
  tni_declaration *part = cut_out(pass, chain, &transplant, &args);
  tni_entry *entry = &part->entry;
  const tni_expr *inner[TNI_MAX_PARAMS] = {tni_transplant_expr(&transplant, call->items[0])};
  entry->roles.dim = (int8_t)args.count;
  entry->roles.keepdim = (int8_t)(args.count + 1);
  const int8_t roles[] = {callee->roles.dim, callee->roles.keepdim};
  for (size_t i = 0; i < sizeof roles; i++) {
    inner[roles[i]] = tni_add_param(compiler, part, callee->params[roles[i]]);
    tni_append(compiler, &args, call->items[roles[i]]);
  }
  const tni_chain *steps = tni_describe_chain(compiler, entry, inner[0]);
  tni_substitution placing = {.compiler = compiler, .place = call->place};
  tni_case cases[] = {stepwise_case(steps, tni_make_call(compiler, callee, inner,
                                                         callee->param_count, call->place)),
                      {.kind = TNI_REDUCTION,
                       .dtypes = TNI_FLOATING_DTYPES | TNI_COMPLEX_DTYPES,
                       .forward = inner[0],
                       .init = callee->cases[0].init,
                       .combine = tni_substitute(&placing, callee->cases[0].combine),
                       .finish = tni_substitute(&placing, callee->cases[0].finish)}};
  tni_set_cases(compiler, entry, cases, 2);
  return call_part(pass, part, args, call);
}

static const tni_expr *fuse(tni_pass *pass, const tni_expr *expr) {
  if (expr->kind == TNI_LET) return tni_rewrite_items(pass, expr);
  const growth *chain = expr->kind == TNI_CALL ? summed_chain(pass, expr) : NULL;
  if (chain) return fuse_sum(pass, chain, expr);
  chain = grow(pass, expr);
  return chain && chain->link_count > 1 ? fuse_chain(pass, chain, expr)
                                        : tni_rewrite_items(pass, expr);
}

/* Whether the leaves are just the tensor parameters, and numbers that do not depend on elements. */
static bool is_whole_entry(const tni_pass *pass, const growth *chain) {
  const tni_entry *entry = &pass->declaration->entry;
  uint32_t operands = 0;
  for (int32_t i = 0; i < chain->leaf_count; i++) {
    const tni_expr *expr = chain->leaves[i].expr;
    if (expr->kind == TNI_PARAM) {
      operands |= entry->operands & 1u << expr->slot;
      continue;
    }
    tni_gradient uses = {0};
    tni_find_uses(pass->compiler, expr, &uses);
    if (expr->types & ~TNI_TYPE_NUMBER || uses.elements & entry->operands ||
        tni_may_write(pass->compiler, expr) || tni_may_draw(pass->compiler, expr))
      return false;
  }
  for (int32_t i = 0; i < entry->param_count; i++)
    if (entry->params[i].types & TNI_TYPE_TENSORS) return false;
  return operands == entry->operands;
}

static bool infer_pointwise(const tni_pass *pass) {
  tni_entry *entry = &pass->declaration->entry;
  const tni_case *form = &entry->cases[0];
  if (!pass->declaration->infers_kind || pass->writes || pass->declaration->cases.count ||
      form->gradients || form->constant || form->dtypes != TNI_ALL_DTYPES || entry->writes ||
      entry->result_count > 1 || entry->results[0].types != TNI_TYPE_TENSOR)
    return false;
  for (int32_t i = 0; i < entry->step_count; i++)
    if (!entry->steps[i].message) return false;
  const growth *chain = grow(pass, form->forward);
  if (!chain || !is_whole_entry(pass, chain)) return false;
  tni_transplant transplant = {.compiler = pass->compiler, .entry = entry};
  for (int32_t i = 0; i < chain->leaf_count; i++) {
    const tni_expr *expr = chain->leaves[i].expr;
    if (expr->kind == TNI_PARAM) continue;
    tni_expr *number = tni_make_let(pass->compiler, entry, "a number", expr);
    number->code = true;
    tni_replace(&transplant, expr, number);
  }
  make_pointwise(pass->compiler, entry, tni_transplant_expr(&transplant, form->forward));
  return true;
}

static void fuse_entry(tni_compiler *compiler, tni_declaration *declaration, bool on_gradients) {
  compiler->in_hand = declaration->place;
  tni_expand_calls(compiler, declaration, on_gradients);
  tni_pass pass = tni_start_pass(compiler, declaration, on_gradients);
  pass.rewrite = fuse;
  if (on_gradients || !infer_pointwise(&pass)) tni_run_pass(&pass);
}

void tni_fuse(tni_compiler *compiler, tni_list order) {
  for (int on_gradients = 0; on_gradients < 2; on_gradients++)
    for (int32_t i = 0; i < order.count; i++)
      fuse_entry(compiler, order.items[i], on_gradients);
}
