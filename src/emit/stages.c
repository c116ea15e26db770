#include "emit/stages.h"

/* In additions. A stage holds one elementary function and a few steps more. A chain that is little
 * longer, such as the sigmoid's, loses more by being cut than it gains. */
enum { LONGEST_STAGE = 20, LONGEST_UNCUT = 30 };

/* How long a step takes to give its result, in additions. */
static int32_t latency_of(tni_primitive code) {
  int cost = tni_cost_of(code);
  return cost ? 2 * (cost < 8 ? cost : 8) : 1;
}

static void assign_stages(tni_stages *stages, const tni_program *program, const bool *computed,
                          int32_t *chains, int32_t limit) {
  stages->count = 1;
  for (int32_t value = 0; value < program->instructions.count; value++) {
    const tni_instruction *step = program->instructions.items[value];
    int32_t longest = 0;
    for (int i = 0; i < 3 && step->inputs[i] >= 0; i++)
      if (stages->stage[step->inputs[i]] == stages->count - 1 && chains[step->inputs[i]] > longest)
        longest = chains[step->inputs[i]];
    if (computed[value]) {
      bool cuts = longest + latency_of(step->code) > limit;
      chains[value] = (cuts ? 0 : longest) + latency_of(step->code);
      stages->count += cuts;
    }
    stages->stage[value] = stages->count - 1;
  }
}

/* A stage reads its slots before it writes any, so it may take over those that it reads last. */
static void assign_slots(tni_compiler *compiler, tni_stages *stages, const tni_program *program,
                         const bool *computed, const int32_t *last_stage) {
  int32_t count = program->instructions.count;
  int32_t *busy_until = tni_make(compiler, 2 * (size_t)count, sizeof *busy_until);
  for (int32_t value = 0; value < count; value++) {
    stages->slot[value] = -1;
    if (!computed[value] || last_stage[value] <= stages->stage[value]) continue;
    const tni_instruction *step = program->instructions.items[value];
    bool is_mask = step->class == TNI_CLASS_MASK;
    int32_t slot = 0;
    while (busy_until[2 * slot + is_mask] > stages->stage[value])
      slot++;
    busy_until[2 * slot + is_mask] = last_stage[value];
    stages->slot[value] = slot;
    stages->slots[is_mask] += slot == stages->slots[is_mask];
  }
}

tni_stages tni_cut_stages(tni_compiler *compiler, const tni_program *program, int32_t output_count,
                          const bool *computed) {
  size_t count = (size_t)program->instructions.count;
  tni_stages stages = {1, tni_make(compiler, count, sizeof *stages.stage),
                       .slot = tni_make(compiler, count, sizeof *stages.slot)};
  int32_t *chains = tni_make(compiler, count, sizeof *chains); /* up to each, within its stage */
  assign_stages(&stages, program, computed, chains, LONGEST_UNCUT);
  if (stages.count > 1) assign_stages(&stages, program, computed, chains, LONGEST_STAGE);
  int32_t *last_stage = tni_make(compiler, count, sizeof *last_stage); /* that reads each */
  for (size_t value = 0; value < count; value++) {
    const tni_instruction *step = program->instructions.items[value];
    for (int i = 0; i < 3 && computed[value] && step->inputs[i] >= 0; i++)
      last_stage[step->inputs[i]] = stages.stage[value];
  }
  for (int32_t i = 0; i < output_count; i++)
    last_stage[program->outputs[i]] = stages.count - 1;
  assign_slots(compiler, &stages, program, computed, last_stage);
  return stages;
}
