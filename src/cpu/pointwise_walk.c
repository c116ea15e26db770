#include "cpu/pointwise_walk.h"

#include "cpu/feed.h"
#include "cpu/threads.h"

enum { PIECE = 64 /* elements; threads meet at a cache line's edge */ };

_Static_assert(TNI_MAX_ARRAYS >= TNI_MAX_RESULTS + TNI_MAX_OPERANDS, "a walk holds a formula");

typedef struct job {
  tni_runner runner;
  tni_feed_plan plan;
  atomic_bool fault;
} job;

static void run_pieces(void *context, int64_t begin, int64_t end) {
  job *job = context;
  tni_feed feed;
  tni_feed_start(&feed, &job->plan);
  tni_feed_seek(&feed, NULL, begin * PIECE);
  int64_t stop = end * PIECE < job->plan.walk->count ? end * PIECE : job->plan.walk->count;
  while (feed.position < stop) {
    int64_t count = tni_feed_extent(&feed, stop - feed.position);
    int64_t padded = tni_feed_load(&feed, count);
    if (tni_run_loop(&job->runner, feed.data, feed.repeated, padded)) job->fault = true;
    tni_feed_store(&feed, count);
    tni_feed_advance(&feed, count);
  }
}

tn_error *tni_walk_pointwise(const tni_bound_kernel *formula, tni_runner runner,
                             tn_tensor *const *outputs) {
  const tni_kernel *kernel = formula->kernel;
  tn_dtype dtype = tni_compute_dtype(formula->type);
  tni_element numbers[TNI_MAX_OPERANDS];
  tni_walk walk;
  int32_t first = 0;
  while (!outputs[first])
    first++;
  tni_walk_start(&walk, tni_spec_sizes(&outputs[first]->spec));
  for (int32_t i = 0; i < kernel->output_count; i++)
    if (outputs[i])
      tni_walk_add(&walk, outputs[i], NULL);
    else
      runner.skipped |= 1u << i;
  if (runner.skipped) /* a compiled loop gives every output */
    runner = (tni_runner){NULL, kernel->scripts[formula->type], runner.skipped};
  int32_t written = walk.arrays;
  for (int32_t i = 0; i < kernel->operand_count; i++)
    tni_walk_add_value(&walk, &formula->operands[i], dtype, &numbers[i]);
  tni_walk_sort(&walk);
  tni_walk_merge(&walk);
  job job = {.runner = runner,
             .plan = {&walk, written, formula->produced, dtype, kernel->masks,
                      tni_lanes(formula->type), .may_repeat = true}};
  tni_parallel_for((walk.count + PIECE - 1) / PIECE, (int64_t)PIECE * kernel->cost, run_pieces,
                   &job);
  return job.fault ? tni_division_by_zero() : NULL;
}
