/* A program on its way to being a script: the orders that it needs, before they have addresses. */
#ifndef TENON_CPU_INTERPRETER_SCHEDULE_H
#define TENON_CPU_INTERPRETER_SCHEDULE_H

#include "cpu/interpreter/script.h"

/* What becomes of one instruction. */
typedef struct tni_task {
  const tni_instruction *instruction;
  int32_t code;
  int32_t input_count, inputs[TNI_ORDER_INPUTS];
  int32_t readers; /* an output counts as one; without any, the task is dropped */
  uint8_t serves;
  bool invariant;
} tni_task;

/* Fills in a zeroed task for each instruction of the formula's program for `type`. */
void tni_schedule(const tni_formula *formula, tni_compute type, tni_task *tasks);

#endif
