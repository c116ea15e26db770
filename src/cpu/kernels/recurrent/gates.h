/* What one step of a recurrent layer does to one sequence, apart from its matrix products. */
#ifndef TENON_CPU_KERNELS_RECURRENT_GATES_H
#define TENON_CPU_KERNELS_RECURRENT_GATES_H

#include <stdint.h>

#include "cpu/isa.h"

typedef enum tni_cell { TNI_LSTM, TNI_GRU, TNI_RNN_TANH, TNI_RNN_RELU } tni_cell;

/* Each array is one or more vectors of `width` elements, in PyTorch's order of the gates. */
typedef struct tni_gates {
  tni_cell cell;
  int64_t width;
  /* Going forward, this starts as the product with the input, and ends as the gates' values. One
   * more vector then follows: an LSTM's earlier memory, or what a GRU's reset gate multiplies. */
  void *record;
  const void *previous; /* the hidden state before the step */
  /* Going forward, the product with `previous`. Going backward, a GRU writes its gradient here. */
  void *mixed;
  const void *bias; /* of `mixed` */
  /* The states that the step makes. Going backward, their gradients, which become those of the
   * earlier `memory`, and of a GRU's `previous` apart from the path through `mixed`. */
  void *hidden, *memory;
  void *gradient; /* of the product with the input */
} tni_gates;

typedef struct tni_gate_loops {
  void (*forward)(const tni_gates *gates);
  void (*backward)(const tni_gates *gates);
  void (*add)(void *to, const void *from, int64_t width);
} tni_gate_loops;
TNI_DECLARE_PER_ISA(const tni_gate_loops, tni_gates_f32);
TNI_DECLARE_PER_ISA(const tni_gate_loops, tni_gates_f64);

#endif
