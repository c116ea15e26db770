#include "cpu/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <tenon/runtime.h>

#include "base/quota.h"
#include "base/system.h"

enum { MOST_THREADS = 1024, RECOUNT_NANOSECONDS = 50000000 };

/* When a team's threads must share their cores, those that wait spin away the others' time slices,
 * and a region of microseconds takes milliseconds. After a stall, teams are half as large for a
 * pause, which grows while each one is followed at once by another stall. */
#define STALL_NANOSECONDS 2000000
#define LONG_STALL 100000000
#define SHORTEST_PAUSE 1000000
#define LONGEST_PAUSE 1000000000

/* Work of this size takes far longer than a stall, and ignores the pause. */
#define LONG_WORK 0x1p29

static atomic_int chosen_threads, threads_in_pause;
static _Atomic int64_t pause_end, pause_length;

static int32_t quota;
static bool has_count_from_environment;

static void read_limits(void) {
  quota = tni_processor_quota("");
  const char *count = getenv("OMP_NUM_THREADS");
  has_count_from_environment = count && *count;
}

/* OpenMP counts the processors once, and knows nothing of quotas. But a host may narrow a thread's
 * affinity at any time, and the team that the thread starts inherits it. */
static int default_threads(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static _Thread_local int processors;
  static _Thread_local int64_t counted;
  pthread_once(&once, read_limits);
  int most = omp_get_max_threads();
  if (has_count_from_environment) return most;
  int64_t now = tni_nanoseconds();
  if (!processors || now - counted > RECOUNT_NANOSECONDS) {
    /* If the user has OpenMP bind its threads, this one's mask is only its own place. */
    processors = omp_get_proc_bind() == omp_proc_bind_false ? tni_processors_in_mask() : INT32_MAX;
    counted = now;
  }
  if (most > processors) most = processors;
  return most < quota ? most : quota;
}

int32_t tn_get_num_threads(void) {
  /* OpenMP's pool does not survive a fork, and a team that counts on it waits for ever. */
  if (tni_was_forked()) return 1;
  int chosen = atomic_load_explicit(&chosen_threads, memory_order_relaxed);
  return chosen ? chosen : default_threads();
}

void tn_set_num_threads(int32_t count) {
  chosen_threads = count < 1 ? 0 : count < MOST_THREADS ? count : MOST_THREADS;
}

static int threads_for(double work) {
  if (work < 2.0 * TNI_GRAIN || omp_in_parallel()) return 1;
  int most = tn_get_num_threads();
  if (most > 1 && work < LONG_WORK && tni_nanoseconds() < pause_end) {
    int fewer = threads_in_pause;
    if (most > fewer) most = fewer;
  }
  return work < (double)most * TNI_GRAIN ? (int)(work / TNI_GRAIN) : most;
}

static void pause_after_stall(int64_t start, int64_t end, int threads) {
  int64_t length = SHORTEST_PAUSE;
  if (start - pause_end < 4 * STALL_NANOSECONDS) length = 2 * (pause_length + end - start);
  if (length > LONGEST_PAUSE) length = LONGEST_PAUSE;
  /* A factorisation stalls at each of its many barriers, so finding that out again is dear. */
  if (end - start > LONG_STALL)
    length = 8 * (end - start < LONGEST_PAUSE ? end - start : LONGEST_PAUSE);
  threads_in_pause = threads / 2;
  pause_length = length;
  pause_end = end + length;
}

void tni_parallel_for(int64_t count, int64_t cost, tni_range_task *task, void *context) {
  int threads = threads_for((double)count * (double)cost);
  if (threads > count) threads = (int)count;
  if (threads <= 1) {
    if (count > 0) task(context, 0, count);
    return;
  }
  int64_t start = tni_nanoseconds();
  int64_t own = 0; /* the time that this thread spends on its share */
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
  int64_t end = tni_nanoseconds();
  if (end - start > own * threads + STALL_NANOSECONDS) pause_after_stall(start, end, threads);
}

tni_library_call tni_enter_library(double work) {
  tni_library_call call = {.host_threads = omp_get_max_threads(), .threads = threads_for(work)};
  if (call.threads != call.host_threads) omp_set_num_threads(call.threads);
  if (call.threads == 1) return call;
  call.start = tni_nanoseconds();
  call.thread_start = tni_thread_nanoseconds();
  return call;
}

/* A library's regions are out of sight, so the sign of a stall is that this thread was off its
 * core for a good part of the call. */
void tni_leave_library(tni_library_call call) {
  if (call.threads != call.host_threads) omp_set_num_threads(call.host_threads);
  if (call.threads == 1) return;
  int64_t end = tni_nanoseconds(), elapsed = end - call.start;
  if (elapsed < STALL_NANOSECONDS) return;
  int64_t absent = elapsed - (tni_thread_nanoseconds() - call.thread_start);
  if (absent > STALL_NANOSECONDS && 4 * absent > elapsed)
    pause_after_stall(call.start, end, call.threads);
}
