/* Each thread scans a short run of a line, starting from the total of the runs before it. Those
 * totals are themselves a scan, of a line that is so many times shorter. */
#include "gpu/kernels/formulas.h"

enum { RUN = 32 };

typedef struct lines {
  const tni_fold_texts *texts;
  const tni_fold *fold;
  int32_t order[TN_MAX_RANK]; /* which is the operands' own */
  int64_t outer, inner;
} lines;

static void launch(tni_plan *plan, const lines *lines, int64_t length, bool is_mapped) {
  int64_t runs = tni_groups_covering(length, RUN);
  bool may_fault = is_mapped && tni_may_divide_by_zero(&lines->fold->map);
  tni_plan_constant(plan, "RUN", RUN);
  tni_plan_index(plan, "length", length);
  tni_plan_divisor(plan, "runs", runs);
  tni_plan_divisor(plan, "inner", lines->inner);
  if (may_fault) tni_plan_fault(plan);
  tni_plan_for_items(plan, lines->outer * runs * lines->inner);
  if (may_fault) tni_plan_await_division(plan);
}

/* Of `partials`, or of the fold's own elements if that is NULL. */
static void scan(tni_plan *plan, const lines *lines, int64_t length, const tni_array *partials,
                 tni_array output) {
  const tni_fold *fold = lines->fold;
  tni_port_type type = tni_total_type(fold);
  int64_t runs = tni_groups_covering(length, RUN);
  tni_array carried = tni_array_or(NULL, 0);
  if (runs > 1) {
    tni_array totals = tni_plan_partials(plan, fold, lines->outer * runs * lines->inner);
    tni_plan_fold_kernel(plan, "scan.total_of_run", lines->texts, fold, lines->order, partials);
    tni_plan_output(plan, "totals", type, totals);
    launch(plan, lines, length, !partials);
    carried = tni_plan_partials(plan, fold, lines->outer * runs * lines->inner);
    scan(plan, lines, runs, &totals, carried);
  }
  tni_plan_fold_kernel(plan, "scan.scan_run", lines->texts, fold, lines->order, partials);
  tni_plan_input(plan, "carried", type, carried);
  tni_plan_output(plan, "output", type, output);
  launch(plan, lines, length, !partials);
}

void tni_plan_scan(tni_plan *plan, const tni_fold_texts *texts, const tni_fold *fold,
                   const tn_tensor *output) {
  lines lines = {texts, fold, .outer = 1, .inner = 1};
  int64_t length = 1;
  for (int32_t axis = 0; axis < fold->input.rank; axis++) {
    tni_axes rest = fold->axes >> axis;
    lines.order[axis] = axis;
    *(rest & 1 ? &length : rest ? &lines.outer : &lines.inner) *= fold->input.sizes[axis];
  }
  scan(plan, &lines, length, NULL, tni_array_of(output));
}
