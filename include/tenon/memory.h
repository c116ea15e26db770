/* How much memory the tensors of a device take. On "meta", it is what they would take if they had
 * data. The counts are of the whole process. They leave out memory that is borrowed, the scratch
 * space of kernels, and what the allocator rounds up or keeps for reuse.
 *
 * `device` is one of tn_device_name. For any other name, each function gives -1. */
#ifndef TENON_MEMORY_H
#define TENON_MEMORY_H

#include <tenon/tensor.h>

/* The bytes of the tensors that exist now. */
TN_API int64_t tn_device_live_bytes(const char *device);

/* The most that tn_device_live_bytes has been since the last reset. */
TN_API int64_t tn_device_peak_bytes(const char *device);

/* How many allocations the peak leaves out because their size is symbolic or unknown: those that
 * existed at the last reset, and all later ones. Unless it is zero, the bytes are a lower bound. */
TN_API int64_t tn_device_uncounted(const char *device);

/* Starts the peak again from the live bytes, and returns those. */
TN_API int64_t tn_device_reset_peak(const char *device);

/* Whether two tensors are views of one allocation, even if of different parts. Two that borrowed
 * the same memory in separate calls are not. False for NULL or an error tensor. */
TN_API bool tn_tensor_shares_storage(const tn_tensor *tensor, const tn_tensor *other);

#endif
