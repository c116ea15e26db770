#include "cpu/interpreter/machine.h"

#include <string.h>

void tni_machine_start(tni_machine *machine, const tni_script *script, tni_compute type,
                       char *scratch) {
  machine->script = script;
  machine->handlers = script->repertoire_of(type)->handlers;
  machine->lanes = tni_lanes(type);
  machine->wanted = UINT32_MAX;
  machine->fault = false;
  machine->banks[TNI_INVARIANTS] = (tni_bank){scratch, 0};
  machine->banks[TNI_REGISTERS] =
      (tni_bank){scratch + script->invariant_count * TNI_ROUND_BYTES, -1};
  machine->banks[TNI_CONSTANTS] = (tni_bank){(char *)script->constants, 0};
}

static inline void carry_out(tni_machine *machine, int32_t first, int32_t end, int64_t count) {
  tni_handler *const *handlers = machine->handlers;
  const tni_order *last = machine->script->orders + end;
  uint32_t wanted = machine->wanted;
  bool fault = false;
  for (const tni_order *order = machine->script->orders + first; order < last; order++)
    if (order->serves & wanted) fault |= handlers[order->code](order, machine->banks, count);
  machine->fault |= fault;
}

void tni_machine_compute_invariants(tni_machine *machine) {
  carry_out(machine, 0, machine->script->invariant_count, machine->lanes);
}

static size_t bytes_of(const tni_machine *machine, tni_address address, int64_t count) {
  const tni_script *script = machine->script;
  return (size_t)(address.bank == TNI_REGISTERS ? script->register_bytes
                                                : count * script->element_bytes[address.bank]);
}

/* With so many values alive that a register is less than a round, each input is repeated to fill
 * one, which can raise no fault that the elements themselves do not. */
static void carry_out_in_part(tni_machine *machine, const tni_order *order, int64_t count) {
  _Alignas(64) char rounds[1 + TNI_ORDER_INPUTS][TNI_ROUND_BYTES];
  tni_bank banks[1 + TNI_ORDER_INPUTS] = {{rounds[0], 0}};
  tni_order whole = {0};
  for (uint32_t i = 0; i < order->input_count; i++) {
    const tni_bank *bank = &machine->banks[order->inputs[i].bank];
    char *input = bank->base + order->inputs[i].offset;
    size_t bytes = bytes_of(machine, order->inputs[i], count);
    for (size_t at = 0; bank->moves && at < TNI_ROUND_BYTES; at += bytes)
      memcpy(rounds[1 + i] + at, input, bytes);
    banks[1 + i].base = bank->moves ? rounds[1 + i] : input;
    whole.inputs[i].bank = 1 + i;
  }
  machine->fault |= machine->handlers[order->code](&whole, banks, machine->lanes);
  memcpy(machine->banks[order->result.bank].base + order->result.offset, rounds[0],
         bytes_of(machine, order->result, count));
}

void tni_machine_compute_block(tni_machine *machine, int64_t count) {
  const tni_script *script = machine->script;
  if (count >= machine->lanes) {
    carry_out(machine, script->invariant_count, script->order_count, count);
    return;
  }
  for (int32_t at = script->invariant_count; at < script->order_count; at++)
    if (script->orders[at].serves & machine->wanted)
      carry_out_in_part(machine, &script->orders[at], count);
}

/* A lone output is written last. One of several may be written before an operand is read, so if
 * they are the same elements, a register stands in for it until the block is done. */
static bool needs_stand_in(const tni_script *script, const char *output, char *const *operands) {
  for (int32_t i = 0; i < script->operand_count && script->output_count > 1; i++)
    if (operands[i] == output) return true;
  return false;
}

/* The arrays that move on from block to block. */
typedef struct streams {
  int32_t count, late_count;
  uint8_t banks[TNI_BANKS];
  struct late_output {
    int32_t bank;
    char *memory;
  } late[TNI_MAX_RESULTS];
} streams;

static void connect_arrays(tni_machine *machine, streams *streams, char *const *data,
                           uint32_t repeated) {
  const tni_script *script = machine->script;
  uint32_t wanted = machine->wanted & ((1u << script->output_count) - 1);
  char *const *operands = data;
  for (uint32_t rest = wanted; rest; rest &= rest - 1)
    operands++;
  streams->count = streams->late_count = 0;
  int32_t bank = TNI_ARRAYS;
  for (int32_t i = 0; i < script->output_count; i++, bank++) {
    char *output = wanted >> i & 1 ? *data++ : NULL;
    bool in_place = output && !needs_stand_in(script, output, operands);
    char *stand_in = machine->banks[TNI_REGISTERS].base + i * script->register_bytes;
    machine->banks[bank] = (tni_bank){in_place ? output : stand_in, -1};
    if (in_place)
      streams->banks[streams->count++] = (uint8_t)bank;
    else if (output)
      streams->late[streams->late_count++] = (struct late_output){bank, output};
  }
  for (int32_t i = 0; i < script->operand_count; i++, bank++) {
    bool moves = !(repeated >> i & 1);
    machine->banks[bank] = (tni_bank){operands[i], -(int64_t)moves};
    if (moves) streams->banks[streams->count++] = (uint8_t)bank;
  }
}

static void finish_block(tni_machine *machine, streams *streams, int64_t count) {
  const uint8_t *element_bytes = machine->script->element_bytes;
  for (int32_t i = 0; i < streams->late_count; i++) {
    struct late_output *late = &streams->late[i];
    size_t bytes = (size_t)(count * element_bytes[late->bank]);
    memcpy(late->memory, machine->banks[late->bank].base, bytes);
    late->memory += bytes;
  }
  for (int32_t i = 0; i < streams->count; i++)
    machine->banks[streams->banks[i]].base += count * element_bytes[streams->banks[i]];
}

bool tni_interpret(const tni_script *script, uint32_t skipped, char *const *data, uint32_t repeated,
                   int64_t count) {
  _Alignas(64) char scratch[tni_scratch_bytes(script)];
  tni_machine machine;
  streams streams;
  tni_machine_start(&machine, script, script->type, scratch);
  machine.wanted = ~skipped;
  connect_arrays(&machine, &streams, data, repeated);
  tni_machine_compute_invariants(&machine);
  int64_t block = tni_block_of(script);
  for (; count > 0; count -= block) {
    if (block > count) block = count;
    tni_machine_compute_block(&machine, block);
    finish_block(&machine, &streams, block);
  }
  return machine.fault;
}
