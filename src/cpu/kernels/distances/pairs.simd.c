#include "cpu/kernels/distances/pairs.h"

#include <stdatomic.h>
#include <string.h>

#include "cpu/math/vector.h"
#include "cpu/threads.h"
#include "tensor/cache.h"

enum {
  LANES = F64_LANES,
  TILE = 4,          /* other rows whose lengths are summed together */
  COLUMNS = 3,       /* whose gradients are, so that they and their own elements fit in registers */
  STRIP = 64,        /* own rows whose lengths are stored together */
  STRIP_DEPTH = 512, /* the most columns at which such a strip stays in the cache */
  STRETCH = 48,      /* other rows whose weights are gathered at a time */
  COST_OF_POWER = 32,
};

typedef float half_part __attribute__((vector_size(TNI_PART_BYTES / 2), aligned(1), may_alias));

typedef enum norm { COUNT, SUM, EUCLIDEAN, LARGEST, GENERAL } norm;

typedef struct job {
  const tni_pairs *pairs;
  norm norm;
  int64_t width, strips; /* an item of work is a strip of `width` own rows */
  atomic_bool out_of_memory;
} job;

static int64_t smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static const double *row_of(const tni_panel *rows, int64_t row) {
  return (const double *)rows->data + row * rows->row_stride;
}

/* Transposes the own rows from `first` on into vectors. The last row fills any spare lanes. */
static void pack_rows(double *packed, const tni_panel *own, int64_t first) {
  const double *rows[LANES];
  for (int lane = 0; lane < LANES; lane++)
    rows[lane] = row_of(own, smaller(first + lane, own->rows - 1));
  for (int64_t k = 0, stride = own->column_stride; k < own->columns; k++)
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
      packed[k * LANES + lane] = rows[lane][k * stride];
}

static void store_numbers(const tni_panel *to, int64_t at, int64_t stride, const double *numbers,
                          int64_t step, int64_t count) {
  int64_t i = 0;
  if (to->dtype == TN_FLOAT64) {
    for (double *wide = (double *)to->data + at; i < count; i++)
      wide[i * stride] = numbers[i * step]; // NOLINT(*.uninitialized.*): the caller fills them
    return;
  }
  float *narrow = (float *)to->data + at;
  for (; stride == 1 && step == 1 && i + LANES / 2 <= count; i += LANES / 2)
    *(half_part *)(narrow + i) =
        __builtin_convertvector(*(const f64_part_unaligned *)(numbers + i), half_part);
  for (; i < count; i++)
    narrow[i * stride] = (float)numbers[i * step]; // NOLINT(*.uninitialized.*): likewise
}

/* In a condensed list, the position of a pair is this plus its later row. */
static int64_t list_offset(int64_t earlier, int64_t rows) {
  return earlier * rows - (earlier + 1) * (earlier + 2) / 2;
}

/* Lengths. */

TNI_INLINE f64 add_gap(f64 total, f64 x, f64 y, norm norm, double order) {
  f64 gap = f64_sub(x, y), zero = f64_splat(0);
  switch (norm) {
  case COUNT:
    gap = f64_select(f64_ne(gap, gap), gap, f64_splat(1));
    return f64_add(total, f64_select(f64_eq(x, y), zero, gap));
  case SUM: return f64_add(total, f64_abs(gap));
  case EUCLIDEAN: return f64_fma(gap, gap, total);
  case LARGEST: return f64_maximum(f64_abs(gap), total);
  default: return f64_add(total, f64_pow(f64_abs(gap), f64_splat(order)));
  }
}

TNI_INLINE void measure_tile(double (*lengths)[STRIP], int64_t at, const double *packed,
                             const tni_pairs *pairs, int64_t first, int count, norm norm) {
  const double *rows = row_of(&pairs->other, first);
  int64_t row_stride = pairs->other.row_stride, stride = pairs->other.column_stride;
  f64 totals[TILE];
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    totals[i] = f64_splat(0);
  for (int64_t k = 0; k < pairs->own.columns; k++, rows += stride) {
    f64 own = f64_load(packed + k * LANES);
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
      totals[i] = add_gap(totals[i], own, f64_splat(rows[i * row_stride]), norm, pairs->order);
  }
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    f64_store(lengths[i] + at, norm == EUCLIDEAN ? f64_sqrt(totals[i])
                               : norm == GENERAL ? f64_pow(totals[i], f64_splat(1 / pairs->order))
                                                 : totals[i]);
}

static void store_lengths(const tni_pairs *pairs, const double *lengths, int64_t other,
                          int64_t first, int64_t end) {
  const tni_panel *to = &pairs->lengths;
  if (!pairs->condensed) {
    int64_t at = other * to->row_stride + first * to->column_stride;
    store_numbers(to, at, to->column_stride, lengths, 1, end - first);
    return;
  }
  int64_t later = other < first ? first : other + 1;
  store_numbers(to, (list_offset(other, pairs->own.rows) + later) * to->row_stride, to->row_stride,
                lengths + (later - first), 1, end - later);
}

TNI_INLINE void measure_strip(const tni_pairs *pairs, const double *packed, int64_t first,
                              int64_t end, norm norm) {
  int64_t others = pairs->condensed ? end - 1 : pairs->other.rows;
  for (int64_t other = 0, count; other < others; other += count) {
    double lengths[TILE][STRIP];
    count = others - other < TILE || norm == GENERAL ? 1 : TILE;
    int64_t skipped = pairs->condensed && other > first ? (other - first) / LANES * LANES : 0;
    for (int64_t at = skipped; first + at < end; at += LANES)
      if (count == TILE)
        measure_tile(lengths, at, packed + at * pairs->own.columns, pairs, other, TILE, norm);
      else
        measure_tile(lengths, at, packed + at * pairs->own.columns, pairs, other, 1, norm);
    for (int i = 0; i < count; i++)
      store_lengths(pairs, lengths[i], other + i, first, end);
  }
}

static size_t packed_bytes(const job *job) {
  return (size_t)(job->width * job->pairs->own.columns + 1) * sizeof(double);
}

static void measure_strips(void *context, int64_t begin, int64_t end) {
  job *job = context;
  const tni_pairs *pairs = job->pairs;
  double *packed = tni_cache_take(packed_bytes(job));
  if (!packed) job->out_of_memory = true;
  for (int64_t item = begin; item < end && packed; item++) {
    /* Later rows have more pairs in a list, so its strips are taken from both ends in turn. */
    int64_t strip = !pairs->condensed ? item : item % 2 ? job->strips - 1 - item / 2 : item / 2;
    int64_t first = strip * job->width, last = smaller(first + job->width, pairs->own.rows);
    for (int64_t at = 0; first + at < last; at += LANES)
      pack_rows(packed + at * pairs->own.columns, &pairs->own, first + at);
    switch (job->norm) {
    case COUNT: measure_strip(pairs, packed, first, last, COUNT); break;
    case SUM: measure_strip(pairs, packed, first, last, SUM); break;
    case EUCLIDEAN: measure_strip(pairs, packed, first, last, EUCLIDEAN); break;
    case LARGEST: measure_strip(pairs, packed, first, last, LARGEST); break;
    default: measure_strip(pairs, packed, first, last, GENERAL);
    }
  }
  tni_cache_give(packed, packed_bytes(job));
}

/* The gradient. */

/* What a stretch of other rows has with one vector of own rows. */
typedef struct stretch {
  int64_t first, count;
  double weights[STRETCH][LANES], lengths[STRETCH][LANES];
} stretch;

/* Reads `count` numbers into every `step`th of `numbers`. */
TNI_INLINE void load_numbers(double *numbers, int64_t step, const tni_panel *from, int64_t at,
                             int64_t stride, int64_t count) {
  int64_t i = 0;
  if (from->dtype == TN_FLOAT64) {
    for (const double *wide = (const double *)from->data + at; i < count; i++)
      numbers[i * step] = wide[i * stride];
    return;
  }
  const float *narrow = (const float *)from->data + at;
  for (; stride == 1 && step == 1 && i + LANES / 2 <= count; i += LANES / 2)
    *(f64_part_unaligned *)(numbers + i) =
        __builtin_convertvector(*(const half_part *)(narrow + i), f64_part);
#pragma GCC unroll 4
  for (; i < count; i++)
    numbers[i * step] = narrow[i * stride];
}

/* Reads along whichever way the pairs are neighbours. A row's pair with itself gives zero. */
static void gather(double (*to)[LANES], const tni_panel *from, const tni_pairs *pairs, int64_t own,
                   const stretch *others) {
  int64_t rows = pairs->own.rows, lanes = smaller(LANES, rows - own), stride = from->row_stride;
  int64_t first = others->first, end = first + others->count;
  memset(to, 0, (size_t)others->count * sizeof *to);
  if (pairs->condensed) {
    for (int64_t other = first; other < smaller(end, own + lanes - 1); other++) {
      int64_t later = other < own ? own : other + 1;
      load_numbers(to[other - first] + (later - own), 1, from,
                   (list_offset(other, rows) + later) * stride, stride, own + lanes - later);
    }
    for (int64_t row = own; row < smaller(own + lanes, end - 1); row++) {
      int64_t later = row < first ? first : row + 1;
      load_numbers(to[later - first] + (row - own), LANES, from,
                   (list_offset(row, rows) + later) * stride, stride, end - later);
    }
  } else if (from->column_stride == 1) {
    for (int64_t other = first; other < end; other++)
      load_numbers(to[other - first], 1, from, other * stride + own, 1, lanes);
  } else {
    for (int64_t lane = 0; lane < lanes; lane++)
      load_numbers(to[0] + lane, LANES, from, first * stride + (own + lane) * from->column_stride,
                   stride, others->count);
  }
}

static void weigh(stretch *others, const job *job, int64_t own) {
  gather(others->weights, &job->pairs->upstream, job->pairs, own, others);
  if (job->norm != SUM) gather(others->lengths, &job->pairs->lengths, job->pairs, own, others);
  for (int64_t i = 0; i < others->count && job->norm == EUCLIDEAN; i++) {
    f64 zero = f64_splat(0), length = f64_load(others->lengths[i]);
    f64 share = f64_div(f64_load(others->weights[i]), length);
    f64_store(others->weights[i], f64_select(f64_eq(length, zero), zero, share));
  }
}

TNI_INLINE f64 rounded_to_float32(f64 x) {
  return (f64){__builtin_convertvector(__builtin_convertvector(x.low, half_part), f64_part),
               __builtin_convertvector(__builtin_convertvector(x.high, half_part), f64_part)};
}

/* The derivative of a length by one of its gaps, but for what `weigh` has done. */
TNI_INLINE f64 slope(f64 gap, const double *lengths, const tni_pairs *pairs, norm norm) {
  if (norm == EUCLIDEAN) return gap;
  f64 zero = f64_splat(0), size = f64_abs(gap), steepness = f64_splat(1);
  f64_mask counts = f64_lt(zero, size);
  if (norm == LARGEST) {
    if (pairs->lengths.dtype == TN_FLOAT32) size = rounded_to_float32(size);
    counts = f64_mask_and(counts, f64_eq(size, f64_load(lengths)));
  } else if (norm == GENERAL) {
    counts = f64_mask_and(f64_ne(gap, zero), f64_ne(f64_load(lengths), zero));
    steepness = f64_pow(f64_div(size, f64_load(lengths)), f64_splat(pairs->order - 1));
  }
  f64 flat = f64_select(f64_eq(gap, gap), zero, gap);
  return f64_select(counts, f64_bits_or(steepness, f64_sign_of(gap)), flat);
}

TNI_INLINE void pull_tile(double *sums, const double *packed, const tni_pairs *pairs,
                          const stretch *others, int64_t k, int count, norm norm) {
  int64_t row_stride = pairs->other.row_stride, stride = pairs->other.column_stride;
  const double *row = row_of(&pairs->other, others->first) + k * stride;
  f64 totals[COLUMNS];
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    totals[i] = f64_load(sums + (k + i) * LANES);
  for (int64_t other = 0; other < others->count; other++, row += row_stride) {
    f64 weight = f64_load(others->weights[other]);
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
      f64 gap = f64_sub(f64_load(packed + (k + i) * LANES), f64_splat(row[i * stride]));
      totals[i] = f64_fma(weight, slope(gap, others->lengths[other], pairs, norm), totals[i]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < count; i++)
    f64_store(sums + (k + i) * LANES, totals[i]);
}

TNI_INLINE void pull(double *sums, const double *packed, const tni_pairs *pairs,
                     const stretch *others, norm norm) {
  int64_t k = 0;
  for (; k + COLUMNS <= pairs->own.columns && norm != GENERAL; k += COLUMNS)
    pull_tile(sums, packed, pairs, others, k, COLUMNS, norm);
  for (; k < pairs->own.columns; k++)
    pull_tile(sums, packed, pairs, others, k, 1, norm);
}

static void differentiate_vector(const job *job, int64_t own, double *packed, double *sums) {
  const tni_pairs *pairs = job->pairs;
  pack_rows(packed, &pairs->own, own);
  memset(sums, 0, packed_bytes(job));
  stretch others;
  for (others.first = 0; others.first < pairs->other.rows; others.first += STRETCH) {
    others.count = smaller(STRETCH, pairs->other.rows - others.first);
    weigh(&others, job, own);
    switch (job->norm) {
    case COUNT: break;
    case SUM: pull(sums, packed, pairs, &others, SUM); break;
    case EUCLIDEAN: pull(sums, packed, pairs, &others, EUCLIDEAN); break;
    case LARGEST: pull(sums, packed, pairs, &others, LARGEST); break;
    default: pull(sums, packed, pairs, &others, GENERAL);
    }
  }
  const tni_panel *to = &pairs->gradient;
  for (int64_t row = own; row < smaller(own + LANES, to->rows); row++)
    store_numbers(to, row * to->row_stride, to->column_stride, sums + (row - own), LANES,
                  to->columns);
}

static void differentiate_vectors(void *context, int64_t begin, int64_t end) {
  job *job = context;
  size_t bytes = packed_bytes(job);
  double *packed = tni_cache_take(bytes), *sums = tni_cache_take(bytes);
  if (!packed || !sums) job->out_of_memory = true;
  for (int64_t item = begin; item < end && packed && sums; item++)
    differentiate_vector(job, item * LANES, packed, sums);
  tni_cache_give(packed, bytes);
  tni_cache_give(sums, bytes);
}

static bool run(const tni_pairs *pairs, int64_t width, tni_range_task *task) {
  double order = pairs->order;
  job job = {.pairs = pairs, .width = width, .strips = (pairs->own.rows + width - 1) / width};
  job.norm = order == 0     ? COUNT
             : order == 1   ? SUM
             : order == 2   ? EUCLIDEAN
             : isinf(order) ? LARGEST
                            : GENERAL;
  double cost = (double)width * (pairs->other.rows + 4.0) * (pairs->own.columns + 4.0) *
                (job.norm == GENERAL ? COST_OF_POWER : 1);
  tni_parallel_for(job.strips, (int64_t)fmin(cost, TNI_GRAIN), task, &job);
  return !job.out_of_memory;
}

bool TNI_PER_ISA(tni_measure_pairs)(const tni_pairs *pairs) {
  bool is_long = pairs->own.rows >= 4 * STRIP && pairs->own.columns <= STRIP_DEPTH;
  return run(pairs, is_long ? STRIP : LANES, measure_strips);
}

bool TNI_PER_ISA(tni_differentiate_pairs)(const tni_pairs *pairs) {
  return run(pairs, LANES, differentiate_vectors);
}
