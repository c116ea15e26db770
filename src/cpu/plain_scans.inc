/* The scans of plain_folds.h, as a template over T: see math/template.h. They combine strictly in
 * order and in double precision, as any other scan does. */

TNI_INLINE ELEMENT *V(row_of)(tni_plain_rows rows, int64_t row) {
  return (ELEMENT *)(rows.data + row * rows.step);
}

typedef ELEMENT V(side)
    __attribute__((vector_size(SIDE * sizeof(ELEMENT)), aligned(sizeof(ELEMENT)), may_alias));

/* Takes one element of each line into its total, and replaces it with that. */
TNI_INLINE void V(advance)(bool multiplies, running_totals *totals, V(side) * elements) {
  running_totals wide = {(*elements)[0], (*elements)[1], (*elements)[2], (*elements)[3]};
  *totals = multiplies ? *totals * wide : *totals + wide;
  *elements = __builtin_convertvector(*totals, V(side));
}

TNI_INLINE void V(advance_one)(bool multiplies, double *total, ELEMENT *to, ELEMENT element) {
  *total = multiplies ? *total * element : *total + element;
  *to = (ELEMENT)*total;
}

TNI_INLINE void V(transpose_square)(V(side) * rows) {
  V(side) top_left = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  V(side) top_right = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  V(side) bottom_left = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  V(side) bottom_right = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  rows[0] = __builtin_shufflevector(top_left, bottom_left, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(top_left, bottom_left, 2, 3, 6, 7);
  rows[2] = __builtin_shufflevector(top_right, bottom_right, 0, 1, 4, 5);
  rows[3] = __builtin_shufflevector(top_right, bottom_right, 2, 3, 6, 7);
}

/* Scans the whole squares of SIDE rows, each in a lane, and counts their columns. */
TNI_INLINE int64_t V(scan_squares)(bool multiplies, double *totals, tni_plain_rows output,
                                   tni_plain_rows input, int64_t width) {
  running_totals running = *(running_totals *)totals;
  int64_t column = 0;
  for (; column + SIDE <= width; column += SIDE) {
    V(side) square[SIDE];
    UNROLLED for (int row = 0; row < SIDE; row++) {
      square[row] = *(const V(side) *)(V(row_of)(input, row) + column);
    }
    V(transpose_square)(square);
    UNROLLED for (int step = 0; step < SIDE; step++) {
      V(advance)(multiplies, &running, &square[step]);
    }
    V(transpose_square)(square);
    UNROLLED for (int row = 0; row < SIDE; row++) {
      *(V(side) *)(V(row_of)(output, row) + column) = square[row];
    }
  }
  *(running_totals *)totals = running;
  return column;
}

/* `count` rows side by side, from `column` on, so that their chains overlap. */
TNI_INLINE void V(scan_singly)(bool multiplies, double *totals, tni_plain_rows output,
                               tni_plain_rows input, int count, int64_t column, int64_t width) {
  double running[SIDE];
  UNROLLED for (int row = 0; row < count; row++) {
    running[row] = totals[row];
  }
  for (; column < width; column++)
    UNROLLED for (int row = 0; row < count; row++) {
      ELEMENT element = V(row_of)(input, row)[column];
      V(advance_one)(multiplies, &running[row], V(row_of)(output, row) + column, element);
    }
  UNROLLED for (int row = 0; row < count; row++) {
    totals[row] = running[row];
  }
}

TNI_INLINE void V(scan_rows)(bool multiplies, double *totals, tni_plain_rows output,
                             tni_plain_rows input, int64_t count, int64_t width) {
  for (int64_t rows; count > 0; count -= rows, totals += rows) {
    rows = count < SIDE ? 1 : SIDE;
    if (rows == 1) {
      V(scan_singly)(multiplies, totals, output, input, 1, 0, width);
    } else {
      /* What squares save is conversions, so float64 has no use for them. */
      int64_t done = PICK(1, 0) ? V(scan_squares)(multiplies, totals, output, input, width) : 0;
      V(scan_singly)(multiplies, totals, output, input, SIDE, done, width);
    }
    output.data += rows * output.step;
    input.data += rows * input.step;
  }
}

TNI_INLINE void V(scan_columns)(bool multiplies, double *totals, tni_plain_rows output,
                                tni_plain_rows input, int64_t count, int64_t width) {
  for (int64_t row = 0; row < count; row++) {
    const ELEMENT *from = V(row_of)(input, row);
    ELEMENT *to = V(row_of)(output, row);
    int64_t column = 0;
    UNROLLED for (; column + SIDE <= width; column += SIDE) {
      V(side) elements = *(const V(side) *)(from + column);
      V(advance)(multiplies, (running_totals *)(totals + column), &elements);
      *(V(side) *)(to + column) = elements;
    }
    for (; column < width; column++)
      V(advance_one)(multiplies, totals + column, to + column, from[column]);
  }
}
