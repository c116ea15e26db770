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

/* Combines the two halves of `count` elements, as far as they are whole rounds, and moves the rest
 * up behind them. Returns how many are left. */
static int64_t fold_rounds(const tni_runner *combine, char *output, const char *input,
                           int64_t count, int64_t lanes) {
  int64_t bytes = bytes_of(combine->script);
  int64_t half = count / 2 & -lanes;
  tni_run_loop(combine, (char *[]){output, (char *)input, (char *)input + half * bytes}, 0, half);
  memmove(output + half * bytes, input + 2 * half * bytes, (size_t)((count - 2 * half) * bytes));
  return count - half;
}

/* The same for fewer than two rounds, in lanes that are otherwise zero. */
static int64_t fold_lanes(const tni_runner *combine, char *elements, int64_t count, int64_t lanes) {
  const tni_script *script = combine->script;
  _Alignas(64) char left[TNI_ROUND_BYTES] = {0}, right[TNI_ROUND_BYTES] = {0};
  size_t bytes = (size_t)(count / 2 * bytes_of(script));
  int64_t kept = count - count / 2;
  memcpy(left, elements, bytes);
  memcpy(right, elements + kept * bytes_of(script), bytes);
  tni_run_loop(combine, (char *[]){left, left, right}, 0, lanes);
  memcpy(elements, left, bytes);
  return kept;
}

static void fold(const tni_runner *combine, char *output, const char *input, int64_t count) {
  const tni_script *script = combine->script;
  _Alignas(64) char totals[TNI_MOST_FOLDED_BYTES / 2 + 2 * TNI_ROUND_BYTES];
  int64_t bytes = bytes_of(script);
  int64_t lanes = tni_lanes(script->type);
  if (count >= 2 * lanes)
    count = fold_rounds(combine, totals, input, count, lanes);
  else
    memcpy(totals, input, (size_t)(count * bytes));
  while (count >= 2 * lanes)
    count = fold_rounds(combine, totals, totals, count, lanes);
  while (count > 1)
    count = fold_lanes(combine, totals, count, lanes);
  memcpy(output, totals, (size_t)bytes);
}

/* Starts a machine on `type` for a combine, whose arrays move from call to call. */
static void start_combine(tni_machine *machine, const tni_script *script, tni_compute type,
                          char *scratch) {
  tni_machine_start(machine, script, type, scratch);
  machine->banks[OUTPUT] = machine->banks[LEFT] = machine->banks[RIGHT] = (tni_bank){NULL, -1};
  tni_machine_compute_invariants(machine);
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
  int64_t block = least(script->register_bytes / bytes, TNI_INTEGER_LANES);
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
  return tni_repertoire_of(script->type)->sweeps[code];
}

tni_sweeper tni_interpreted_sweeper(const tni_case *form, tni_compute type) {
  const tni_script *script = form->combine_kernel->scripts[type];
  tni_plain_sweeps plain = plain_sweeps_of(script);
  tni_runner combine = {form->combine_kernel->loops[type][tni_variant(type)], script, 0};
  if (form->kind == TNI_REDUCTION) return (tni_sweeper){plain.fold, fold, combine};
  return (tni_sweeper){plain.scan, type <= TNI_C128 ? scan_in_place : scan_in_rounds, combine};
}
