/* The choice of lengths, and then the templates that fft.h describes. */
#include <stdatomic.h>
#include <string.h>

#include "cpu/kernels/fft/circle.h"
#include "cpu/kernels/fft/fft.h"
#include "cpu/math/vector.h"
#include "cpu/threads.h"
#include "cpu/transpose.h"
#include "tensor/cache.h"

enum {
  LARGEST_RADIX = 61, /* past this, a convolution is cheaper than a butterfly's radix² products */
  LONGEST_PANEL = 2048, /* whose two buffers stay in the second-level cache */
  CACHED_BYTES = 16384, /* of a panel, in the first-level cache */
  SHORTEST_SPLIT = 128
};

/* The radix of the next pass over `length`, which exceeds LARGEST_RADIX if none will do. */
static int64_t next_radix(int64_t length) {
  if (length == 1) return 1;
  if (length % 4 == 0) return 4;
  int64_t radix = 2;
  while (radix <= LARGEST_RADIX && length % radix != 0)
    radix++;
  return radix;
}

/* Gives each butterfly of the last pass over `length` the first frequency that it makes. That is
 * its number, with the digits of the earlier radices reversed. */
static void list_frequencies(int64_t *order, int64_t length) {
  order[0] = 0;
  for (int64_t count = 1, radix; (radix = next_radix(length)) < length;
       length /= radix, count *= radix)
    for (int64_t block = count - 1; block >= 0; block--)
      for (int64_t k = radix - 1; k >= 0; k--)
        order[block * radix + k] = order[block] + k * count;
}

static bool is_smooth(int64_t length) {
  for (int64_t radix; length > 1; length /= radix)
    if ((radix = next_radix(length)) > LARGEST_RADIX) return false;
  return true;
}

/* A factor of a smooth length that is near its square root. */
static int64_t middle_factor(int64_t length) {
  int64_t factors[2] = {1, 1};
  for (int64_t radix = LARGEST_RADIX; radix > 1; radix--) {
    bool is_radix = next_radix(radix) == radix;
    for (; is_radix && length % radix == 0; length /= radix)
      factors[factors[1] < factors[0]] *= radix;
  }
  return factors[0];
}

/* The least length from `least` on that has only the cheapest radices. */
static int64_t fast_length(int64_t least) {
  int64_t best = 2 * least;
  for (int64_t fives = 1; fives < best; fives *= 5) {
    for (int64_t odd = fives; odd < best; odd *= 3) {
      int64_t length = odd;
      while (length < least)
        length *= 2;
      if (length < best) best = length;
    }
  }
  return best;
}

/* A complex transform. Each array may have room for more than `length` elements along the axis. */
typedef struct transform {
  int64_t length;
  tni_lines from, to;
  bool inverse;
  double scale;
  const void *input;
  void *result;
  /* If set, these make some lines of the input, and go on from some lines of the result. Where they
   * can, they run while the lines are in the cache. */
  tni_range_task *before, *after;
  void *context;
} transform;

static void run_apart(const transform *whole, tni_range_task *task) {
  if (task) tni_parallel_for(whole->from.outer, 2 * whole->length, task, whole->context);
}

static tni_root root_towards(const transform *whole, const tni_circle *circle, int64_t power) {
  tni_root root = tni_circle_root(circle, power);
  return whole->inverse ? (tni_root){root.real, -root.imaginary} : root;
}

#define T f32
#include "cpu/math/template.h"

#include "cpu/kernels/fft/pairs.inc"
#include "cpu/kernels/fft/passes.inc"
#include "cpu/kernels/fft/sweep.inc"

#include "cpu/kernels/fft/chirp.inc"
#include "cpu/kernels/fft/real.inc"
#undef T

#define T f64
#include "cpu/kernels/fft/pairs.inc"
#include "cpu/kernels/fft/passes.inc"
#include "cpu/kernels/fft/sweep.inc"

#include "cpu/kernels/fft/chirp.inc"
#include "cpu/kernels/fft/real.inc"
