#include "cpu/balance.h"

#include <stdatomic.h>
#include <tenon/runtime.h>

enum { MOST_RANGES = 64, LEAST_PIECE_WORK = 32 * TNI_GRAIN };

typedef struct range {
  _Alignas(64) _Atomic int64_t next;
  int64_t end;
} range;

typedef struct sharing {
  tni_range_task *task;
  void *context;
  int64_t range_count, least_piece;
  range ranges[MOST_RANGES];
} sharing;

/* Takes three quarters of what is left, until nothing is. */
static void drain(const sharing *job, range *range) {
  int64_t begin = range->next;
  while (begin < range->end) {
    int64_t quarter = (range->end - begin) / 4;
    int64_t end = quarter < job->least_piece ? range->end : range->end - quarter;
    if (!atomic_compare_exchange_strong(&range->next, &begin, end)) continue;
    job->task(job->context, begin, end);
    begin = range->next;
  }
}

static void drain_ranges(void *context, int64_t begin, int64_t end) {
  sharing *job = context;
  (void)end;
  for (int64_t turn = 0; turn < job->range_count; turn++)
    drain(job, &job->ranges[(begin + turn) % job->range_count]);
}

void tni_balanced_for(int64_t count, int64_t cost, tni_range_task *task, void *context) {
  int64_t least_piece = LEAST_PIECE_WORK / (cost > 0 ? cost : 1) + 1;
  int64_t threads = count < 8 * least_piece ? 1 : tn_get_num_threads();
  if (threads == 1 || threads > MOST_RANGES || count < 4 * threads * least_piece) {
    tni_parallel_for(count, cost, task, context);
    return;
  }
  /* A task may pack an operand for each piece, so there are about three to a range. */
  if (least_piece < count / threads / 32) least_piece = count / threads / 32;
  sharing job = {task, context, threads, .least_piece = least_piece};
  for (int64_t i = 0, begin = 0; i < threads; begin = job.ranges[i++].end) {
    atomic_init(&job.ranges[i].next, begin);
    job.ranges[i].end = begin + count / threads + (i < count % threads);
  }
  double share = (double)count / (double)threads * (double)cost;
  tni_parallel_for(threads, share < 0x1p60 ? (int64_t)share : INT64_C(1) << 60, drain_ranges, &job);
}
