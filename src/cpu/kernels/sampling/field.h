/* The tokens of one row of logits that are still in the running, as the filters narrow them down.
 * Nothing is sorted, and every step takes linear time. */
#ifndef TENON_CPU_KERNELS_SAMPLING_FIELD_H
#define TENON_CPU_KERNELS_SAMPLING_FIELD_H

#include "cpu/kernels/sampling/loops.h"
#include "cpu/kernels/sorting/keys.h"

/* The scratch space of a field, in words for each logit. */
enum { TNI_FIELD_WORDS = 4 };

typedef struct tni_field {
  const tni_sampling_loops *loops;
  tni_sequence logits; /* descending, and of float32 or float64, as the weights are */
  int64_t count;
  bool is_whole;       /* all the tokens are in it, and `positions` is not filled */
  uint64_t *positions; /* ascending */
  void *weights;
  uint64_t *keys, *spare;
} tni_field;

static inline double tni_real_at(const void *elements, tn_dtype dtype, int64_t at) {
  return dtype == TN_FLOAT64 ? ((const double *)elements)[at] : ((const float *)elements)[at];
}

static inline int64_t tni_token_in(const tni_field *field, int64_t place) {
  return field->is_whole ? place : (int64_t)field->positions[place];
}

/* The tokens whose logits reach `floor`, without weights yet. */
tni_field tni_field_from(const tni_sampling_loops *loops, tni_sequence logits, double floor,
                         uint64_t *scratch);

void tni_weigh_field(tni_field *field, double peak, double temperature);

/* Keeps the fewest of the best whose share of the weight reaches `top_p`, and at least one. Of
 * equal logits, the earlier is the better. */
void tni_keep_nucleus(tni_field *field, double top_p);

/* The token at which the running sum of the weights passes `fraction` of the whole. */
int64_t tni_token_at_fraction(const tni_field *field, double fraction);

#endif
