/* Adding instructions to a program. Values are positions in it. Operands are brought to one class,
 * constants are folded, and an instruction that is already there is not added again. */
#ifndef TENON_LANG_BUILDER_H
#define TENON_LANG_BUILDER_H

#include "lang/formula.h"

typedef struct tni_builder {
  tni_compiler *compiler;
  const tni_place *place; /* of what is being built */
  tni_compute type;
  tni_program *program;
} tni_builder;

/* The class of the operands that are not masks. */
tni_class tni_operand_class(const tni_builder *builder);

tni_instruction tni_instruction_at(const tni_builder *builder, int32_t value);

int32_t tni_build_operand(tni_builder *builder, int32_t number, tni_class class);
int32_t tni_build_constant(tni_builder *builder, tn_value number);
int32_t tni_build_conversion(tni_builder *builder, int32_t value, tni_class class);
int32_t tni_build_primitive(tni_builder *builder, tni_primitive code, const int32_t *inputs);
int32_t tni_build_select(tni_builder *builder, int32_t condition, int32_t if_true,
                         int32_t if_false);

/* `code` is TNI_STEP_AND, TNI_STEP_OR, or TNI_STEP_NOT, which ignores `b`. */
int32_t tni_build_logic(tni_builder *builder, tni_primitive code, int32_t a, int32_t b);

/* 1 or 0 if `value` is a constant mask, and otherwise -1. */
int tni_constant_truth(const tni_builder *builder, int32_t value);

#endif
