/* Comparing a slope that a backward pass gave with finite differences. They carry an estimate of
 * their own error, so that a kink, the edge of the domain or rounding makes a comparison
 * inconclusive, and never a failure. */
#ifndef TENON_CLI_CHECK_DIFFERENCES_H
#define TENON_CLI_CHECK_DIFFERENCES_H

#include "check/function.h"

/* One number of a variable; or two, which move together. */
typedef struct direction {
  double *number;
  double *partner; /* may be NULL */
  double sign;     /* of the partner's move */
} direction;

enum { STEP_COUNT = 4, OFFSET_COUNT = 4 };

/* The function's values around a point, computed as they are needed. Start with the first three. */
typedef struct stencil {
  const function *function;
  const image *middle;
  direction direction;
  int steps_done;
  double *values[STEP_COUNT][OFFSET_COUNT]; /* NULL where the function is not defined */
} stencil;

typedef enum verdict { AGREES, DIFFERS, INCONCLUSIVE } verdict;

/* Judges `claimed`, a slope of the sum of the function's numbers times `weights`. `*slope` is that
 * of the differences, unless they are inconclusive. */
verdict judge(stencil *stencil, const double *weights, double claimed, double *slope);

void free_stencil(stencil *stencil);

/* Whether the last digits of the variables sway the values. Some number within the function is then
 * so large that it may swallow a step whole, which no difference can show. */
bool is_ill_conditioned(const function *function, const image *middle);

#endif
