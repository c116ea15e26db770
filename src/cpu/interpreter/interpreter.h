/* The block interpreter, which runs formulas that have no compiled loop.
 *
 * A program becomes a script: a list of orders, each of which applies a primitive to a block of
 * elements that stays in the first-level cache. The primitives are those of the compiled loops, so
 * the results are the same, bit for bit. */
#ifndef TENON_CPU_INTERPRETER_INTERPRETER_H
#define TENON_CPU_INTERPRETER_INTERPRETER_H

#include "base/arena.h"
#include "cpu/loops.h"

enum { TNI_ROUND_BYTES = 128 /* the most that a round of lanes takes */ };

struct tni_declaration;
typedef struct tni_script tni_script;

/* Gives every formula of a checked and lowered declaration its scripts, and every pointwise case
 * its joint gradients. These live in `arena`, and refer to the expressions of the operands but not
 * to the programs. Loops that are attached before or after take precedence. Fails only for lack of
 * memory. */
tn_error *tni_prepare_entry(tni_arena *arena, struct tni_declaration *declaration);

/* A kernel whose outputs are the gradients of several parameters. Its scripts may be run for any of
 * its outputs; operands that these do not read may be any number. */
typedef struct tni_joint_gradient {
  tni_kernel kernel;
  int32_t params[TNI_MAX_RESULTS];
  uint32_t reads[TNI_MAX_RESULTS]; /* the operands that each needs */
  struct tni_joint_gradient *next; /* for the parameters that did not fit */
} tni_joint_gradient;

/* As a tni_loop, but leaves out the outputs whose bits are set in `skipped`, which have no place
 * in `data`. */
bool tni_interpret(const tni_script *script, uint32_t skipped, char *const *data, uint32_t repeated,
                   int64_t count);

/* A formula for one type, compiled or not. */
typedef struct tni_runner {
  tni_loop *loop;
  const tni_script *script; /* if there is no loop */
  uint32_t skipped;
} tni_runner;

static inline tni_runner tni_runner_of(const tni_kernel *kernel, tni_compute type) {
  tni_loop *loop = kernel->loops[type][tni_active_isa];
  return (tni_runner){loop, loop ? NULL : kernel->scripts[type], 0};
}

static inline bool tni_run_loop(const tni_runner *runner, char *const *data, uint32_t repeated,
                                int64_t count) {
  if (__builtin_expect(runner->loop != NULL, 1)) return runner->loop(data, repeated, count);
  return tni_interpret(runner->script, runner->skipped, data, repeated, count);
}

/* The most that one sweep of a reduction may be given. */
enum { TNI_MOST_FOLDED_BYTES = 8 << 10 };

/* The sweep of a reduction or scan for one type, compiled or not. */
typedef struct tni_sweeper {
  tni_sweep *sweep;
  void (*interpret)(const tni_runner *combine, char *output, const char *input, int64_t count);
  tni_runner combine; /* with its script, even if it has a loop */
} tni_sweeper;

tni_sweeper tni_interpreted_sweeper(const tni_case *form, tni_compute type);

static inline tni_sweeper tni_sweeper_of(const tni_case *form, tni_compute type) {
  tni_sweep *sweep = form->sweeps ? form->sweeps[type][tni_active_isa] : NULL;
  return sweep ? (tni_sweeper){.sweep = sweep} : tni_interpreted_sweeper(form, type);
}

static inline void tni_run_sweep(const tni_sweeper *sweeper, char *output, const char *input,
                                 int64_t count) {
  if (__builtin_expect(sweeper->sweep != NULL, 1))
    sweeper->sweep(output, input, count);
  else
    sweeper->interpret(&sweeper->combine, output, input, count);
}

#endif
