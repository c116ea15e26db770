#include "cpu/kernels/staging.h"

#include "cpu/copy.h"

static void *hold(tni_stage *stage, tn_tensor *tensor, tn_tensor *destination) {
  if (stage->error) return NULL;
  stage->held[stage->count] = tensor;
  stage->destinations[stage->count++] = destination;
  return tni_data(tensor);
}

const void *tni_stage_input(tni_stage *stage, const tn_tensor *input, tn_dtype dtype) {
  if (!input || stage->error) return NULL;
  if (input->contiguous && input->spec.dtype == dtype) return tni_data(input);
  tn_tensor *dense = NULL;
  stage->error = tni_contiguous_as(input, dtype, &dense);
  return hold(stage, dense, NULL);
}

const void *tni_stage_like(tni_stage *stage, const tn_tensor *input, const tn_tensor *model) {
  if (!input || stage->error) return NULL;
  bool alike = input->spec.dtype == model->spec.dtype;
  for (int32_t axis = 0; axis < model->spec.rank; axis++)
    alike &= model->spec.sizes[axis] == 1 || input->strides[axis] == model->strides[axis];
  if (alike) return tni_data(input);
  tn_tensor *copy = NULL;
  stage->error = tni_tensor_new(&tni_cpu_device, &model->spec, model->strides, &copy);
  if (!stage->error) tni_copy_elements(copy, input);
  return hold(stage, copy, NULL);
}

static void *hold_new(tni_stage *stage, const tni_spec *spec, tn_tensor *destination) {
  tn_tensor *tensor = NULL;
  if (!stage->error) stage->error = tni_tensor_new(&tni_cpu_device, spec, NULL, &tensor);
  return hold(stage, tensor, destination);
}

void *tni_stage_result(tni_stage *stage, tn_tensor *result, tn_dtype dtype) {
  if (result->spec.dtype == dtype) return tni_data(result);
  tni_spec spec = result->spec;
  spec.dtype = dtype;
  return hold_new(stage, &spec, result);
}

/* Holds a new tensor like `model` whose lines along `dim` are rows, unless `model` is one. */
static tn_tensor *hold_rows(tni_stage *stage, const tn_tensor *model, int64_t dim, tn_dtype dtype,
                            tn_tensor *destination) {
  tni_spec spec = model->spec;
  spec.dtype = dtype;
  int64_t chosen = dim < 0 ? dim + spec.rank : dim;
  int64_t strides[TN_MAX_RANK], extent = spec.rank ? spec.sizes[chosen] : 1;
  bool differs = dtype != model->spec.dtype;
  for (int32_t axis = spec.rank - 1; axis >= 0; axis--) {
    strides[axis] = axis == chosen ? 1 : extent;
    extent *= axis == chosen ? 1 : spec.sizes[axis];
    differs |= spec.sizes[axis] > 1 && strides[axis] != model->strides[axis];
  }
  tn_tensor *rows = NULL;
  if (!differs || stage->error) return NULL;
  stage->error = tni_tensor_new(&tni_cpu_device, &spec, strides, &rows);
  hold(stage, rows, destination);
  return stage->error ? NULL : rows;
}

const void *tni_stage_input_rows(tni_stage *stage, const tn_tensor *input, int64_t dim,
                                 tn_dtype dtype) {
  tn_tensor *rows = hold_rows(stage, input, dim, dtype, NULL);
  if (rows) tni_copy_elements(rows, input);
  return tni_data(rows ? rows : input);
}

void *tni_stage_result_rows(tni_stage *stage, tn_tensor *result, int64_t dim, tn_dtype dtype) {
  tn_tensor *rows = hold_rows(stage, result, dim, dtype, result);
  return tni_data(rows ? rows : result);
}

void *tni_stage_scratch(tni_stage *stage, int64_t count, tn_dtype dtype) {
  return hold_new(stage, &(tni_spec){.dtype = dtype, .rank = 1, .sizes = {count}}, NULL);
}

tn_error *tni_stage_finish(tni_stage *stage) {
  for (int i = 0; i < stage->count; i++) {
    if (stage->destinations[i] && !stage->error)
      tni_copy_elements(stage->destinations[i], stage->held[i]);
    tn_release(stage->held[i]);
  }
  return stage->error;
}
