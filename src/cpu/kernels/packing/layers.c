/* The kernels of `linear` and `embedding` for a packed weight. */
#include "cpu/copy.h"
#include "cpu/kernels/indexing/transfer.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/packing/loops.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "tensor/half.h"

/* The bias as a matrix: one row that serves for all, or else a row for each. */
static tni_matrix stage_bias(tni_stage *stage, const tn_tensor *bias, const tn_tensor *result,
                             tn_tensor **expanded) {
  int64_t columns = result->spec.sizes[result->spec.rank - 1];
  if (!bias || (bias->numel == columns && tn_tensor_size(bias, -1) == columns))
    return (tni_matrix){(char *)tni_stage_input(stage, bias, TN_FLOAT32), 0, 1};
  tni_spec spec = result->spec;
  spec.dtype = TN_FLOAT32;
  if (!stage->error) stage->error = tni_tensor_new(&tni_cpu_device, &spec, NULL, expanded);
  if (stage->error) return (tni_matrix){0};
  /* A bias may have more leading axes of one element than the result. */
  tni_view view = {.spec = {.dtype = bias->spec.dtype}, .offset = bias->offset};
  for (int32_t axis = 0; axis < bias->spec.rank; axis++) {
    if (bias->spec.rank - axis > spec.rank) continue;
    view.strides[view.spec.rank] = bias->strides[axis];
    tni_spec_push(&view.spec, bias->spec.sizes[axis], 0);
  }
  tn_tensor *trimmed = NULL;
  stage->error = tni_tensor_over(bias->storage, &view, &trimmed);
  if (!stage->error) tni_copy_elements(*expanded, trimmed);
  tn_release(trimmed);
  return (tni_matrix){tni_data(*expanded), columns, 1};
}

tn_error *tni_cpu_packed_linear(tn_tensor *const *results, const tn_tensor *input,
                                const tn_tensor *weight, const tn_tensor *bias) {
  if (results[0]->numel == 0) return NULL;
  int64_t columns = weight->spec.sizes[0], depth = weight->spec.sizes[1];
  tni_stage stage = {0};
  tni_gemm gemm = {TN_FLOAT32, results[0]->numel / columns, columns, depth,
                   .right = {.data = (char *)tni_packing_of(weight)}};
  gemm.left = (tni_matrix){(char *)tni_stage_input(&stage, input, TN_FLOAT32), depth, 1};
  gemm.result = (tni_matrix){tni_stage_result(&stage, results[0], TN_FLOAT32), columns, 1};
  tn_tensor *expanded = NULL;
  gemm.addend = stage_bias(&stage, bias, results[0], &expanded);
  if (!stage.error && !(*TNI_FOR_ISA(tni_weight_product))(&gemm)) stage.error = tni_out_of_memory();
  tn_release(expanded);
  return tni_stage_finish(&stage);
}

typedef struct lookup {
  const tni_packing *packing;
  const int64_t *rows;
  float *results;
} lookup;

static float stored_at(tni_weight_format format, const char *lines, int64_t column, int64_t lane) {
  const void *line = lines + tni_line_offset(format, column);
  switch (format) {
  case TNI_WEIGHT_FLOAT32: return ((const float *)line)[lane];
  case TNI_WEIGHT_BFLOAT16: return tni_bfloat16_widen(((const uint16_t *)line)[lane]);
  case TNI_WEIGHT_FLOAT16: return tni_float16_widen(((const uint16_t *)line)[lane]);
  case TNI_WEIGHT_INT8: return ((const int8_t *)line)[lane];
  default: return (float)(((const uint32_t *)line)[lane] >> 4 * (column % TNI_NIBBLES) & 15);
  }
}

static void read_group(const tni_packing *packing, const char *group, int64_t lane, int64_t count,
                       float *to) {
  tni_weight_format format = packing->format;
  const char *lines = group + tni_group_head_bytes(packing);
  for (int64_t column = 0; column < count; column++)
    to[column] = stored_at(format, lines, column, lane);
  if (!tni_is_quantized(format)) return;
  float scale = ((const float *)group)[lane], offset = packing->offset;
  float zero_point = packing->has_zero_points ? ((const float *)group)[TNI_PANEL + lane] : 0;
  for (int64_t column = 0; column < count; column++)
    to[column] = (to[column] + offset - zero_point) * scale;
}

static void look_up(void *context, int64_t begin, int64_t end) {
  const lookup *job = context;
  const tni_packing *packing = job->packing;
  for (int64_t item = begin; item < end; item++) {
    const char *group = tni_panel_at(packing, job->rows[item] / TNI_PANEL);
    for (int64_t first = 0; first < packing->depth;
         first += packing->group_size, group += packing->group_bytes)
      read_group(packing, group, job->rows[item] % TNI_PANEL,
                 tni_part_size(packing->depth, first, packing->group_size),
                 job->results + item * packing->depth + first);
  }
}

tn_error *tni_cpu_packed_embedding(tn_tensor *const *results, const tn_tensor *weight,
                                   const tn_tensor *input) {
  tni_stage stage = {0};
  lookup job = {.packing = tni_packing_of(weight),
                .rows = tni_stage_input(&stage, input, TN_INT64)};
  for (int64_t item = 0; item < input->numel && !stage.error; item++)
    if (job.rows[item] < 0 || job.rows[item] >= weight->spec.sizes[0])
      stage.error = tni_bad_index(job.rows[item], "weight", weight, 0);
  job.results = tni_stage_result(&stage, results[0], TN_FLOAT32);
  if (!stage.error) tni_parallel_for(input->numel, 16 * job.packing->depth, look_up, &job);
  return tni_stage_finish(&stage);
}
