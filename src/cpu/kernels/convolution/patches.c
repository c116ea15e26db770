/* Moving elements between an image and a block of its matrix of patches. */
#include "cpu/kernels/convolution/patches.h"

#include <string.h>

#include "cpu/kernels/lines.h"

#define INLINE static inline __attribute__((always_inline))

/* In bytes: what every processor moves in one instruction, and the run that repays a call. */
enum { MOVE = 16, LONG_RUN = 512 };

tni_patches tni_patches_along(const tni_patch_axis *axes, int32_t count) {
  tni_patches patches = {.image = 1, .kernel = 1, .places = 1};
  for (int32_t axis = 0, from = count - TNI_PATCH_AXES; axis < TNI_PATCH_AXES; axis++, from++) {
    patches.axes[axis] = from < 0 ? (tni_patch_axis){1, 1, 1, 1, 0, 1} : axes[from];
    patches.image *= patches.axes[axis].image;
    patches.kernel *= patches.axes[axis].kernel;
    patches.places *= patches.axes[axis].places;
  }
  return patches;
}

/* Runs. */

/* Copies every other element of four bytes, four at a time. Gives the number that it has done. */
INLINE int64_t copy_even_words(char *to, const char *from, int64_t count) {
  typedef uint32_t words __attribute__((vector_size(MOVE), aligned(1), may_alias));
  int64_t done = 0;
  for (; done + 4 <= count; done += 4, to += MOVE, from += 2 * MOVE) {
    /* The second load starts an element early, so as not to read past the last. */
    words low = *(const words *)from, high = *(const words *)(from + MOVE - 4);
    *(words *)to = __builtin_shufflevector(low, high, 0, 2, 5, 7);
  }
  return done;
}

INLINE void copy_run(char *to, const char *from, int64_t stride, int64_t count, int64_t bytes) {
  int64_t length = count * bytes;
  if (stride != 1 || length < MOVE) {
    int64_t i = bytes == 4 && stride == 2 ? copy_even_words(to, from, count) : 0;
    for (; i < count; i++)
      memcpy(to + i * bytes, from + i * stride * bytes, (size_t)bytes);
  } else if (length < LONG_RUN) {
    for (int64_t at = 0; at < length - MOVE; at += MOVE)
      memcpy(to + at, from + at, MOVE);
    memcpy(to + length - MOVE, from + length - MOVE, MOVE);
  } else {
    memcpy(to, from, (size_t)length);
  }
}

/* An element is `parts` numbers of the type. Integers are unsigned here, so that they wrap. */
#define DEFINE_ADD(name, type)                                                                     \
  INLINE void name(type to[], int64_t stride, const type from[], int64_t count, int64_t parts) {   \
    typedef type several __attribute__((vector_size(MOVE), aligned(1), may_alias));                \
    int64_t at = 0, lanes = MOVE / sizeof(type);                                                   \
    for (; stride == 1 && at + lanes <= count * parts; at += lanes)                                \
      *(several *)(to + at) += *(const several *)(from + at);                                      \
    for (int64_t i = at / parts; i < count; i++)                                                   \
      for (int64_t part = 0; part < parts; part++)                                                 \
        to[i * stride * parts + part] += from[i * parts + part];                                   \
  }
DEFINE_ADD(add_u32, uint32_t)
DEFINE_ADD(add_u64, uint64_t)
DEFINE_ADD(add_f32, float)
DEFINE_ADD(add_f64, double)

INLINE void add_run(tn_dtype dtype, void *to, int64_t stride, const void *from, int64_t count) {
  switch (dtype) {
  case TN_INT32: add_u32(to, stride, from, count, 1); break;
  case TN_INT64: add_u64(to, stride, from, count, 1); break;
  case TN_FLOAT32: add_f32(to, stride, from, count, 1); break;
  case TN_FLOAT64: add_f64(to, stride, from, count, 1); break;
  default: add_f64(to, stride, from, count, 2);
  }
}

void tni_add_elements(tn_dtype dtype, void *to, int64_t stride, const void *from, int64_t count) {
  add_run(dtype, to, stride, from, count);
}

/* Rows. */

/* A row or a column, counted in the digits [channel or sample, depth, height, width]. */
typedef struct digits {
  int64_t outer, along[TNI_PATCH_AXES];
} digits;

static digits digits_of(int64_t index, int64_t depth, int64_t height, int64_t width) {
  if (index == 0) return (digits){0};
  int64_t line = index / width, plane = line / height;
  return (digits){plane / depth, {plane % depth, line % height, index % width}};
}

INLINE void start_next_line(digits *at, int64_t depth, int64_t height) {
  at->along[2] = 0;
  if (++at->along[1] < height) return;
  at->along[1] = 0;
  if (++at->along[0] < depth) return;
  at->along[0] = 0;
  at->outer++;
}

INLINE bool includes(tni_place_range range, int64_t place) {
  return place >= range.begin && place < range.end;
}

/* Does one row, a line of places at a time. `ranges` are where its tap meets the image. */
INLINE void move_row(const tni_patch_block *block, char *row, char *channel, digits place,
                     const tni_place_range *ranges, int64_t bytes, bool scatters) {
  const tni_patch_axis depth = block->patches->axes[0], height = block->patches->axes[1];
  const tni_patch_axis width = block->patches->axes[2];
  for (int64_t left = block->columns; left > 0;) {
    int64_t first = place.along[2], count = tni_part_size(width.places, first, left);
    int64_t begin = first > ranges[2].begin ? first : ranges[2].begin;
    int64_t end = first + count < ranges[2].end ? first + count : ranges[2].end;
    if (begin < end && includes(ranges[1], place.along[1]) && includes(ranges[0], place.along[0])) {
      int64_t line = (place.along[0] * depth.stride + ranges[0].offset) * height.image +
                     (place.along[1] * height.stride + ranges[1].offset);
      char *pixel = channel + bytes * (place.outer * block->sample_stride + line * width.image +
                                       (begin * width.stride + ranges[2].offset));
      if (scatters)
        add_run(block->dtype, pixel, width.stride, row + (begin - first) * bytes, end - begin);
      else
        copy_run(row + (begin - first) * bytes, pixel, width.stride, end - begin, bytes);
    }
    row += count * bytes;
    left -= count;
    start_next_line(&place, depth.places, height.places);
  }
}

INLINE void move_block(const tni_patch_block *block, int64_t bytes, bool scatters) {
  const tni_patch_axis *axes = block->patches->axes;
  digits tap = digits_of(block->first_row, axes[0].kernel, axes[1].kernel, axes[2].kernel);
  digits place = digits_of(block->first_column, axes[0].places, axes[1].places, axes[2].places);
  for (int64_t index = 0; index < block->rows; index++) {
    tni_place_range ranges[TNI_PATCH_AXES];
    bool padded = false;
    for (int32_t axis = 0; axis < TNI_PATCH_AXES; axis++) {
      ranges[axis] = tni_places_meeting(&axes[axis], tap.along[axis], 0, axes[axis].image);
      padded |= ranges[axis].begin > 0 || ranges[axis].end < axes[axis].places;
    }
    char *row = block->matrix + index * block->row_stride * bytes;
    if (padded && !scatters) memset(row, 0, (size_t)(block->columns * bytes));
    move_row(block, row, block->image + tap.outer * block->patches->image * bytes, place, ranges,
             bytes, scatters);
    if (++tap.along[2] == axes[2].kernel) start_next_line(&tap, axes[0].kernel, axes[1].kernel);
  }
}

void tni_gather_patches(const tni_patch_block *block) {
  switch (tni_element_bytes(block->dtype)) {
  case 1: move_block(block, 1, false); break;
  case 2: move_block(block, 2, false); break;
  case 4: move_block(block, 4, false); break;
  case 8: move_block(block, 8, false); break;
  default: move_block(block, 16, false);
  }
}

void tni_scatter_patches(const tni_patch_block *block) {
  move_block(block, tni_element_bytes(block->dtype), true);
}
