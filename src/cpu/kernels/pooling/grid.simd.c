/* Grid sampling in vectors, whose lanes are neighbouring points. The corners round a chunk of
 * points are found once, with their weights, and then serve every channel. */
#include "cpu/kernels/pooling/grid.h"

#include <string.h>

#include "cpu/kernels/lines.h"
#include "cpu/math/vector.h"
#include "cpu/threads.h"

enum { CHUNK = 64 /* a multiple of any vector's lanes */, MOST_TAPS = 4, MOST_CORNERS = 16 };

typedef struct polynomial {
  int degree;
  double terms[MOST_TAPS]; /* from the constant up */
} polynomial;

/* The weight of each tap as a polynomial in the distance past the pixel below the point. The cubic
 * is Keys's, with the slope -3/4 at 1. */
static const double weight_terms[MOST_TAPS + 1][MOST_TAPS][MOST_TAPS] = {
    [1] = {{1}},
    [2] = {{1, -1}, {0, 1}},
    [4] = {{0, -0.75, 1.5, -0.75}, {1, 0, -2.25, 1.25}, {0, 0.75, 1.5, -1.25}, {0, 0, -0.75, 0.75}},
};

static polynomial weight_derivative(int taps, int tap, int64_t order) {
  polynomial found = {.degree = order < taps ? taps - 1 - (int)order : 0};
  for (int64_t power = order; power < taps; power++) {
    found.terms[power - order] = weight_terms[taps][tap][power];
    for (int64_t i = 0; i < order; i++)
      found.terms[power - order] *= (double)(power - i);
  }
  return found;
}

/* The polynomials of the derivative that a job samples, and of the next. */
typedef struct weighing {
  polynomial weights[TNI_MOST_COORDINATES][MOST_TAPS], slopes[TNI_MOST_COORDINATES][MOST_TAPS];
} weighing;

static void find_polynomials(const tni_grid_job *job, weighing *weighing) {
  for (int axis = 0; axis < job->axes; axis++)
    for (int tap = 0; tap < job->taps; tap++) {
      weighing->weights[axis][tap] = weight_derivative(job->taps, tap, job->orders[axis]);
      weighing->slopes[axis][tap] = weight_derivative(job->taps, tap, job->orders[axis] + 1);
    }
}

static int corner_count(const tni_grid_job *job) {
  return job->taps * job->taps * (job->axes == 3 ? job->taps : 1);
}

/* Each corner's number has a digit in base `taps` for each axis. */
static inline int tap_of(const tni_grid_job *job, int corner, int axis) {
  return corner >> (job->taps / 2 * axis) & (job->taps - 1);
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/pooling/grid.inc"
#undef T

#define T f64
#include "cpu/kernels/pooling/grid.inc"
