/* A convolution ties three tensors together, and any one of them follows from the other two:
 *
 *   response[sample, filter, place] = sum of weight[filter, channel, tap] * image[sample, channel,
 *                                     where the tap is at that place]
 *
 * Computing the image is the transposed convolution, and computing the weight gives its gradient.
 * There are five methods: tiles, matrix products, planes, depthwise loops, and oneDNN. */
#ifndef TENON_CPU_KERNELS_CONVOLUTION_CONVOLUTION_H
#define TENON_CPU_KERNELS_CONVOLUTION_CONVOLUTION_H

#include <string.h>

#include "cpu/cast.h"
#include "cpu/isa.h"
#include "cpu/kernels/convolution/patches.h"

typedef enum tni_role { TNI_IMAGE, TNI_WEIGHT, TNI_RESPONSE, TNI_ROLE_COUNT } tni_role;

/* How the axes [outer, channels, positions] of an operand lie in memory, without gaps. */
typedef enum tni_order {
  TNI_CHANNELS_FIRST, /* outer, channels, positions */
  TNI_CHANNELS_LAST,  /* outer, positions, channels */
  TNI_BY_CHANNEL,     /* channels, outer, positions */
  TNI_BY_POSITION     /* positions, outer, channels */
} tni_order;

enum { TNI_MOST_KERNEL_LINES = 32 };

/* No operand is empty. */
typedef struct tni_convolution {
  tni_patches patches;
  int32_t axes; /* those that the tensors really have */
  int64_t batch, groups;
  int64_t channels, filters; /* of one group */
  tni_role wanted;
  tn_dtype dtype; /* one of tni_summing_dtype's */
  tni_order orders[TNI_ROLE_COUNT];
  char *data[TNI_ROLE_COUNT];
  const char *bias; /* for each channel of a wanted image or response; may be NULL */
  /* If it `clamps`, the bounds of a wanted response; otherwise infinite. Tiles and depthwise loops
   * apply them as they store it. */
  bool clamps;
  double low, high;
  const tn_tensor *spread; /* from tni_spread_for_tiles, or NULL */
} tni_convolution;

/* The number of multiplications. */
static inline double tni_convolution_products(const tni_convolution *job) {
  return (double)(job->batch * job->patches.places) * (double)(job->groups * job->filters) *
         (double)(job->channels * job->patches.kernel);
}

/* Whether each place meets just the pixel at its own position, so that there are no patches to
 * make. */
static inline bool tni_image_is_matrix(const tni_convolution *job) {
  const tni_patch_axis *axes = job->patches.axes;
  for (const tni_patch_axis *axis = axes; axis < axes + TNI_PATCH_AXES; axis++)
    if (axis->kernel != 1 || axis->stride != 1 || axis->padding || axis->places != axis->image)
      return false;
  return true;
}

/* Sets `count` adjacent elements to the bias of `channel`, or to zero if there is none. */
static inline void tni_start_with_bias(const tni_convolution *job, char *to, int64_t channel,
                                       int64_t count) {
  int64_t bytes = tni_element_bytes(job->dtype);
  if (job->bias)
    tni_cast_between(job->dtype, job->dtype)(to, bytes, job->bias + channel * bytes, 0, count);
  else
    memset(to, 0, (size_t)(count * bytes));
}

/* A method returns false if there is no memory. */
typedef bool tni_convolution_method(const tni_convolution *job);

/* Takes everything. The image and weight have their channels first. The response may also have them
 * last or lie by channel, either of which lets images of few places share their products. */
tni_convolution_method tni_convolve_by_products;
enum { TNI_FEW_PLACES = 128 };

/* Takes real floating dtypes, with every operand's channels first. It is for groups of few
 * filters, and for a geometry that suits it, which is one whose padded planes are not sparse.
 */
tni_convolution_method tni_convolve_by_planes;
bool tni_suits_planes(const tni_convolution *job);

/* Takes real floating dtypes with one channel and one filter in a group. The image and response
 * have their channels last, and the weight lies by position. */
TNI_DECLARE_PER_ISA(tni_convolution_method, tni_convolve_depthwise);

/* Whether those keep the sums of the job in registers. Only then do they clamp. */
static inline bool tni_gathers_depthwise(const tni_convolution *job) {
  return job->wanted == TNI_RESPONSE &&
         job->patches.axes[0].kernel * job->patches.axes[1].kernel <= TNI_MOST_KERNEL_LINES;
}

/* The pass that clamps a response for the other methods. */
TNI_DECLARE_PER_ISA(tni_convolution_method, tni_clamp_response);

/* Takes a job that suits it, with each operand's channels first or last, but a wanted weight's
 * first. It sets `declined`, for another method to start afresh, if the patches are too sparse or
 * the result is not finite: an infinity would meet zeros and differences that the definition does
 * not have. */
tn_error *tni_convolve_by_tiles(const tni_convolution *job, bool *declined);
bool tni_suits_tiles(const tni_convolution *job);

/* Settles the size of the vector `spread`, and fills it with the weight as the tiles of such a job
 * read it. A job that reads it otherwise, as on another instruction set, passes it over. */
tn_error *tni_spread_for_tiles(const tni_convolution *job, tn_tensor *spread);

/* Sums a weight over `count` items, each of `cost` units of cpu/threads.h. They are cut into pieces
 * by size alone, so that the sum does not depend on the number of threads. `add` adds the items of
 * one piece to `weight`, which starts as zeros. */
typedef bool tni_weight_task(const void *context, int64_t begin, int64_t end, char *weight);
bool tni_sum_weight(const tni_convolution *job, int64_t count, double cost, tni_weight_task *add,
                    const void *context);

#ifdef TNI_HAVE_ONEDNN
/* Whether the geometry is one that oneDNN can be told. */
bool tni_library_takes_convolution(const tni_convolution *job);

/* Takes float32, with each operand's channels first or last. It does nothing and sets `declined` if
 * oneDNN has no fast kernel for the job. */
tn_error *tni_convolve_by_library(const tni_convolution *job, bool *declined);
#endif

#endif
