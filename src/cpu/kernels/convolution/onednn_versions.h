/* The calls in which oneDNN's 2.x and 3.x C interfaces differ, in the form of the later one. */
#ifndef TENON_CPU_KERNELS_CONVOLUTION_ONEDNN_VERSIONS_H
#define TENON_CPU_KERNELS_CONVOLUTION_ONEDNN_VERSIONS_H

#include <oneapi/dnnl/dnnl.h>

#include "cpu/kernels/convolution/convolution.h"

/* A dnnl_memory_desc_t is a structure in 2.x, and a handle in 3.x. This refers to either. */
#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t onednn_layout;
#else
typedef const dnnl_memory_desc_t *onednn_layout;
#endif

/* A convolution in oneDNN's terms. Its dilations count the gaps between taps. */
typedef struct onednn_problem {
  onednn_layout image, weight, bias, response;
  dnnl_dims_t strides, gaps, before, after;
  const_dnnl_primitive_attr_t attributes;
  dnnl_engine_t engine;
} onednn_problem;

#if DNNL_VERSION_MAJOR >= 3

static inline onednn_layout onednn_refer_to(const dnnl_memory_desc_t *layout) {
  return *layout;
}

static inline dnnl_status_t onednn_make_layout(dnnl_memory_desc_t *layout, int rank,
                                               const dnnl_dim_t *sizes, dnnl_format_tag_t tag) {
  return dnnl_memory_desc_create_with_tag(layout, rank, sizes, dnnl_f32, tag);
}

static inline void onednn_free_layout(dnnl_memory_desc_t *layout) {
  if (*layout) dnnl_memory_desc_destroy(*layout);
}

/* The backward passes need the description of the `forward` one. */
static inline dnnl_status_t onednn_describe(dnnl_primitive_desc_t *made, const onednn_problem *x,
                                            tni_role wanted, const_dnnl_primitive_desc_t forward) {
  dnnl_alg_kind_t direct = dnnl_convolution_direct;
  if (wanted == TNI_RESPONSE)
    return dnnl_convolution_forward_primitive_desc_create(
        made, x->engine, dnnl_forward_training, direct, x->image, x->weight, x->bias, x->response,
        x->strides, x->gaps, x->before, x->after, x->attributes);
  if (wanted == TNI_IMAGE)
    return dnnl_convolution_backward_data_primitive_desc_create(
        made, x->engine, direct, x->image, x->weight, x->response, x->strides, x->gaps, x->before,
        x->after, forward, x->attributes);
  return dnnl_convolution_backward_weights_primitive_desc_create(
      made, x->engine, direct, x->image, x->weight, NULL, x->response, x->strides, x->gaps,
      x->before, x->after, forward, x->attributes);
}

#else

static inline onednn_layout onednn_refer_to(const dnnl_memory_desc_t *layout) {
  return layout;
}

static inline dnnl_status_t onednn_make_layout(dnnl_memory_desc_t *layout, int rank,
                                               const dnnl_dim_t *sizes, dnnl_format_tag_t tag) {
  return dnnl_memory_desc_init_by_tag(layout, rank, sizes, dnnl_f32, tag);
}

static inline void onednn_free_layout(dnnl_memory_desc_t *layout) {
  (void)layout;
}

static inline dnnl_status_t onednn_describe(dnnl_primitive_desc_t *made, const onednn_problem *x,
                                            tni_role wanted, const_dnnl_primitive_desc_t forward) {
  dnnl_alg_kind_t direct = dnnl_convolution_direct;
  dnnl_convolution_desc_t operation;
  dnnl_status_t status;
  if (wanted == TNI_RESPONSE)
    status = dnnl_dilated_convolution_forward_desc_init(&operation, dnnl_forward_training, direct,
                                                        x->image, x->weight, x->bias, x->response,
                                                        x->strides, x->gaps, x->before, x->after);
  else if (wanted == TNI_IMAGE)
    status = dnnl_dilated_convolution_backward_data_desc_init(&operation, direct, x->image,
                                                              x->weight, x->response, x->strides,
                                                              x->gaps, x->before, x->after);
  else
    status = dnnl_dilated_convolution_backward_weights_desc_init(
        &operation, direct, x->image, x->weight, NULL, x->response, x->strides, x->gaps, x->before,
        x->after);
  if (status != dnnl_success) return status;
  return dnnl_primitive_desc_create(made, &operation, x->attributes, x->engine, forward);
}

#endif

#endif
