#include "check/differences.h"

#include <float.h>
#include <stdlib.h>

/* Relative to the number that moves. The first is usually enough. */
static const double steps[STEP_COUNT] = {1e-4, 2.1e-3, 4.7e-6, 1.3e-7};
static const int offsets[OFFSET_COUNT] = {-2, -1, 1, 2};

typedef struct estimate {
  bool is_sure;
  double slope;
  double tolerance;
} estimate;

static double step_length(const stencil *stencil, int step) {
  return steps[step] * fmax(0.1, fabs(*stencil->direction.number));
}

static double *values_at(const stencil *stencil, double move) {
  direction direction = stencil->direction;
  double number = *direction.number;
  double partner = direction.partner ? *direction.partner : 0;
  *direction.number += move;
  if (direction.partner) *direction.partner += direction.sign * move;
  image image = evaluate(stencil->function, false);
  *direction.number = number;
  if (direction.partner) *direction.partner = partner;
  bool is_defined = !image.error && image.length == stencil->middle->length;
  for (int64_t at = 0; at < image.length && is_defined; at++)
    is_defined = !isfinite(image.numbers[at]) == !isfinite(stencil->middle->numbers[at]);
  double *values = is_defined ? image.numbers : NULL;
  if (is_defined) image.numbers = NULL;
  free_image(&image);
  return values;
}

/* A five-point difference. The third and fourth differences bound its error: they are tiny where
 * the function is smooth, and as large as the jump in slope wherever a kink lies among the points.
 */
static estimate estimate_at(stencil *stencil, int step, const double *weights) {
  double length = step_length(stencil, step);
  double **values = stencil->values[step];
  if (step == stencil->steps_done) {
    for (int i = 0; i < OFFSET_COUNT; i++)
      values[i] = values_at(stencil, offsets[i] * length);
    stencil->steps_done++;
  }
  if (!values[0] || !values[1] || !values[2] || !values[3]) return (estimate){0};

  double slope = 0, scale = 0, roughness = 0;
  double magnitude = fmax(1, fabs(*stencil->direction.number));
  for (int64_t at = 0; at < stencil->middle->length; at++) {
    if (weights[at] == 0) continue;
    double middle = stencil->middle->numbers[at];
    double near = values[2][at] - values[1][at];
    double far = values[3][at] - values[0][at];
    double near_bend = (values[2][at] - middle) + (values[1][at] - middle);
    double far_bend = (values[3][at] - middle) + (values[0][at] - middle);
    double term = weights[at] * (8 * near - far) / 12;
    slope += term;
    scale += fabs(term);
    roughness += fabs(weights[at]) * (fabs(far - 2 * near) + fabs(far_bend - 4 * near_bend)) / 2;
    magnitude = near != 0 ? magnitude + fabs(middle) : fmax(magnitude, fabs(middle));
  }
  double doubt = (roughness + 4 * DBL_EPSILON * magnitude) / length;
  scale /= length;
  return (estimate){doubt <= 1e-4 * scale + 1e-7, slope / length, 1e-6 * scale + 5 * doubt};
}

static bool admits(const estimate *estimate, double slope) {
  return fabs(slope - estimate->slope) <= estimate->tolerance;
}

/* A slope is wrong only if two steps agree with each other against it, and no step that could tell
 * the two apart sides with it. */
static bool refutes(const estimate *all, const estimate *best, double claimed) {
  int witnesses = 0;
  for (const estimate *other = all; other < all + STEP_COUNT; other++) {
    if (!other->is_sure) continue;
    bool confirms = fabs(other->slope - best->slope) <= other->tolerance + best->tolerance;
    if (admits(other, claimed) && !confirms) return false;
    witnesses += confirms && !admits(other, claimed);
  }
  return witnesses >= 2 && !admits(best, claimed);
}

verdict judge(stencil *stencil, const double *weights, double claimed, double *slope) {
  estimate all[STEP_COUNT];
  const estimate *best = NULL;
  for (int step = 0; step < STEP_COUNT; step++) {
    all[step] = estimate_at(stencil, step, weights);
    if (all[step].is_sure && (!best || all[step].tolerance < best->tolerance)) best = &all[step];
    if (!best) continue;
    *slope = best->slope;
    if (admits(best, claimed)) return AGREES;
  }
  return best && refutes(all, best, claimed) ? DIFFERS : INCONCLUSIVE;
}

void free_stencil(stencil *stencil) {
  for (int step = 0; step < stencil->steps_done; step++)
    for (int i = 0; i < OFFSET_COUNT; i++)
      free(stencil->values[step][i]);
}

/* Flipping the same bit again restores them. */
static void flip_low_bits(const function *function) {
  for (int32_t i = 0; i < function->count; i++) {
    double *numbers = tn_tensor_data(function->variables[i].tensor);
    for (int64_t at = 0; at < real_count(function->variables[i].tensor); at++) {
      union {
        double number;
        uint64_t bits;
      } both = {numbers[at]};
      both.bits ^= 1u << 8; /* a change of at most 2^-44 of the number */
      numbers[at] = both.number;
    }
  }
}

bool is_ill_conditioned(const function *function, const image *middle) {
  flip_low_bits(function);
  image image = evaluate(function, false);
  flip_low_bits(function);
  bool is_swayed = false;
  for (int64_t at = 0; at < image.length && at < middle->length; at++)
    is_swayed |=
        fabs(image.numbers[at] - middle->numbers[at]) > 1e-8 * (1 + fabs(middle->numbers[at]));
  free_image(&image);
  return is_swayed;
}
