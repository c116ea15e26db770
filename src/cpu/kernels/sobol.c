/* Sobol's sequence, in the order of the Gray code, so that a point is one step from the last. */
#include "cpu/kernels/sobol_table.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

enum { DIGITS = 32 };

typedef struct job {
  const uint32_t (*directions)[DIGITS]; /* for each dimension */
  char *points;
  bool in_double;
  int64_t dimensions, skip;
} job;

static void find_directions(uint32_t (*directions)[DIGITS], int64_t dimensions) {
  for (int digit = 0; digit < DIGITS; digit++)
    directions[0][digit] = 1u << (DIGITS - 1 - digit);
  const uint16_t *next = sobol_starts;
  for (int64_t dimension = 1; dimension < dimensions; dimension++) {
    uint32_t *own = directions[dimension], polynomial = *next++;
    int degree = DIGITS - 1 - __builtin_clz(polynomial);
    for (int digit = 0; digit < degree; digit++)
      own[digit] = (uint32_t)*next++ << (DIGITS - 1 - digit);
    for (int digit = degree; digit < DIGITS; digit++) {
      own[digit] = own[digit - degree] >> degree;
      for (int back = 1; back <= degree; back++)
        if (polynomial >> (degree - back) & 1) own[digit] ^= own[digit - back];
    }
  }
}

/* A float32 is cut and not rounded, so that it stays below 1. */
static void fill_points(void *context, int64_t begin, int64_t end) {
  const job *job = context;
  uint32_t bits[SOBOL_DIMENSIONS] = {0}, last = 0;
  for (int64_t point = begin; point < end; point++) {
    uint32_t number = (uint32_t)(job->skip + point), code = number ^ number >> 1;
    for (uint32_t changes = code ^ last; changes; changes &= changes - 1)
      for (int64_t at = 0; at < job->dimensions; at++)
        bits[at] ^= job->directions[at][__builtin_ctz(changes)];
    last = code;
    for (int64_t at = 0, first = point * job->dimensions; at < job->dimensions; at++)
      if (job->in_double)
        ((double *)job->points)[first + at] = bits[at] * 0x1p-32;
      else
        ((float *)job->points)[first + at] = (float)(bits[at] >> 8) * 0x1p-24f;
  }
}

tn_error *tni_cpu_sobol_points(tn_tensor *const *results, int64_t skip) {
  int64_t count = results[0]->spec.sizes[0], dimensions = results[0]->spec.sizes[1];
  if (dimensions > SOBOL_DIMENSIONS)
    return tni_fail(TN_ERROR_VALUE, "there are at most %d dimensions", SOBOL_DIMENSIONS);
  tni_stage stage = {0};
  void *directions = tni_stage_scratch(&stage, dimensions * DIGITS, TN_INT32);
  if (stage.error) return tni_stage_finish(&stage);
  find_directions(directions, dimensions);
  job job = {directions, tni_data(results[0]), results[0]->spec.dtype == TN_FLOAT64, dimensions,
             skip};
  tni_parallel_for(count, 4 * dimensions, fill_points, &job);
  return tni_stage_finish(&stage);
}
