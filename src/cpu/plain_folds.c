#include "cpu/plain_folds.h"

#include <string.h>

#include "cpu/loops.h"
#include "lang/op.h"

static bool calls(const tni_expr *expr, const char *name) {
  return expr->kind == TNI_CALL && !tni_is_users(expr->callee) &&
         strcmp(expr->callee->name, name) == 0;
}

/* TNI_PLAIN_COMBINES if it is anything else. */
static tni_plain_combine classify(const tni_expr *combine) {
  if (combine->count != 2) return TNI_PLAIN_COMBINES;
  for (int slot = 0; slot < 2; slot++) {
    const tni_expr *item = combine->items[slot];
    if (!item || item->kind != TNI_PARTIAL || item->slot != slot) return TNI_PLAIN_COMBINES;
  }
  if (combine->kind == TNI_OPERATOR && combine->code == TNI_ADD) return TNI_PLAIN_SUM;
  if (combine->kind == TNI_OPERATOR && combine->code == TNI_MULTIPLY) return TNI_PLAIN_PRODUCT;
  if (calls(combine, "maximum")) return TNI_PLAIN_MAXIMUM;
  return calls(combine, "minimum") ? TNI_PLAIN_MINIMUM : TNI_PLAIN_COMBINES;
}

/* Whether a map is `isnan(x) ? 0 : x`. */
static bool zeroes_nan(const tni_expr *map) {
  if (map->kind != TNI_SELECT || !calls(map->items[0], "isnan")) return false;
  const tni_expr *tested = map->items[0]->items[0], *zero = map->items[1], *kept = map->items[2];
  return tested->kind == TNI_PARAM && kept->kind == TNI_PARAM && tested->slot == kept->slot &&
         zero->kind == TNI_LITERAL && zero->value.tag == TN_TAG_INT && zero->value.integer == 0;
}

/* Sums of bools, which are counted in bytes as far as those can hold them. The loops over a round
 * become vectors. */
enum { ROUND = 16, MOST_IN_A_BYTE = 255 };

static void count_rows(char *totals, const char *init, tni_plain_rows input, int64_t count,
                       int64_t width) {
  for (int64_t row = 0; row < count; row++, input.data += input.step) {
    int64_t total = *(const int64_t *)init, at = 0;
    while (at + ROUND <= width) {
      uint8_t counts[ROUND] = {0};
      for (int i = 0; i < MOST_IN_A_BYTE && at + ROUND <= width; i++, at += ROUND)
        for (int lane = 0; lane < ROUND; lane++)
          counts[lane] += input.data[at + lane] != 0;
      uint16_t sum = 0;
      for (int lane = 0; lane < ROUND; lane++)
        sum += counts[lane];
      total += sum;
    }
    for (; at < width; at++)
      total += input.data[at] != 0;
    ((int64_t *)totals)[row] = total;
  }
}

static void count_columns(char *memory, const char *init, tni_plain_rows input, int64_t count,
                          int64_t width) {
  int64_t *totals = (int64_t *)memory;
  for (int64_t column = 0; column < width; column += ROUND) {
    uint8_t counts[ROUND] = {0};
    const char *from = input.data + column;
    for (int64_t row = 0; row < count; row++, from += input.step)
      if (column + ROUND <= width)
        for (int lane = 0; lane < ROUND; lane++)
          counts[lane] += from[lane] != 0;
      else
        for (int lane = 0; lane < width - column; lane++)
          counts[lane] += from[lane] != 0;
    if (init) memcpy(totals + column, init, ROUND * sizeof *totals);
    for (int lane = 0; lane < ROUND; lane++)
      totals[column + lane] += counts[lane];
  }
}

_Static_assert(+ROUND == TNI_INTEGER_LANES && +TNI_MOST_PLAIN_ROWS <= MOST_IN_A_BYTE, "counts fit");

tni_plain_folds tni_plain_folds_of(const tni_case *form, bool maps, tn_dtype stored,
                                   tni_compute type) {
  tni_plain_combine combine = classify(form->combine);
  if (maps)
    combine = combine == TNI_PLAIN_SUM && zeroes_nan(form->forward) ? TNI_PLAIN_SUM_OF_NUMBERS
                                                                    : TNI_PLAIN_COMBINES;
  if (stored == TN_BOOL && type == TNI_I64 && combine == TNI_PLAIN_SUM)
    return (tni_plain_folds){count_rows, .reduce_columns = count_columns};
  if (combine == TNI_PLAIN_COMBINES || type > TNI_F64 || tni_compute_type(stored) != type)
    return (tni_plain_folds){0};
  return (*TNI_FOR_ISA(tni_plain_folds))[stored - TN_FLOAT16][combine];
}
