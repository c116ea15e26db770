/* Gaussian elimination in a narrow panel, for one type T. */

/* The first row from `top` on with the largest magnitude. `vector` is clear before it. */
static int64_t V(choose_pivot)(const ELEMENT *vector, int64_t top, int64_t rows) {
  PART highest = {0}, lowest = {0};
  for (int64_t row = ALIGNED(top); row < rows; row += STEP) {
    highest = V(part_larger)(AT(vector + row), highest);
    lowest = V(part_smaller)(AT(vector + row), lowest);
  }
  ELEMENT largest = V(max_lanes)((T){highest, -lowest});
  if (largest == 0) return top;
  int64_t row = ALIGNED(top);
  while (!V(part_mask_any)(V(part_mask_or)(V(part_eq)(AT(vector + row), SPLAT(largest)),
                                           V(part_eq)(AT(vector + row), SPLAT(-largest)))))
    row += STEP;
  while (vector[row] != largest && vector[row] != -largest)
    row++;
  return row;
}

static int32_t V(eliminate)(const tni_panel *padded, int32_t *pivots, void *room) {
  const tni_panel panel = *padded;
  ELEMENT *vector = room;
  int32_t breakdown = 0;
  for (int32_t step = 0; step < panel.columns; step++) {
    ELEMENT *column = COLUMN(panel, step);
    int64_t first = ALIGNED(step), rows = panel.rows;
    V(set_multiple)(vector, 1, column, first, rows);
    V(clear_before)(vector, step);
    int64_t best = pivots[step] = (int32_t)V(choose_pivot)(vector, step, rows);
    for (int64_t i = 0; i < panel.columns; i++) {
      ELEMENT held = COLUMN(panel, i)[step];
      COLUMN(panel, i)[step] = COLUMN(panel, i)[best];
      COLUMN(panel, i)[best] = held;
    }
    ELEMENT pivot = column[step];
    if (pivot == 0 && !breakdown) breakdown = step + 1;
    /* The inverse of a tiny pivot would overflow. */
    for (int64_t row = first; row < rows; row += STEP)
      AT(vector + row) = AT(column + row) / SPLAT(pivot == 0 ? 1 : pivot);
    if (step + 1 == rows) break;
    V(clear_before)(vector, step + 1);
    first = ALIGNED(step + 1);
    memcpy(column + step + 1, vector + step + 1, (size_t)(rows - step - 1) * sizeof *column);
    for (int64_t next = step + 1; next < panel.columns; next++)
      V(add_multiple)(COLUMN(panel, next), -COLUMN(panel, next)[step], vector, first, rows);
  }
  return breakdown;
}
