#include "cpu/interpreter/schedule.h"

#include <string.h>

static bool is_arithmetic(const tni_task *task) {
  return task->code >= TNI_PRIMITIVE_add && task->code <= TNI_PRIMITIVE_div;
}

static bool is_comparison(const tni_task *task) {
  return task->code >= TNI_PRIMITIVE_eq && task->code <= TNI_PRIMITIVE_le;
}

static bool can_be_absorbed(const tni_task *task) {
  return task->readers == 1 && !task->invariant;
}

static void absorb(tni_task *task, tni_task *inner, int32_t code, int32_t third, int32_t fourth) {
  memcpy(task->inputs, (int32_t[]){inner->inputs[0], inner->inputs[1], third, fourth},
         sizeof task->inputs);
  task->input_count = fourth < 0 ? 3 : 4;
  task->code = code;
  inner->readers = 0;
}

static void fuse_arithmetic(tni_task *tasks, tni_task *task) {
  tni_task *left = &tasks[task->inputs[0]];
  tni_task *right = &tasks[task->inputs[1]];
  bool takes_left = is_arithmetic(left) && can_be_absorbed(left);
  bool takes_right = is_arithmetic(right) && can_be_absorbed(right);
  bool adds = task->code == TNI_PRIMITIVE_add;
  if (takes_left && takes_right && left->code == TNI_PRIMITIVE_mul &&
      right->code == TNI_PRIMITIVE_mul && (adds || task->code == TNI_PRIMITIVE_sub)) {
    absorb(task, left, adds ? TNI_ORDER_ADD_PRODUCTS : TNI_ORDER_SUB_PRODUCTS, right->inputs[0],
           right->inputs[1]);
    right->readers = 0;
  } else if (takes_left) {
    absorb(task, left, TNI_PAIR(TNI_ORDER_LEFT, left->code, task->code), task->inputs[1], -1);
  } else if (takes_right) {
    absorb(task, right, TNI_PAIR(TNI_ORDER_RIGHT, right->code, task->code), task->inputs[0], -1);
  }
}

static void fuse(tni_task *tasks, tni_task *task) {
  if (is_arithmetic(task)) {
    fuse_arithmetic(tasks, task);
  } else if (task->code == TNI_STEP_SELECT) {
    tni_task *test = &tasks[task->inputs[0]];
    if (is_comparison(test) && can_be_absorbed(test))
      absorb(task, test, TNI_CHOICE(test->code), task->inputs[1], task->inputs[2]);
  }
}

static void describe(const tni_formula *formula, tni_task *tasks, tni_task *task) {
  const tni_instruction *instruction = task->instruction;
  task->code = (int32_t)instruction->code;
  task->invariant = instruction->code != TNI_STEP_OPERAND ||
                    !(formula->operands[instruction->integer]->types & TNI_TYPE_TENSOR);
  bool on_complex = false;
  for (int i = 0; i < 3 && instruction->inputs[i] >= 0; i++) {
    const tni_task *input = &tasks[instruction->inputs[i]];
    task->inputs[task->input_count++] = instruction->inputs[i];
    task->invariant &= input->invariant;
    on_complex |= input->instruction->class == TNI_CLASS_COMPLEX;
  }
  if (on_complex) task->code += TNI_ORDER_ON_COMPLEX;
}

void tni_schedule(const tni_formula *formula, tni_compute type, tni_task *tasks) {
  const tni_program *program = formula->programs[type];
  tni_task *end = tasks + program->instructions.count;
  for (tni_task *task = tasks; task < end; task++) {
    task->instruction = program->instructions.items[task - tasks];
    describe(formula, tasks, task);
  }
  for (int32_t i = 0; i < formula->kernel.output_count; i++) {
    tasks[program->outputs[i]].readers++;
    tasks[program->outputs[i]].serves |= (uint8_t)(1u << i);
  }
  for (int32_t at = program->instructions.count - 1; at >= 0; at--)
    for (int32_t i = 0; i < tasks[at].input_count && tasks[at].readers; i++) {
      tasks[tasks[at].inputs[i]].readers++;
      tasks[tasks[at].inputs[i]].serves |= tasks[at].serves;
    }
  for (tni_task *task = tasks; task < end && type <= TNI_F64; task++)
    if (task->readers && !task->invariant) fuse(tasks, task);
}
