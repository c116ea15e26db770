/* The launches that one operator makes on a GPU. After a failure the later steps do nothing, and
 * tni_plan_close gives the error, so a plan reads straight down:
 *
 *   tni_plan plan;
 *   tni_plan_open(&plan, tni_device_of(output));
 *   tni_plan_kernel(&plan, "file.function", dtype);
 *   tni_plan_input(&plan, "input", TNI_AS_VALUE, tni_array_of(input));
 *   tni_plan_output(&plan, "output", TNI_AS_VALUE, tni_array_of(output));
 *   tni_plan_for_items(&plan, output->numel);
 *   return tni_plan_close(&plan);
 *
 * Names and texts must last for ever. docs/gpu-kernels.md says what the kernel sees. */
#ifndef TENON_GPU_PLAN_H
#define TENON_GPU_PLAN_H

#include "gpu/array.h"
#include "gpu/gpu.h"

typedef struct tni_plan {
  const tni_device *device;
  const tni_dialect *dialect;
  tn_error *error;
  tn_tensor **scratch;
  size_t scratch_count, scratch_capacity;
  tni_array fault;
  /* If there is a `source`, kernels are written there and not launched. */
  tni_text *source;
  const char *suffix;
  /* The kernel that is being described. */
  tni_signature signature;
  tni_launch launch;
  struct {
    const tni_storage *storage;
    int64_t low, high; /* in bytes */
  } reaches[TNI_MOST_SLOTS];
  int32_t offset_words[TNI_MOST_PORTS];
} tni_plan;

void tni_plan_open(tni_plan *plan, const tni_device *device);

/* A plan over tensors on the meta device, which adds its one kernel to `source`. */
void tni_plan_open_for_source(tni_plan *plan, const tni_dialect *dialect, tni_text *source,
                              const char *suffix);

tn_error *tni_plan_close(tni_plan *plan);

/* Takes over `error`, which may be NULL. Returns whether all is still well. */
bool tni_plan_take(tni_plan *plan, tn_error *error);

/* Contiguous and uninitialised, until the plan closes. */
tni_array tni_plan_scratch(tni_plan *plan, tn_dtype dtype, tn_ints sizes);

/* Starts to describe a kernel. `dtype` settles its types `real`, `whole` and `value`. */
void tni_plan_kernel(tni_plan *plan, const char *kernel, tn_dtype dtype);

/* More declarations, in the kernel language, which come before those of any file. */
void tni_plan_text(tni_plan *plan, const char *text);

/* For load_NAME(i), for store_NAME(i, x), and for both. They convert from and to any dtype. */
void tni_plan_input(tni_plan *plan, const char *name, tni_port_type type, tni_array array);
void tni_plan_output(tni_plan *plan, const char *name, tni_port_type type, tni_array array);
void tni_plan_updated(tni_plan *plan, const char *name, tni_port_type type, tni_array array);

/* For given.NAME, where a bool is a u32. A divisor also gives over_NAME(i), for i from 0 up. */
void tni_plan_number(tni_plan *plan, const char *name, tni_port_type type, tn_value number);
void tni_plan_index(tni_plan *plan, const char *name, int64_t number);
void tni_plan_real(tni_plan *plan, const char *name, double number);
void tni_plan_divisor(tni_plan *plan, const char *name, int64_t number);

/* For `const NAME`. Each value is compiled apart, so there should be few. */
void tni_plan_constant(tni_plan *plan, const char *name, int32_t number);
void tni_plan_flag(tni_plan *plan, const char *name, bool holds);

/* Queues the kernel: `fn function(item: index)` for each item, or `fn function(group: index, lane:
 * index)` on the LANES threads of each group. For none, it does nothing. */
void tni_plan_for_items(tni_plan *plan, int64_t count);
void tni_plan_for_groups(tni_plan *plan, int64_t count);

/* Lets the kernel call store_fault(0, n), for an i64 `n` from 0 up. The second function waits for
 * it, and gives one such number, or -1 if there was none or the plan has failed. */
void tni_plan_fault(tni_plan *plan);
int64_t tni_plan_await_fault(tni_plan *plan);

/* Waits for the element of `array` at a row-major `position`. It is 0 if the plan has failed. */
tn_value tni_plan_await_element(tni_plan *plan, tni_array array, int64_t position);

/* Waits for a copy of `tensor` on the CPU, which lasts until the plan closes. It is NULL if the
 * plan has failed. With it, a CPU kernel can put into words what a GPU kernel found wrong. */
tn_tensor *tni_plan_await_tensor(tni_plan *plan, const tn_tensor *tensor);

/* Queues a copy of `from`, which is broadcast and cast. */
void tni_plan_copy(tni_plan *plan, tni_array to, tni_array from);

static inline int64_t tni_groups_covering(int64_t count, int64_t each) {
  return count / each + (count % each != 0);
}

#endif
