/* Choosing the order in which to multiply the factors of a sum of products, two at a time. */
#ifndef TENON_DISPATCH_BODIES_CONTRACTION_ORDER_H
#define TENON_DISPATCH_BODIES_CONTRACTION_ORDER_H

#include "dispatch/bodies/equation.h"

/* The product of two factors, summed over all labels but `kept`, takes the place of the first. */
typedef struct tni_contraction {
  int32_t first, second; /* first < second */
  tni_labels kept;
} tni_contraction;

/* What to take a size for when weighing costs: a symbol is large, and 0 counts as 1. */
static inline double tni_estimate(tni_size size) {
  return !tni_is_number(size) ? 1024 : size > 0 ? (double)size : 1;
}

/* The estimated product of the sizes of `labels`. */
double tni_volume(const tni_size *sizes, tni_labels labels);

/* Writes `count - 1` steps that leave the whole product in factor 0. They take the fewest
 * multiplications for up to 8 factors; more are first brought down to 8 greedily. `sizes` is by
 * label. A label of only one factor must be in `result`. */
void tni_order_contractions(const tni_labels *factors, int32_t count, tni_labels result,
                            const tni_size *sizes, tni_contraction *steps);

#endif
