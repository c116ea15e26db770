/* The product of one row with a packed weight, which is as fast as the weight can be read. Stored
 * integers are multiplied as they are, and the scale and zero point are applied to their sum:
 *
 *   sum(x * (q + offset - zero point) * scale)
 *     = (sum(x * q) + sum(x) * (offset - zero point)) * scale */
#include "cpu/kernels/packing/widening.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  /* Eight registers of sums keep the multipliers busy. */
  CHAINS = 4 / LINE_VECTORS,
  /* A stretch is a group, or this much of one. Short sums keep their digits. */
  LONGEST_STRETCH = 256,
  /* The processor's own prefetching stops at the end of each page. */
  PREFETCH_BYTES = 2048,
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

typedef struct sums {
  f32 of[CHAINS][LINE_VECTORS];
} sums;

TNI_INLINE void prefetch(const char *bytes, int64_t count) {
#pragma GCC unroll 8
  for (int64_t at = 0; at < count; at += CACHE_LINE)
    __builtin_prefetch(bytes + PREFETCH_BYTES + at);
}

TNI_INLINE void add_line(tni_weight_format format, const char *line, float factor, f32 *sums) {
#pragma GCC unroll 4
  for (int vector = 0; vector < LINE_VECTORS; vector++)
    sums[vector] = f32_fma(f32_splat(factor), load_line(format, line, vector), sums[vector]);
}

TNI_INLINE void add_lines(tni_weight_format format, const char *line, const float *factors,
                          int64_t count, sums *sums) {
  int64_t bytes = tni_line_bytes(format);
  for (; count >= 4; count -= 4, factors += 4, line += 4 * bytes) {
    prefetch(line, 4 * bytes);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
      add_line(format, line + i * bytes, factors[i], sums->of[i % CHAINS]);
  }
  for (int64_t i = 0; i < count; i++)
    add_line(format, line + i * bytes, factors[i], sums->of[0]);
}

/* A nibble is masked where it stands, and its factor makes up for that. The highest would be read
 * as negative, so it is shifted down instead. */
static const float nibble_factors[TNI_NIBBLES] = {1,        0x1p-4f,  0x1p-8f,  0x1p-12f,
                                                  0x1p-16f, 0x1p-20f, 0x1p-24f, 1};

TNI_INLINE void add_nibbles(const char *line, const float *factors, int64_t count, sums *sums) {
  int64_t bytes = tni_line_bytes(TNI_WEIGHT_INT4);
  for (; count > 0; count -= TNI_NIBBLES, factors += TNI_NIBBLES, line += bytes) {
    prefetch(line, bytes);
#pragma GCC unroll 8
    for (int i = 0; i < TNI_NIBBLES; i++) {
#pragma GCC unroll 4
      for (int vector = 0; vector < LINE_VECTORS; vector++) {
        f32 words = load_line(TNI_WEIGHT_INT4, line, vector);
        f32 nibbles = i + 1 < TNI_NIBBLES ? f32_bits_and(words, f32_bits_splat(15u << 4 * i))
                                          : f32_bits_right(words, 4 * i);
        f32 *sum = &sums->of[i % CHAINS][vector];
        *sum = f32_fma(f32_splat(factors[i]), f32_from_i32(nibbles), *sum);
      }
    }
  }
}

/* Adds the `count` columns of `group` from `first` on to `results`. */
TNI_INLINE void add_stretch(tni_weight_format format, const tni_packing *packing, const char *group,
                            int64_t first, int64_t count, const float *factors, const float *total,
                            float *results) {
  sums sums;
#pragma GCC unroll 4
  for (int i = 0; i < CHAINS * LINE_VECTORS; i++)
    sums.of[i / LINE_VECTORS][i % LINE_VECTORS] = f32_splat(0);
  const char *line = group + tni_group_head_bytes(packing) + tni_line_offset(format, first);
  if (format == TNI_WEIGHT_INT4)
    add_nibbles(line, factors, count, &sums);
  else
    add_lines(format, line, factors, count, &sums);
#pragma GCC unroll 4
  for (int64_t vector = 0; vector < LINE_VECTORS; vector++) {
    f32 sum = sums.of[0][vector], result = f32_load(results + vector * F32_LANES);
#pragma GCC unroll 4
    for (int chain = 1; chain < CHAINS; chain++)
      sum = f32_add(sum, sums.of[chain][vector]);
    if (tni_is_quantized(format) && is_shifted(packing)) {
      f32 shifts = f32_sub(f32_splat(packing->offset), load_zero_points(packing, group, vector));
      sum = f32_fma(f32_splat(*total), shifts, sum);
    }
    f32_store(results + vector * F32_LANES, tni_is_quantized(format)
                                                ? f32_fma(sum, load_scales(group, vector), result)
                                                : f32_add(sum, result));
  }
}

/* The room that the factors of a stretch take. */
TNI_INLINE int64_t padded(tni_weight_format format, int64_t count) {
  return format == TNI_WEIGHT_INT4 ? (count + TNI_NIBBLES - 1) & -TNI_NIBBLES : count;
}

/* `format` is a constant. */
TNI_INLINE void add_panel(tni_weight_format format, const stream *job, int64_t row, int64_t panel,
                          float *results) {
  const tni_packing packing = *job->packing;
  const char *group = tni_panel_at(job->packing, panel);
  const float *factors = job->factors + row * job->row_stride;
  const float *total = job->totals + row * job->row_stride;
  for (int64_t start = 0; start < packing.depth; start += packing.group_size) {
    int64_t size = tni_part_size(packing.depth, start, packing.group_size);
    if (tni_is_quantized(format)) prefetch(group, 2 * sizeof(float) * TNI_PANEL);
    for (int64_t first = 0; first < size; first += LONGEST_STRETCH) {
      int64_t count = tni_part_size(size, first, LONGEST_STRETCH);
      add_stretch(format, &packing, group, first, count, factors, total++, results);
      factors += padded(format, count);
    }
    group += packing.group_bytes;
  }
}

static void multiply_panel(const stream *job, int64_t row, int64_t panel) {
  const tni_gemm *gemm = job->gemm;
  int64_t column = panel * TNI_PANEL;
  size_t bytes = (size_t)tni_part_size(gemm->columns, column, TNI_PANEL) * sizeof(float);
  float results[TNI_PANEL] = {0};
  if (gemm->addend.data)
    memcpy(results, (float *)gemm->addend.data + row * gemm->addend.row_stride + column, bytes);
  switch (job->packing->format) {
  case TNI_WEIGHT_FLOAT32: add_panel(TNI_WEIGHT_FLOAT32, job, row, panel, results); break;
  case TNI_WEIGHT_BFLOAT16: add_panel(TNI_WEIGHT_BFLOAT16, job, row, panel, results); break;
  case TNI_WEIGHT_FLOAT16: add_panel(TNI_WEIGHT_FLOAT16, job, row, panel, results); break;
  case TNI_WEIGHT_INT8: add_panel(TNI_WEIGHT_INT8, job, row, panel, results); break;
  default: add_panel(TNI_WEIGHT_INT4, job, row, panel, results);
  }
  memcpy((float *)gemm->result.data + row * gemm->result.row_stride + column, results, bytes);
}

static void multiply_panels(void *context, int64_t begin, int64_t end) {
  const stream *job = context;
  for (int64_t panel = begin; panel < end; panel++)
    for (int64_t row = 0; row < job->gemm->rows; row++)
      multiply_panel(job, row, panel);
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
