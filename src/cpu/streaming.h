/* Writing past the caches. An ordinary store first reads its line from memory, which is a third of
 * the traffic of a copy. */
#ifndef TENON_CPU_STREAMING_H
#define TENON_CPU_STREAMING_H

#include "cpu/walk.h"

/* Whether `array`, which is written, has long rows without gaps, would not stay in a cache anyway,
 * and is not also read. */
bool tni_should_stream(const tni_walk *walk, int32_t array);

/* A tni_cast_loop between equal dtypes, for steps of one element. */
void tni_stream(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count);

/* Comes between a thread's last tni_stream and any use of what it wrote. */
void tni_finish_streaming(void);

#endif
