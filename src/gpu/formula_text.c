#include "gpu/formula_text.h"

#include <math.h>

#include "base/memory.h"
#include "emit/c_text.h"

#define SIXTEEN(p)                                                                                 \
  p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9", p "10", p "11", p "12",    \
      p "13", p "14", p "15"

const char *const tni_operand_ports[TNI_MAX_OPERANDS] = {SIXTEEN("a")};
const char *const tni_finish_ports[TNI_MAX_OPERANDS] = {SIXTEEN("n")};
const char *const tni_result_ports[TNI_MAX_RESULTS] = {"r0", "r1", "r2", "r3",
                                                       "r4", "r5", "r6", "r7"};

typedef struct writer {
  tni_text *out;
  const tni_program *program;
  tni_compute type;
  tni_formula_use use;
  int32_t output_count;
} writer;

static const tni_instruction *step_at(const writer *writer, int32_t at) {
  return writer->program->instructions.items[at];
}

static const char *type_of(tni_class class) {
  return class == TNI_CLASS_MASK ? "bool" : class == TNI_CLASS_INTEGER ? "whole" : "real";
}

/* A shader compiler may fold x * 0 or regroup a sum, unless it cannot see the constant. */
static void add_real(const writer *writer, double real) {
  if (writer->type == TNI_F32) real = (float)real;
  if (isnan(real)) {
    OUT(writer->out, "not_a_number()");
    return;
  }
  OUT(writer->out, "%s", signbit(real) ? "real_neg(" : "");
  OUT(writer->out, "%s", isinf(real) ? "infinity(" : "opaque(");
  if (!isinf(real)) tni_text_add_float(writer->out, fabs(real));
  OUT(writer->out, "%s", signbit(real) ? "))" : ")");
}

static void add_constant(const writer *writer, const tni_instruction *step) {
  if (step->class == TNI_CLASS_REAL)
    add_real(writer, step->real);
  else if (step->class == TNI_CLASS_MASK)
    OUT(writer->out, "%s", step->integer ? "true" : "false");
  else if (step->integer == INT64_MIN)
    OUT(writer->out, "whole(-%lld - 1)", (long long)INT64_MAX);
  else
    OUT(writer->out, "whole(%lld)", (long long)step->integer);
}

static void add_operand(const writer *writer, int64_t number) {
  if (writer->use >= TNI_USE_COMBINE && number < 2)
    OUT(writer->out, "%s", number ? "b" : "a");
  else if (writer->use == TNI_USE_FINISH)
    OUT(writer->out, "load_%s(0)", tni_finish_ports[number]);
  else
    OUT(writer->out, "load_%s(i)", tni_operand_ports[number]);
}

static void add_value(const writer *writer, const tni_instruction *step) {
  const int32_t *in = step->inputs;
  switch (step->code) {
  case TNI_STEP_OPERAND: add_operand(writer, step->integer); return;
  case TNI_STEP_CONSTANT: add_constant(writer, step); return;
  case TNI_STEP_SELECT: OUT(writer->out, "select(v%d, v%d, v%d)", in[2], in[1], in[0]); return;
  case TNI_STEP_AND: OUT(writer->out, "v%d && v%d", in[0], in[1]); return;
  case TNI_STEP_OR: OUT(writer->out, "v%d || v%d", in[0], in[1]); return;
  case TNI_STEP_NOT: OUT(writer->out, "!v%d", in[0]); return;
  default: break;
  }
  const tni_primitive_info *info = &tni_primitives[step->code];
  OUT(writer->out, "%s_%s(", type_of(step_at(writer, in[0])->class), info->name);
  for (int i = 0; i < info->operands; i++)
    OUT(writer->out, "%sv%d", i ? ", " : "", in[i]);
  OUT(writer->out, ")");
}

/* Only the steps that an output needs. */
static void add_steps(const writer *writer) {
  bool needed[TNI_LONGEST_PROGRAM] = {0};
  int32_t count = writer->program->instructions.count;
  for (int32_t i = 0; i < writer->output_count; i++)
    needed[writer->program->outputs[i]] = true;
  for (int32_t at = count; at-- > 0;)
    for (int i = 0; i < 3 && needed[at]; i++)
      if (step_at(writer, at)->inputs[i] >= 0) needed[step_at(writer, at)->inputs[i]] = true;
  for (int32_t at = 0; at < count; at++) {
    const tni_instruction *step = step_at(writer, at);
    if (!needed[at]) continue;
    if (step->code == TNI_PRIMITIVE_quotient || step->code == TNI_PRIMITIVE_residue)
      OUT(writer->out, "  if (v%d == 0) { store_fault(0, 0); }\n", step->inputs[1]);
    OUT(writer->out, "  let v%d = ", at);
    add_value(writer, step);
    OUT(writer->out, ";\n");
  }
}

/* As `real` or `whole`, in which a truth value is 0 or 1. */
static void add_output(const writer *writer, int32_t output) {
  int32_t at = writer->program->outputs[output];
  if (step_at(writer, at)->class == TNI_CLASS_MASK)
    OUT(writer->out, "whole(select(0, 1, v%d))", at);
  else
    OUT(writer->out, writer->type == TNI_B8 ? "whole(select(0, 1, v%d != 0))" : "v%d", at);
}

static const char *output_type(const writer *writer) {
  return step_at(writer, writer->program->outputs[0])->class == TNI_CLASS_REAL ? "real" : "whole";
}

static void write_pointwise(const writer *writer) {
  tni_text *out = writer->out;
  OUT(out, "struct Results {\n");
  for (int32_t i = 0; i < writer->output_count; i++)
    OUT(out, "  r%d: %s,\n", i, output_type(writer));
  OUT(out, "}\nfn keep(i: index, results: Results) {\n");
  for (int32_t i = 0; i < writer->output_count; i++)
    OUT(out, "  store_r%d(i, results.r%d);\n", i, i);
  OUT(out, "}\nfn compute(i: index) -> Results {\n");
  add_steps(writer);
  OUT(out, "  return Results(");
  for (int32_t i = 0; i < writer->output_count; i++) {
    OUT(out, "%s", i ? ", " : "");
    add_output(writer, i);
  }
  OUT(out, ");\n}\n");
}

bool tni_write_formula(tni_text *out, const tni_formula *formula, tni_compute type,
                       tni_formula_use use) {
  /* Where the CPU scans float32 in float64, that is the only program, and it serves here too. */
  const tni_program *program = formula->programs[formula->programs[type] ? type : TNI_F64];
  writer writer = {out, program, type, use, formula->kernel.output_count};
  if (use == TNI_USE_POINTWISE) {
    write_pointwise(&writer);
    return tni_text_is_whole(out);
  }
  if (use == TNI_USE_COMBINE) OUT(out, "alias total = %s;\n", output_type(&writer));
  if (use == TNI_USE_MAP)
    OUT(out, "fn element(i: index) -> total {\n");
  else
    OUT(out, "fn %s(a: total, b: total) -> total {\n",
        use == TNI_USE_COMBINE ? "combine" : "finish");
  add_steps(&writer);
  OUT(out, "  return ");
  add_output(&writer, 0);
  OUT(out, ";\n}\n");
  return tni_text_is_whole(out);
}
