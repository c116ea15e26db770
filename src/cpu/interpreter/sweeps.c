/* The sweeps of a combine that has no compiled sweep. */
#include <string.h>

#include "cpu/interpreter/machine.h"

enum { OUTPUT = TNI_ARRAYS, LEFT, RIGHT };

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static int64_t bytes_of(const tni_script *script) {
  return script->element_bytes[OUTPUT];
}

/* Starts a machine on `type` for a combine, whose arrays move from call to call. */
static void start_combine(tni_machine *machine, const tni_script *script, tni_compute type,
                          char *scratch) {
  tni_machine_start(machine, script, type, scratch);
  machine->banks[OUTPUT] = machine->banks[LEFT] = machine->banks[RIGHT] = (tni_bank){NULL, -1};
  tni_machine_compute_invariants(machine);
}

typedef struct folder {
  tni_loop *loop; /* if the combine has one */
  tni_machine machine;
} folder;

static void combine_rounds(folder *folder, char *output, const char *left, const char *right,
                           int64_t count) {
  if (folder->loop) {
    folder->loop((char *[]){output, (char *)left, (char *)right}, 0, count);
    return;
  }
  tni_machine *machine = &folder->machine;
  int64_t bytes = bytes_of(machine->script);
  int64_t block = tni_block_of(machine->script);
  for (int64_t at = 0; at < count; at += block) {
    machine->banks[OUTPUT].base = output + at * bytes;
    machine->banks[LEFT].base = (char *)left + at * bytes;
    machine->banks[RIGHT].base = (char *)right + at * bytes;
    tni_machine_compute_block(machine, least(block, count - at));
  }
}

/* Combines the two halves of `count` elements, as far as they are whole rounds, and moves the rest
 * up behind them. Returns how many are left. */
static int64_t fold_rounds(folder *folder, char *output, const char *input, int64_t count) {
  int64_t bytes = bytes_of(folder->machine.script);
  int64_t half = count / 2 & -folder->machine.lanes;
  combine_rounds(folder, output, input, input + half * bytes, half);
  if (count > 2 * half)
    memmove(output + half * bytes, input + 2 * half * bytes, (size_t)((count - 2 * half) * bytes));
  return count - half;
}

/* The total of fewer than two rounds. The spare lanes compute what nothing reads. */
static void fold_lanes(folder *folder, char *output, const char *input, int64_t count) {
  _Alignas(64) char sides[2][2 * TNI_ROUND_BYTES] = {0};
  int64_t bytes = bytes_of(folder->machine.script);
  char *elements = memcpy(sides[0], input, (size_t)(count * bytes));
  for (int side = 1; count > 1; side ^= 1, count -= count / 2) {
    int64_t middle = count / 2 * bytes;
    combine_rounds(folder, sides[side], elements, elements + count * bytes - middle,
                   folder->machine.lanes);
    if (count % 2) memcpy(sides[side] + middle, elements + middle, (size_t)bytes);
    elements = sides[side];
  }
  memcpy(output, elements, (size_t)bytes);
}

static void fold(const tni_runner *combine, char *output, const char *input, int64_t count) {
  _Alignas(64) char scratch[tni_scratch_bytes(combine->script)];
  _Alignas(64) char totals[TNI_MOST_FOLDED_BYTES / 2 + 2 * TNI_ROUND_BYTES];
  folder folder;
  folder.loop = combine->loop;
  start_combine(&folder.machine, combine->script, combine->script->type, scratch);
  for (; count >= 2 * folder.machine.lanes; input = totals)
    count = fold_rounds(&folder, totals, input, count);
  fold_lanes(&folder, output, input, count);
}

/* Floating-point totals take one lane, as in a compiled scan, and stay where they are. */
static void scan_in_place(const tni_runner *combine, char *output, const char *input,
                          int64_t count) {
  const tni_script *script = combine->script;
  _Alignas(64) char scratch[tni_scratch_bytes(script)];
  tni_machine machine;
  start_combine(&machine, script, TNI_C128, scratch);
  int64_t bytes = bytes_of(script);
  for (int64_t at = 0; at < count * bytes; at += bytes) {
    machine.banks[OUTPUT].base = output + at;
    machine.banks[LEFT].base = output + at - bytes;
    machine.banks[RIGHT].base = (char *)input + at;
    tni_machine_compute_block(&machine, 1);
  }
}

/* Integers come only in rounds, of which the first lane counts. */
static void scan_in_rounds(const tni_runner *combine, char *output, const char *input,
                           int64_t count) {
  const tni_script *script = combine->script;
  _Alignas(64) char scratch[tni_scratch_bytes(script)];
  _Alignas(64) char total[TNI_ROUND_BYTES] = {0}, elements[2 * TNI_ROUND_BYTES] = {0};
  tni_machine machine;
  start_combine(&machine, script, script->type, scratch);
  int64_t bytes = bytes_of(script);
  int64_t block = least(tni_block_of(script), machine.lanes);
  memcpy(total, output - bytes, (size_t)bytes);
  machine.banks[OUTPUT].base = machine.banks[LEFT].base = total;
  for (int64_t first = 0; first < count; first += TNI_INTEGER_LANES) {
    int64_t run = least(count - first, TNI_INTEGER_LANES);
    memcpy(elements, input + first * bytes, (size_t)(run * bytes));
    for (int64_t i = 0; i < run; i++) {
      machine.banks[RIGHT].base = elements + i * bytes;
      tni_machine_compute_block(&machine, block);
      memcpy(output + (first + i) * bytes, total, (size_t)bytes);
    }
  }
}

/* The compiled sweeps of the one primitive that a script applies to `a` and `b`, if there are any.
 * Those primitives are all commutative. */
static tni_plain_sweeps plain_sweeps_of(const tni_script *script) {
  const tni_order *order = script->orders;
  uint32_t banks = 1u << order->inputs[0].bank | 1u << order->inputs[1].bank;
  int32_t code = order->code % TNI_ORDER_ON_COMPLEX;
  if (script->order_count > 1 || banks != (1u << LEFT | 1u << RIGHT) || code >= TNI_PLAIN_SWEEPS)
    return (tni_plain_sweeps){0};
  return script->repertoire_of(script->type)->sweeps[code];
}

tni_sweeper tni_interpreted_sweeper(const tni_case *form, tni_compute type) {
  const tni_script *script = form->combine_kernel->scripts[type];
  tni_plain_sweeps plain = plain_sweeps_of(script);
  tni_runner combine = {form->combine_kernel->loops[type][tni_active_isa], script, 0};
  if (form->kind == TNI_REDUCTION) return (tni_sweeper){plain.fold, fold, combine};
  return (tni_sweeper){plain.scan, type <= TNI_C128 ? scan_in_place : scan_in_rounds, combine};
}
