/* Watching the arrays that a group shares. */
#ifndef TENON_TESTS_STAND_IN_SHARED_MEMORY_H
#define TENON_TESTS_STAND_IN_SHARED_MEMORY_H

#include "stand_in.h"

enum { MOST_SHARED_BYTES = 48 << 10 };

void shared_begin_group(const stand_in_kernel *kernel);
void shared_touch(const char *element, unsigned long bytes);

/* When a lane has come to a barrier, a shuffle or its end. Gives what it did wrong, or NULL. */
const char *shared_settle(unsigned lane);

void shared_pass_barrier(void);

#endif
