/* Linkage of the public functions. */
#ifndef TENON_EXPORT_H
#define TENON_EXPORT_H

#ifdef __cplusplus
#define TN_API extern "C" __attribute__((visibility("default")))
#else
#define TN_API __attribute__((visibility("default")))
#endif

#endif
