/* Splitting work among threads. The pool is OpenMP's, which oneDNN and OpenBLAS share. */
#ifndef TENON_CPU_THREADS_H
#define TENON_CPU_THREADS_H

#include <stdint.h>

/* Work is counted in units of about one float32 addition on cached data. No thread is given fewer
 * than this: on two Zen 3 cores, a second thread loses on 32,768 additions and gains on 65,536. */
enum { TNI_GRAIN = 24576 };

/* Does the items from `begin` up to `end`. */
typedef void tni_range_task(void *context, int64_t begin, int64_t end);

/* Covers `count` items, each of `cost` units, with one range for each thread that is worth using.
 * The result must not depend on how the ranges fall. */
void tni_parallel_for(int64_t count, int64_t cost, tni_range_task *task, void *context);

/* Brackets a call into oneDNN or OpenBLAS of `work` units, so that it uses as many threads as Tenon
 * would, and the host's own OpenMP setting is left as it was. */
typedef struct tni_library_call {
  int host_threads;
  int threads;
  int64_t start, thread_start;
} tni_library_call;
tni_library_call tni_enter_library(double work);
void tni_leave_library(tni_library_call call);

#endif
