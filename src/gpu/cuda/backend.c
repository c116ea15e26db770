#include "gpu/backend.h"

static tn_error *open_device(tni_gpu_facts *facts) {
  (void)facts;
  return tni_fail(TN_ERROR_DEVICE, "this build has no back end for it");
}

const tni_backend tni_cuda_backend = {&tni_cuda_dialect, .open = open_device};
