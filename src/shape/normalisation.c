/* Shape rules for normalisation layers. The results are the output, then its means and variances;
 * or, going backward, the gradients of the input, the weight and the bias. */
#include "generated/natives.h"
#include "shape/rules.h"
#include "shape/statistics.h"

/* Matches an optional parameter with `count` axes of the output, from `first`. */
static tn_error *match_axes(tni_spec *output, int32_t first, int32_t count, const char *name,
                            const tn_tensor *parameter) {
  if (!parameter) return NULL;
  const tni_spec *given = &parameter->spec;
  if (given->rank != count)
    return tni_fail(TN_ERROR_SHAPE, "%s must have the sizes %s, got %s", name,
                    tni_sizes_phrase((tn_ints){output->sizes + first, count}).text,
                    tni_describe(parameter).text);
  for (int32_t axis = 0; axis < count; axis++) {
    tn_error *reason = tni_merge_axis(&output->sizes[first + axis], &output->names[first + axis],
                                      given->sizes[axis], given->names[axis]);
    TNI_TRY(tni_explain_mismatch(reason, "match", "input", output, name, given));
  }
  return NULL;
}

/* As match_axes, for a parameter that has the input's dtype, or float32 if that is wider. */
static tn_error *match(tni_spec *output, int32_t first, int32_t count, const char *name,
                       const tn_tensor *parameter) {
  bool narrow = output->dtype == TN_FLOAT16 || output->dtype == TN_BFLOAT16;
  tn_dtype dtype = parameter ? parameter->spec.dtype : output->dtype;
  if (dtype != output->dtype && !(narrow && dtype == TN_FLOAT32))
    return tni_fail(TN_ERROR_DTYPE, "%s must have the dtype of input %s%s, got %s", name,
                    tni_spec_phrase(output).text, narrow ? " or float32" : "",
                    tni_describe(parameter).text);
  return match_axes(output, first, count, name, parameter);
}

static tni_spec wide_axes(const tn_tensor *input, const tni_spec *of, int32_t first, int32_t end) {
  tni_spec spec = {.dtype = tni_widest_float(input)};
  for (int32_t axis = first; axis < end; axis++)
    tni_spec_push(&spec, of->sizes[axis], of->names[axis]);
  return spec;
}

tn_error *tni_shape_row_norm(tni_spec *results, const tn_tensor *input, tn_ints sizes,
                             const tn_tensor *weight, const tn_tensor *bias) {
  results[0] = input->spec;
  int32_t first = input->spec.rank - sizes.count;
  bool fits = sizes.count > 0 && first >= 0;
  for (int32_t axis = 0; fits && axis < sizes.count; axis++)
    fits = !tni_sizes_differ(input->spec.sizes[first + axis], sizes.data[axis]);
  if (!fits)
    return tni_fail(TN_ERROR_SHAPE,
                    "normalized_shape must be one or more of the last sizes of input %s, got %s",
                    tni_describe(input).text, tni_sizes_phrase(sizes).text);
  TNI_TRY(match(results, first, sizes.count, "weight", weight));
  TNI_TRY(match(results, first, sizes.count, "bias", bias));
  results[1] = results[2] = wide_axes(input, results, 0, first);
  return NULL;
}

tn_error *tni_shape_channel_norm(tni_spec *results, const tn_tensor *input, tn_value groups,
                                 const tn_tensor *weight, const tn_tensor *bias,
                                 const tn_tensor *mean, const tn_tensor *variance) {
  results[0] = input->spec;
  TNI_TRY(match(results, 1, 1, "weight", weight));
  TNI_TRY(match(results, 1, 1, "bias", bias));
  TNI_TRY(match(results, 1, 1, "running_mean", mean));
  TNI_TRY(match(results, 1, 1, "running_var", variance));
  bool pooled = groups.tag == TN_TAG_NONE;
  results[1] = pooled ? wide_axes(input, results, 1, 2) : wide_axes(input, results, 0, 1);
  if (!pooled) tni_spec_push(&results[1], groups.integer, 0);
  results[2] = results[1];
  return NULL;
}

tn_error *tni_shape_norm_backward(tni_spec *results, const tn_tensor *input, int64_t first,
                                  int64_t end) {
  results[0] = input->spec;
  results[1] = results[2] = wide_axes(input, results, (int32_t)first, (int32_t)end);
  return NULL;
}
