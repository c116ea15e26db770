/* Sequences and the identity matrix. Each element of a sequence is computed from its position, in
 * int64 or double precision, and rounded once. */
#include "cpu/kernels/creation.h"

#include <complex.h>

#include "cpu/cast.h"
#include "cpu/copy.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "tensor/scalar.h"

enum { BLOCK = 256, POWER_COST = 64 };

typedef union block {
  int64_t integers[BLOCK];
  double reals[BLOCK];
  double complex complexes[BLOCK];
  double pairs[BLOCK][2];
} block;

typedef struct sequence sequence;

/* Computes `count` elements from the position `first` on. */
typedef void block_maker(const sequence *sequence, int64_t first, int count, block *made);

struct sequence {
  tn_tensor *result;
  block_maker *make;
  tn_dtype made_dtype;
  tn_value start, end, step;
  double base;
};

static void fill_range(void *context, int64_t begin, int64_t end) {
  const sequence *sequence = context;
  tn_dtype dtype = sequence->result->spec.dtype;
  tni_cast_loop *cast = tni_cast_between(dtype, sequence->made_dtype);
  int64_t bytes = tni_element_bytes(dtype);
  block made;
  for (int64_t first = begin; first < end; first += BLOCK) {
    int count = end - first < BLOCK ? (int)(end - first) : BLOCK;
    sequence->make(sequence, first, count, &made);
    cast(tni_data(sequence->result) + first * bytes, bytes, (const char *)&made,
         tni_element_bytes(sequence->made_dtype), count);
  }
}

static void count_integers(const sequence *sequence, int64_t first, int count, block *made) {
  uint64_t step = (uint64_t)sequence->step.integer;
  uint64_t value = (uint64_t)sequence->start.integer + (uint64_t)first * step;
#pragma omp simd linear(value : step)
  for (int i = 0; i < count; i++) {
    made->integers[i] = (int64_t)value;
    value += step;
  }
}

/* values[i] = origin + (first + i) * step */
static void step_from(double origin, double step, int64_t first, int count, double *values) {
#pragma omp simd
  for (int i = 0; i < count; i++)
    values[i] = origin + ((double)first + i) * step;
}

static void count_reals(const sequence *sequence, int64_t first, int count, block *made) {
  step_from(sequence->start.real, sequence->step.real, first, count, made->reals);
  /* A range with a step that is infinite still has its start. */
  if (first == 0) made->reals[0] = sequence->start.real;
}

static tn_value cast_scalar(tn_value scalar, tn_dtype dtype) {
  tni_element element;
  tni_store_scalar(element.bytes, dtype, scalar);
  return tni_load_scalar(element.bytes, dtype);
}

tn_error *tni_cpu_arange(tn_tensor *const *results, tn_value start, tn_value step) {
  bool whole = !tni_is_inexact(results[0]->spec.dtype);
  sequence sequence = {.result = results[0],
                       .make = whole ? count_integers : count_reals,
                       .made_dtype = whole ? TN_INT64 : TN_FLOAT64};
  sequence.start = cast_scalar(start, sequence.made_dtype);
  sequence.step = cast_scalar(step, sequence.made_dtype);
  tni_parallel_for(results[0]->numel, 1, fill_range, &sequence);
  return NULL;
}

/* The first half counts up from `start` and the second back from `end`, so that both are exact. */
static void space_evenly(double start, double end, int64_t steps, int64_t first, int count,
                         double *values) {
  double step = tni_even_step(start, end, steps);
  int64_t early = steps / 2 - first;
  early = early < 0 ? 0 : early < count ? early : count;
  step_from(start, step, first, (int)early, values);
  step_from(end, step, first + early - (steps - 1), count - (int)early, values + early);
  if (steps == 1) values[0] = start;
}

static void space_reals(const sequence *sequence, int64_t first, int count, block *made) {
  space_evenly(tni_real_part(sequence->start), tni_real_part(sequence->end),
               sequence->result->numel, first, count, made->reals);
}

static void space_complexes(const sequence *sequence, int64_t first, int count, block *made) {
  double parts[2][BLOCK];
  int64_t steps = sequence->result->numel;
  space_evenly(tni_real_part(sequence->start), tni_real_part(sequence->end), steps, first, count,
               parts[0]);
  space_evenly(tni_imaginary_part(sequence->start), tni_imaginary_part(sequence->end), steps, first,
               count, parts[1]);
  for (int i = 0; i < count; i++) {
    made->pairs[i][0] = parts[0][i];
    made->pairs[i][1] = parts[1][i];
  }
}

static void space_real_powers(const sequence *sequence, int64_t first, int count, block *made) {
  space_reals(sequence, first, count, made);
  for (int i = 0; i < count; i++)
    made->reals[i] = pow(sequence->base, made->reals[i]);
}

static void space_complex_powers(const sequence *sequence, int64_t first, int count, block *made) {
  space_complexes(sequence, first, count, made);
  for (int i = 0; i < count; i++)
    made->complexes[i] = cpow(sequence->base, made->complexes[i]);
}

tn_error *tni_read_end_point(const char *name, tn_value *point, tn_dtype dtype) {
  if (point->tag == TN_TAG_TENSOR) TNI_TRY(tni_read_item(point->tensor, point));
  if (!tni_scalar_fits(*point, dtype))
    return tni_fail(TN_ERROR_VALUE, "%s %g does not fit in %s", name, tni_real_part(*point),
                    tn_dtype_name(dtype));
  if (!tni_is_inexact(dtype)) *point = cast_scalar(*point, dtype);
  return NULL;
}

static tn_error *fill_spaced(sequence *sequence, block_maker *reals, block_maker *complexes,
                             int64_t cost) {
  tn_dtype dtype = sequence->result->spec.dtype;
  if (sequence->result->numel == 0) return NULL;
  TNI_TRY(tni_read_end_point("start", &sequence->start, dtype));
  TNI_TRY(tni_read_end_point("end", &sequence->end, dtype));
  bool is_complex = tni_category_of(dtype) == TNI_COMPLEX;
  sequence->make = is_complex ? complexes : reals;
  sequence->made_dtype = is_complex ? TN_COMPLEX128 : TN_FLOAT64;
  tni_parallel_for(sequence->result->numel, cost, fill_range, sequence);
  return NULL;
}

tn_error *tni_cpu_linspace(tn_tensor *const *results, tn_value start, tn_value end) {
  sequence sequence = {.result = results[0], .start = start, .end = end};
  return fill_spaced(&sequence, space_reals, space_complexes, 1);
}

tn_error *tni_cpu_logspace(tn_tensor *const *results, tn_value start, tn_value end, double base) {
  sequence sequence = {.result = results[0], .start = start, .end = end, .base = base};
  return fill_spaced(&sequence, space_real_powers, space_complex_powers, POWER_COST);
}

tn_error *tni_cpu_eye(tn_tensor *const *results) {
  tn_tensor *result = results[0];
  const int64_t *sizes = result->spec.sizes;
  int64_t bytes = tni_element_bytes(result->spec.dtype);
  tni_fill_elements(result, tn_value_int(0));
  for (int64_t i = 0; i < sizes[0] && i < sizes[1]; i++)
    tni_store_scalar(tni_data(result) + i * (sizes[1] + 1) * bytes, result->spec.dtype,
                     tn_value_int(1));
  return NULL;
}
