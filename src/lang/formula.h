/* The formula IR: a formula as a straight line of primitives for one compute type, with calls
 * inlined, constants folded, and nothing computed twice. Every back end starts from this. */
#ifndef TENON_LANG_FORMULA_H
#define TENON_LANG_FORMULA_H

#include "lang/compiler.h"

typedef enum tni_primitive {
#define PRIMITIVE(name, ...) TNI_PRIMITIVE_##name,
#include "lang/primitives.def"
#undef PRIMITIVE
  TNI_PRIMITIVE_COUNT,
  /* The other steps of a program. */
  TNI_STEP_OPERAND,
  TNI_STEP_CONSTANT,
  TNI_STEP_SELECT,
  TNI_STEP_AND,
  TNI_STEP_OR,
  TNI_STEP_NOT,
  TNI_STEP_SCALE,  /* a complex number times a real one */
  TNI_STEP_UNSCALE /* or over it */
} tni_primitive;

/* The class of a value. A program on complex numbers has real values too. */
typedef enum tni_class {
  TNI_CLASS_SAME = 0,
  TNI_CLASS_INTEGER = 1,
  TNI_CLASS_REAL = 2,
  TNI_CLASS_COMPLEX = 4,
  TNI_CLASS_MASK = 8
} tni_class;

typedef struct tni_primitive_info {
  const char *name;
  int operands;
  int classes;
  tni_class result;
} tni_primitive_info;

extern const tni_primitive_info tni_primitives[TNI_PRIMITIVE_COUNT];

typedef struct tni_instruction {
  tni_primitive code;
  tni_class class;
  int32_t inputs[3]; /* earlier instructions, or -1 */
  int64_t integer;   /* the number of an operand, or a constant integer or mask */
  double real;
} tni_instruction;

enum { TNI_LONGEST_PROGRAM = 4096 };

typedef struct tni_program {
  tni_list instructions; /* some of which no output may need */
  int32_t outputs[TNI_MAX_RESULTS];
} tni_program;

/* A formula, for every type that it runs on. The kernel comes first so that an entry's pointer to
 * it leads back here; its loops are for a back end to fill in. */
typedef struct tni_formula {
  tni_kernel kernel;
  const char *role; /* "forward", "combine", "finish", or the parameter whose gradient it is */
  int32_t case_index;
  const tni_expr *operands[TNI_MAX_OPERANDS];
  const tni_program *programs[TNI_COMPUTE_COUNT];
} tni_formula;

/* What a step costs beyond the cheapest, roughly, in additions. */
int tni_cost_of(tni_primitive code);

/* Gives each formula of the entry its kernel, and lists them in the declaration. */
void tni_lower_entry(tni_compiler *compiler, tni_declaration *declaration);

/* Adds the program of `expr`, or of each of its items for several outputs, to `formula`. The
 * outputs are brought to what `rule` gives. */
void tni_lower(tni_compiler *compiler, const tni_entry *entry, tni_formula *formula,
               const tni_expr *expr, tni_compute type, uint8_t rule);

#endif
