#include <tenon/call.h>

#include "base/spelling.h"

const char *tn_op_suggest(const char *name) {
  tni_guess guess = {.typed = name};
  const tn_op *op;
  for (int32_t i = 0; name && (op = tn_op_at(i)); i++)
    tni_consider(&guess, tn_op_name(op));
  return guess.best;
}
