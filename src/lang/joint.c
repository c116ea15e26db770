#include "lang/joint.h"

#include <string.h>

/* A program that is being added to. */
typedef struct merger {
  tni_program program;
  tni_instruction *instructions;
  int32_t *slots; /* a hash table of positions, plus one */
  size_t slot_count;
  int32_t *positions; /* of the instructions of the program that is being added */
} merger;

static merger *start_merger(tni_arena *arena, size_t capacity) {
  merger *merger = tni_arena_take(arena, sizeof *merger);
  if (!merger) return NULL;
  merger->slot_count = 2 * capacity + 1;
  merger->program.instructions.items = tni_arena_take(arena, capacity * sizeof(void *));
  merger->instructions = tni_arena_take(arena, capacity * sizeof *merger->instructions);
  merger->slots = tni_arena_take(arena, merger->slot_count * sizeof *merger->slots);
  merger->positions = tni_arena_take(arena, capacity * sizeof *merger->positions);
  bool whole = merger->program.instructions.items && merger->instructions && merger->slots &&
               merger->positions;
  return whole ? merger : NULL;
}

typedef struct key {
  uint64_t words[7];
} key;

static key key_of(const tni_instruction *step) {
  key key = {{step->code, step->class, (uint64_t)step->inputs[0], (uint64_t)step->inputs[1],
              (uint64_t)step->inputs[2], (uint64_t)step->integer}};
  memcpy(&key.words[6], &step->real, sizeof step->real);
  return key;
}

static int32_t find_or_add(merger *merger, tni_instruction step) {
  key wanted = key_of(&step);
  uint64_t hash = 0;
  for (size_t i = 0; i < sizeof wanted / sizeof *wanted.words; i++)
    hash = hash * 1000003 + wanted.words[i];
  size_t slot = hash % merger->slot_count;
  for (; merger->slots[slot]; slot = (slot + 1) % merger->slot_count) {
    key found = key_of(&merger->instructions[merger->slots[slot] - 1]);
    if (memcmp(&found, &wanted, sizeof found) == 0) return merger->slots[slot] - 1;
  }
  tni_list *list = &merger->program.instructions;
  merger->instructions[list->count] = step;
  list->items[list->count] = &merger->instructions[list->count];
  merger->slots[slot] = ++list->count;
  return list->count - 1;
}

/* `numbers` are those that the program's operands have in the joined formula. */
static void merge(merger *merger, const tni_program *program, const int32_t *numbers,
                  int32_t output) {
  for (int32_t at = 0; at < program->instructions.count; at++) {
    tni_instruction step = *(const tni_instruction *)program->instructions.items[at];
    if (step.code == TNI_STEP_OPERAND) step.integer = numbers[step.integer];
    for (int i = 0; i < 3 && step.inputs[i] >= 0; i++)
      step.inputs[i] = merger->positions[step.inputs[i]];
    merger->positions[at] = find_or_add(merger, step);
  }
  merger->program.outputs[output] = merger->positions[program->outputs[0]];
}

/* Fails if there are too many. */
static bool merge_operands(tni_formula *joined, const tni_formula *formula, int32_t *numbers) {
  tni_kernel *kernel = &joined->kernel;
  for (int32_t i = 0; i < formula->kernel.operand_count; i++) {
    const tni_expr *operand = formula->operands[i];
    int32_t number = 0;
    while (number < kernel->operand_count && (joined->operands[number]->kind != operand->kind ||
                                              joined->operands[number]->slot != operand->slot))
      number++;
    if (number == TNI_MAX_OPERANDS) return false;
    if (number == kernel->operand_count) joined->operands[kernel->operand_count++] = operand;
    kernel->masks |= (formula->kernel.masks >> i & 1) << number;
    numbers[i] = number;
  }
  return true;
}

/* Adds `formula` as the next output if it fits. Once one does not, no other may be added. */
static bool join(tni_joined *whole, merger *const *mergers, const tni_formula *formula) {
  tni_formula *joined = &whole->formula;
  tni_formula grown = *joined;
  int32_t numbers[TNI_MAX_OPERANDS];
  if (!merge_operands(&grown, formula, numbers)) return false;
  int32_t lengths[TNI_COMPUTE_COUNT];
  bool fits = true;
  for (int type = 0; type < TNI_COMPUTE_COUNT; type++) {
    if (!mergers[type]) continue;
    lengths[type] = mergers[type]->program.instructions.count;
    merge(mergers[type], formula->programs[type], numbers, joined->kernel.output_count);
    fits &= lengths[type] == 0 || mergers[type]->program.instructions.count <= TNI_LONGEST_PROGRAM;
  }
  for (int type = 0; type < TNI_COMPUTE_COUNT && !fits; type++)
    if (mergers[type]) mergers[type]->program.instructions.count = lengths[type];
  if (!fits) return false;
  *joined = grown;
  for (int32_t i = 0; i < formula->kernel.operand_count; i++)
    whole->reads[joined->kernel.output_count] |= 1u << numbers[i];
  joined->kernel.output_count++;
  joined->kernel.may_fault |= formula->kernel.may_fault;
  int cost = joined->kernel.cost + formula->kernel.cost;
  joined->kernel.cost = (uint8_t)(cost < UINT8_MAX ? cost : UINT8_MAX);
  return true;
}

tn_error *tni_join_formulas(tni_arena *arena, const tni_formula *const *formulas, int32_t count,
                            tni_joined *joined) {
  *joined = (tni_joined){.formula = {.kernel.operands = joined->formula.operands,
                                     .role = "gradients",
                                     .case_index = formulas[0]->case_index}};
  if (count > TNI_MAX_RESULTS) count = TNI_MAX_RESULTS;
  merger *mergers[TNI_COMPUTE_COUNT] = {0};
  for (int type = 0; type < TNI_COMPUTE_COUNT; type++) {
    if (!formulas[0]->programs[type]) continue;
    size_t capacity = 0;
    for (int32_t i = 0; i < count; i++)
      capacity += (size_t)formulas[i]->programs[type]->instructions.count;
    if (!(mergers[type] = start_merger(arena, capacity))) return tni_out_of_memory();
    joined->formula.programs[type] = &mergers[type]->program;
  }
  for (int32_t i = 0; i < count && join(joined, mergers, formulas[i]);)
    i++;
  return NULL;
}
