/* Writing a script: giving each value of a schedule its address. Operands are read and outputs
 * written where they lie, and a register is used again once its last reader has run. */
#include <string.h>

#include "cpu/interpreter/schedule.h"

enum {
  MOST_INVARIANTS = 64, /* any more are computed for each block */
  WIDEST_REGISTER = 1024,
  MANY_ARRAYS = 8,         /* from here on, blocks of half that length stream faster from memory */
  CACHED_BYTES = 16 << 10, /* registers shrink as far as SHORT_REGISTER to fit in this, */
  SHORT_REGISTER = 256,
  CROWDED_BYTES = 32 << 10, /* and as far as one element of any type to fit in this */
  NARROWEST_REGISTER = 16,
  CACHE_LINE = 64
};

typedef struct writer {
  const tni_formula *formula;
  const tni_program *program;
  tni_script *script;
  tni_task *tasks;
  tni_address *addresses; /* of each task's value; the offset of a register is its number */
  tni_order *orders;
  char *constants;
  uint32_t constant_bytes;
  uint32_t *idle; /* registers */
  int32_t idle_count;
} writer;

static int32_t element_bytes(tni_compute type, tni_class class) {
  if (class == TNI_CLASS_MASK) return 1;
  bool is_part = type == TNI_C128 && class == TNI_CLASS_REAL;
  return (int32_t)tni_element_bytes(is_part ? TN_FLOAT64 : tni_compute_dtype(type));
}

static uint32_t round_bytes(tni_compute type) {
  return type == TNI_C128 || type == TNI_B8 ? NARROWEST_REGISTER : TNI_ROUND_BYTES;
}

/* A round of lanes, or of bools for a mask. */
static tni_address add_constant(writer *writer, const tni_instruction *constant) {
  tni_compute type = writer->script->type;
  union {
    float f32;
    double f64;
    int64_t i64;
    int32_t i32;
    uint8_t b8;
  } element;
  if (constant->class == TNI_CLASS_MASK || type == TNI_B8)
    element.b8 = constant->integer != 0;
  else if (type == TNI_F32)
    element.f32 = (float)constant->real;
  else if (type == TNI_I32)
    element.i32 = (int32_t)constant->integer;
  else if (type == TNI_I64)
    element.i64 = constant->integer;
  else
    element.f64 = constant->real;
  tni_address address = {TNI_CONSTANTS, writer->constant_bytes};
  uint32_t bytes = (uint32_t)element_bytes(type, constant->class);
  for (uint32_t at = 0; at < round_bytes(type); at += bytes)
    memcpy(writer->constants + address.offset + at, &element, bytes);
  writer->constant_bytes += round_bytes(type);
  return address;
}

/* Where the elements of an operand or constant are. */
static tni_address find_source(writer *writer, const tni_instruction *source) {
  if (source->code == TNI_STEP_CONSTANT) return add_constant(writer, source);
  tni_script *script = writer->script;
  uint32_t bank = (uint32_t)(TNI_ARRAYS + script->output_count + source->integer);
  script->element_bytes[bank] = (uint8_t)element_bytes(script->type, source->class);
  return (tni_address){bank, 0};
}

/* Counts off a reader of each input that is, or is not, of the task's own class. */
static void release_inputs(writer *writer, const tni_task *task, bool of_own_class) {
  for (int32_t i = 0; i < task->input_count; i++) {
    tni_task *input = &writer->tasks[task->inputs[i]];
    tni_address address = writer->addresses[task->inputs[i]];
    if ((input->instruction->class == task->instruction->class) == of_own_class &&
        --input->readers == 0 && address.bank == TNI_REGISTERS)
      writer->idle[writer->idle_count++] = address.offset;
  }
}

static tni_address find_room(writer *writer, int32_t value, bool hoisted) {
  tni_script *script = writer->script;
  if (hoisted)
    return (tni_address){TNI_INVARIANTS, (uint32_t)script->invariant_count++ * TNI_ROUND_BYTES};
  bool is_mask = writer->tasks[value].instruction->class == TNI_CLASS_MASK;
  for (int32_t i = 0; i < script->output_count && !is_mask; i++)
    if (writer->program->outputs[i] == value) return (tni_address){(uint32_t)(TNI_ARRAYS + i), 0};
  if (writer->idle_count) return (tni_address){TNI_REGISTERS, writer->idle[--writer->idle_count]};
  return (tni_address){TNI_REGISTERS, (uint32_t)script->register_count++};
}

/* Fills the outputs that are `value`, if it was not computed there. */
static void deliver(writer *writer, int32_t value) {
  tni_script *script = writer->script;
  tni_class class = writer->tasks[value].instruction->class;
  for (int32_t i = 0; i < script->output_count; i++) {
    if (writer->program->outputs[i] != value) continue;
    tni_address output = {(uint32_t)(TNI_ARRAYS + i), 0};
    script->element_bytes[output.bank] = (uint8_t)element_bytes(script->type, class);
    if (writer->addresses[value].bank == output.bank) continue;
    uint16_t code = class == TNI_CLASS_MASK      ? TNI_ORDER_STORE_MASK
                    : class == TNI_CLASS_COMPLEX ? TNI_ORDER_ON_COMPLEX + TNI_ORDER_COPY
                                                 : TNI_ORDER_COPY;
    writer->orders[script->order_count++] =
        (tni_order){code, 1, (uint8_t)(1u << i), output, {writer->addresses[value]}};
  }
}

static void write_task(writer *writer, int32_t value, bool hoisted) {
  const tni_task *task = &writer->tasks[value];
  tni_order order = {(uint16_t)task->code, (uint8_t)task->input_count, .serves = task->serves};
  for (int32_t i = 0; i < task->input_count; i++)
    order.inputs[i] = writer->addresses[task->inputs[i]];
  if (task->input_count == 0) {
    writer->addresses[value] = order.inputs[0] = find_source(writer, task->instruction);
    if (task->instruction->class != TNI_CLASS_MASK) return;
    order.code = TNI_ORDER_LOAD_MASK;
    order.input_count = 1;
  }
  /* A result can overwrite an input only if their elements are equally far apart. */
  release_inputs(writer, task, true);
  writer->addresses[value] = order.result = find_room(writer, value, hoisted);
  release_inputs(writer, task, false);
  writer->orders[writer->script->order_count++] = order;
}

static void write_orders(writer *writer) {
  int32_t count = writer->program->instructions.count;
  int32_t hoisted = 0; /* the invariant tasks before this one */
  for (; hoisted < count && writer->script->invariant_count < MOST_INVARIANTS; hoisted++)
    if (writer->tasks[hoisted].readers && writer->tasks[hoisted].invariant)
      write_task(writer, hoisted, true);
  for (int32_t value = 0; value < count; value++)
    if (writer->tasks[value].readers && (value >= hoisted || !writer->tasks[value].invariant))
      write_task(writer, value, false);
  for (int32_t value = 0; value < count; value++)
    deliver(writer, value);
}

static void size_registers(tni_script *script, const tni_formula *formula, tni_order *orders) {
  int32_t arrays = script->output_count;
  for (int32_t i = 0; i < script->operand_count; i++)
    arrays += (formula->operands[i]->types & TNI_TYPE_TENSOR) != 0;
  int32_t bytes = arrays < MANY_ARRAYS ? WIDEST_REGISTER : WIDEST_REGISTER / 2;
  while (bytes > NARROWEST_REGISTER &&
         script->register_count * bytes > (bytes > SHORT_REGISTER ? CACHED_BYTES : CROWDED_BYTES))
    bytes /= 2;
  script->register_bytes = bytes;
  for (tni_order *order = orders; order < orders + script->order_count; order++) {
    if (order->result.bank == TNI_REGISTERS) order->result.offset *= (uint32_t)bytes;
    for (int32_t i = 0; i < order->input_count; i++)
      if (order->inputs[i].bank == TNI_REGISTERS) order->inputs[i].offset *= (uint32_t)bytes;
  }
}

static const tni_script *keep(tni_arena *arena, const writer *writer) {
  size_t order_bytes = (size_t)writer->script->order_count * sizeof(tni_order);
  tni_script *script =
      tni_arena_take(arena, sizeof *script + order_bytes + CACHE_LINE + writer->constant_bytes);
  if (!script) return NULL;
  *script = *writer->script;
  script->orders = memcpy(script + 1, writer->orders, order_bytes);
  char *constants = (char *)(script + 1) + order_bytes;
  constants += -(uintptr_t)constants % CACHE_LINE;
  script->constants = memcpy(constants, writer->constants, writer->constant_bytes);
  return script;
}

static const tni_script *write_with(tni_arena *arena, tni_arena *scratch, writer *writer) {
  tni_script *script = writer->script;
  size_t count = (size_t)writer->program->instructions.count;
  writer->tasks = tni_arena_take(scratch, count * sizeof *writer->tasks);
  writer->addresses = tni_arena_take(scratch, count * sizeof *writer->addresses);
  writer->orders = tni_arena_take(scratch, (count + TNI_MAX_RESULTS) * sizeof *writer->orders);
  writer->constants = tni_arena_take(scratch, count * round_bytes(script->type));
  writer->idle = tni_arena_take(scratch, count * sizeof *writer->idle);
  if (!writer->tasks || !writer->addresses || !writer->orders || !writer->constants ||
      !writer->idle)
    return NULL;
  tni_schedule(writer->formula, script->type, writer->tasks);
  write_orders(writer);
  size_registers(script, writer->formula, writer->orders);
  return keep(arena, writer);
}

const tni_script *tni_write_script(tni_arena *arena, const tni_formula *formula, tni_compute type) {
  int32_t outputs = formula->kernel.output_count;
  tni_script draft = {type, outputs, formula->kernel.operand_count, tni_repertoire_of,
                      .register_count = outputs > 1 ? outputs : 0};
  tni_arena scratch = {0};
  const tni_script *script =
      write_with(arena, &scratch, &(writer){formula, formula->programs[type], .script = &draft});
  tni_arena_free(&scratch);
  return script;
}
