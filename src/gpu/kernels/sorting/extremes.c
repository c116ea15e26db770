/* Where the extremes of lines are. A pass cuts each line into parts, and leaves the least key of
 * each, with its position. Passes follow until there is one. */
#include "generated/natives.h"
#include "gpu/kernels/sorting.h"

enum { MOST_PER_LANE = 32, FEWEST_PER_LANE = 4, WIDEST_STRIP = 32 };

typedef struct contest {
  int64_t lines, length;
  bool across; /* the elements are [length, lines], and not [lines, length] */
} contest;

/* Two to this many lanes share a line. */
static int32_t depth_bits(contest pass) {
  int64_t strip = !pass.across ? 1 : pass.lines < WIDEST_STRIP ? pass.lines : WIDEST_STRIP;
  int32_t bits = 0;
  while ((int64_t)FEWEST_PER_LANE << bits < pass.length && strip << (bits + 1) <= TNI_GROUP_LANES)
    bits++;
  return bits;
}

static void find_extremes(tni_plan *plan, tni_array winners, tni_array keys, contest pass,
                          bool largest) {
  tni_array positions = {0};
  for (bool is_first = true, is_last = false; !is_last; is_first = false) {
    int32_t bits = depth_bits(pass);
    int64_t part = (int64_t)MOST_PER_LANE << bits, parts = tni_groups_covering(pass.length, part);
    is_last = parts == 1;
    tni_plan_keyed_kernel(plan, "extremes.search_part", keys.dtype,
                          is_first ? tni_extreme_first(largest) : TNI_ALREADY_KEYS);
    tni_plan_input(plan, "keys", TNI_AS_BITS, keys);
    if (!is_first) tni_plan_input(plan, "positions", TNI_AS_I64, positions);
    tni_plan_flag(plan, "IS_FIRST", is_first);
    positions = is_last ? winners : tni_plan_rows(plan, TN_INT64, pass.lines, parts);
    tni_plan_output(plan, "new_positions", TNI_AS_I64, positions);
    if (!is_last) {
      keys = tni_plan_rows(plan, tni_key_dtype(keys.dtype), pass.lines, parts);
      tni_plan_output(plan, "new_keys", TNI_AS_BITS, keys);
    }
    tni_plan_index(plan, "lines", pass.lines);
    tni_plan_index(plan, "length", pass.length);
    tni_plan_index(plan, "part", part);
    tni_plan_divisor(plan, "parts", parts);
    tni_plan_divisor(plan, "depth", 1 << bits);
    tni_plan_divisor(plan, "width", TNI_GROUP_LANES >> bits);
    tni_plan_number(plan, "across", TNI_AS_BOOL, tn_value_bool(pass.across));
    tni_plan_for_groups(plan, parts * tni_groups_covering(pass.lines, TNI_GROUP_LANES >> bits));
    pass = (contest){pass.lines, parts, false};
  }
}

static bool has_closer_axis(const tni_array *rows) {
  int32_t last = rows->rank - 1;
  for (int32_t axis = 0; axis < last; axis++)
    if (rows->sizes[axis] > 1 && rows->strides[axis] && rows->strides[axis] < rows->strides[last])
      return true;
  return false;
}

void tni_plan_extremes(tni_plan *plan, tni_array positions, tni_array input, bool largest) {
  contest pass = {tni_array_numel(&positions), tni_row_length(&input), has_closer_axis(&input)};
  if (plan->error || !pass.lines) return;
  find_extremes(plan, positions, pass.across ? tni_axis_moved(input, -1, 0) : input, pass, largest);
}

int64_t tni_plan_await_first(tni_plan *plan, tni_array flags) {
  tni_array first = tni_plan_rows(plan, TN_INT64, 1, 1);
  tni_plan_extremes(plan, first, flags, true);
  return tni_plan_await_element(plan, first, 0).integer;
}

tn_error *tni_gpu_extreme_index(tn_tensor *const *results, const tn_tensor *input, tn_value dim,
                                bool largest) {
  if (input->numel == 0) return NULL;
  tni_array indices = tni_array_of(results[0]);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  if (dim.tag == TN_TAG_NONE)
    find_extremes(&plan, indices, tni_array_of(input), (contest){1, input->numel, false}, largest);
  else
    tni_plan_extremes(&plan, indices, tni_rows_along(input, dim.integer), largest);
  return tni_plan_close(&plan);
}

tn_error *tni_gpu_extreme_and_index(tn_tensor *const *results, const tn_tensor *input, int64_t dim,
                                    bool largest) {
  tni_array rows = tni_rows_along(input, dim), indices = tni_array_of(results[1]);
  tni_plan plan;
  tni_plan_open(&plan, tni_device_of(results[0]));
  tni_plan_extremes(&plan, indices, rows, largest);
  tni_plan_pick(&plan, tni_array_of(results[0]), rows, indices);
  return tni_plan_close(&plan);
}
