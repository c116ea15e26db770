/* Choosing the scale and the zero point of each group, with a row of the matrix in each lane. No
 * step is fused, so that every instruction set gives the same bits. */
#include "cpu/kernels/lines.h"
#include "cpu/kernels/packing/loops.h"
#include "cpu/math/vector.h"

/* Four bits are coarse enough for the choice of levels to matter. */
enum { INT4_REFINEMENTS = 4 };

/* The elements of some groups, TNI_PANEL floats apart, and the levels that they may take. */
typedef struct groups {
  float *elements;
  int64_t count;
  float lowest, highest;
} groups;

/* Level q stands for (q - zero) * step. */
typedef struct grid {
  f32 step, zero;
} grid;

TNI_INLINE f32 level_of(const groups *groups, f32 element, f32 inverse_step, f32 zero) {
  f32 level = f32_rint(f32_add(f32_mul(element, inverse_step), zero));
  return f32_smaller(f32_larger(level, f32_splat(groups->lowest)), f32_splat(groups->highest));
}

/* Finds the least and the greatest of the elements and zero. */
static bool find_range(const groups *groups, f32 *least, f32 *greatest) {
  f32_mask allowed = f32_mask_splat(true);
  *least = *greatest = f32_splat(0);
  for (int64_t at = 0; at < groups->count; at++) {
    f32 element = f32_load(groups->elements + at * TNI_PANEL);
    allowed = f32_mask_and(allowed, f32_lt(f32_abs(element), f32_splat(TNI_QUANTIZABLE)));
    *least = f32_smaller(*least, element);
    *greatest = f32_larger(*greatest, element);
  }
  return !f32_mask_any(f32_mask_not(allowed));
}

/* Gives each element its nearest level, and fits a new grid to those by least squares. Neither step
 * can raise the error. */
static grid refine(const groups *groups, grid old, bool has_zero) {
  f32 inverse_step = f32_div(f32_splat(1), old.step), none = f32_splat(0);
  f32 levels = none, squares = none, elements = none, products = none;
  for (int64_t at = 0; at < groups->count; at++) {
    f32 element = f32_load(groups->elements + at * TNI_PANEL);
    f32 level = level_of(groups, element, inverse_step, old.zero);
    levels = f32_add(levels, level);
    squares = f32_add(squares, f32_mul(level, level));
    elements = f32_add(elements, element);
    products = f32_add(products, f32_mul(level, element));
  }
  f32 count = f32_splat((float)groups->count);
  f32 mean = has_zero ? f32_div(levels, count) : none;
  f32 spread = f32_sub(squares, f32_mul(mean, levels));
  f32 step = f32_div(f32_sub(products, f32_mul(mean, elements)), spread);
  f32 zero = has_zero ? f32_sub(mean, f32_div(f32_div(elements, count), step)) : none;
  /* If nearly all have one level, the sums cancel and say nothing of the step. */
  f32_mask sound = f32_mask_and(
      f32_lt(f32_mul(squares, f32_splat(0x1p-12f)), spread),
      f32_lt(f32_abs(f32_sub(step, old.step)), f32_mul(f32_abs(old.step), f32_splat(0.5f))));
  return (grid){f32_select(sound, step, old.step), f32_select(sound, zero, old.zero)};
}

/* For elements from `least` to `greatest`, one of which is -1 or 1. */
static grid first_grid(const groups *groups, const tni_packing *packing, f32 least, f32 greatest) {
  if (!packing->has_zero_points) return (grid){f32_splat(1 / groups->highest), f32_splat(0)};
  f32 step = f32_div(f32_sub(greatest, least), f32_splat(groups->highest - groups->lowest));
  return (grid){step, f32_sub(f32_splat(groups->lowest), f32_div(least, step))};
}

/* The elements are first divided by the largest, so that no later step overflows or underflows. */
static bool quantize_groups(const groups *groups, const tni_packing *packing, float *scales,
                            float *zero_points) {
  f32 least, greatest, one = f32_splat(1), none = f32_splat(0);
  if (!find_range(groups, &least, &greatest)) return false;
  f32 largest = f32_abs(f32_larger(greatest, f32_neg(least)));
  f32_mask is_zero = f32_eq(largest, none);
  f32 unit = f32_select(is_zero, one, largest);
  for (int64_t at = 0; at < groups->count * TNI_PANEL; at += TNI_PANEL)
    f32_store(groups->elements + at, f32_div(f32_load(groups->elements + at), unit));

  grid grid = first_grid(groups, packing, f32_div(least, unit),
                         f32_select(is_zero, one, f32_div(greatest, unit)));
  for (int round = 0; round < INT4_REFINEMENTS && packing->format == TNI_WEIGHT_INT4; round++)
    grid = refine(groups, grid, packing->has_zero_points);
  grid.zero = f32_select(is_zero, none, grid.zero);

  f32 inverse_step = f32_div(one, grid.step);
  for (int64_t at = 0; at < groups->count * TNI_PANEL; at += TNI_PANEL)
    f32_store(groups->elements + at,
              level_of(groups, f32_load(groups->elements + at), inverse_step, grid.zero));
  f32_store(scales, f32_mul(grid.step, largest));
  f32_store(zero_points, grid.zero);
  return true;
}

bool TNI_PER_ISA(tni_quantize_panel)(const tni_packing *packing, const tni_open_panel *panel) {
  float highest = packing->format == TNI_WEIGHT_INT4 ? 7 : 127;
  for (int64_t first = 0, head = 0; first < packing->depth;
       first += packing->group_size, head += TNI_PANEL) {
    int64_t count = tni_part_size(packing->depth, first, packing->group_size);
    for (int64_t lane = 0; lane < TNI_PANEL; lane += F32_LANES) {
      groups groups = {panel->elements + first * TNI_PANEL + lane, count, -highest - 1, highest};
      if (!quantize_groups(&groups, packing, panel->scales + head + lane,
                           panel->zero_points + head + lane))
        return false;
    }
  }
  return true;
}
