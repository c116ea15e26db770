/* Splitting long work among threads that may not be equally fast, as when one shares its core. */
#ifndef TENON_CPU_BALANCE_H
#define TENON_CPU_BALANCE_H

#include "cpu/threads.h"

/* As tni_parallel_for, but a thread goes through its range in a few ever smaller pieces, and then
 * helps with those of the others. A piece is worth at least some tens of microseconds, and so can
 * pay for scratch memory of its own. */
void tni_balanced_for(int64_t count, int64_t cost, tni_range_task *task, void *context);

#endif
