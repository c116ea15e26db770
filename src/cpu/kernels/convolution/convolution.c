/* The kernels of the convolution family: they choose a method, and lay the operands out for it. */
#include "cpu/kernels/convolution/convolution.h"

#include "cpu/copy.h"
#include "cpu/kernels/convolution/tile_loops.h"
#include "generated/natives.h"

enum {
  /* Loops with a channel in each lane need this many to fill their vectors. */
  FEW_CHANNELS = 8,
  /* Planes with fewer places take longer to set up than to sum. */
  SMALL_PLANE = 32,
  /* Planes are faster than those loops for so few filters, whatever the number of channels. */
  FEW_FILTERS = 3,
  /* With this many filters, moving patches is a small part of a matrix product's time. */
  MANY_FILTERS = 64,
  /* The channels from which tiles are the fastest: for a weight, and for the other two. */
  COLOURS = 3,
  FEW_TERMS = 16,
  /* The multiplications from which oneDNN is worth its cost of entry. */
  LIBRARY_PRODUCTS = 1 << 20,
};

/* The tensors of a job, and the copies that stand for those of another dtype or order. */
typedef struct operands {
  const tn_tensor *given[TNI_ROLE_COUNT], *bias;
  tn_tensor *copies[TNI_ROLE_COUNT], *dense_bias;
} operands;

static void strides_in_order(const tni_spec *spec, tni_order order, int64_t *strides) {
  int64_t outer = spec->sizes[0], channels = spec->sizes[1], positions = 1;
  int64_t step = order == TNI_CHANNELS_LAST ? channels
                 : order == TNI_BY_POSITION ? outer * channels
                                            : 1;
  for (int32_t axis = spec->rank - 1; axis >= 2; axis--) {
    strides[axis] = step * positions;
    positions *= spec->sizes[axis];
  }
  strides[0] = order == TNI_BY_CHANNEL    ? positions
               : order == TNI_BY_POSITION ? channels
                                          : channels * positions;
  strides[1] = order == TNI_CHANNELS_FIRST ? positions
               : order == TNI_BY_CHANNEL   ? outer * positions
                                           : 1;
}

static bool is_in_order(const tn_tensor *tensor, tni_order order) {
  int64_t strides[TN_MAX_RANK];
  strides_in_order(&tensor->spec, order, strides);
  for (int32_t axis = 0; axis < tensor->spec.rank; axis++)
    if (tensor->spec.sizes[axis] != 1 && tensor->strides[axis] != strides[axis]) return false;
  return true;
}

static void release_copies(operands *operands) {
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++) {
    if (operands->copies[role]) tn_release(operands->copies[role]);
    operands->copies[role] = NULL;
  }
}

static tn_error *lay_out(tni_convolution *job, operands *operands, const tni_order *orders) {
  release_copies(operands);
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++) {
    const tn_tensor *tensor = operands->given[role];
    if (tensor->spec.dtype != job->dtype || !is_in_order(tensor, orders[role])) {
      tni_spec spec = tensor->spec;
      spec.dtype = job->dtype;
      int64_t strides[TN_MAX_RANK];
      strides_in_order(&spec, orders[role], strides);
      TNI_TRY(tni_tensor_new(&tni_cpu_device, &spec, strides, &operands->copies[role]));
      if (role != job->wanted) tni_copy_elements(operands->copies[role], tensor);
      tensor = operands->copies[role];
    }
    job->orders[role] = orders[role];
    job->data[role] = tni_data(tensor);
  }
  return NULL;
}

static bool is_depthwise(const tni_convolution *job) {
  return job->channels == 1 && job->filters == 1 && job->groups >= FEW_CHANNELS &&
         tni_category_of(job->dtype) == TNI_FLOATING;
}

static bool has_channels_last(const tn_tensor *tensor) {
  return tensor->spec.sizes[1] > 1 && !tensor->contiguous && tensor->strides[1] == 1;
}

static bool wants_planes(const tni_convolution *job, const tn_tensor *image) {
  if (has_channels_last(image) && job->groups >= FEW_CHANNELS) return false;
  bool narrow = job->channels < FEW_CHANNELS
                    ? job->filters < FEW_CHANNELS
                    : job->filters <= FEW_FILTERS && !has_channels_last(image);
  return tni_category_of(job->dtype) == TNI_FLOATING && job->patches.places >= SMALL_PLANE &&
         narrow && tni_suits_planes(job);
}

static tn_error *run_planes(tni_convolution *job, operands *operands) {
  const tni_order orders[] = {TNI_CHANNELS_FIRST, TNI_CHANNELS_FIRST, TNI_CHANNELS_FIRST};
  TNI_TRY(lay_out(job, operands, orders));
  return tni_convolve_by_planes(job) ? NULL : tni_out_of_memory();
}

static tn_error *run_depthwise(tni_convolution *job, operands *operands) {
  const tni_order orders[] = {TNI_CHANNELS_LAST, TNI_BY_POSITION, TNI_CHANNELS_LAST};
  TNI_TRY(lay_out(job, operands, orders));
  if (!TNI_FOR_ISA(tni_convolve_depthwise)(job)) return tni_out_of_memory();
  job->clamps &= !tni_gathers_depthwise(job);
  return NULL;
}

static tn_error *run_products(tni_convolution *job, operands *operands) {
  tni_order orders[] = {TNI_CHANNELS_FIRST, TNI_CHANNELS_FIRST, TNI_CHANNELS_FIRST};
  if (has_channels_last(operands->given[TNI_RESPONSE]) && job->filters >= FEW_CHANNELS)
    orders[TNI_RESPONSE] = TNI_CHANNELS_LAST;
  else if (job->batch > 1 && job->patches.places < TNI_FEW_PLACES)
    orders[TNI_RESPONSE] = TNI_BY_CHANNEL;
  TNI_TRY(lay_out(job, operands, orders));
  return tni_convolve_by_products(job) ? NULL : tni_out_of_memory();
}

static tni_order nearest_order(const tn_tensor *tensor) {
  return has_channels_last(tensor) ? TNI_CHANNELS_LAST : TNI_CHANNELS_FIRST;
}

/* Tiles fill their vectors with the channels of the result, or with the filters of a weight, and
 * need enough terms for each sum. A weight's are the places, however few the channels. */
static bool wants_tiles(const tni_convolution *job) {
  bool transposed = job->wanted == TNI_IMAGE;
  int64_t lanes = transposed ? job->channels : job->filters;
  int64_t terms = transposed ? job->filters : job->channels;
  if (tni_image_is_matrix(job) &&
      (job->patches.places >= TNI_FEW_PLACES || job->wanted == TNI_WEIGHT))
    return false;
  return lanes >= TNI_FOR_ISA(tni_tile_loops)->lanes && tni_suits_tiles(job) &&
         terms >= (job->wanted == TNI_WEIGHT ? COLOURS : FEW_TERMS);
}

static tn_error *run_tiles(tni_convolution *job, operands *operands, bool *declined) {
  tni_order orders[TNI_ROLE_COUNT];
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++)
    orders[role] = nearest_order(operands->given[role]);
  if (job->wanted == TNI_WEIGHT) orders[TNI_WEIGHT] = TNI_CHANNELS_FIRST;
  TNI_TRY(lay_out(job, operands, orders));
  TNI_TRY(tni_convolve_by_tiles(job, declined));
  job->clamps &= *declined;
  return NULL;
}

#ifdef TNI_HAVE_ONEDNN
/* oneDNN's backward passes pad the image's channels to whole vectors, which makes the first layer
 * of a model up to five times slower than products. With AVX2, its weight gradient is also no
 * faster than a wide product, once the operands have been reordered for it. A batch of images that
 * are their own matrices needs no reordering at all. */
static bool products_beat_library(const tni_convolution *job, const tn_tensor *image) {
  if (tni_image_is_matrix(job) && image->contiguous && job->batch > 1 &&
      job->filters >= MANY_FILTERS)
    return true;
  if (job->wanted == TNI_RESPONSE) return false;
  if (job->groups == 1 && job->channels < FEW_CHANNELS)
    return job->wanted == TNI_IMAGE || job->channels == 1 || !image->contiguous;
  return job->wanted == TNI_WEIGHT && tni_active_isa == TNI_AVX2 && image->contiguous &&
         job->filters >= MANY_FILTERS;
}

/* Of narrow groups, only depthwise ones fill its vectors. */
static bool wants_library(const tni_convolution *job, const tn_tensor *image) {
  if (!is_depthwise(job) && wants_planes(job, image)) return false;
  return job->dtype == TN_FLOAT32 && tni_convolution_products(job) >= LIBRARY_PRODUCTS &&
         !products_beat_library(job, image) && tni_library_takes_convolution(job);
}

static tn_error *run_library(tni_convolution *job, operands *operands, bool *declined) {
  tni_order orders[TNI_ROLE_COUNT];
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++)
    orders[role] = nearest_order(operands->given[role]);
  TNI_TRY(lay_out(job, operands, orders));
  return tni_convolve_by_library(job, declined);
}
#endif

/* A method that clamps says so by clearing `job->clamps`. */
static tn_error *run_best_method(tni_convolution *job, operands *operands) {
  if (operands->bias) {
    TNI_TRY(tni_contiguous_as(operands->bias, job->dtype, &operands->dense_bias));
    job->bias = tni_data(operands->dense_bias);
  }
  const tn_tensor *image = operands->given[TNI_IMAGE];
  if (is_depthwise(job) && tni_gathers_depthwise(job) && has_channels_last(image))
    return run_depthwise(job, operands);
  bool declined = !wants_tiles(job);
  if (!declined) TNI_TRY(run_tiles(job, operands, &declined));
  if (!declined) return NULL;
#ifdef TNI_HAVE_ONEDNN
  declined = !wants_library(job, image);
  if (!declined) TNI_TRY(run_library(job, operands, &declined));
  if (!declined) return NULL;
#endif
  if (wants_planes(job, image)) return run_planes(job, operands);
  return is_depthwise(job) ? run_depthwise(job, operands) : run_products(job, operands);
}

/* A sum of no terms leaves the bias. */
static tn_error *fill_with_bias(tn_tensor *result, const tn_tensor *bias) {
  if (!bias) {
    tni_fill_elements(result, tn_value_int(0));
    return NULL;
  }
  tni_view view = {.spec = result->spec, .strides = {0, bias->strides[0]}, .offset = bias->offset};
  tn_tensor *repeated;
  TNI_TRY(tni_tensor_over(bias->storage, &view, &repeated));
  tni_copy_elements(result, repeated);
  tn_release(repeated);
  return NULL;
}

/* The settings of a call. `padding` is a list, or the word "same". */
typedef struct settings {
  tn_ints stride;
  tn_value padding;
  tn_ints dilation;
  int64_t groups;
  const double *bounds; /* two, or NULL */
  const tn_tensor *spread;
} settings;

static tni_convolution describe(const tni_spec *image, const tni_spec *weight,
                                const tni_spec *response, tni_role wanted, settings settings) {
  int32_t count = weight->rank - 2;
  tni_patch_axis axes[TNI_PATCH_AXES];
  for (int32_t i = 0; i < count; i++) {
    axes[i] = (tni_patch_axis){.image = image->sizes[2 + i],
                               .kernel = weight->sizes[2 + i],
                               .places = response->sizes[2 + i],
                               .stride = tni_setting_for(settings.stride, i),
                               .dilation = tni_setting_for(settings.dilation, i)};
    axes[i].padding =
        settings.padding.tag == TN_TAG_STRING
            ? axes[i].dilation * (axes[i].kernel - 1) / 2
            : tni_setting_for((tn_ints){settings.padding.ints, settings.padding.count}, i);
  }
  return (tni_convolution){.patches = tni_patches_along(axes, count),
                           .axes = count,
                           .batch = image->sizes[0],
                           .groups = settings.groups,
                           .channels = weight->sizes[1],
                           .filters = weight->sizes[0] / settings.groups,
                           .wanted = wanted,
                           .clamps = settings.bounds && (settings.bounds[0] > -INFINITY ||
                                                         settings.bounds[1] < INFINITY),
                           .low = settings.bounds ? settings.bounds[0] : -INFINITY,
                           .high = settings.bounds ? settings.bounds[1] : INFINITY,
                           .spread = settings.spread,
                           .dtype = tni_summing_dtype(weight->dtype)};
}

static tn_error *convolve(operands operands, tni_role wanted, settings settings) {
  tn_tensor *result = (tn_tensor *)operands.given[wanted];
  if (result->numel == 0) return NULL;
  for (tni_role role = 0; role < TNI_ROLE_COUNT; role++)
    if (operands.given[role]->numel == 0) return fill_with_bias(result, operands.bias);
  tni_convolution job =
      describe(&operands.given[TNI_IMAGE]->spec, &operands.given[TNI_WEIGHT]->spec,
               &operands.given[TNI_RESPONSE]->spec, wanted, settings);
  tn_error *error = run_best_method(&job, &operands);
  if (!error && job.clamps) TNI_FOR_ISA(tni_clamp_response)(&job);
  if (!error && operands.copies[wanted]) tni_copy_elements(result, operands.copies[wanted]);
  release_copies(&operands);
  if (operands.dense_bias) tn_release(operands.dense_bias);
  return error;
}

tn_error *tni_cpu_convolution(tn_tensor *const *results, const tn_tensor *input,
                              const tn_tensor *weight, const tn_tensor *bias, tn_ints stride,
                              tn_value padding, tn_ints dilation, int64_t groups, bool transposed) {
  const tn_tensor *image = transposed ? results[0] : input;
  const tn_tensor *response = transposed ? input : results[0];
  return convolve((operands){.given = {image, weight, response}, .bias = bias},
                  transposed ? TNI_IMAGE : TNI_RESPONSE,
                  (settings){stride, padding, dilation, groups, .bounds = NULL});
}

tn_error *tni_cpu_unbiased_convolution(tn_tensor *const *results, const tn_tensor *input,
                                       const tn_tensor *weight, tn_ints stride, tn_value padding,
                                       tn_ints dilation, int64_t groups, bool transposed) {
  return tni_cpu_convolution(results, input, weight, NULL, stride, padding, dilation, groups,
                             transposed);
}

tn_error *tni_cpu_clamped_convolution(tn_tensor *const *results, const tn_tensor *input,
                                      const tn_tensor *weight, const tn_tensor *bias,
                                      tn_ints stride, tn_value padding, tn_ints dilation,
                                      int64_t groups, double low, double high,
                                      const tn_tensor *spread) {
  return convolve((operands){.given = {input, weight, results[0]}, .bias = bias}, TNI_RESPONSE,
                  (settings){stride, padding, dilation, groups, (double[]){low, high}, spread});
}

/* The layout is that for any image with several places along each axis. */
tn_error *tni_cpu_spread_weight(tn_tensor *const *results, const tn_tensor *weight, tn_ints stride,
                                tn_ints dilation, int64_t groups) {
  if (!weight->numel || groups < 1 || weight->spec.sizes[0] % groups)
    return tni_settle_sizes(results[0], TN_INTS(0));
  const tni_spec plane = {.rank = 4, .sizes = {1, 1, 2, 2}};
  const int64_t none = 0;
  tni_convolution job =
      describe(&plane, &weight->spec, &plane, TNI_RESPONSE,
               (settings){stride, tn_value_ints(&none, 1), dilation, groups, .bounds = NULL});
  job.orders[TNI_IMAGE] = job.orders[TNI_RESPONSE] = TNI_CHANNELS_LAST;
  if (!wants_tiles(&job)) return tni_settle_sizes(results[0], TN_INTS(0));
  tn_tensor *dense;
  TNI_TRY(tni_contiguous_as(weight, TN_FLOAT32, &dense));
  job.data[TNI_WEIGHT] = tni_data(dense);
  tn_error *error = tni_spread_for_tiles(&job, results[0]);
  tn_release(dense);
  return error;
}

tn_error *tni_cpu_convolution_weight(tn_tensor *const *results, const tn_tensor *image,
                                     const tn_tensor *response, tn_ints stride, tn_value padding,
                                     tn_ints dilation, int64_t groups) {
  return convolve((operands){.given = {image, results[0], response}}, TNI_WEIGHT,
                  (settings){stride, padding, dilation, groups, .bounds = NULL});
}
