/* nn.functional.unfold and fold, which give and take a whole matrix of patches for each sample. */
#include <string.h>

#include "cpu/kernels/convolution/patches.h"
#include "cpu/kernels/lines.h"
#include "cpu/kernels/staging.h"
#include "cpu/threads.h"
#include "generated/natives.h"

/* fold adds all the taps of this many places before it goes on, while they are in the cache. */
enum { PLACES_AT_ONCE = 4096 };

static tni_patches describe(const tni_spec *image, tn_ints kernel_size, tn_ints dilation,
                            tn_ints padding, tn_ints stride) {
  tni_patch_axis axes[2];
  for (int32_t i = 0; i < 2; i++) {
    tni_patch_axis axis = {.image = image->sizes[image->rank - 2 + i],
                           .kernel = tni_setting_for(kernel_size, i),
                           .stride = tni_setting_for(stride, i),
                           .padding = tni_setting_for(padding, i),
                           .dilation = tni_setting_for(dilation, i)};
    axis.places =
        (axis.image + 2 * axis.padding - axis.dilation * (axis.kernel - 1) - 1) / axis.stride + 1;
    axes[i] = axis;
  }
  return tni_patches_along(axes, 2);
}

/* The channels of all samples count as those of one. */
static tni_patch_block some_rows(const tni_patch_block *whole, int64_t first, int64_t count) {
  tni_patch_block block = *whole;
  block.first_row = first;
  block.rows = count;
  block.columns = block.row_stride = whole->patches->places;
  block.matrix += first * block.row_stride * tni_element_bytes(block.dtype);
  return block;
}

static void unfold_rows(void *context, int64_t begin, int64_t end) {
  tni_patch_block block = some_rows(context, begin, end - begin);
  tni_gather_patches(&block);
}

static void fold_channels(void *context, int64_t begin, int64_t end) {
  const tni_patch_block *whole = context;
  const tni_patches *patches = whole->patches;
  int64_t bytes = tni_element_bytes(whole->dtype);
  for (int64_t channel = begin; channel < end; channel++) {
    memset(whole->image + channel * patches->image * bytes, 0, (size_t)(patches->image * bytes));
    tni_patch_block block = some_rows(whole, channel * patches->kernel, patches->kernel);
    for (; block.first_column < patches->places; block.first_column += block.columns) {
      block.columns = tni_part_size(patches->places, block.first_column, PLACES_AT_ONCE);
      tni_scatter_patches(&block);
      block.matrix += block.columns * bytes;
    }
  }
}

tn_error *tni_cpu_unfold_patches(tn_tensor *const *results, const tn_tensor *input,
                                 tn_ints kernel_size, tn_ints dilation, tn_ints padding,
                                 tn_ints stride) {
  if (results[0]->numel == 0) return NULL;
  tni_patches patches = describe(&input->spec, kernel_size, dilation, padding, stride);
  tni_stage stage = {0};
  tni_patch_block whole = {.patches = &patches, .dtype = input->spec.dtype};
  whole.image = (char *)tni_stage_input(&stage, input, whole.dtype);
  whole.matrix = tni_data(results[0]);
  if (!stage.error)
    tni_parallel_for(results[0]->numel / patches.places, patches.places, unfold_rows, &whole);
  return tni_stage_finish(&stage);
}

tn_error *tni_cpu_fold_patches(tn_tensor *const *results, const tn_tensor *input,
                               tn_ints kernel_size, tn_ints dilation, tn_ints padding,
                               tn_ints stride) {
  if (results[0]->numel == 0) return NULL;
  tni_patches patches = describe(&results[0]->spec, kernel_size, dilation, padding, stride);
  tni_stage stage = {0};
  tni_patch_block whole = {.patches = &patches, .dtype = tni_summing_dtype(input->spec.dtype)};
  whole.matrix = (char *)tni_stage_input(&stage, input, whole.dtype);
  whole.image = tni_stage_result(&stage, results[0], whole.dtype);
  if (!stage.error)
    tni_parallel_for(results[0]->numel / patches.image, patches.kernel * patches.places,
                     fold_channels, &whole);
  return tni_stage_finish(&stage);
}
