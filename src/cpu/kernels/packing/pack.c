/* The kernels that turn a matrix from one form into another: floating, quantised or packed. Each
 * thread holds one panel at a time, in floats, so none needs a copy of the whole. */
#include <inttypes.h>
#include <string.h>

#include "cpu/cast.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/packing/loops.h"
#include "cpu/threads.h"
#include "generated/natives.h"
#include "tensor/cache.h"

/* The tensors that an open panel is part of. All but the first may be NULL. */
typedef struct plain_form {
  const tn_tensor *elements, *scales, *zero_points;
} plain_form;

typedef struct conversion {
  const tni_packing *packing;
  plain_form source, target; /* without elements, the panels after `packing` stand for one */
  bool quantizes;
  atomic_bool refused, out_of_memory;
} conversion;

/* Copies between the rows of `matrix` that make up `panel`, if there is a matrix, and `open`. */
static void move_rows(const tn_tensor *matrix, int64_t panel, float *open, bool to_matrix) {
  if (!matrix) return;
  tn_dtype dtype = matrix->spec.dtype;
  int64_t bytes = tni_element_bytes(dtype);
  int64_t counts[] = {tni_part_size(matrix->spec.sizes[0], panel * TNI_PANEL, TNI_PANEL),
                      matrix->spec.sizes[1]};
  int64_t steps[] = {matrix->strides[0] * bytes, matrix->strides[1] * bytes};
  int64_t open_steps[] = {sizeof(float), TNI_PANEL * sizeof(float)};
  if (!to_matrix && counts[0] < TNI_PANEL) memset(open, 0, (size_t)(counts[1] * open_steps[1]));
  tni_cast_loop *cast =
      to_matrix ? tni_cast_between(dtype, TN_FLOAT32) : tni_cast_between(TN_FLOAT32, dtype);
  int inner = matrix->strides[0] != 1, outer = !inner;
  /* So much of the open panel stays in the first-level cache while the rows pass over it. */
  enum { RUN = 128 };
  for (int64_t first = 0; first < counts[inner]; first += RUN)
    for (int64_t at = 0; at < counts[outer]; at++) {
      char *theirs = tni_data(matrix) + panel * TNI_PANEL * steps[0] + at * steps[outer] +
                     first * steps[inner];
      char *ours = (char *)open + at * open_steps[outer] + first * open_steps[inner];
      int64_t count = tni_part_size(counts[inner], first, RUN);
      if (to_matrix)
        cast(theirs, steps[inner], ours, open_steps[inner], count);
      else
        cast(ours, open_steps[inner], theirs, steps[inner], count);
    }
}

static void move_panel(plain_form form, int64_t panel, const tni_open_panel *open, bool to_form) {
  move_rows(form.elements, panel, open->elements, to_form);
  move_rows(form.scales, panel, open->scales, to_form);
  move_rows(form.zero_points, panel, open->zero_points, to_form);
}

/* False if a level does not fit. */
static bool store_nibbles(const float *restrict levels, int64_t columns, float offset,
                          uint32_t *restrict words) {
  uint32_t all = 0;
  memset(words, 0, (size_t)tni_parts_covering(columns, TNI_NIBBLES) * TNI_PANEL * sizeof *words);
  for (int64_t column = 0; column < columns; column++, levels += TNI_PANEL) {
    uint32_t *line = words + column / TNI_NIBBLES * TNI_PANEL;
    for (int lane = 0; lane < TNI_PANEL; lane++) {
      uint32_t nibble = (uint32_t)(int32_t)(levels[lane] - offset);
      line[lane] |= nibble << 4 * (column % TNI_NIBBLES);
      all |= nibble;
    }
  }
  return all < 16;
}

static bool store_lines(const tni_packing *packing, float *elements, int64_t columns, char *lines) {
  static const tn_dtype dtypes[] = {TN_FLOAT32, TN_BFLOAT16, TN_FLOAT16, TN_INT8};
  if (packing->format == TNI_WEIGHT_INT4)
    return store_nibbles(elements, columns, packing->offset, (uint32_t *)lines);
  for (int64_t at = 0; packing->offset != 0 && at < columns * TNI_PANEL; at++)
    elements[at] -= packing->offset;
  tn_dtype dtype = dtypes[packing->format];
  tni_cast_between(dtype, TN_FLOAT32)(lines, tni_element_bytes(dtype), (char *)elements,
                                      sizeof(float), columns * TNI_PANEL);
  return true;
}

static bool store_panel(const tni_packing *packing, int64_t panel, tni_open_panel open) {
  size_t bytes = TNI_PANEL * sizeof(float);
  char *group = tni_panel_at(packing, panel);
  for (int64_t first = 0, head = 0; first < packing->depth;
       first += packing->group_size, head += TNI_PANEL, group += packing->group_bytes) {
    if (tni_is_quantized(packing->format)) memcpy(group, open.scales + head, bytes);
    if (packing->has_zero_points) memcpy(group + bytes, open.zero_points + head, bytes);
    if (!store_lines(packing, open.elements + first * TNI_PANEL,
                     tni_part_size(packing->depth, first, packing->group_size),
                     group + tni_group_head_bytes(packing)))
      return false;
  }
  return true;
}

static bool convert_panel(const conversion *job, int64_t panel, const tni_open_panel *open) {
  const tni_packing *packing = job->packing;
  if (job->source.elements)
    move_panel(job->source, panel, open, false);
  else
    (*TNI_FOR_ISA(tni_unpack_panel))(packing, panel, 0, packing->depth, open->elements);
  if (job->quantizes && !(*TNI_FOR_ISA(tni_quantize_panel))(packing, open)) return false;
  if (!job->target.elements) return store_panel(packing, panel, *open);
  move_panel(job->target, panel, open, true);
  return true;
}

static void convert_panels(void *context, int64_t begin, int64_t end) {
  conversion *job = context;
  int64_t elements = job->packing->depth * TNI_PANEL;
  int64_t heads = tni_parts_covering(job->packing->depth, job->packing->group_size) * TNI_PANEL;
  size_t bytes;
  bool overflows = __builtin_mul_overflow(elements + 2 * heads, sizeof(float), &bytes);
  float *scratch = overflows ? NULL : tni_cache_take(bytes);
  if (!scratch) {
    job->out_of_memory = true;
    return;
  }
  tni_open_panel open = {scratch, scratch + elements, scratch + elements + heads};
  for (int64_t panel = begin; panel < end && !job->refused; panel++)
    if (!convert_panel(job, panel, &open)) job->refused = true;
  tni_cache_give(scratch, bytes);
}

/* Names the first element that made a conversion stop. */
static tn_error *explain_refusal(const conversion *job) {
  const tn_tensor *matrix = job->source.elements;
  double lowest = job->packing->offset;
  for (int64_t at = 0; at < matrix->numel; at++) {
    int64_t row = at / matrix->spec.sizes[1], column = at % matrix->spec.sizes[1];
    int64_t offset = row * matrix->strides[0] + column * matrix->strides[1];
    double element = tni_real_part(tni_load_scalar(
        tni_data(matrix) + offset * tni_element_bytes(matrix->spec.dtype), matrix->spec.dtype));
    if (job->quantizes && !(fabs(element) < TNI_QUANTIZABLE))
      return tni_fail(TN_ERROR_VALUE,
                      "weight must be finite, and below 2^126, to be quantised, got %g at [%" PRId64
                      ", %" PRId64 "]",
                      element, row, column);
    if (!job->quantizes && (element < lowest || element > lowest + 15))
      return tni_fail(TN_ERROR_VALUE,
                      "values must be from %g to %g for int4, got %g at [%" PRId64 ", %" PRId64 "]",
                      lowest, lowest + 15, element, row, column);
  }
  return tni_fail(TN_ERROR_VALUE, "the matrix changed while it was being read");
}

static tn_error *convert(conversion *job) {
  const tn_tensor *matrix = job->source.elements ? job->source.elements : job->target.elements;
  if (matrix->numel == 0) return NULL;
  tni_parallel_for(tni_parts_covering(matrix->spec.sizes[0], TNI_PANEL),
                   4 * job->packing->depth * TNI_PANEL, convert_panels, job);
  return job->out_of_memory ? tni_out_of_memory() : job->refused ? explain_refusal(job) : NULL;
}

static const tni_packing *start_storage(tn_tensor *bytes, tni_packing packing) {
  return memcpy(tni_data(bytes), &packing, sizeof packing);
}

tn_error *tni_cpu_pack_weight(tn_tensor *const *results, const tn_tensor *weight,
                              const char *format, int64_t group_size, bool has_zero_points) {
  tni_packing packing =
      tni_plan_packing(format, weight->spec.sizes[1], group_size, has_zero_points, false);
  return convert(&(conversion){start_storage(results[0], packing), .source = {.elements = weight},
                               .quantizes = tni_is_quantized(packing.format)});
}

tn_error *tni_cpu_pack_quantized_weight(tn_tensor *const *results, const tn_tensor *values,
                                        const tn_tensor *scales, const tn_tensor *zero_points,
                                        const char *format, int64_t group_size) {
  tni_packing packing = tni_plan_packing(format, values->spec.sizes[1], group_size, zero_points,
                                         values->spec.dtype == TN_UINT8);
  return convert(
      &(conversion){start_storage(results[0], packing), .source = {values, scales, zero_points}});
}

tn_error *tni_cpu_quantize_weight(tn_tensor *const *results, const tn_tensor *weight,
                                  const char *format, int64_t group_size, bool has_zero_points) {
  tni_packing packing =
      tni_plan_packing(format, weight->spec.sizes[1], group_size, has_zero_points, false);
  return convert(&(conversion){&packing, .source = {.elements = weight},
                               .target = {results[0], results[1], results[2]}, .quantizes = true});
}

tn_error *tni_cpu_unpack_weight(tn_tensor *const *results, const tn_tensor *weight) {
  return convert(&(conversion){tni_packing_of(weight), .target = {.elements = results[0]}});
}
