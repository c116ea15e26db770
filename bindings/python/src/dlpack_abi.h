/* The structures that the DLPack specification, version 1, lays down. */
#ifndef TNPY_DLPACK_ABI_H
#define TNPY_DLPACK_ABI_H

#include <stdint.h>

enum { DLPACK_MAJOR = 1, DLPACK_MINOR = 0 };
enum { DLPACK_CPU = 1 };
enum { DLPACK_READ_ONLY = 1, DLPACK_IS_COPIED = 2 };

typedef struct dlpack_array {
  void *data;
  int32_t device_type;
  int32_t device_id;
  int32_t rank;
  uint8_t kind;
  uint8_t bits;
  uint16_t lanes;
  int64_t *sizes;
  int64_t *strides; /* in elements; NULL means row-major */
  uint64_t byte_offset;
} dlpack_array;

/* In a capsule named "dltensor". */
typedef struct dlpack_legacy {
  dlpack_array array;
  void *context;
  void (*deleter)(struct dlpack_legacy *self); /* may be NULL */
} dlpack_legacy;

/* In a capsule named "dltensor_versioned". Another major version may change all after `flags`. */
typedef struct dlpack_versioned {
  uint32_t major;
  uint32_t minor;
  void *context;
  void (*deleter)(struct dlpack_versioned *self); /* may be NULL */
  uint64_t flags;
  dlpack_array array;
} dlpack_versioned;

#endif
