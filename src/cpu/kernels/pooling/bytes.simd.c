/* To give PyTorch's bytes exactly, the weights are 16-bit fixed-point numbers, and the width is
 * resampled and rounded to bytes before the height. Both passes combine whole vectors of bytes:
 * that along the width works on bands of rows, transposed. */
#include "cpu/kernels/pooling/bytes.h"

#include <math.h>
#include <string.h>

#include "cpu/math/vector.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum { SIDE = 16, MOST_FRACTION_BITS = 22 };

typedef uint8_t bytes __attribute__((vector_size(SIDE), aligned(1), may_alias));

typedef struct pass {
  const tni_windows *windows;
  int16_t *weights; /* `pitch` for each window, padded with zeros */
  int64_t pitch;
  int shift;
  int64_t rows, inner; /* along the height: unused, and the length of a row */
  const uint8_t *from;
  uint8_t *to;
  atomic_bool lacked_memory;
} pass;

static bool quantise(tni_images *images, pass *pass) {
  const tni_windows *windows = pass->windows;
  double largest = 0;
  for (int64_t at = 0; at < windows->to; at++)
    for (int64_t tap = 0; tap < windows->at[at].count; tap++)
      if (windows->at[at].weights[tap] > largest) largest = windows->at[at].weights[tap];
  while (pass->shift < MOST_FRACTION_BITS && ldexp(largest, pass->shift + 1) + 0.5 < 1 << 15)
    pass->shift++;
  pass->pitch = windows->widest + windows->widest % 2;
  pass->weights = tni_images_take(images, windows->to, pass->pitch * (int64_t)sizeof(int16_t));
  for (int64_t at = 0; pass->weights && at < windows->to; at++)
    for (int64_t tap = 0; tap < pass->pitch; tap++) {
      double weight = tap < windows->at[at].count ? windows->at[at].weights[tap] : 0;
      pass->weights[at * pass->pitch + tap] =
          (int16_t)(weight * (1 << pass->shift) + copysign(0.5, weight));
    }
  return pass->weights != NULL;
}

/* The rounded and clamped sum of `count` vectors that lie `step` apart. */
#if defined(TNI_ISA_AVX2) || defined(TNI_ISA_AVX512)
TNI_INLINE bytes weigh(const uint8_t *from, int64_t step, const int16_t *weights, int64_t count,
                       int shift) {
  __m256i low = _mm256_set1_epi32(1 << shift >> 1);
  __m256i high = low;
  for (int64_t tap = 0; tap < count; tap += 2) {
    const uint8_t *first = from + tap * step;
    __m256i a = _mm256_cvtepu8_epi16((__m128i)(*(const bytes *)first));
    __m256i b =
        _mm256_cvtepu8_epi16((__m128i)(*(const bytes *)(first + (tap + 1 < count ? step : 0))));
    int32_t pair;
    memcpy(&pair, weights + tap, sizeof pair);
    __m256i pairs = _mm256_set1_epi32(pair);
    low = _mm256_add_epi32(low, _mm256_madd_epi16(_mm256_unpacklo_epi16(a, b), pairs));
    high = _mm256_add_epi32(high, _mm256_madd_epi16(_mm256_unpackhi_epi16(a, b), pairs));
  }
  __m256i sums = _mm256_packs_epi32(_mm256_srai_epi32(low, shift), _mm256_srai_epi32(high, shift));
  return (bytes)_mm_packus_epi16(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
}
#else
TNI_INLINE bytes weigh(const uint8_t *from, int64_t step, const int16_t *weights, int64_t count,
                       int shift) {
  int32_t sums[SIDE] = {0};
  for (int64_t tap = 0; tap < count; tap++)
    for (int lane = 0; lane < SIDE; lane++)
      sums[lane] += from[tap * step + lane] * weights[tap];
  bytes clamped = {0};
  for (int lane = 0; lane < SIDE; lane++) {
    int32_t sum = (sums[lane] + (1 << shift >> 1)) >> shift;
    clamped[lane] = (uint8_t)(sum < 0 ? 0 : sum > UINT8_MAX ? UINT8_MAX : sum);
  }
  return clamped;
}
#endif

/* Four perfect shuffles of the rows transpose a square. */
static void transpose_square(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step) {
  bytes rows[SIDE];
#pragma GCC unroll 16
  for (int row = 0; row < SIDE; row++)
    rows[row] = *(const bytes *)(from + row * from_step);
#pragma GCC unroll 4
  for (int round = 0; round < 4; round++) {
    bytes mixed[SIDE];
#pragma GCC unroll 8
    for (int row = 0; row < SIDE / 2; row++) {
      bytes a = rows[row];
      bytes b = rows[row + SIDE / 2];
      mixed[2 * row] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      mixed[2 * row + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13,
                                                   29, 14, 30, 15, 31);
    }
#pragma GCC unroll 16
    for (int row = 0; row < SIDE; row++)
      rows[row] = mixed[row];
  }
#pragma GCC unroll 16
  for (int row = 0; row < SIDE; row++)
    *(bytes *)(to + row * to_step) = rows[row];
}

/* `from` has `rows` by `columns` bytes. Squares at the far edges overlap their neighbours. */
static void transpose(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step,
                      int64_t rows, int64_t columns) {
  if (rows < SIDE || columns < SIDE) {
    for (int64_t row = 0; row < rows; row++)
      for (int64_t column = 0; column < columns; column++)
        to[column * to_step + row] = from[row * from_step + column];
    return;
  }
  for (int64_t row = 0; row < rows; row += SIDE)
    for (int64_t column = 0; column < columns; column += SIDE) {
      int64_t top = row + SIDE <= rows ? row : rows - SIDE;
      int64_t left = column + SIDE <= columns ? column : columns - SIDE;
      transpose_square(to + left * to_step + top, to_step, from + top * from_step + left,
                       from_step);
    }
}

/* An item is a band of SIDE rows. */
static void resample_width(void *context, int64_t begin, int64_t end) {
  pass *pass = context;
  const tni_windows *windows = pass->windows;
  int64_t inner = pass->inner;
  int64_t from_length = windows->from * inner;
  int64_t to_length = windows->to * inner;
  size_t room = (size_t)(from_length + to_length) * SIDE;
  uint8_t *columns = tni_cache_take(room);
  if (!columns) {
    pass->lacked_memory = true;
    return;
  }
  bytes *made = (bytes *)columns + from_length;
  for (int64_t top = begin * SIDE; top < end * SIDE; top += SIDE) {
    int64_t rows = tni_part_size(pass->rows, top, SIDE);
    transpose(columns, SIDE, pass->from + top * from_length, from_length, rows, from_length);
    for (int64_t at = 0; at < windows->to; at++)
      for (int64_t channel = 0; channel < inner; channel++)
        made[at * inner + channel] =
            weigh(columns + (windows->at[at].first * inner + channel) * SIDE, inner * SIDE,
                  pass->weights + at * pass->pitch, windows->at[at].count, pass->shift);
    transpose(pass->to + top * to_length, to_length, (uint8_t *)made, SIDE, to_length, rows);
  }
  tni_cache_give(columns, room);
}

/* An item is a row of the result. Its last vector may read past the end of the input. */
static void resample_height(void *context, int64_t begin, int64_t end) {
  const pass *pass = context;
  const tni_windows *windows = pass->windows;
  int64_t length = pass->inner;
  for (int64_t row = begin; row < end; row++) {
    int64_t at = row % windows->to;
    const uint8_t *from =
        pass->from + (row / windows->to * windows->from + windows->at[at].first) * length;
    const int16_t *weights = pass->weights + at * pass->pitch;
    int64_t count = windows->at[at].count;
    int shift = pass->shift;
    uint8_t *to = pass->to + row * length;
    int64_t done = 0;
    for (; done + SIDE <= length; done += SIDE)
      *(bytes *)(to + done) = weigh(from + done, length, weights, count, shift);
    if (done == length) continue;
    bytes last = weigh(from + done, length, weights, count, shift);
    memcpy(to + done, &last, (size_t)(length - done));
  }
}

void TNI_PER_ISA(tni_resample_bytes)(tni_images *images, const tni_windows *axes,
                                     const uint8_t *input, uint8_t *result) {
  const tni_windows *across = &axes[TNI_WIDTH];
  const tni_windows *down = &axes[TNI_HEIGHT];
  int64_t rows = images->outer * down->from;
  int64_t length = across->to * images->inner;
  uint8_t *between = down->at->weights ? tni_images_take(images, rows * length + SIDE, 1) : result;
  if (!between) return;
  pass first = {across, .rows = rows, .inner = images->inner, .from = input, .to = between};
  if (!across->at->weights)
    memcpy(between, input, (size_t)(rows * length));
  else if (quantise(images, &first))
    tni_parallel_for(tni_parts_covering(rows, SIDE), length * (across->widest + 2) * SIDE / 2,
                     resample_width, &first);
  if (first.lacked_memory) tni_images_lack_memory(images);
  pass second = {down, .inner = length, .from = between, .to = result};
  if (down->at->weights && quantise(images, &second))
    tni_parallel_for(images->outer * down->to, length * down->widest / 2 + 32, resample_height,
                     &second);
}
