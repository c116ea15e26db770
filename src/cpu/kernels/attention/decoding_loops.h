/* The vector loops for a few queries that share one chunk of keys, in float32 or float64. The lanes
 * run along the width, and each row of keys or values is loaded once for several queries. */
#ifndef TENON_CPU_KERNELS_ATTENTION_DECODING_LOOPS_H
#define TENON_CPU_KERNELS_ATTENTION_DECODING_LOOPS_H

#include "base/dtype.h"
#include "cpu/kernels/attention/loops.h"

enum {
  TNI_KEY_CHUNK = 256,
  TNI_ROWS_AHEAD = 16 /* are prefetched, since the processor cannot foresee the next page */
};

/* Rows of adjacent elements, each anywhere. `rows` has TNI_ROWS_AHEAD more items than `count`,
 * which are only prefetched. */
typedef struct tni_listed_rows {
  const char *const *rows;
  int64_t count, width;
  tn_dtype dtype;
} tni_listed_rows;

/* Scores have a row of TNI_KEY_CHUNK for each query. A record is what one query has from one chunk:
 * its peak, its total (see tni_score_panel), and from TNI_RECORD_HEAD on its weighted values. */
enum { TNI_RECORD_HEAD = 16 };

typedef struct tni_decoding_loops {
  /* Listed rows must have one of these dtypes, and a width that is a multiple of `unit`. */
  tni_dtype_set dtypes;
  int64_t unit;
  void (*score)(void *scores, tni_rows queries, int64_t count, const tni_listed_rows *keys);
  /* Turns one row of scores, plus `bias` unless that is NULL, into weights, and starts `record`. */
  void (*weigh)(void *record, void *scores, const void *bias, int64_t keys);
  void (*add_values)(tni_rows records, const void *weights, int64_t count,
                     const tni_listed_rows *values);
  /* The attention of one query, from `count` records. All have room for whole vectors. */
  void (*merge)(void *output, tni_rows records, int64_t count, int64_t width);
} tni_decoding_loops;

TNI_DECLARE_PER_ISA(const tni_decoding_loops, tni_decoding_loops_f32);
TNI_DECLARE_PER_ISA(const tni_decoding_loops, tni_decoding_loops_f64);

#endif
