#include "lang/builder.h"

#include <string.h>

#define SAME TNI_CLASS_SAME
#define INTEGER TNI_CLASS_INTEGER
#define REAL TNI_CLASS_REAL
#define COMPLEX TNI_CLASS_COMPLEX
#define MASK TNI_CLASS_MASK

const tni_primitive_info tni_primitives[TNI_PRIMITIVE_COUNT] = {
#define PRIMITIVE(name, ...) {#name, __VA_ARGS__},
#include "lang/primitives.def"
};

tni_class tni_operand_class(const tni_builder *builder) {
  return builder->type == TNI_C128 ? COMPLEX : builder->type < TNI_C128 ? REAL : INTEGER;
}

/* The class that a truth value or a literal starts out in. */
static tni_class plain_class(const tni_builder *builder) {
  return tni_operand_class(builder) == INTEGER ? INTEGER : REAL;
}

tni_instruction tni_instruction_at(const tni_builder *builder, int32_t value) {
  return *(const tni_instruction *)builder->program->instructions.items[value];
}

static tni_class class_of(const tni_builder *builder, int32_t value) {
  return tni_instruction_at(builder, value).class;
}

static bool same_instruction(const tni_instruction *a, const tni_instruction *b) {
  if (a->code != b->code) return false;
  bool same_real =
      a->real == b->real ? signbit(a->real) == signbit(b->real) : isnan(a->real) && isnan(b->real);
  return a->class == b->class && a->integer == b->integer && same_real &&
         memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
}

static int32_t add(tni_builder *builder, tni_instruction instruction) {
  tni_list *instructions = &builder->program->instructions;
  int32_t first = 0; /* its twin could only come after its inputs */
  for (int i = 0; i < 3; i++)
    if (instruction.inputs[i] >= first) first = instruction.inputs[i] + 1;
  int32_t at = first;
  while (at < instructions->count && !same_instruction(instructions->items[at], &instruction))
    at++;
  tni_spend(builder->compiler, (size_t)(at - first));
  if (at < instructions->count) return at;
  if (instructions->count == TNI_LONGEST_PROGRAM)
    tni_reject(builder->compiler, builder->place, "this formula has over %d steps",
               TNI_LONGEST_PROGRAM);
  tni_instruction *kept = tni_make(builder->compiler, 1, sizeof *kept);
  *kept = instruction;
  tni_append(builder->compiler, instructions, kept);
  return instructions->count - 1;
}

static int32_t step(tni_builder *builder, tni_primitive code, tni_class class, int32_t a, int32_t b,
                    int32_t c) {
  return add(builder, (tni_instruction){code, class, .inputs = {a, b, c}});
}

static int32_t constant(tni_builder *builder, tni_class class, int64_t integer, double real) {
  return add(builder, (tni_instruction){TNI_STEP_CONSTANT, class, {-1, -1, -1}, integer, real});
}

int32_t tni_build_operand(tni_builder *builder, int32_t number, tni_class class) {
  return add(builder, (tni_instruction){TNI_STEP_OPERAND, class, {-1, -1, -1}, number, 0});
}

int32_t tni_build_constant(tni_builder *builder, tn_value number) {
  if (number.tag == TN_TAG_BOOL) return constant(builder, MASK, number.integer, 0);
  if (number.tag == TN_TAG_COMPLEX) {
    int32_t parts[] = {constant(builder, REAL, 0, number.parts[0]),
                       constant(builder, REAL, 0, number.parts[1])};
    return tni_build_primitive(builder, TNI_PRIMITIVE_complex, parts);
  }
  bool whole = number.tag == TN_TAG_INT;
  if (plain_class(builder) == REAL)
    return constant(builder, REAL, 0, whole ? (double)number.integer : number.real);
  if (!whole && !(fabs(number.real) < 0x1p63 && number.real == trunc(number.real)))
    tni_reject(builder->compiler, builder->place, "%g is not an integer, but this runs on %s",
               number.real, tn_dtype_name(tni_compute_dtype(builder->type)));
  int64_t integer = whole ? number.integer : (int64_t)number.real;
  if (builder->type == TNI_I32 && integer != (int32_t)integer)
    tni_reject(builder->compiler, builder->place, "this does not fit in int32, which it runs on");
  return constant(builder, INTEGER, integer, 0);
}

int tni_constant_truth(const tni_builder *builder, int32_t value) {
  tni_instruction found = tni_instruction_at(builder, value);
  return found.code == TNI_STEP_CONSTANT && found.class == MASK ? (int)found.integer : -1;
}

int32_t tni_build_conversion(tni_builder *builder, int32_t value, tni_class class) {
  tni_class from = class_of(builder, value);
  if (from == class) return value;
  int32_t zero = tni_build_constant(builder, tn_value_int(0));
  if (class == MASK)
    return tni_build_primitive(builder, TNI_PRIMITIVE_ne, (int32_t[]){value, zero});
  if (from == MASK)
    return tni_build_conversion(
        builder,
        tni_build_select(builder, value, tni_build_constant(builder, tn_value_int(1)), zero),
        class);
  if (class == COMPLEX) return step(builder, TNI_PRIMITIVE_complex, COMPLEX, value, zero, -1);
  tni_reject(builder->compiler, builder->place, "this must be real, but may be complex");
}

int32_t tni_build_logic(tni_builder *builder, tni_primitive code, int32_t a, int32_t b) {
  a = tni_build_conversion(builder, a, MASK);
  int known = tni_constant_truth(builder, a);
  if (code == TNI_STEP_NOT)
    return known < 0 ? step(builder, code, MASK, a, -1, -1) : constant(builder, MASK, !known, 0);
  b = tni_build_conversion(builder, b, MASK);
  int settling = code == TNI_STEP_OR;
  if (known >= 0) return known == settling ? a : b;
  known = tni_constant_truth(builder, b);
  if (known >= 0) return known == settling ? b : a;
  return step(builder, code, MASK, a, b, -1);
}

static tni_class widest_class(const tni_builder *builder, const int32_t *values, int count) {
  for (int i = 0; i < count; i++)
    if (class_of(builder, values[i]) == COMPLEX) return COMPLEX;
  return plain_class(builder);
}

int32_t tni_build_select(tni_builder *builder, int32_t condition, int32_t if_true,
                         int32_t if_false) {
  condition = tni_build_conversion(builder, condition, MASK);
  int known = tni_constant_truth(builder, condition);
  if (known >= 0 || if_true == if_false) return known ? if_true : if_false;
  if (class_of(builder, if_true) == MASK && class_of(builder, if_false) == MASK) {
    int32_t otherwise = tni_build_logic(builder, TNI_STEP_NOT, condition, -1);
    if_true = tni_build_logic(builder, TNI_STEP_AND, condition, if_true);
    if_false = tni_build_logic(builder, TNI_STEP_AND, otherwise, if_false);
    return tni_build_logic(builder, TNI_STEP_OR, if_true, if_false);
  }
  tni_class class = widest_class(builder, (int32_t[]){if_true, if_false}, 2);
  if_true = tni_build_conversion(builder, if_true, class);
  if_false = tni_build_conversion(builder, if_false, class);
  return step(builder, TNI_STEP_SELECT, class, condition, if_true, if_false);
}

/* Constants are combined in double precision, and rounded to the compute type once. */
static int32_t fold(tni_builder *builder, tni_primitive code, const int32_t *inputs, int count) {
  double x[3] = {0};
  for (int i = 0; i < count; i++) {
    tni_instruction input = tni_instruction_at(builder, inputs[i]);
    if (input.code != TNI_STEP_CONSTANT || input.class != REAL) return -1;
    x[i] = input.real;
  }
  switch (code) {
  case TNI_PRIMITIVE_add: return constant(builder, REAL, 0, x[0] + x[1]);
  case TNI_PRIMITIVE_sub: return constant(builder, REAL, 0, x[0] - x[1]);
  case TNI_PRIMITIVE_mul: return constant(builder, REAL, 0, x[0] * x[1]);
  case TNI_PRIMITIVE_div: return constant(builder, REAL, 0, x[0] / x[1]);
  case TNI_PRIMITIVE_neg: return constant(builder, REAL, 0, -x[0]);
  case TNI_PRIMITIVE_sqrt: return constant(builder, REAL, 0, sqrt(x[0]));
  case TNI_PRIMITIVE_exp: return constant(builder, REAL, 0, exp(x[0]));
  case TNI_PRIMITIVE_log: return constant(builder, REAL, 0, log(x[0]));
  case TNI_PRIMITIVE_pow: return constant(builder, REAL, 0, pow(x[0], x[1]));
  case TNI_PRIMITIVE_eq: return constant(builder, MASK, x[0] == x[1], 0);
  case TNI_PRIMITIVE_ne: return constant(builder, MASK, x[0] != x[1], 0);
  case TNI_PRIMITIVE_lt: return constant(builder, MASK, x[0] < x[1], 0);
  case TNI_PRIMITIVE_le: return constant(builder, MASK, x[0] <= x[1], 0);
  default: return -1;
  }
}

static bool is_one(const tni_builder *builder, int32_t value) {
  tni_instruction found = tni_instruction_at(builder, value);
  return found.code == TNI_STEP_CONSTANT && (found.real == 1 || found.integer == 1);
}

/* A real factor is applied to each part, which is cheaper, and makes no NaN out of an infinity. */
static int32_t simplify(tni_builder *builder, tni_primitive code, int32_t a, int32_t b) {
  bool multiplies = code == TNI_PRIMITIVE_mul;
  if (!multiplies && code != TNI_PRIMITIVE_div) return -1;
  if (multiplies && (is_one(builder, a) || class_of(builder, a) < class_of(builder, b))) {
    int32_t first = a;
    a = b;
    b = first;
  }
  if (is_one(builder, b) && (multiplies || class_of(builder, a) != INTEGER)) return a;
  if (class_of(builder, a) != COMPLEX || class_of(builder, b) != REAL) return -1;
  return step(builder, multiplies ? TNI_STEP_SCALE : TNI_STEP_UNSCALE, COMPLEX, a, b, -1);
}

int32_t tni_build_primitive(tni_builder *builder, tni_primitive code, const int32_t *inputs) {
  const tni_primitive_info *info = &tni_primitives[code];
  int32_t values[3] = {-1, -1, -1};
  memcpy(values, inputs, (size_t)info->operands * sizeof *values);
  for (int i = 0; i < info->operands; i++)
    if (class_of(builder, values[i]) == MASK)
      values[i] = tni_build_conversion(builder, values[i], plain_class(builder));
  tni_class class = widest_class(builder, values, info->operands);
  if (info->classes == COMPLEX && class != COMPLEX)
    return code == TNI_PRIMITIVE_imag ? tni_build_constant(builder, tn_value_int(0)) : values[0];
  if (!(info->classes & class) || (info->result == COMPLEX && builder->type != TNI_C128))
    tni_reject(builder->compiler, builder->place,
               "'%s' cannot run on %s; leave that out of the dtypes, or branch on it", info->name,
               tn_dtype_name(tni_compute_dtype(builder->type)));

  int32_t simpler = fold(builder, code, values, info->operands);
  if (simpler < 0) simpler = simplify(builder, code, values[0], values[1]);
  if (simpler >= 0) return simpler;
  for (int i = 0; i < info->operands; i++)
    values[i] = tni_build_conversion(builder, values[i], class);
  tni_class result =
      info->result == SAME || (info->result == REAL && class == INTEGER) ? class : info->result;
  return step(builder, code, result, values[0], values[1], values[2]);
}
