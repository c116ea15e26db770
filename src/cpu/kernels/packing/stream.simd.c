/* The product of one row with a packed weight, which is as fast as the weight can be read. Stored
 * integers are multiplied as they are, and the scale and zero point are applied to their sum:
 *
 *   sum(x * (q + offset - zero point) * scale)
 *     = (sum(x * q) + sum(x) * (offset - zero point)) * scale */
#include "cpu/kernels/packing/widening.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  /* This many panels are read side by side. Their eight registers of sums keep the multipliers
   * busy, and on Zen 3 one core gets a sixth more from memory in two streams than in one. */
  STREAMS = 4 / LINE_VECTORS,
  SUMS = STREAMS * LINE_VECTORS,
  /* A stretch is a group, or this much of one. Short sums keep their digits. */
  LONGEST_STRETCH = 128,
  /* Exact weights deserve shorter sums still, which cost nothing while memory is awaited. */
  EXACT_RUN = 16,
  PREFETCH_BYTES = 3072,
  CACHE_LINE = 64,
};

/* Each row of `factors` has the inputs as the loops take them, and each of `totals` the sum of the
 * inputs of each stretch. */
typedef struct stream {
  const tni_gemm *gemm;
  const tni_packing *packing;
  float *factors, *totals;
  int64_t row_stride;
} stream;

/* The panels that are read side by side, and their results so far. */
typedef struct bundle {
  const char *panels[STREAMS];
  float results[STREAMS * TNI_PANEL];
} bundle;

/* The part of sum number `sum` in the lines that are `at` bytes into the panels. */
TNI_INLINE f32 load_part(tni_weight_format format, const bundle *bundle, int64_t at, int sum) {
  return load_line(format, bundle->panels[sum / LINE_VECTORS] + at, sum % LINE_VECTORS);
}

/* Integers take so many instructions that the processor does not look far enough ahead by itself.
 * With floats it does, and prefetching would cost a quarter of the bandwidth. */
TNI_INLINE void prefetch_lines(tni_weight_format format, const bundle *bundle, int64_t at) {
  if (!tni_is_quantized(format)) return;
#pragma GCC unroll 4
  for (int i = 0; i < STREAMS; i++) {
    __builtin_prefetch(bundle->panels[i] + at + PREFETCH_BYTES);
    if (tni_line_bytes(format) > CACHE_LINE)
      __builtin_prefetch(bundle->panels[i] + at + PREFETCH_BYTES + CACHE_LINE);
  }
}

TNI_INLINE void add_lines(tni_weight_format format, const bundle *bundle, int64_t at,
                          const float *factors, int64_t count, f32 *sums) {
#pragma GCC unroll 2
  for (int64_t column = 0; column < count; column++, at += tni_line_bytes(format)) {
    prefetch_lines(format, bundle, at);
#pragma GCC unroll 4
    for (int i = 0; i < SUMS; i++)
      sums[i] = f32_fma(f32_splat(factors[column]), load_part(format, bundle, at, i), sums[i]);
  }
}

TNI_INLINE void add_runs(tni_weight_format format, const bundle *bundle, int64_t at,
                         const float *factors, int64_t count, f32 *sums) {
  for (int64_t first = 0; first < count; first += EXACT_RUN) {
    f32 run[SUMS];
#pragma GCC unroll 4
    for (int i = 0; i < SUMS; i++)
      run[i] = f32_splat(0);
    add_lines(format, bundle, at + first * tni_line_bytes(format), factors + first,
              tni_part_size(count, first, EXACT_RUN), run);
#pragma GCC unroll 4
    for (int i = 0; i < SUMS; i++)
      sums[i] = f32_add(sums[i], run[i]);
  }
}

/* A nibble is masked where it stands, and its factor makes up for that. The highest would be read
 * as negative, so it is shifted down instead. */
static const float nibble_factors[TNI_NIBBLES] = {1,        0x1p-4f,  0x1p-8f,  0x1p-12f,
                                                  0x1p-16f, 0x1p-20f, 0x1p-24f, 1};

TNI_INLINE void add_nibbles(const bundle *bundle, int64_t at, const float *factors, int64_t count,
                            f32 *sums) {
  for (; count > 0; count -= TNI_NIBBLES, factors += TNI_NIBBLES) {
    prefetch_lines(TNI_WEIGHT_INT4, bundle, at);
#pragma GCC unroll 8
    for (int nibble = 0; nibble < TNI_NIBBLES; nibble++) {
#pragma GCC unroll 4
      for (int i = 0; i < SUMS; i++) {
        f32 words = load_part(TNI_WEIGHT_INT4, bundle, at, i);
        f32 levels = nibble + 1 < TNI_NIBBLES
                         ? f32_bits_and(words, f32_bits_splat(15u << 4 * nibble))
                         : f32_bits_right(words, 4 * nibble);
        sums[i] = f32_fma(f32_splat(factors[nibble]), f32_from_i32(levels), sums[i]);
      }
    }
    at += tni_line_bytes(TNI_WEIGHT_INT4);
  }
}

/* Adds the `count` columns from `first` on of the groups that are `group` bytes into the panels. */
TNI_INLINE void add_stretch(tni_weight_format format, const tni_packing *packing, bundle *bundle,
                            int64_t group, int64_t first, int64_t count, const float *factors,
                            const float *total) {
  f32 sums[SUMS];
#pragma GCC unroll 4
  for (int i = 0; i < SUMS; i++)
    sums[i] = f32_splat(0);
  int64_t at = group + tni_group_head_bytes(packing) + tni_line_offset(format, first);
  if (format == TNI_WEIGHT_INT4)
    add_nibbles(bundle, at, factors, count, sums);
  else if (format == TNI_WEIGHT_FLOAT32)
    add_runs(format, bundle, at, factors, count, sums);
  else
    add_lines(format, bundle, at, factors, count, sums);
#pragma GCC unroll 4
  for (int64_t i = 0; i < SUMS; i++) {
    const char *head = bundle->panels[i / LINE_VECTORS] + group;
    f32 sum = sums[i], result = f32_load(bundle->results + i * F32_LANES);
    if (tni_is_quantized(format) && is_shifted(packing)) {
      f32 zero_points = load_zero_points(packing, head, i % LINE_VECTORS);
      sum = f32_fma(f32_splat(*total), f32_sub(f32_splat(packing->offset), zero_points), sum);
    }
    result = tni_is_quantized(format) ? f32_fma(sum, load_scales(head, i % LINE_VECTORS), result)
                                      : f32_add(sum, result);
    f32_store(bundle->results + i * F32_LANES, result);
  }
}

/* The room that the factors of a stretch take. */
TNI_INLINE int64_t padded(tni_weight_format format, int64_t count) {
  return format == TNI_WEIGHT_INT4 ? (count + TNI_NIBBLES - 1) & -TNI_NIBBLES : count;
}

/* `format` is a constant. */
TNI_INLINE void add_panels(tni_weight_format format, const stream *job, int64_t row,
                           bundle *bundle) {
  const tni_packing packing = *job->packing;
  const float *factors = job->factors + row * job->row_stride;
  const float *total = job->totals + row * job->row_stride;
  for (int64_t start = 0, group = 0; start < packing.depth;
       start += packing.group_size, group += packing.group_bytes) {
    int64_t size = tni_part_size(packing.depth, start, packing.group_size);
    for (int64_t first = 0; first < size; first += LONGEST_STRETCH) {
      int64_t count = tni_part_size(size, first, LONGEST_STRETCH);
      add_stretch(format, &packing, bundle, group, first, count, factors, total++);
      factors += padded(format, count);
    }
  }
}

static float *panel_of_row(tni_matrix matrix, int64_t row, int64_t panel) {
  return (float *)matrix.data + row * matrix.row_stride + panel * TNI_PANEL;
}

static void multiply_bundle(const stream *job, int64_t row, const int64_t *panels) {
  const tni_gemm *gemm = job->gemm;
  bundle bundle = {0};
  size_t bytes[STREAMS];
  for (int64_t i = 0; i < STREAMS; i++) {
    bundle.panels[i] = tni_panel_at(job->packing, panels[i]);
    bytes[i] =
        (size_t)tni_part_size(gemm->columns, panels[i] * TNI_PANEL, TNI_PANEL) * sizeof(float);
    if (gemm->addend.data)
      memcpy(bundle.results + i * TNI_PANEL, panel_of_row(gemm->addend, row, panels[i]), bytes[i]);
  }
  switch (job->packing->format) {
  case TNI_WEIGHT_FLOAT32: add_panels(TNI_WEIGHT_FLOAT32, job, row, &bundle); break;
  case TNI_WEIGHT_BFLOAT16: add_panels(TNI_WEIGHT_BFLOAT16, job, row, &bundle); break;
  case TNI_WEIGHT_FLOAT16: add_panels(TNI_WEIGHT_FLOAT16, job, row, &bundle); break;
  case TNI_WEIGHT_INT8: add_panels(TNI_WEIGHT_INT8, job, row, &bundle); break;
  default: add_panels(TNI_WEIGHT_INT4, job, row, &bundle);
  }
  for (int64_t i = 0; i < STREAMS; i++)
    memcpy(panel_of_row(gemm->result, row, panels[i]), bundle.results + i * TNI_PANEL, bytes[i]);
}

/* Each stream has a run of the panels. One that has run out repeats the first stream's. */
static void multiply_panels(void *context, int64_t begin, int64_t end) {
  const stream *job = context;
  int64_t run = tni_parts_covering(end - begin, STREAMS);
  for (int64_t first = begin; first < begin + run; first++) {
    int64_t panels[STREAMS];
    for (int64_t i = 0; i < STREAMS; i++)
      panels[i] = first + i * run < end ? first + i * run : first;
    for (int64_t row = 0; row < job->gemm->rows; row++)
      multiply_bundle(job, row, panels);
  }
}

/* Whether no input is so large that a sum could overflow before it is scaled, or so small that it
 * would lose digits as the factor of a nibble. */
static bool is_ordinary(const float *inputs, int64_t count) {
  for (int64_t at = 0; at < count; at += F32_LANES) {
    f32 sizes = f32_abs(f32_load_first(inputs + at, count - at, 0));
    f32_mask tiny = f32_mask_and(f32_lt(sizes, f32_splat(0x1p-100f)), f32_ne(sizes, f32_splat(0)));
    if (f32_mask_any(f32_mask_or(tiny, f32_mask_not(f32_lt(sizes, f32_splat(0x1p100f))))))
      return false;
  }
  return true;
}

/* Fills in the factors of a stretch, and gives the sum of its inputs. */
static float prepare_stretch(tni_weight_format format, const float *restrict inputs, int64_t count,
                             float *restrict factors) {
  static const float ones[TNI_NIBBLES] = {1, 1, 1, 1, 1, 1, 1, 1};
  const float *weights = format == TNI_WEIGHT_INT4 ? nibble_factors : ones;
  float totals[TNI_NIBBLES] = {0}, rest = 0;
  int64_t at = 0;
  for (; at + TNI_NIBBLES <= count; at += TNI_NIBBLES)
    for (int i = 0; i < TNI_NIBBLES; i++) {
      factors[at + i] = inputs[at + i] * weights[i];
      totals[i] += inputs[at + i];
    }
  for (; at < padded(format, count); at++) {
    float input = at < count ? inputs[at] : 0;
    factors[at] = input * weights[at % TNI_NIBBLES];
    rest += input;
  }
  for (int i = 0; i < TNI_NIBBLES; i++)
    rest += totals[i];
  return rest;
}

static void prepare_row(const stream *job, const float *inputs, float *factors, float *total) {
  const tni_packing *packing = job->packing;
  for (int64_t start = 0; start < packing->depth; start += packing->group_size) {
    int64_t size = tni_part_size(packing->depth, start, packing->group_size);
    for (int64_t first = 0; first < size; first += LONGEST_STRETCH) {
      int64_t count = tni_part_size(size, first, LONGEST_STRETCH);
      *total++ = prepare_stretch(packing->format, inputs + start + first, count, factors);
      factors += padded(packing->format, count);
    }
  }
}

bool TNI_PER_ISA(tni_stream_weight)(const tni_gemm *gemm, bool *done) {
  const tni_packing *packing = (const tni_packing *)gemm->right.data;
  float *inputs = (float *)gemm->left.data, *scratch = NULL;
  stream job = {gemm, packing, inputs, inputs, gemm->left.row_stride};
  for (int64_t row = 0; row < gemm->rows && tni_is_quantized(packing->format); row++)
    if (!is_ordinary(inputs + row * job.row_stride, gemm->depth)) return true;

  size_t bytes = 0;
  if (packing->format == TNI_WEIGHT_INT4 || is_shifted(packing)) {
    job.row_stride = tni_parts_covering(gemm->depth, packing->group_size) *
                     padded(packing->format, packing->group_size);
    bytes = (size_t)(2 * gemm->rows * job.row_stride) * sizeof(float);
    job.factors = scratch = tni_cache_take(bytes);
    if (!scratch) return false;
    job.totals = scratch + gemm->rows * job.row_stride;
    for (int64_t row = 0; row < gemm->rows; row++)
      prepare_row(&job, inputs + row * gemm->left.row_stride, job.factors + row * job.row_stride,
                  job.totals + row * job.row_stride);
  }
  tni_parallel_for(tni_parts_covering(gemm->columns, TNI_PANEL),
                   gemm->rows * gemm->depth * TNI_PANEL / 2, multiply_panels, &job);
  tni_cache_give(scratch, bytes);
  *done = true;
  return true;
}
