/* Loops over many lines at once, for the reductions and scans of floats whose combine is one plain
 * operation, for sums of bools and of complex numbers, and for the extremes of narrow integers.
 * They read elements where they lie, and keep their totals in registers. */
#ifndef TENON_CPU_PLAIN_FOLDS_H
#define TENON_CPU_PLAIN_FOLDS_H

#include "cpu/isa.h"
#include "lang/entry.h"

typedef enum tni_plain_combine {
  TNI_PLAIN_SUM,
  TNI_PLAIN_PRODUCT,
  TNI_PLAIN_MAXIMUM,
  TNI_PLAIN_MINIMUM,
  TNI_PLAIN_SUM_OF_NUMBERS, /* whose map makes NaN zero */
  TNI_PLAIN_COMBINES
} tni_plain_combine;

/* Rows of contiguous elements, which lie `step` bytes apart. */
typedef struct tni_plain_rows {
  char *data;
  int64_t step;
} tni_plain_rows;

/* Combines each of `count` rows, or each of their `width` columns, into its place in `totals`.
 * Those start as the vector `init`. That of columns may be NULL, to carry on; and their totals have
 * room for whole vectors. */
typedef void tni_plain_reduction(char *totals, const char *init, tni_plain_rows input,
                                 int64_t count, int64_t width);

/* Columns are reduced at most this many rows at a time. */
enum { TNI_MOST_PLAIN_ROWS = 32 };

/* Fills `count` rows of `output`, carrying on from `totals`, of which each line has one.
 * `output` may be `input`. */
typedef void tni_plain_scan(double *totals, tni_plain_rows output, tni_plain_rows input,
                            int64_t count, int64_t width);

/* A scan along rows takes them this many at a time. */
enum { TNI_SCANNED_ROWS = 4 };

/* Any may be NULL. */
typedef struct tni_plain_folds {
  tni_plain_reduction *reduce_rows, *reduce_columns;
  tni_plain_scan *scan_rows, *scan_columns;
} tni_plain_folds;

/* For each dtype before float16, and for each from it on. */
typedef tni_plain_folds tni_plain_integer_table[TN_FLOAT16][TNI_PLAIN_COMBINES];
typedef tni_plain_folds tni_plain_fold_table[TN_COMPLEX128 - TN_FLOAT16 + 1][TNI_PLAIN_COMBINES];
TNI_DECLARE_PER_ISA(const tni_plain_integer_table, tni_plain_integer_folds);
TNI_DECLARE_PER_ISA(const tni_plain_fold_table, tni_plain_folds);

/* The loops that read elements of `stored`, apply the map if it `maps`, and combine as `type`. */
tni_plain_folds tni_plain_folds_of(const tni_case *form, bool maps, tn_dtype stored,
                                   tni_compute type);

#endif
