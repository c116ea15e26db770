/* The primitives that compute one geometry of convolution. Making them takes up to milliseconds, so
 * the most recently used are kept. A plan never changes, and any number of threads may run it. */
#ifndef TENON_CPU_KERNELS_CONVOLUTION_ONEDNN_PLANS_H
#define TENON_CPU_KERNELS_CONVOLUTION_ONEDNN_PLANS_H

#include <stdatomic.h>

#include "cpu/kernels/convolution/onednn_versions.h"

typedef struct onednn_step {
  dnnl_primitive_desc_t description;
  dnnl_primitive_t primitive;
} onednn_step;

/* All that a plan depends on. It has no padding, so that its bytes can be compared. */
typedef struct onednn_key {
  tni_patch_axis axes[TNI_PATCH_AXES];
  int64_t axis_count, batch, groups, channels, filters;
  int64_t wanted, orders[TNI_ROLE_COUNT], has_bias, threads;
} onednn_key;

typedef struct onednn_plan {
  atomic_long references;
  onednn_key key;
  dnnl_engine_t engine;
  onednn_step convolution; /* without a primitive if oneDNN has no fast kernel */
  /* How the convolution wants each operand. A reorder is there only if the job has it otherwise. */
  onednn_layout layouts[TNI_ROLE_COUNT];
  onednn_step reorders[TNI_ROLE_COUNT];
  size_t scratch_bytes; /* enough for any one step */
} onednn_plan;

/* The plan for so many `samples` of the job. Call between tni_enter_library and tni_leave_library,
 * with the `threads` that they allow. NULL if there is no memory. */
onednn_plan *tni_onednn_plan_for(const tni_convolution *job, int64_t samples, int threads);

void tni_onednn_plan_release(onednn_plan *plan);

static inline onednn_layout onednn_layout_in(const onednn_step *step, dnnl_query_t what) {
  return dnnl_primitive_desc_query_md(step->description, what, 0);
}

/* The padding after the end of the image that makes `axis` have its number of places. */
static inline int64_t onednn_padding_after(const tni_patch_axis *axis) {
  int64_t last = (axis->places - 1) * axis->stride + (axis->kernel - 1) * axis->dilation;
  int64_t beyond = last - axis->padding - (axis->image - 1);
  return beyond > 0 ? beyond : 0;
}

#endif
