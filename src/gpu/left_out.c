/* What stands for the rest of this folder when TENON_GPU is off: two devices that cannot be used.
 */
#include <tenon/device.h>

#include "generated/natives.h"
#include "gpu/emit.h"
#include "gpu/formulas.h"
#include "tensor/scope.h"
#include "tensor/transfer.h"
#include "tensor/usage.h"

static tn_error *refuse(const char *name) {
  return tni_fail(TN_ERROR_DEVICE, "%s was left out of this build, by TENON_GPU=OFF", name);
}

/* So no tensor is ever on either. */
static tn_error *allocate(const tni_device *device, size_t bytes, void **memory) {
  (void)bytes, (void)memory;
  return refuse(device->name);
}

const tni_device tni_webgpu_device = {"webgpu", allocate, .usage = &(tni_usage){0}};
const tni_device tni_cuda_device = {"cuda", allocate, .usage = &(tni_usage){0}};
const tni_dialect tni_wgsl_dialect = {.name = "wgsl"}, tni_cuda_dialect = {.name = "cuda"};

void tni_empty_gpu_caches(void) {
}

tn_error *tni_run_pointwise_on_gpu(const tni_entry *entry, const tni_bound_kernel *formula,
                                   tn_tensor *const *outputs) {
  (void)entry, (void)formula;
  return refuse(tni_device_of(outputs[0])->name);
}

tn_error *tni_run_fold_on_gpu(const tni_entry *entry, const tni_fold *fold, tn_tensor *output) {
  (void)entry, (void)fold;
  return refuse(tni_device_of(output)->name);
}

tn_error *tni_gpu_fill(tn_tensor *const *results, tn_value value) {
  (void)value;
  return refuse(tni_device_of(results[0])->name);
}

tn_error *tni_emit_gpu_source(tni_text *out, const tni_dialect *dialect, tni_compiler *compiler,
                              const tni_list *parts, const tni_list *declarations) {
  (void)out, (void)compiler, (void)parts, (void)declarations;
  return refuse(dialect->name);
}

static tn_error *open_named(const char *name, const tni_device **device) {
  TNI_TRY(tni_device_named(name ? name : "", device));
  return (*device)->allocate == allocate ? refuse((*device)->name) : NULL;
}

tn_status tn_device_open(const char *device, tn_error **error) {
  const tni_device *found;
  return tni_report(open_named(device, &found), error);
}

const char *tn_device_description(const char *device) {
  const tni_device *found;
  tn_error *error = open_named(device, &found);
  tn_error_release(error);
  return error ? NULL : found->name;
}

tn_status tn_device_synchronize(const char *device, tn_error **error) {
  return tn_device_open(device, error);
}

/* As in any build, these only say where to look, and it is opening the device that fails. */

tn_status tn_set_webgpu_library(const char *path, tn_error **error) {
  (void)path;
  return tni_report(NULL, error);
}

tn_status tn_add_cuda_folder(const char *folder, tn_error **error) {
  (void)folder;
  return tni_report(NULL, error);
}
