/* The part of wgpu-native's binary interface that Tenon uses, so that building needs none of its
 * files. tests/gpu/abi holds each type and number to the real headers. */
#ifndef TENON_GPU_WEBGPU_ABI_H
#define TENON_GPU_WEBGPU_ABI_H

#include <stddef.h>
#include <stdint.h>

enum {
  TNI_WGPU_VERSION = 27,
  TNI_WGPU_SUCCESS = 1, /* of every kind of status */
  TNI_WGPU_SOURCE_WGSL = 2,
  TNI_WGPU_INSTANCE_EXTRAS = 0x30006,
  TNI_WGPU_PRIMARY_BACKENDS = 0x2D,
  TNI_WGPU_DISCARD_LABELS = 4,
  TNI_WGPU_SPONTANEOUS = 3,
  TNI_WGPU_CORE_LEVEL = 2,
  TNI_WGPU_HIGH_PERFORMANCE = 2,
  TNI_WGPU_CPU_ADAPTER = 3,
  TNI_WGPU_SHADER_INT64 = 0x30026,
  TNI_WGPU_OUT_OF_MEMORY = 3,
  TNI_WGPU_USE_MAP_READ = 1,
  TNI_WGPU_USE_COPY_SOURCE = 4,
  TNI_WGPU_USE_COPY_TARGET = 8,
  TNI_WGPU_USE_UNIFORM = 0x40,
  TNI_WGPU_USE_STORAGE = 0x80,
  TNI_WGPU_MAP_READ = 1,
  TNI_WGPU_COMPUTE_STAGE = 4,
  TNI_WGPU_BINDS_UNIFORM = 2,
  TNI_WGPU_BINDS_STORAGE = 3,
  TNI_WGPU_BINDS_READ_ONLY = 4
};

typedef struct tni_wgpu_string {
  const char *data;
  size_t length;
} tni_wgpu_string;

typedef struct tni_wgpu_chain {
  const void *next;
  uint32_t type;
} tni_wgpu_chain;

typedef struct tni_wgpu_instance_extras {
  tni_wgpu_chain chain;
  uint64_t backends, flags;
  uint64_t unused[7];
} tni_wgpu_instance_extras;

typedef struct tni_wgpu_instance_descriptor {
  const void *next;
  uint64_t unused[3];
} tni_wgpu_instance_descriptor;

typedef struct tni_wgpu_adapter_options {
  const void *next;
  uint32_t level, power;
  uint64_t unused[2];
} tni_wgpu_adapter_options;

typedef void tni_wgpu_on_request(uint32_t status, void *made, tni_wgpu_string message, void *first,
                                 void *second);
typedef void tni_wgpu_on_map(uint32_t status, tni_wgpu_string message, void *first, void *second);
typedef void tni_wgpu_on_error(const void *device, uint32_t kind, tni_wgpu_string message,
                               void *first, void *second);

typedef struct tni_wgpu_callback {
  const void *next;
  uint32_t mode;
  union {
    tni_wgpu_on_request *on_request;
    tni_wgpu_on_map *on_map;
    tni_wgpu_on_error *on_loss;
  };
  void *first, *second;
} tni_wgpu_callback;

typedef struct tni_wgpu_limits {
  void *next;
  uint32_t before_storage[11];
  uint32_t storage_buffers;
  uint32_t after_storage[2];
  uint64_t uniform_binding_bytes, storage_binding_bytes;
  uint32_t uniform_alignment, storage_alignment, vertex_buffers;
  uint64_t buffer_bytes;
  uint32_t of_drawing[5];
  uint32_t workgroup_bytes, workgroup_threads, workgroup_sizes[3], workgroups;
} tni_wgpu_limits;

typedef struct tni_wgpu_adapter_info {
  void *next;
  tni_wgpu_string vendor, architecture, device, description;
  uint32_t backend, type, vendor_id, device_id;
} tni_wgpu_adapter_info;

typedef struct tni_wgpu_device_descriptor {
  const void *next;
  tni_wgpu_string label;
  size_t feature_count;
  const uint32_t *features;
  const tni_wgpu_limits *limits;
  uint64_t queue[3];
  tni_wgpu_callback lost;
  const void *error_next;
  tni_wgpu_on_error *on_error;
  void *error_first, *error_second;
} tni_wgpu_device_descriptor;

typedef struct tni_wgpu_buffer_descriptor {
  const void *next;
  tni_wgpu_string label;
  uint64_t usage, bytes;
  uint32_t mapped;
} tni_wgpu_buffer_descriptor;

typedef struct tni_wgpu_source {
  tni_wgpu_chain chain;
  tni_wgpu_string code;
} tni_wgpu_source;

typedef struct tni_wgpu_module_descriptor {
  const void *next;
  tni_wgpu_string label;
} tni_wgpu_module_descriptor;

typedef struct tni_wgpu_layout_entry {
  const void *next;
  uint32_t binding;
  uint64_t stages;
  const void *buffer_next;
  uint32_t type, has_dynamic_offset;
  uint64_t unused[9];
} tni_wgpu_layout_entry;

/* Of a bind group's layout, whose items are those entries; or of a pipeline's, whose are layouts.
 */
typedef struct tni_wgpu_layout_descriptor {
  const void *next;
  tni_wgpu_string label;
  size_t count;
  const void *items;
} tni_wgpu_layout_descriptor;

typedef struct tni_wgpu_pipeline_descriptor {
  const void *next;
  tni_wgpu_string label;
  void *layout;
  const void *stage_next;
  void *module;
  tni_wgpu_string entry_point;
  uint64_t constants[2];
} tni_wgpu_pipeline_descriptor;

typedef struct tni_wgpu_group_entry {
  const void *next;
  uint32_t binding;
  void *buffer;
  uint64_t offset, bytes;
  void *unused[2];
} tni_wgpu_group_entry;

typedef struct tni_wgpu_group_descriptor {
  const void *next;
  tni_wgpu_string label;
  void *layout;
  size_t count;
  const tni_wgpu_group_entry *entries;
} tni_wgpu_group_descriptor;

/* Each function is "wgpu" and its name here. Every object is a plain pointer. */
typedef struct tni_wgpu_functions {
#define FUNCTION(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(*-macro-parentheses)
#include "gpu/webgpu/functions.def"
#undef FUNCTION
} tni_wgpu_functions;

#endif
