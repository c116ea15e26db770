/* tril and triu, and the positions that they keep. */
#include "generated/natives.h"
#include "gpu/plan.h"

/* Row `r` is cut before the column `r` plus this. */
static int64_t edge_of(int64_t rows, int64_t columns, int64_t diagonal, bool upper) {
  return (diagonal < -rows ? -rows : diagonal > columns ? columns : diagonal) + !upper;
}

/* Without an `input`, the result holds its elements already. */
static tn_error *cut(const tn_tensor *result, const tn_tensor *input, int64_t diagonal,
                     bool upper) {
  const int64_t *sizes = result->spec.sizes + result->spec.rank - 2;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(result));
  tni_plan_kernel(&plan, input ? "triangles.copy_kept" : "triangles.clear_rest",
                  result->spec.dtype);
  if (input) tni_plan_input(&plan, "input", TNI_AS_BITS, tni_array_of(input));
  tni_plan_output(&plan, "output", TNI_AS_BITS, tni_array_of(result));
  tni_plan_divisor(&plan, "rows", sizes[0]);
  tni_plan_divisor(&plan, "columns", sizes[1]);
  tni_plan_index(&plan, "edge", edge_of(sizes[0], sizes[1], diagonal, upper));
  tni_plan_number(&plan, "upper", TNI_AS_BOOL, tn_value_bool(upper));
  tni_plan_for_items(&plan, result->numel);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_triangle(tn_tensor *const *results, const tn_tensor *input, int64_t diagonal,
                           bool upper) {
  return cut(results[0], input, diagonal, upper);
}

tn_error *tni_gpu_cut_to_triangle(tn_tensor *const *results, int64_t diagonal, bool upper) {
  return cut(results[0], NULL, diagonal, upper);
}

tn_error *tni_gpu_triangle_indices(tn_tensor *const *results, int64_t rows, int64_t columns,
                                   int64_t diagonal, bool upper) {
  int64_t count = results[0]->spec.sizes[1];
  if (count == 0) return NULL;
  if (!upper && diagonal >= columns) diagonal = columns - 1;
  if (upper && diagonal <= -rows) diagonal = 1 - rows;
  int64_t first_row = !upper && diagonal < 0 ? -diagonal : 0;
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_kernel(&plan, "triangles.list_kept", TN_INT64);
  tni_plan_output(&plan, "output", TNI_AS_INDEX, tni_array_of(results[0]));
  tni_plan_index(&plan, "first_row", first_row);
  tni_plan_index(&plan, "rows", rows - first_row);
  tni_plan_index(&plan, "columns", columns);
  tni_plan_index(&plan, "first_width", upper ? columns - diagonal : first_row + diagonal + 1);
  tni_plan_number(&plan, "upper", TNI_AS_BOOL, tn_value_bool(upper));
  tni_plan_for_items(&plan, count);
  return tni_plan_close(&plan);
}
