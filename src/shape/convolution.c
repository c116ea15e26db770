/* The shape rules of convolutions, and of unfold and fold. */
#include <inttypes.h>
#include <string.h>

#include "generated/natives.h"
#include "shape/rules.h"

enum { MOST_AXES = 3 };

/* A list of one setting serves every axis. */
static int64_t setting_for(tn_ints settings, int32_t axis) {
  return settings.data[settings.count == 1 ? 0 : axis];
}

static tn_error *check_setting(const char *name, tn_ints settings, int32_t axes, int64_t least) {
  if (settings.count != 1 && settings.count != axes)
    return tni_fail(TN_ERROR_VALUE, "%s must be one number%s, got %s", name,
                    axes == 1   ? ""
                    : axes == 2 ? " or two"
                                : " or three",
                    tni_sizes_phrase(settings).text);
  for (int32_t i = 0; i < settings.count; i++)
    if (tni_is_number(settings.data[i]) && settings.data[i] < least)
      return tni_fail(TN_ERROR_VALUE, "%s must %s, got %s", name,
                      least ? "be positive" : "not be negative", tni_sizes_phrase(settings).text);
  return NULL;
}

/* How a kernel slides. */
typedef struct sliding {
  tn_ints stride, padding, dilation;
} sliding;

static tn_error *check_sliding(sliding sliding, int32_t axes) {
  TNI_TRY(check_setting("stride", sliding.stride, axes, 1));
  TNI_TRY(check_setting("padding", sliding.padding, axes, 0));
  return check_setting("dilation", sliding.dilation, axes, 1);
}

/* From the first tap of a kernel to its last. */
static tni_size reach_of(sliding sliding, int32_t axis, tni_size kernel) {
  tni_size gaps = tni_size_subtract(kernel, 1);
  return tni_size_add(tni_size_multiply(gaps, setting_for(sliding.dilation, axis)), 1);
}

static tn_error *overflows(int32_t axis) {
  return tni_fail(TN_ERROR_SHAPE, "the sizes overflow along spatial axis %d", axis);
}

/* The number of places at which a kernel stops along an axis of `size`. */
static tn_error *count_places(sliding sliding, int32_t axis, tni_size size, tni_size kernel,
                              tni_size *places) {
  tni_size padded = tni_size_add(size, tni_size_multiply(setting_for(sliding.padding, axis), 2));
  tni_size reach = reach_of(sliding, axis, kernel), room = tni_size_subtract(padded, reach);
  if (room == TNI_SIZE_INVALID) return overflows(axis);
  if (tni_is_negative(room))
    return tni_fail(TN_ERROR_SHAPE,
                    "the kernel spans %s along spatial axis %d, but the padded size is only %s",
                    tni_size_phrase(reach).text, axis, tni_size_phrase(padded).text);
  *places = tni_size_add(tni_size_divide(room, setting_for(sliding.stride, axis)), 1);
  return NULL;
}

/* The size of the axis along which a kernel stops at so many `places`. */
static tn_error *cover_places(sliding sliding, int32_t axis, tni_size places, tni_size kernel,
                              int64_t extra, tni_size *size) {
  int64_t stride = setting_for(sliding.stride, axis);
  int64_t dilation = setting_for(sliding.dilation, axis);
  if (extra >= stride && extra >= dilation)
    return tni_fail(TN_ERROR_VALUE,
                    "output_padding must be less than stride %" PRId64 " or dilation %" PRId64
                    ", got %" PRId64,
                    stride, dilation, extra);
  tni_size padded = tni_size_add(tni_size_multiply(tni_size_subtract(places, 1), stride),
                                 tni_size_add(reach_of(sliding, axis, kernel), extra));
  *size = tni_size_subtract(padded, tni_size_multiply(setting_for(sliding.padding, axis), 2));
  if (*size == TNI_SIZE_INVALID) return overflows(axis);
  if (!tni_is_negative(*size)) return NULL;
  return tni_fail(TN_ERROR_SHAPE, "padding %s takes more than the %s positions of spatial axis %d",
                  tni_sizes_phrase(sliding.padding).text, tni_size_phrase(padded).text, axis);
}

/* Convolution. */

static tn_error *check_operands(const tn_tensor *input, const tn_tensor *weight, int64_t groups) {
  const tni_spec *image = &input->spec, *kernel = &weight->spec;
  if (kernel->rank < 3 || kernel->rank > 2 + MOST_AXES || image->rank != kernel->rank)
    return tni_fail(TN_ERROR_SHAPE, "input and weight must both have 3, 4 or 5 axes, got %s and %s",
                    tni_describe(input).text, tni_describe(weight).text);
  if (image->dtype != kernel->dtype)
    return tni_fail(TN_ERROR_DTYPE, "weight must have the dtype of input %s, got %s",
                    tni_describe(input).text, tni_describe(weight).text);
  if (groups < 1) return tni_fail(TN_ERROR_VALUE, "groups must be positive, got %" PRId64, groups);
  if (tni_is_number(kernel->sizes[0]) && (kernel->sizes[0] == 0 || kernel->sizes[0] % groups))
    return tni_fail(TN_ERROR_SHAPE,
                    "axis 0 of weight must be a positive multiple of groups %" PRId64 ", got %s",
                    groups, tni_describe(weight).text);
  for (int32_t axis = 2; axis < image->rank; axis++) {
    if (kernel->sizes[axis] == 0)
      return tni_fail(TN_ERROR_SHAPE, "the spatial axes of weight must not be empty, got %s",
                      tni_describe(weight).text);
    if (image->sizes[axis] == 0 && image->sizes[0] != 0 && image->sizes[1] != 0)
      return tni_fail(TN_ERROR_SHAPE, "the spatial axes of input must not be empty, got %s",
                      tni_describe(input).text);
  }
  return NULL;
}

/* Matches the channels of `input` with those of `weight`, and appends those of the result. Axis 1
 * of the weight holds the channels of one group, so it names them only if there is no other. */
static tn_error *push_channels(tni_spec *result, const tn_tensor *input, const tn_tensor *weight,
                               int64_t groups, bool transposed) {
  const tni_spec *spec = &weight->spec;
  const tni_size sizes[] = {spec->sizes[0], tni_size_multiply(spec->sizes[1], groups)};
  const tni_name names[] = {spec->names[0], groups == 1 ? spec->names[1] : 0};
  if (sizes[1] == TNI_SIZE_INVALID)
    return tni_fail(TN_ERROR_SHAPE, "the channels of weight %s overflow",
                    tni_describe(weight).text);
  tni_size size = input->spec.sizes[1];
  tni_name name = input->spec.names[1];
  tni_spec_push(result, sizes[transposed], names[transposed]);
  return tni_explain_mismatch(tni_merge_axis(&size, &name, sizes[!transposed], names[!transposed]),
                              "match the channels of", "input", &input->spec, "weight", spec);
}

static tn_error *check_bias(tni_spec *result, const tn_tensor *bias) {
  if (bias->spec.dtype != result->dtype)
    return tni_fail(TN_ERROR_DTYPE, "bias must have the dtype of input, %s, got %s",
                    tni_dtype_short_name(result->dtype), tni_describe(bias).text);
  if (bias->spec.rank != 1)
    return tni_fail(TN_ERROR_SHAPE, "bias must be a vector, got %s", tni_describe(bias).text);
  tn_error *reason = tni_merge_axis(&result->sizes[1], &result->names[1], bias->spec.sizes[0],
                                    bias->spec.names[0]);
  return tni_explain_mismatch(reason, "match the channels of", "the result", result, "bias",
                              &bias->spec);
}

/* Padding "same" keeps `size`. */
static tn_error *keep_size(sliding sliding, int32_t axis, tni_size size, tni_size kernel) {
  if (setting_for(sliding.stride, axis) != 1)
    return tni_fail(TN_ERROR_VALUE, "stride must be 1 for padding \"same\", got %s",
                    tni_sizes_phrase(sliding.stride).text);
  bool fits = tni_size_add(size, reach_of(sliding, axis, kernel)) != TNI_SIZE_INVALID;
  return fits ? NULL : overflows(axis);
}

tn_error *tni_shape_convolution(tni_spec *results, const tn_tensor *input, const tn_tensor *weight,
                                const tn_tensor *bias, tn_ints stride, tn_value padding,
                                tn_ints dilation, int64_t groups, bool transposed,
                                tn_ints output_padding) {
  TNI_TRY(check_operands(input, weight, groups));
  const tni_spec *spec = &input->spec;
  bool same = padding.tag == TN_TAG_STRING;
  sliding sliding = {stride, same ? TN_INTS(0) : (tn_ints){padding.ints, padding.count}, dilation};
  TNI_TRY(check_sliding(sliding, spec->rank - 2));
  TNI_TRY(check_setting("output_padding", output_padding, spec->rank - 2, 0));
  *results = (tni_spec){.dtype = spec->dtype};
  tni_spec_push(results, spec->sizes[0], spec->names[0]);
  TNI_TRY(push_channels(results, input, weight, groups, transposed));
  for (int32_t axis = 0; axis < spec->rank - 2; axis++) {
    tni_size size = spec->sizes[2 + axis], kernel = weight->spec.sizes[2 + axis];
    int64_t extra = setting_for(output_padding, axis);
    if (extra && !transposed)
      return tni_fail(TN_ERROR_VALUE, "output_padding must be 0 unless transposed is set, got %s",
                      tni_sizes_phrase(output_padding).text);
    TNI_TRY(transposed ? cover_places(sliding, axis, size, kernel, extra, &size)
            : same     ? keep_size(sliding, axis, size, kernel)
                       : count_places(sliding, axis, size, kernel, &size));
    tni_spec_push(results, size, spec->names[2 + axis]);
  }
  return bias ? check_bias(results, bias) : NULL;
}

/* Unfold and fold. */

/* The number of taps of a kernel, and of its places in an image of `sizes`. */
static tn_error *count_patches(sliding sliding, tn_ints kernel_size, tn_ints sizes, tni_size *taps,
                               tni_size *places) {
  TNI_TRY(check_setting("kernel_size", kernel_size, 2, 1));
  TNI_TRY(check_sliding(sliding, 2));
  *taps = *places = 1;
  for (int32_t axis = 0; axis < 2; axis++) {
    tni_size kernel = setting_for(kernel_size, axis), along = 0;
    TNI_TRY(count_places(sliding, axis, setting_for(sizes, axis), kernel, &along));
    *taps = tni_size_multiply(*taps, kernel);
    *places = tni_size_multiply(*places, along);
    if (*taps == TNI_SIZE_INVALID || *places == TNI_SIZE_INVALID) return overflows(axis);
  }
  return NULL;
}

/* Starts the result with the batch axis, if `input` has one before its `rank` others. */
static tn_error *start_with_batch(tni_spec *result, const tn_tensor *input, int32_t rank) {
  const tni_spec *spec = &input->spec;
  bool valid = spec->rank == rank || spec->rank == rank + 1;
  for (int32_t axis = spec->rank - rank; valid && axis < spec->rank; axis++)
    valid = spec->sizes[axis] != 0;
  if (!valid)
    return tni_fail(TN_ERROR_SHAPE,
                    "input must have %d axes that are not empty, after an optional batch, got %s",
                    rank, tni_describe(input).text);
  *result = (tni_spec){.dtype = spec->dtype};
  if (spec->rank > rank) tni_spec_push(result, spec->sizes[0], spec->names[0]);
  return NULL;
}

tn_error *tni_shape_unfold_patches(tni_spec *results, const tn_tensor *input, tn_ints kernel_size,
                                   tn_ints dilation, tn_ints padding, tn_ints stride) {
  TNI_TRY(start_with_batch(results, input, 3));
  const tni_size *sizes = input->spec.sizes + results->rank;
  tni_size taps, places;
  TNI_TRY(count_patches((sliding){stride, padding, dilation}, kernel_size, (tn_ints){sizes + 1, 2},
                        &taps, &places));
  tni_spec_push(results, tni_size_multiply(sizes[0], taps), 0);
  tni_spec_push(results, places, 0);
  return NULL;
}

tn_error *tni_shape_fold_patches(tni_spec *results, const tn_tensor *input, tn_ints output_size,
                                 tn_ints kernel_size, tn_ints dilation, tn_ints padding,
                                 tn_ints stride) {
  TNI_TRY(start_with_batch(results, input, 2));
  TNI_TRY(check_setting("output_size", output_size, 2, 0));
  const tni_size *sizes = input->spec.sizes + results->rank;
  tni_size taps, places;
  TNI_TRY(count_patches((sliding){stride, padding, dilation}, kernel_size, output_size, &taps,
                        &places));
  tni_size channels = tni_size_divide(sizes[0], taps);
  if (tni_sizes_differ(tni_size_multiply(channels, taps), sizes[0]) ||
      tni_sizes_differ(places, sizes[1]))
    return tni_fail(TN_ERROR_SHAPE,
                    "input must have a multiple of %s rows, for the taps of the kernel, and %s "
                    "columns, for its places, got %s",
                    tni_size_phrase(taps).text, tni_size_phrase(places).text,
                    tni_describe(input).text);
  tni_spec_push(results, channels, 0);
  tni_spec_push(results, setting_for(output_size, 0), 0);
  tni_spec_push(results, setting_for(output_size, 1), 0);
  return NULL;
}

tn_error *tni_shape_spread_weight(tni_spec *results, const tn_tensor *weight) {
  *results = (tni_spec){weight->spec.dtype, 1, .sizes = {TNI_SIZE_UNKNOWN}};
  return NULL;
}
