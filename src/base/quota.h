/* How many processors Linux allows: by control groups, and by affinity. */
#ifndef TENON_BASE_QUOTA_H
#define TENON_BASE_QUOTA_H

#include <stdint.h>

/* The whole processors, and at least one, that the tightest quota over this process pays for, or
 * INT32_MAX if there is none. `root` goes before /proc and /sys, and is "" outside tests. */
int32_t tni_processor_quota(const char *root);

/* Those in the calling thread's affinity mask, or INT32_MAX if that cannot be read. */
int32_t tni_processors_in_mask(void);

#endif
