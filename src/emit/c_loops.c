#include "emit/c_loops.h"

#include <inttypes.h>
#include <string.h>

#include "emit/c_text.h"
#include "emit/phrase.h"

const char *const tni_compute_names[TNI_COMPUTE_COUNT] = {"f32", "f64", "c128", "i64", "i32", "b8"};

static const char *const elements[TNI_COMPUTE_COUNT] = {"float",   "double",  "c128",
                                                        "int64_t", "int32_t", "uint8_t"};

typedef struct writer {
  tni_text *out;
  const tni_c_loop *loop;
  const tni_formula *formula;
  const tni_program *program;
  tni_compute type;
  const char *value_type; /* of the values that are not complex or masks */
  bool in_vectors;        /* of complex numbers */
  const bool *needed, *invariant;
} writer;

static const tni_instruction *at(const writer *writer, int32_t value) {
  return writer->program->instructions.items[value];
}

static const char *type_of(const writer *writer, int32_t value) {
  if (at(writer, value)->class != TNI_CLASS_COMPLEX) return writer->value_type;
  return writer->in_vectors ? "z128" : "c128";
}

static const char *mask_ending(const writer *writer, int32_t value) {
  return at(writer, value)->class == TNI_CLASS_MASK ? "_mask" : "";
}

/* Whether the loop takes arrays of a narrower dtype too: see TNI_STORED_SHIFT. */
static bool converts(const writer *writer) {
  return writer->type == TNI_F32 || writer->type == TNI_C128 || writer->type == TNI_I32;
}

static bool is_computed(const tni_c_loop *loop, int32_t value) {
  const tni_instruction *step = loop->formula->programs[loop->type]->instructions.items[value];
  return loop->needed[value] && !loop->invariant[value] && step->code != TNI_STEP_OPERAND;
}

/* The one instruction that does for `a < b ? b : a` or `a < b ? a : b`, or NULL. */
static const char *bound_in(const tni_program *program, const tni_instruction *step) {
  if (step->code != TNI_STEP_SELECT || step->class != TNI_CLASS_REAL) return NULL;
  const tni_instruction *test = program->instructions.items[step->inputs[0]];
  if (test->code != TNI_PRIMITIVE_lt) return NULL;
  if (test->inputs[0] == step->inputs[1] && test->inputs[1] == step->inputs[2]) return "smaller";
  return test->inputs[0] == step->inputs[2] && test->inputs[1] == step->inputs[1] ? "larger" : NULL;
}

static tni_stages cut_stages(tni_compiler *compiler, const tni_c_loop *loop) {
  const tni_program *program = loop->formula->programs[loop->type];
  bool *computed = tni_make(compiler, (size_t)program->instructions.count, sizeof *computed);
  for (int32_t value = 0; value < program->instructions.count; value++)
    computed[value] = is_computed(loop, value);
  return tni_cut_stages(compiler, program, loop->formula->kernel.output_count, computed);
}

tni_c_loop tni_plan_c_loop(tni_compiler *compiler, const tni_entry *entry,
                           const tni_formula *formula, tni_compute type) {
  const tni_program *program = formula->programs[type];
  int32_t count = program->instructions.count;
  bool *needed = tni_make(compiler, (size_t)count, sizeof *needed);
  bool *invariant = tni_make(compiler, (size_t)count, sizeof *invariant);
  for (int32_t i = 0; i < formula->kernel.output_count; i++)
    needed[program->outputs[i]] = true;
  for (int32_t value = count - 1; value >= 0; value--) {
    const tni_instruction *step = program->instructions.items[value];
    for (int i = bound_in(program, step) != NULL; i < 3 && needed[value]; i++)
      if (step->inputs[i] >= 0) needed[step->inputs[i]] = true;
  }
  for (int32_t value = 0; value < count; value++) {
    const tni_instruction *step = program->instructions.items[value];
    invariant[value] = step->code != TNI_STEP_OPERAND ||
                       !(formula->operands[step->integer]->types & TNI_TYPE_TENSOR);
    for (int i = 0; i < 3; i++)
      invariant[value] &= step->inputs[i] < 0 || invariant[step->inputs[i]];
  }
  bool combines = &formula->kernel == entry->cases[formula->case_index].combine_kernel;
  tni_c_loop loop = {
      entry, formula, type, .has_sweep = combines, .needed = needed, .invariant = invariant};
  if (tni_is_vector(type)) loop.stages = cut_stages(compiler, &loop);
  return loop;
}

static void emit_constant(const writer *writer, const tni_instruction *step) {
  bool is_mask = step->class == TNI_CLASS_MASK;
  OUT(writer->out, "%s_%ssplat(", writer->value_type, is_mask ? "mask_" : "");
  if (step->class == TNI_CLASS_REAL) {
    if (strcmp(writer->value_type, "f32") == 0) OUT(writer->out, "(float)");
    tni_emit_double(writer->out, step->real);
  } else if (is_mask || writer->type == TNI_B8) {
    OUT(writer->out, "%s", step->integer ? "true" : "false");
  } else if (step->integer == INT64_MIN) {
    OUT(writer->out, "(%s)INT64_MIN", elements[writer->type]);
  } else {
    OUT(writer->out, "(%s)%" PRId64, elements[writer->type], step->integer);
  }
  OUT(writer->out, ")");
}

static void emit_call(const writer *writer, int32_t value) {
  const tni_instruction *step = at(writer, value);
  static const char *const steps[] = {"select",   "mask_and", "mask_or",
                                      "mask_not", "scale",    "unscale"};
  const char *bound = bound_in(writer->program, step);
  if (bound) {
    OUT(writer->out, "%s_%s(v%d, v%d)", writer->value_type, bound, step->inputs[1],
        step->inputs[2]);
    return;
  }
  bool is_primitive = step->code < TNI_PRIMITIVE_COUNT;
  const char *type = type_of(writer, step->class == TNI_CLASS_COMPLEX ? value : step->inputs[0]);
  OUT(writer->out, "%s_%s(", type,
      is_primitive ? tni_primitives[step->code].name : steps[step->code - TNI_STEP_SELECT]);
  for (int i = 0; i < 3 && step->inputs[i] >= 0; i++)
    OUT(writer->out, "%sv%d", i ? ", " : "", step->inputs[i]);
  bool divides = step->code == TNI_PRIMITIVE_quotient || step->code == TNI_PRIMITIVE_residue;
  OUT(writer->out, "%s)", divides ? ", &fault" : "");
}

static void emit_load(const writer *writer, int32_t value, const char *lane) {
  const char *mask = mask_ending(writer, value), *type = type_of(writer, value);
  int n = (int)at(writer, value)->integer;
  tni_text *out = writer->out;
  if (writer->invariant[value] && writer->in_vectors)
    OUT(out, "%s%s_splat(*in%d)", type, mask, n);
  else if (writer->invariant[value])
    OUT(out, "%s_load(in%d)", type, n);
  else if (writer->in_vectors && *mask)
    OUT(out, "z128_load_mask(in%d, i, moves%d)", n, n);
  else if (writer->in_vectors)
    OUT(out, "z128_load_as(in%d, i, moves%d, stored)", n, n);
  else if (*mask || !converts(writer))
    OUT(out, "%s_load%s(in%d + (i & moves%d)%s)", type, mask, n, n, lane);
  else if (writer->type == TNI_I32)
    OUT(out, "i32_load_as(in%d, (i & moves%d)%s, stored)", n, n, lane);
  else
    OUT(out, "%s_load_as(in%d, i & moves%d, stored & moves%d)", type, n, n, n);
}

/* `lane` is added to each position in memory; without one, operands are the arguments a and b. */
static void emit_instruction(const writer *writer, int32_t value, const char *indent,
                             const char *lane) {
  const tni_instruction *step = at(writer, value);
  const char *mask = mask_ending(writer, value);
  OUT(writer->out, "%sconst %s%s v%d = ", indent, type_of(writer, value), mask, value);
  if (step->code == TNI_STEP_CONSTANT)
    emit_constant(writer, step);
  else if (step->code != TNI_STEP_OPERAND)
    emit_call(writer, value);
  else if (!lane)
    OUT(writer->out, "%c", 'a' + (int)step->integer);
  else
    emit_load(writer, value, lane);
  OUT(writer->out, ";\n");
}

static const char *element_of(const writer *writer, int32_t value) {
  tni_class class = at(writer, value)->class;
  if (class == TNI_CLASS_MASK) return "uint8_t";
  return class == TNI_CLASS_REAL && writer->type == TNI_C128 ? "double" : elements[writer->type];
}

static void emit_operand_name(const writer *writer, int number) {
  const tni_entry *entry = writer->loop->entry;
  const tni_case *form = &entry->cases[writer->formula->case_index];
  const tni_expr *operand = writer->formula->operands[number];
  if (operand->kind == TNI_PARTIAL && &writer->formula->kernel == form->finish_kernel)
    OUT(writer->out, "%s", operand->slot ? "count" : "total");
  else
    tni_emit_comment_text(writer->out, tni_expr_phrase(entry, form, operand).text);
}

static void emit_pointers(const writer *writer) {
  int32_t outputs = writer->formula->kernel.output_count;
  for (int32_t i = 0; i < outputs; i++) {
    const char *element = element_of(writer, writer->program->outputs[i]);
    OUT(writer->out, "  %s *out%d = (%s *)data[%d];\n", element, i, element, i);
  }
  for (int32_t value = 0; value < writer->program->instructions.count; value++) {
    if (!writer->needed[value] || at(writer, value)->code != TNI_STEP_OPERAND) continue;
    int number = (int)at(writer, value)->integer;
    const char *element = element_of(writer, value);
    OUT(writer->out, "  const %s *in%d = (const %s *)data[%d]; /* ", element, number, element,
        outputs + number);
    emit_operand_name(writer, number);
    OUT(writer->out, " */\n");
    if (writer->invariant[value]) continue;
    OUT(writer->out, "  const int64_t moves%d = repeated >> %d & 1 ? 0 : -1;\n", number, number);
    if (writer->type == TNI_I32 && !*mask_ending(writer, value))
      OUT(writer->out,
          "  i32 room%d[TNI_INTEGER_LANES];\n  in%d = i32_narrowed(in%d, room%d, moves%d, "
          "stored);\n",
          number, number, number, number, number);
  }
}

void tni_emit_c_loop_name(tni_text *out, const tni_c_loop *loop, const char *ending) {
  OUT(out, "TNI_PER_ISA(%s%s_%s)", loop->name, ending, tni_compute_names[loop->type]);
}

static void emit_stores(const writer *writer, const char *indent, const char *lane) {
  for (int32_t i = 0; i < writer->formula->kernel.output_count; i++) {
    int32_t value = writer->program->outputs[i];
    if (converts(writer) && !*mask_ending(writer, value))
      OUT(writer->out, "%s%s_store_as(out%d, i%s, v%d, stored);\n", indent, type_of(writer, value),
          i, lane, value);
    else
      OUT(writer->out, "%s%s_store%s(out%d + i%s, v%d);\n", indent, type_of(writer, value),
          mask_ending(writer, value), i, lane, value);
  }
}

static const char *const lanes[] = {"F32_LANES",         "F64_LANES",         "1",
                                    "TNI_INTEGER_LANES", "TNI_INTEGER_LANES", "TNI_BOOL_LANES"};

/* Whether z128 has every step of a complex loop. */
static bool has_vectors(const writer *writer) {
  static const bool exact[TNI_PRIMITIVE_COUNT] = {
      [TNI_PRIMITIVE_add] = true,  [TNI_PRIMITIVE_sub] = true,    [TNI_PRIMITIVE_mul] = true,
      [TNI_PRIMITIVE_div] = true,  [TNI_PRIMITIVE_neg] = true,    [TNI_PRIMITIVE_eq] = true,
      [TNI_PRIMITIVE_ne] = true,   [TNI_PRIMITIVE_lt] = true,     [TNI_PRIMITIVE_le] = true,
      [TNI_PRIMITIVE_abs] = true,  [TNI_PRIMITIVE_real] = true,   [TNI_PRIMITIVE_imag] = true,
      [TNI_PRIMITIVE_conj] = true, [TNI_PRIMITIVE_complex] = true};
  bool has = writer->type == TNI_C128;
  for (int32_t value = 0; has && value < writer->program->instructions.count; value++) {
    int code = at(writer, value)->code;
    has = !writer->needed[value] || code >= TNI_PRIMITIVE_COUNT || exact[code];
  }
  return has;
}

static void emit_one_pass(const writer *writer) {
  tni_text *out = writer->out;
  bool in_rounds = writer->type > TNI_C128;
  const char *indent = in_rounds ? "      " : "    ";
  const char *lane = in_rounds ? " + j" : "";
  bool follows_vectors = !writer->in_vectors && has_vectors(writer);
  if (follows_vectors)
    OUT(out,
        "  const int64_t whole = count & -F64_LANES;\n"
        "  if (whole) %s_z128(data, repeated, whole, stored);\n",
        writer->loop->name);
  OUT(out, "  for (int64_t i = %s; i < count; i += %s) {\n", follows_vectors ? "whole" : "0",
      lanes[writer->in_vectors ? TNI_F64 : writer->type]);
  if (in_rounds)
    OUT(out, "    TNI_INDEPENDENT for (int j = 0; j < %s; j++) {\n", lanes[writer->type]);
  for (int32_t value = 0; value < writer->program->instructions.count; value++)
    if (writer->needed[value] && !writer->invariant[value])
      emit_instruction(writer, value, indent, lane);
  emit_stores(writer, indent, lane);
  OUT(out, "%s  }\n", in_rounds ? "    }\n" : "");
}

static bool stage_reads(const writer *writer, int32_t stage, int32_t value) {
  const tni_stages *stages = &writer->loop->stages;
  bool reads = false;
  for (int32_t i = 0; i < writer->formula->kernel.output_count && stage == stages->count - 1; i++)
    reads |= writer->program->outputs[i] == value;
  for (int32_t user = value;
       user < writer->program->instructions.count && stages->stage[user] <= stage; user++)
    for (int i = 0; i < 3 && stages->stage[user] == stage && is_computed(writer->loop, user); i++)
      reads |= at(writer, user)->inputs[i] == value;
  return reads;
}

static void emit_stage(const writer *writer, int32_t stage) {
  const tni_stages *stages = &writer->loop->stages;
  tni_text *out = writer->out;
  int32_t count = writer->program->instructions.count;
  OUT(out, "    for (int64_t i = first, k = 0; i < end; i += %s, k++) {\n", lanes[writer->type]);
  for (int32_t value = 0; value < count && stages->stage[value] <= stage; value++) {
    const char *mask = mask_ending(writer, value);
    bool is_operand = at(writer, value)->code == TNI_STEP_OPERAND && !writer->invariant[value];
    if (is_operand ? stage_reads(writer, stage, value)
                   : is_computed(writer->loop, value) && stages->stage[value] == stage)
      emit_instruction(writer, value, "      ", "");
    else if (stages->slot[value] >= 0 && stage_reads(writer, stage, value))
      OUT(out, "      const %s%s v%d = kept%s[%d][k];\n", writer->value_type, mask, value, mask,
          stages->slot[value]);
  }
  for (int32_t value = 0; value < count; value++)
    if (stages->slot[value] >= 0 && stages->stage[value] == stage)
      OUT(out, "      kept%s[%d][k] = v%d;\n", mask_ending(writer, value), stages->slot[value],
          value);
  if (stage == stages->count - 1) emit_stores(writer, "      ", "");
  OUT(out, "    }\n");
}

static void emit_stages(const writer *writer) {
  enum { MOST_KEPT = 128, LONGEST_BLOCK = 16 }; /* in vectors */
  const tni_stages *stages = &writer->loop->stages;
  const char *lane_count = lanes[writer->type];
  int32_t block = LONGEST_BLOCK;
  while (block > 1 && block * (stages->slots[0] + stages->slots[1]) > MOST_KEPT)
    block /= 2;
  for (int is_mask = 0; is_mask < 2; is_mask++) {
    const char *mask = is_mask ? "_mask" : "";
    if (stages->slots[is_mask])
      OUT(writer->out, "  %s%s kept%s[%d][%d];\n", writer->value_type, mask, mask,
          stages->slots[is_mask], block);
  }
  OUT(writer->out,
      "  for (int64_t first = 0, end; first < count; first = end) {\n"
      "    end = count - first < %d * %s ? count : first + %d * %s;\n",
      block, lane_count, block, lane_count);
  for (int32_t stage = 0; stage < stages->count; stage++)
    emit_stage(writer, stage);
  OUT(writer->out, "  }\n");
}

static void emit_body(const writer *writer) {
  tni_text *out = writer->out;
  OUT(out, "  (void)repeated%s;\n  bool fault = false;\n",
      converts(writer) ? ", (void)stored" : "");
  emit_pointers(writer);
  for (int32_t value = 0; value < writer->program->instructions.count; value++)
    if (writer->needed[value] && writer->invariant[value])
      emit_instruction(writer, value, "  ", "");
  if (writer->loop->stages.count > 1)
    emit_stages(writer);
  else
    emit_one_pass(writer);
  OUT(out, "  return fault;\n}\n");
}

static const char params[] = "char *const *data, uint32_t repeated, int64_t count";

static void emit_complex_vectors(writer writer) {
  writer.in_vectors = true;
  writer.value_type = "f64";
  OUT(writer.out, "\nTNI_LOOP_BODY bool %s_z128(%s, int64_t stored) {\n", writer.loop->name,
      params);
  emit_body(&writer);
}

/* A short loop would notice the tests of `stored`, so it has a copy without them. One on integers
 * has a copy for each dtype, or it would not be vectorised. */
static void emit_loop(const writer *writer) {
  enum { LEAST_UNCOPIED_COST = 16 };
  static const char *const narrow_integers[] = {"TN_UINT8", "TN_INT8", "TN_INT16"};
  tni_text *out = writer->out;
  const char *name = writer->loop->name, *type = tni_compute_names[writer->type];
  bool is_plain = writer->type == TNI_F32 && writer->loop->without_half;
  bool is_short = !is_plain && writer->formula->kernel.cost < LEAST_UNCOPIED_COST;
  bool is_copied = writer->type == TNI_I32 || (writer->type == TNI_F32 && is_short);
  if (has_vectors(writer)) emit_complex_vectors(*writer);
  if (is_copied) {
    OUT(out, "\nTNI_LOOP_BODY bool %s_%s_as(%s, int64_t stored) {\n", name, type, params);
    emit_body(writer);
  }
  OUT(out, "\n%sbool ", writer->loop->is_static ? "static " : "");
  tni_emit_c_loop_name(out, writer->loop, "");
  OUT(out, "(%s) {\n", params);
  if (converts(writer))
    OUT(out, "  const int64_t stored = %s;\n", is_plain ? "0" : "repeated >> TNI_STORED_SHIFT");
  if (!is_copied) {
    emit_body(writer);
    return;
  }
  for (int i = 0; i < 3 && writer->type == TNI_I32; i++)
    OUT(out, "  if (stored == %s) return %s_i32_as(data, repeated, count, %s);\n",
        narrow_integers[i], name, narrow_integers[i]);
  if (writer->type == TNI_F32)
    OUT(out, "  if (stored) return %s_f32_as(data, repeated, count, stored);\n", name);
  OUT(out, "  return %s_%s_as(data, repeated, count, 0);\n}\n", name, type);
}

/* The combine as a function of two values of `type`. */
static void emit_combine(writer writer, const char *name, const char *type, const char *label) {
  if (writer.type != TNI_C128) writer.value_type = type;
  OUT(writer.out, "\nstatic inline %s %s_%s(%s a, %s b) {\n", type, name, label, type, type);
  OUT(writer.out, "  (void)a, (void)b;\n");
  for (int32_t value = 0; value < writer.program->instructions.count; value++)
    if (writer.needed[value]) emit_instruction(&writer, value, "  ", NULL);
  OUT(writer.out, "  return v%d;\n}\n", writer.program->outputs[0]);
}

static void emit_sweep(const writer *writer) {
  const char *name = writer->loop->name;
  tni_kind kind = writer->loop->entry->cases[writer->formula->case_index].kind;
  tni_text *out = writer->out;
  const char *type = tni_compute_names[writer->type];
  bool vector = tni_is_vector(writer->type);
  char label[16];
  tni_text text = tni_text_in(label, sizeof label);
  OUT(&text, "one_%s", type);
  emit_combine(*writer, name, vector ? "r64" : type, label);
  OUT(out, "\n#define COMBINE_ONE %s_%s\n", name, label);
  if (vector && kind == TNI_REDUCTION) {
    text = tni_text_in(label, sizeof label);
    OUT(&text, "all_%s", type);
    emit_combine(*writer, name, type, label);
    OUT(out, "\n#define COMBINE_ALL %s_%s\n#define VECTOR %s\n", name, label, type);
  }
  OUT(out, "#define SWEEP ");
  tni_emit_c_loop_name(out, writer->loop, "_sweep");
  OUT(out, "\n#define ELEMENT %s\n#define ONE %s\n", elements[writer->type], vector ? "r64" : type);
  if (writer->loop->is_static) OUT(out, "static tni_sweep SWEEP;\n");
  OUT(out, "#include \"cpu/%s.inc\"\n", kind == TNI_SCAN ? "scan" : "fold");
}

void tni_emit_c_includes(tni_text *out) {
  OUT(out, "#include \"cpu/loops.h\"\n#include \"cpu/math/complex_vector.h\"\n"
           "#include \"cpu/math/narrow.h\"\n");
}

void tni_emit_c_loop(tni_text *out, const tni_c_loop *loop) {
  writer writer = {.out = out,
                   .loop = loop,
                   .formula = loop->formula,
                   .program = loop->formula->programs[loop->type],
                   .type = loop->type,
                   .value_type = loop->type == TNI_C128 ? "r64" : tni_compute_names[loop->type],
                   .needed = loop->needed,
                   .invariant = loop->invariant};
  emit_loop(&writer);
  if (loop->has_sweep) emit_sweep(&writer);
}
