/* Drawing k of n categories by their weights, in O(n + k log n) with replacement and O(n log k)
 * without. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "cpu/copy.h"
#include "cpu/kernels/fractions.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* In the units of cpu/threads.h. */
enum { SUM_COST = 8, DRAW_COST = 100 };

typedef struct choice {
  int64_t rows, categories, samples;
  double *weights; /* a copy, which becomes running sums or keys */
  int64_t *chosen;
  tni_random_blocks blocks;
} choice;

/* Also brings a row whose largest weight is extreme to where sums and quotients stay in range. */
static tn_error *check_row(double *weights, int64_t count, int64_t row) {
  double largest = 0;
  for (int64_t i = 0; i < count; i++) {
    if (!(weights[i] >= 0 && weights[i] <= DBL_MAX))
      return tni_fail(TN_ERROR_VALUE,
                      "weights must be finite and at least 0, got %g at position %" PRId64
                      " of row %" PRId64,
                      weights[i], i, row);
    if (weights[i] > largest) largest = weights[i];
  }
  if (largest == 0) return tni_fail(TN_ERROR_VALUE, "row %" PRId64 " has no positive weight", row);
  double scale = largest > 0x1p900 ? 0x1p-128 : largest < 0x1p-500 ? 0x1p512 : 1;
  for (int64_t i = 0; i < count && scale != 1; i++)
    weights[i] *= scale;
  return NULL;
}

/* With replacement: the first category whose running sum passes a fraction of the total. */

static void sum_rows(void *context, int64_t begin, int64_t end) {
  const choice *job = context;
  for (int64_t row = begin; row < end; row++) {
    double *weights = job->weights + row * job->categories, sum = 0;
    for (int64_t i = 0; i < job->categories; i++)
      weights[i] = sum += weights[i];
  }
}

static void search_sums(void *context, int64_t begin, int64_t end) {
  const choice *job = context;
  tni_fractions supply = {.blocks = job->blocks};
  for (int64_t item = begin; item < end; item++) {
    const double *sums = job->weights + item / job->samples * job->categories;
    tni_fractions_start(&supply, item);
    double target = tni_next_fraction(&supply) * sums[job->categories - 1];
    int64_t first = 0;
    for (int64_t length = job->categories; length > 1; length -= length / 2)
      first += sums[first + length / 2 - 1] <= target ? length / 2 : 0;
    job->chosen[item] = first;
  }
}

/* Without replacement: a race in which each category finishes after an exponential time, at the
 * rate of its weight. The key is the inverse of that time, and a heap holds the leaders, with the
 * least key on top. */

static void sift_down(int64_t *heap, int64_t count, int64_t place, const double *keys) {
  int64_t moving = heap[place];
  for (int64_t child = 2 * place + 1; child < count; child = 2 * place + 1) {
    if (child + 1 < count) child += keys[heap[child + 1]] < keys[heap[child]];
    if (keys[moving] <= keys[heap[child]]) break;
    heap[place] = heap[child];
    place = child;
  }
  heap[place] = moving;
}

/* A category without weight comes after all others, in a random order. */
static double key_of(double weight, double fraction) {
  return weight > 0 ? weight / -log1p(-fraction) : -fraction;
}

static void race(const choice *job, int64_t row, tni_fractions *supply) {
  double *keys = job->weights + row * job->categories;
  int64_t *heap = job->chosen + row * job->samples, count = job->samples;
  for (int64_t i = 0; i < count; i++) {
    tni_fractions_start(supply, row * job->categories + i);
    keys[i] = key_of(keys[i], tni_next_fraction(supply));
    heap[i] = i;
  }
  for (int64_t place = count / 2 - 1; place >= 0; place--)
    sift_down(heap, count, place, keys);
  for (int64_t i = count; i < job->categories; i++) {
    tni_fractions_start(supply, row * job->categories + i);
    double fraction = tni_next_fraction(supply), last = keys[heap[0]];
    /* A key is at most weight / fraction, which rules out most without a logarithm. */
    if (keys[i] < last * fraction) continue;
    keys[i] = key_of(keys[i], fraction);
    if (keys[i] <= last) continue;
    heap[0] = i;
    sift_down(heap, count, 0, keys);
  }
  while (--count > 0) {
    int64_t slowest = heap[0];
    heap[0] = heap[count];
    heap[count] = slowest;
    sift_down(heap, count, 0, keys);
  }
}

static void race_rows(void *context, int64_t begin, int64_t end) {
  const choice *job = context;
  tni_fractions supply = {.blocks = job->blocks};
  for (int64_t row = begin; row < end; row++)
    race(job, row, &supply);
}

static tn_error *choose(choice *job, bool replacement, tn_generator *generator) {
  for (int64_t row = 0; row < job->rows; row++)
    TNI_TRY(check_row(job->weights + row * job->categories, job->categories, row));
  if (replacement || job->samples == 1) {
    job->blocks = tni_generator_reserve(generator, (uint64_t)(job->rows * job->samples));
    tni_parallel_for(job->rows, job->categories * SUM_COST, sum_rows, job);
    tni_parallel_for(job->rows * job->samples, DRAW_COST, search_sums, job);
  } else {
    job->blocks = tni_generator_reserve(generator, (uint64_t)(job->rows * job->categories));
    tni_parallel_for(job->rows, job->categories * DRAW_COST, race_rows, job);
  }
  return NULL;
}

tn_error *tni_cpu_multinomial(tn_tensor *const *results, const tn_tensor *input, int64_t samples,
                              bool replacement, tn_generator *generator) {
  if (results[0]->numel == 0) return NULL;
  tni_spec spec = input->spec;
  spec.dtype = TN_FLOAT64;
  tn_tensor *copy;
  TNI_TRY(tni_tensor_new(tni_device_of(input), &spec, NULL, &copy));
  tni_copy_elements(copy, input);
  choice job = {.rows = results[0]->numel / samples,
                .categories = spec.sizes[spec.rank - 1],
                .samples = samples,
                .weights = (double *)tni_data(copy),
                .chosen = (int64_t *)tni_data(results[0])};
  tn_error *error = choose(&job, replacement, generator);
  tn_release(copy);
  return error;
}
