/* The inside of an optimiser, for checkpoints. */
#ifndef TENON_NN_OPTIMIZER_H
#define TENON_NN_OPTIMIZER_H

#include "nn/methods.h"

struct tn_optimizer {
  tn_parameters *parameters;
  const tni_method *method;
  tni_slot blank; /* what a parameter starts with */
  double lr_factor;
  tni_slot *slots; /* by index in the collection, of which a tensor's first name counts */
  size_t count, capacity;
};

/* `blank`, for a parameter that has no slot yet. */
const tni_slot *tni_slot_at(const tn_optimizer *optimizer, int64_t index);

/* Gives a slot to each name that has joined the collection. */
tn_error *tni_catch_up(tn_optimizer *optimizer);

#endif
