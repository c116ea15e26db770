/* Settings and counters of the whole process. */
#ifndef TENON_RUNTIME_H
#define TENON_RUNTIME_H

#include <stdint.h>
#include <tenon/export.h>

#define TN_VERSION "0.1.0"

/* The version of the library that is running, which may be later than TN_VERSION. */
TN_API const char *tn_version(void);

/* The most threads that one call may use. By default OMP_NUM_THREADS, or else the processors that
 * the calling thread's affinity mask and the process's cgroup quota allow. A count below 1 restores
 * the default. */
TN_API int32_t tn_get_num_threads(void);
TN_API void tn_set_num_threads(int32_t count);

/* The instruction set in use: "avx512", "avx2" or "baseline". The environment variable TENON_ISA
 * forces one. If it names one that this processor lacks, this is NULL and operators fail. */
TN_API const char *tn_isa(void);

/* The kinds of device, by the names that operators take, whether or not this machine has them: see
 * device.h. NULL past the end. */
TN_API int32_t tn_device_count(void);
TN_API const char *tn_device_name(int32_t index);

/* The numerical libraries that this build uses; NULL past the end. A version is that of the library
 * which is running, and may end in a remark: "0.3.21 (Haswell kernels)", or "3.5.1 (when built)"
 * for one that cannot be asked. */
TN_API int32_t tn_library_count(void);
TN_API const char *tn_library_name(int32_t index);
TN_API const char *tn_library_version(int32_t index);

/* Bytes of tensor data that Tenon has allocated and that are still in use. */
TN_API int64_t tn_live_bytes(void);

/* Bytes of freed tensor data that are kept for reuse, on the CPU; and a way to return them, and
 * those of the GPUs, to the system. */
TN_API int64_t tn_cached_bytes(void);
TN_API void tn_empty_cache(void);

#endif
