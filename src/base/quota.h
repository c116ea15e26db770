/* The share of the processors that Linux's control groups allow this process. */
#ifndef TENON_BASE_QUOTA_H
#define TENON_BASE_QUOTA_H

#include <stdint.h>

/* The whole processors, and at least one, that the tightest quota over this process pays for, or
 * INT32_MAX if there is none. `root` goes before /proc and /sys, and is "" outside tests. */
int32_t tni_processor_quota(const char *root);

#endif
