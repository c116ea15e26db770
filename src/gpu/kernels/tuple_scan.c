/* A group scans a part of some lines, starting from the total of the parts before it. Those totals
 * are themselves a scan, of lines that are so many times shorter. All the passes are one kernel. */
#include "gpu/kernels/tuple_scan.h"

enum { RUN = 8 /* elements of a lane */, WIDEST_STRIP = 32 };

typedef struct pass {
  int64_t length, depth, parts;
  bool is_outermost;
  /* Totals lie in one array, as [outer, count, inner], from these on. */
  int64_t elements_at, totals_at;
} pass;

static pass pass_over(tni_lines lines, int64_t length, bool is_outermost, int64_t elements_at) {
  int64_t strip = lines.inner < WIDEST_STRIP ? lines.inner : WIDEST_STRIP, depth = 1;
  while (depth * RUN < length && 2 * depth * strip <= TNI_GROUP_LANES)
    depth *= 2;
  return (pass){length,
                depth,
                tni_groups_covering(length, depth * RUN),
                is_outermost,
                elements_at,
                is_outermost ? 0 : elements_at + lines.outer * length * lines.inner};
}

static pass next_pass(tni_lines lines, pass last) {
  return pass_over(lines, last.parts, false, last.totals_at);
}

static tni_port_type field_type(tn_dtype dtype) {
  return dtype == TN_INT64 ? TNI_AS_I64 : dtype == TN_INT32 ? TNI_AS_I32 : TNI_AS_REAL;
}

static void launch(tni_plan *plan, const tni_tuple_scan *scan, const tni_array *totals, pass pass,
                   bool only_totals) {
  int64_t count = scan->lines.outer * scan->lines.inner, width = TNI_GROUP_LANES / pass.depth;
  scan->start(plan, scan->operands);
  tni_plan_constant(plan, "RUN", RUN);
  tni_plan_constant(plan, "FIELDS", scan->fields);
  tni_plan_updated(plan, "totals", field_type(scan->field_dtype), *totals);
  tni_plan_number(plan, "is_outermost", TNI_AS_BOOL, tn_value_bool(pass.is_outermost));
  tni_plan_number(plan, "only_totals", TNI_AS_BOOL, tn_value_bool(only_totals));
  tni_plan_index(plan, "elements_at", pass.elements_at);
  tni_plan_index(plan, "totals_at", pass.totals_at);
  tni_plan_index(plan, "lines", count);
  tni_plan_index(plan, "length", pass.length);
  tni_plan_divisor(plan, "inner", scan->lines.inner);
  tni_plan_divisor(plan, "parts", pass.parts);
  tni_plan_divisor(plan, "depth", pass.depth);
  tni_plan_divisor(plan, "width", width);
  tni_plan_for_groups(plan, pass.parts * tni_groups_covering(count, width));
}

static void scan_from(tni_plan *plan, const tni_tuple_scan *scan, const tni_array *totals,
                      pass pass) {
  if (pass.parts > 1) {
    launch(plan, scan, totals, pass, true);
    scan_from(plan, scan, totals, next_pass(scan->lines, pass));
  }
  launch(plan, scan, totals, pass, false);
}

void tni_plan_tuple_scan(tni_plan *plan, const tni_tuple_scan *scan) {
  pass first = pass_over(scan->lines, scan->lines.length, true, 0), last = first;
  while (last.parts > 1)
    last = next_pass(scan->lines, last);
  /* With one to spare, so that the array has the same form when it is not needed. */
  tni_array totals =
      tni_plan_scratch(plan, scan->field_dtype, TN_INTS(last.totals_at + 2, scan->fields));
  scan_from(plan, scan, &totals, first);
}
