#include "cpu/threads.h"

#include <omp.h>
#include <stdatomic.h>
#include <tenon/runtime.h>

#include "base/system.h"

enum { MOST_THREADS = 1024 };

/* When two threads of a team share a core, the one that waits spins away the other's time slice,
 * and a region of microseconds takes milliseconds. After a stall, work runs on one thread for a
 * pause that doubles while each one is followed at once by another stall. */
#define STALL_NANOSECONDS 2000000
#define SHORTEST_PAUSE 1000000
#define LONGEST_PAUSE 256000000

static atomic_int chosen_threads;
static _Atomic int64_t pause_end, pause_length;

int32_t tn_get_num_threads(void) {
  /* OpenMP's pool does not survive a fork, and a team that counts on it waits for ever. */
  if (tni_was_forked()) return 1;
  int chosen = atomic_load_explicit(&chosen_threads, memory_order_relaxed);
  return chosen ? chosen : omp_get_max_threads();
}

void tn_set_num_threads(int32_t count) {
  chosen_threads = count < 1 ? 0 : count < MOST_THREADS ? count : MOST_THREADS;
}

static int threads_for(double work) {
  if (work < 2.0 * TNI_GRAIN || omp_in_parallel()) return 1;
  int most = tn_get_num_threads();
  if (most == 1 || tni_nanoseconds() < pause_end) return 1;
  return work < (double)most * TNI_GRAIN ? (int)(work / TNI_GRAIN) : most;
}

/* `own` is the time that the calling thread spent on its share of a region. */
static void watch_for_stall(int64_t start, int64_t own, int threads) {
  int64_t now = tni_nanoseconds();
  if (now - start < own * threads + STALL_NANOSECONDS) return;
  int64_t length = pause_length;
  bool recurring = start - pause_end < 4 * STALL_NANOSECONDS;
  length = !recurring || !length ? SHORTEST_PAUSE : length < LONGEST_PAUSE ? 2 * length : length;
  pause_length = length;
  pause_end = now + length;
}

void tni_parallel_for(int64_t count, int64_t cost, tni_range_task *task, void *context) {
  int threads = threads_for((double)count * (double)cost);
  if (threads > count) threads = (int)count;
  if (threads <= 1) {
    if (count > 0) task(context, 0, count);
    return;
  }
  int64_t start = tni_nanoseconds();
  int64_t own = 0;
#pragma omp parallel num_threads(threads)
  {
    int64_t parts = omp_get_num_threads();
    int64_t part = omp_get_thread_num();
    int64_t extra = count % parts;
    int64_t begin = count / parts * part + (part < extra ? part : extra);
    int64_t began = part == 0 ? tni_nanoseconds() : 0;
    task(context, begin, begin + count / parts + (part < extra));
    if (part == 0) own = tni_nanoseconds() - began;
  }
  watch_for_stall(start, own, threads);
}

tni_library_call tni_enter_library(double work) {
  tni_library_call call = {omp_get_max_threads(), threads_for(work)};
  if (call.threads != call.host_threads) omp_set_num_threads(call.threads);
  return call;
}

void tni_leave_library(tni_library_call call) {
  if (call.threads != call.host_threads) omp_set_num_threads(call.host_threads);
}
