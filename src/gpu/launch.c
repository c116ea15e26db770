/* Fitting a described kernel to the limits of its GPU, and queueing it. */
#include "gpu/plan.h"

enum { SLOT_ALIGNMENT = 256, MOST_ROWS = 65535, MOST_NARROW_GROUPS = (1 << 30) / TNI_GROUP_LANES };

/* Offsets become relative to the start of their slot, which a large one reaches through several
 * windows. */
static tn_error *place_slots(tni_plan *plan, const tni_gpu_facts *facts) {
  tni_signature *signature = &plan->signature;
  tni_launch *launch = &plan->launch;
  int64_t windows = 0;
  signature->window_bits = facts->window_bits;
  for (int32_t slot = 0; slot < signature->slot_count; slot++) {
    const tni_buffer *buffer = (const tni_buffer *)plan->reaches[slot].storage->memory;
    int64_t start = plan->reaches[slot].low & -SLOT_ALIGNMENT;
    int64_t bytes = (plan->reaches[slot].high - start + 3) & -4;
    int64_t own = ((bytes - 1) >> facts->window_bits) + 1;
    if (!buffer && !plan->source)
      return tni_fail(TN_ERROR_DEVICE, "a tensor on %s has no data to read", plan->device->name);
    windows += own;
    signature->slots[slot].windows = (uint8_t)own;
    launch->stretches[slot] =
        (tni_stretch){buffer ? buffer->handle : NULL, (size_t)start, (size_t)bytes};
    launch->words[launch->word_count++] = (uintptr_t)launch->stretches[slot].buffer + (size_t)start;
  }
  if (windows > facts->most_windows)
    return tni_fail(TN_ERROR_DEVICE,
                    "these tensors need %lld bindings of up to %lld MiB, but a kernel on %s has %d",
                    (long long)windows, 1LL << (facts->window_bits - 20), facts->description.text,
                    facts->most_windows);
  for (int32_t i = 0; i < signature->port_count; i++) {
    const tni_port *port = &signature->ports[i];
    if (tni_is_tensor_port(port))
      launch->words[plan->offset_words[i]] -=
          launch->stretches[port->slot].start / (size_t)tni_element_bytes(port->dtype);
  }
  return NULL;
}

static tn_error *shape_grid(tni_plan *plan, const tni_gpu_facts *facts, int64_t groups) {
  int64_t rows = tni_groups_covering(groups, facts->most_groups);
  if (rows > MOST_ROWS)
    return tni_fail(TN_ERROR_DEVICE, "a kernel on %s cannot run %lld workgroups",
                    facts->description.text, (long long)groups);
  plan->launch.grid[0] = (uint32_t)tni_groups_covering(groups, rows);
  plan->launch.grid[1] = (uint32_t)rows;
  plan->launch.words[TNI_WORD_GROUPS] = (uint64_t)groups;
  plan->launch.words[TNI_WORD_ZERO] = 0;
  plan->signature.wide |= groups >= MOST_NARROW_GROUPS;
  return NULL;
}

static tn_error *write_source(tni_plan *plan) {
  static const tni_gpu_facts unlimited = {.most_windows = TNI_MOST_SLOTS, .window_bits = 62};
  TNI_TRY(place_slots(plan, &unlimited));
  return tni_write_kernel(plan->source, plan->dialect, &plan->signature, plan->suffix);
}

static tn_error *compile_and_queue(tni_plan *plan, tni_gpu *gpu) {
  void *kernel;
  TNI_TRY(tni_kernel_for(gpu, &plan->signature, &kernel));
  return gpu->backend->launch(kernel, &plan->signature, &plan->launch);
}

/* The GPU is open, since the kernel's output is on it. */
static tn_error *queue(tni_plan *plan, tni_gpu *gpu, int64_t groups) {
  plan->signature.wide |= gpu->always_wide;
  plan->signature.watches_loops = gpu->facts.cuts_loops;
  if (gpu->facts.cuts_loops)
    tni_plan_output(plan, "alarm", TNI_AS_I32, (tni_array){&gpu->alarm, .dtype = TN_INT32});
  if (plan->error) return NULL;
  TNI_TRY(place_slots(plan, &gpu->facts));
  TNI_TRY(shape_grid(plan, &gpu->facts, groups));
  TNI_TRY(tni_gpu_enter(plan->device));
  return tni_gpu_leave(plan->device, compile_and_queue(plan, gpu));
}

static void launch(tni_plan *plan, int64_t groups, int64_t items) {
  if (plan->error || !groups) return;
  plan->launch.words[TNI_WORD_ITEMS] = (uint64_t)items;
  tni_plan_take(plan, plan->source ? write_source(plan) : queue(plan, plan->device->gpu, groups));
}

void tni_plan_for_items(tni_plan *plan, int64_t count) {
  plan->signature.by_item = true;
  launch(plan, tni_groups_covering(count, TNI_GROUP_LANES), count);
}

void tni_plan_for_groups(tni_plan *plan, int64_t count) {
  launch(plan, count, 0);
}
