/* The product of a chain of matrices, bracketed so that it takes the fewest multiplications. */
#include "dispatch/bodies/contraction_order.h"
#include "dispatch/body.h"
#include "generated/natives.h"

/* The search takes time with the cube of the length: a fraction of a second for this many. */
enum { LONGEST_CHAIN = 1024 };

/* The best way to the product of the matrices from one to another, both included. */
typedef struct bracket {
  double cost;
  int32_t split; /* the last matrix of the left factor */
} bracket;

typedef struct chain {
  tn_tensors matrices;
  double *sides; /* the rows of each matrix, and then the columns of the last */
  bracket *brackets;
} chain;

static bracket *bracket_of(const chain *chain, int32_t first, int32_t last) {
  return &chain->brackets[(size_t)last * (size_t)(last + 1) / 2 + (size_t)first];
}

/* A vector is a row at the start of the chain, and a column at its end. */
static void measure_sides(const chain *chain) {
  int32_t count = chain->matrices.count;
  for (int32_t i = 0; i < count; i++) {
    const tni_spec *spec = &chain->matrices.data[i]->spec;
    chain->sides[i] = i == 0 && spec->rank == 1 ? 1 : tni_estimate(spec->sizes[0]);
    chain->sides[i + 1] = spec->rank == 1 ? 1 : tni_estimate(spec->sizes[1]);
  }
}

static void choose_brackets(const chain *chain) {
  const double *sides = chain->sides;
  for (int32_t last = 0; last < chain->matrices.count; last++) {
    *bracket_of(chain, last, last) = (bracket){0, last};
    for (int32_t first = last - 1; first >= 0; first--) {
      bracket best = {INFINITY, first};
      for (int32_t split = first; split < last; split++) {
        double cost = bracket_of(chain, first, split)->cost +
                      bracket_of(chain, split + 1, last)->cost +
                      sides[first] * sides[split + 1] * sides[last + 1];
        if (cost < best.cost) best = (bracket){cost, split};
      }
      *bracket_of(chain, first, last) = best;
    }
  }
}

static tn_value multiply(tni_body *body, const chain *chain, int32_t first, int32_t last) {
  if (first == last) return tn_value_tensor(chain->matrices.data[first]);
  int32_t split = bracket_of(chain, first, last)->split;
  tn_value left = multiply(body, chain, first, split);
  tn_value right = multiply(body, chain, split + 1, last);
  tn_value product = TNI_OP(body, matmul, left, right);
  tni_body_drop(body, right);
  tni_body_drop(body, left);
  return product;
}

static tn_error *check_chain(tn_tensors tensors) {
  if (tensors.count < 2 || tensors.count > LONGEST_CHAIN)
    return tni_fail(TN_ERROR_VALUE, "tensors must hold from 2 to %d tensors, got %d", LONGEST_CHAIN,
                    tensors.count);
  for (int32_t i = 0; i < tensors.count; i++) {
    const tni_spec *spec = &tensors.data[i]->spec;
    bool at_end = i == 0 || i == tensors.count - 1;
    if (spec->rank != 2 && !(at_end && spec->rank == 1))
      return tni_fail(TN_ERROR_SHAPE, "tensors[%d] must be a matrix%s, got %s", i,
                      at_end ? " or a vector" : "", tni_spec_phrase(spec).text);
    if (i == 0) continue;
    const tni_spec *previous = &tensors.data[i - 1]->spec;
    bool other_dtype = previous->dtype != spec->dtype;
    if (other_dtype || tni_sizes_differ(previous->sizes[previous->rank - 1], spec->sizes[0]))
      return tni_fail(other_dtype ? TN_ERROR_DTYPE : TN_ERROR_SHAPE,
                      "cannot contract tensors[%d] %s with tensors[%d] %s", i - 1,
                      tni_spec_phrase(previous).text, i, tni_spec_phrase(spec).text);
  }
  return NULL;
}

tn_error *tni_body_multi_dot(tni_body *body, tn_tensors tensors) {
  TNI_TRY(check_chain(tensors));
  size_t count = (size_t)tensors.count;
  tni_arena *arena = &body->frame->arena;
  chain chain = {tensors, tni_arena_take(arena, (count + 1) * sizeof(double)),
                 tni_arena_take(arena, count * (count + 1) / 2 * sizeof(bracket))};
  if (!chain.sides || !chain.brackets) return tni_out_of_memory();
  measure_sides(&chain);
  choose_brackets(&chain);
  body->result = multiply(body, &chain, 0, tensors.count - 1);
  return NULL;
}
