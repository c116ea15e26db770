/* Scans whose running total is a few numbers. The kernel's file declares
 *
 *   alias field = ...;
 *   alias total = array<field, FIELDS>;
 *   fn element(i: index, along: index) -> total
 *   fn combine(earlier: total, later: total) -> total
 *   fn keep(i: index, along: index, running: total)
 *
 * where `i` counts the elements of [outer, length, inner], and `along` is the place in a line.
 * library/tuple_scan.wgsl does the rest. */
#ifndef TENON_GPU_KERNELS_TUPLE_SCAN_H
#define TENON_GPU_KERNELS_TUPLE_SCAN_H

#include "cpu/kernels/lines.h"
#include "gpu/plan.h"

typedef struct tni_tuple_scan {
  tni_lines lines;
  int32_t fields;
  tn_dtype field_dtype; /* of 32 or 64 bits */
  /* Starts the kernel "FILE.scan_tuples", with the ports that those functions use. */
  void (*start)(tni_plan *plan, const void *operands);
  const void *operands;
} tni_tuple_scan;

void tni_plan_tuple_scan(tni_plan *plan, const tni_tuple_scan *scan);

#endif
