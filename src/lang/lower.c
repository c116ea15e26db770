/* From a checked expression to a program. */
#include "lang/builder.h"
#include "lang/inline.h"

enum { MOST_STEPS = 200000, DEEPEST = 2000, MOST_LAZY_CALLS = 12 };

typedef struct lowerer {
  tni_builder builder;
  const tni_entry *entry;
  tni_formula *formula;
  tni_list lets, values; /* the value of each let that has been lowered */
  int32_t calls, steps, depth;
} lowerer;

static int32_t lower(lowerer *lowerer, const tni_expr *expr);

static _Noreturn void refuse(lowerer *lowerer, const char *what) {
  tni_reject(lowerer->builder.compiler, lowerer->builder.place, "a formula cannot use %s", what);
}

static int32_t lower_operand(lowerer *lowerer, const tni_expr *expr) {
  tni_builder *builder = &lowerer->builder;
  tni_kernel *kernel = &lowerer->formula->kernel;
  const tni_expr **operands = lowerer->formula->operands;
  if (!(expr->types & (TNI_TYPE_TENSOR | TNI_TYPE_NUMBER)))
    refuse(lowerer, tni_make_text(builder->compiler, "'%s'; let a case decide on it", expr->name));
  int32_t number = 0;
  while (number < kernel->operand_count &&
         (operands[number]->kind != expr->kind || operands[number]->slot != expr->slot))
    number++;
  if (number == TNI_MAX_OPERANDS) refuse(lowerer, "over 16 operands");
  if (number == kernel->operand_count) operands[kernel->operand_count++] = expr;

  if (expr->kind == TNI_PARAM && lowerer->entry->params[expr->slot].flags & TNI_IS_MASK) {
    kernel->masks |= 1u << number;
    return tni_build_operand(builder, number, TNI_CLASS_MASK);
  }
  int32_t value = tni_build_operand(builder, number, tni_operand_class(builder));
  if (expr->types & (TNI_TYPE_TENSOR | TNI_TYPE_COMPLEX)) return value;
  return tni_build_primitive(builder, TNI_PRIMITIVE_real, &value);
}

static int32_t lower_let(lowerer *lowerer, const tni_expr *let) {
  if (let->code) return lower_operand(lowerer, let);
  tni_compiler *compiler = lowerer->builder.compiler;
  int32_t known = tni_position_in(compiler, &lowerer->lets, let);
  if (known >= 0) return *(int32_t *)lowerer->values.items[known];
  int32_t *value = tni_make(compiler, 1, sizeof *value);
  *value = lower(lowerer, let->items[0]);
  tni_append(compiler, &lowerer->lets, let);
  tni_append(compiler, &lowerer->values, value);
  return *value;
}

static int32_t lower_primitive(lowerer *lowerer, const tni_expr *expr, tni_primitive code,
                               bool swapped) {
  int32_t inputs[3] = {0};
  for (int32_t i = 0; i < expr->count; i++)
    inputs[swapped ? 1 - i : i] = lower(lowerer, expr->items[i]);
  return tni_build_primitive(&lowerer->builder, code, inputs);
}

static int32_t lower_logic(lowerer *lowerer, const tni_expr *expr, tni_primitive code) {
  tni_builder *builder = &lowerer->builder;
  int32_t left = tni_build_conversion(builder, lower(lowerer, expr->items[0]), TNI_CLASS_MASK);
  bool settled = code == TNI_STEP_NOT || tni_constant_truth(builder, left) == (code == TNI_STEP_OR);
  return tni_build_logic(builder, code, left, settled ? left : lower(lowerer, expr->items[1]));
}

static int32_t lower_operator(lowerer *lowerer, const tni_expr *expr) {
  int decided = expr->code == TNI_EQUAL || expr->code == TNI_NOT_EQUAL ? tni_decide(expr) : -1;
  if (decided >= 0) return tni_build_constant(&lowerer->builder, tn_value_bool(decided));
  switch (expr->code) {
  case TNI_OR: return lower_logic(lowerer, expr, TNI_STEP_OR);
  case TNI_AND: return lower_logic(lowerer, expr, TNI_STEP_AND);
  case TNI_NOT: return lower_logic(lowerer, expr, TNI_STEP_NOT);
  case TNI_EQUAL: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_eq, false);
  case TNI_NOT_EQUAL: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_ne, false);
  case TNI_LESS: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_lt, false);
  case TNI_LESS_EQUAL: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_le, false);
  case TNI_GREATER: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_lt, true);
  case TNI_GREATER_EQUAL: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_le, true);
  case TNI_ADD: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_add, false);
  case TNI_SUBTRACT: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_sub, false);
  case TNI_MULTIPLY: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_mul, false);
  case TNI_DIVIDE: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_div, false);
  case TNI_NEGATE: return lower_primitive(lowerer, expr, TNI_PRIMITIVE_neg, false);
  default:
    refuse(lowerer, tni_make_text(lowerer->builder.compiler, "'%s' here; name its value in a let",
                                  tni_operator_symbols[expr->code]));
  }
}

static int32_t lower_select(lowerer *lowerer, const tni_expr *expr) {
  tni_builder *builder = &lowerer->builder;
  int32_t condition = tni_build_conversion(builder, lower(lowerer, expr->items[0]), TNI_CLASS_MASK);
  int known = tni_constant_truth(builder, condition);
  if (known >= 0) return lower(lowerer, expr->items[known ? 1 : 2]);
  int32_t if_true = lower(lowerer, expr->items[1]);
  return tni_build_select(builder, condition, if_true, lower(lowerer, expr->items[2]));
}

typedef struct inlined {
  const tni_expr *forward;
  tni_list operands; /* the arguments that are computed from tensors */
  bool gives_bool;
} inlined;

/* Not inlined itself, so that the substitution is off the stack before the recursion goes on. */
__attribute__((noinline)) static inlined inline_call(tni_compiler *compiler, const tni_expr *call) {
  tni_substitution substitution = {.compiler = compiler};
  const tni_case *form = tni_prepare_inlining(&substitution, call);
  inlined inlined = {tni_substitute(&substitution, form->forward),
                     .gives_bool = form->rule & TNI_RULE_BOOL};
  for (int32_t i = 0; i < call->count; i++) {
    const tni_expr *argument = substitution.params[i];
    if (argument->kind == TNI_LET && argument->types & TNI_TYPE_TENSOR)
      tni_append(compiler, &inlined.operands, argument);
  }
  return inlined;
}

static int32_t lower_call(lowerer *lowerer, const tni_expr *call) {
  tni_compiler *compiler = lowerer->builder.compiler;
  inlined inlined = inline_call(compiler, call);
  /* An argument is lowered where the callee first uses it, since it may never. In a long chain of
   * calls, that would take the stack of all the callees at once. */
  for (int32_t i = 0; lowerer->calls >= MOST_LAZY_CALLS && i < inlined.operands.count; i++)
    lower(lowerer, inlined.operands.items[i]);
  if (++lowerer->calls > TNI_MAX_CALL_DEPTH)
    tni_reject(compiler, call->place,
               "%s is defined in terms of itself, or calls nest over %d deep", call->name,
               TNI_MAX_CALL_DEPTH);
  int32_t value = lower(lowerer, inlined.forward);
  lowerer->calls--;
  if (inlined.gives_bool) return tni_build_conversion(&lowerer->builder, value, TNI_CLASS_MASK);
  return value;
}

/* The built-in functions that describe a type. */
static int32_t lower_builtin(lowerer *lowerer, const tni_expr *expr) {
  tni_builder *builder = &lowerer->builder;
  if (!expr->count) refuse(lowerer, "recording(); let a case decide on it");
  if (tni_builtins[expr->code].is_fact || !(expr->items[0]->types & ~TNI_TYPE_DTYPE))
    refuse(lowerer, "this fact about a tensor here; name it in a let, or let a case decide on it");
  int32_t operand = lower(lowerer, expr->items[0]);
  tni_class class = tni_instruction_at(builder, operand).class;
  tn_dtype dtype = class == TNI_CLASS_MASK ? TN_BOOL : tni_compute_dtype(builder->type);
  if (class == TNI_CLASS_REAL) dtype = tni_real_dtype(dtype);
  tn_value fact = tni_dtype_fact((tni_builtin)expr->code, dtype);
  if (fact.tag != TN_TAG_NONE) return tni_build_constant(builder, fact);
  if (expr->code == TNI_BUILTIN_float && class == TNI_CLASS_REAL) return operand;
  refuse(lowerer, tni_make_text(builder->compiler, "%s here; name its value in a let", expr->name));
}

static int32_t lower_by_kind(lowerer *lowerer, const tni_expr *expr) {
  static const tni_primitive parts[] = {TNI_PRIMITIVE_real, TNI_PRIMITIVE_imag, TNI_PRIMITIVE_conj};
  switch (expr->kind) {
  case TNI_LITERAL:
    if (!(expr->types & TNI_TYPE_NUMBER)) refuse(lowerer, "this; let a case decide on it");
    return tni_build_constant(&lowerer->builder, expr->value);
  case TNI_PARAM:
  case TNI_RESULT:
  case TNI_GRAD:
  case TNI_PARTIAL: return lower_operand(lowerer, expr);
  case TNI_LET: return lower_let(lowerer, expr);
  case TNI_OPERATOR: return lower_operator(lowerer, expr);
  case TNI_SELECT: return lower_select(lowerer, expr);
  case TNI_CALL: return lower_call(lowerer, expr);
  case TNI_BUILTIN: return lower_builtin(lowerer, expr);
  case TNI_PRIMITIVE: return lower_primitive(lowerer, expr, (tni_primitive)expr->code, false);
  case TNI_PART: return lower_primitive(lowerer, expr, parts[expr->code], false);
  default: refuse(lowerer, expr->kind == TNI_IS ? "'is'; let a case decide on it" : "a list");
  }
}

static int32_t lower(lowerer *lowerer, const tni_expr *expr) {
  const tni_place *outer = lowerer->builder.place;
  if (expr->place) lowerer->builder.place = expr->place;
  if (++lowerer->steps > MOST_STEPS) refuse(lowerer, "so many steps");
  if (++lowerer->depth > DEEPEST) refuse(lowerer, "calls and lets that nest so deep");
  tni_spend(lowerer->builder.compiler, TNI_VISIT);
  int32_t value = lower_by_kind(lowerer, expr);
  lowerer->depth--;
  lowerer->builder.place = outer;
  return value;
}

void tni_lower(tni_compiler *compiler, const tni_entry *entry, tni_formula *formula,
               const tni_expr *expr, tni_compute type, uint8_t rule) {
  compiler->lowering = type;
  tni_program *program = tni_make(compiler, 1, sizeof *program);
  lowerer lowerer = {{compiler, expr->place, type, program}, .entry = entry, .formula = formula};
  tni_class class = tni_operand_class(&lowerer.builder);
  if (rule & TNI_RULE_REAL && class == TNI_CLASS_COMPLEX) class = TNI_CLASS_REAL;
  if (rule & TNI_RULE_BOOL) class = TNI_CLASS_MASK;
  int32_t count = formula->kernel.output_count;
  for (int32_t i = 0; i < count; i++)
    program->outputs[i] = tni_build_conversion(
        &lowerer.builder, lower(&lowerer, count > 1 ? expr->items[i] : expr), class);
  formula->programs[type] = program;
}
