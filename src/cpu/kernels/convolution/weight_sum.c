/* The gradient of a weight is a long sum with a small result, so threads share its terms. */
#include <stdatomic.h>
#include <string.h>

#include "cpu/kernels/convolution/convolution.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

/* Each piece but the first needs room for a weight of its own. */
enum { MOST_PIECES = 16, MOST_PARTIAL_BYTES = 1 << 20 };

typedef struct sum {
  tni_weight_task *add;
  const void *context;
  int64_t count, pieces, bytes;
  char *weight, *partials;
  atomic_bool out_of_memory;
} sum;

static void add_pieces(void *context, int64_t begin, int64_t end) {
  sum *sum = context;
  for (int64_t piece = begin; piece < end; piece++) {
    char *weight = piece ? sum->partials + (piece - 1) * sum->bytes : sum->weight;
    memset(weight, 0, (size_t)sum->bytes);
    if (!sum->add(sum->context, sum->count * piece / sum->pieces,
                  sum->count * (piece + 1) / sum->pieces, weight))
      sum->out_of_memory = true;
  }
}

bool tni_sum_weight(const tni_convolution *job, int64_t count, double cost, tni_weight_task *add,
                    const void *context) {
  int64_t elements = job->groups * job->filters * job->channels * job->patches.kernel;
  int64_t bytes = elements * tni_element_bytes(job->dtype), pieces = MOST_PIECES;
  while (pieces > 1 && (pieces > count || pieces * bytes > MOST_PARTIAL_BYTES ||
                        (double)count * cost < (double)pieces * TNI_GRAIN))
    pieces /= 2;
  size_t partial_bytes = (size_t)((pieces - 1) * bytes);
  sum sum = {add, context, count, pieces, bytes, job->data[TNI_WEIGHT], NULL, false};
  if (pieces > 1 && !(sum.partials = tni_cache_take(partial_bytes))) return false;
  tni_parallel_for(pieces, TNI_GRAIN, add_pieces, &sum);
  for (int64_t piece = 1; piece < pieces; piece++)
    tni_add_elements(job->dtype, sum.weight, 1, sum.partials + (piece - 1) * bytes, elements);
  tni_cache_give(sum.partials, partial_bytes);
  return !sum.out_of_memory;
}
